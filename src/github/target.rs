//! What on GitHub a watch is about.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::endpoint::Api;
use super::names::{PullNumber, RefName, RunId, Sha};
use super::pull::PullState;
use super::repo::Repo;
use crate::environment::Environment;
use crate::report::quote;
use crate::{Code, Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub repo: Repo,
    /// Filled in when the watch is created.
    pub api: Option<Api>,
    pub pr: Option<PullNumber>,
    pub commit: Option<Sha>,
    pub branch: Option<RefName>,
    pub tag: Option<RefName>,
    /// The one workflow run that is judged. The first look fills in its commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    /// The branch that the caller's checkout has the commit on, where there is no pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pushed_to: Option<RefName>,
    /// Answered by the first look.
    pub lookup: Option<Lookup>,
}

/// A part of the target that only GitHub can fill in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    /// The open pull request of a branch, or else its latest.
    Pull(Head),
    /// The open pull request of a branch, if it has one.
    OpenPull(Head),
    /// The commit that a name or a short id stands for.
    Commit(RefName),
    DefaultBranch,
}

/// A branch that a pull request may come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub branch: RefName,
    /// Whose repository may hold it. Strangers' forks have branches of the same name.
    pub owners: Vec<String>,
}

impl Head {
    /// Its open pull request, or else its latest. They come newest first, each with whose
    /// repository holds its branch.
    pub fn choose<'a, Pull>(
        &self,
        pulls: impl Iterator<Item = (Option<&'a str>, PullState, Pull)>,
        only_open: bool,
    ) -> Option<Pull> {
        let is_known =
            |owner: &str| self.owners.iter().any(|known| known.eq_ignore_ascii_case(owner));
        let own = pulls.filter(|(owner, ..)| owner.is_some_and(is_known));
        let (_, state, pull) = own.min_by_key(|(_, state, _)| *state != PullState::Open)?;
        (state == PullState::Open || !only_open).then_some(pull)
    }
}

impl Target {
    pub fn in_repo(repo: Repo) -> Self {
        Self {
            repo,
            api: None,
            pr: None,
            commit: None,
            branch: None,
            tag: None,
            run: None,
            pushed_to: None,
            lookup: None,
        }
    }

    /// The one of its creation, if it has been created.
    pub fn api(&self, env: &Environment) -> Result<Api> {
        self.api.clone().map_or_else(|| Api::of(&self.repo.host, env), Ok)
    }

    pub(crate) fn prepare(&mut self, env: &Environment) -> Result<()> {
        self.api = Some(self.api(env)?);
        Ok(())
    }

    /// For a revision that GitHub does not have.
    pub fn absent(&self) -> Error {
        let (what, hint) = match (&self.branch, &self.tag, &self.lookup, &self.commit) {
            (Some(branch), ..) => (format!("branch {}", quote::name(branch.as_str())), "it"),
            (_, Some(tag), ..) => (format!("tag {}", quote::name(tag.as_str())), "the tag"),
            (_, _, Some(Lookup::Commit(name)), _) => {
                (format!("commit {}", quote::name(name.as_str())), "it")
            }
            (.., Some(commit)) => (format!("commit {}", commit.short()), "it"),
            _ => ("commits".to_owned(), "one"),
        };
        Error::new(Code::NotFound, format!("{} has no {what}", self.repo))
            .hint(format!("push {hint} first, or check its name and --repo"))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(run) = self.run {
            return write!(f, "{} run {run}", self.repo);
        }
        let name = self.branch.as_ref().or(self.tag.as_ref());
        match (self.pr, name, &self.commit) {
            (Some(number), ..) => write!(f, "{}#{number}", self.repo),
            (_, Some(name), _) => write!(f, "{}@{}", self.repo, quote::word(name.as_str())),
            (.., Some(commit)) => write!(f, "{}@{}", self.repo, commit.short()),
            _ => self.repo.fmt(f),
        }
    }
}
