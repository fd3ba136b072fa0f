//! The target of a GitHub watch, and the choice of a pull request when the caller names none.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::arrival::{Arrival, EndedPulls};
use super::endpoint::Api;
use super::names::{PullNumber, RefName, RunId, Sha};
use super::pull::PullState;
use super::repo::Repo;
use crate::base::environment::Environment;
use crate::base::quote;
use crate::{Code, Error, Result};

/// A repository, with the pull request, commit, branch, tag or workflow run that is watched in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub repo: Repo,
    /// The address of the API, which is filled in when the watch is created.
    pub api: Option<Api>,
    pub pr: Option<PullNumber>,
    pub commit: Option<Sha>,
    pub branch: Option<RefName>,
    pub tag: Option<RefName>,
    /// The one workflow run that is judged. The first fetch fills in its commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    /// The branch that the caller's checkout has the commit on, where there is no pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pushed_to: Option<RefName>,
    /// The part of the target that the first fetch has yet to resolve.
    pub lookup: Option<Lookup>,
    /// Set if the watch waits for a target that GitHub does not have, until a fetch finds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrival: Option<Arrival>,
}

/// A part of the target that only GitHub can fill in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    /// The open pull request of a branch or a commit, or else the latest.
    Pull(Head),
    /// The open pull request of a branch, if it has one.
    OpenPull(Head),
    /// The commit that a name or a short id stands for.
    Commit(RefName),
    /// The repository's default branch.
    DefaultBranch,
}

/// The branch and the commit of a checkout, by which its pull request is found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    /// The branch's name on GitHub, or `None` if HEAD is detached.
    pub branch: Option<RefName>,
    /// The owners of the repositories that may hold the branch. Strangers' forks have branches of
    /// the same name.
    pub owners: Vec<String>,
    /// The commit by which the pull request is found, if the branch has no open one.
    pub commit: Option<HeadCommit>,
}

/// The commit that is checked out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeadCommit {
    pub sha: Sha,
    /// Whether a branch of one of the checkout's remotes has the commit, so that it was not fetched
    /// from a stranger.
    pub is_on_a_remote: bool,
}

/// A pull request that a search by branch or by commit has found.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub repo: Repo,
    pub number: PullNumber,
    pub state: PullState,
    /// The owner of the repository that holds its head branch.
    pub owner: Option<String>,
    /// Its head commit, which a search by branch does not read.
    pub head: Option<Sha>,
    pub merge_commit: Option<Sha>,
}

/// What the search for the pull request of a [`Head`] has found. Each list has the newest first.
#[derive(Default)]
pub struct Search {
    pub of_branch: Vec<Candidate>,
    pub of_commit: Vec<Candidate>,
    /// Whether the branch has the name of the default branch.
    pub is_default_branch: bool,
    /// Whether the commit is the tip of the default branch.
    pub is_default_tip: bool,
}

impl Candidate {
    pub fn is_open(&self) -> bool {
        self.state == PullState::Open
    }

    fn key(&self) -> (Repo, PullNumber) {
        (self.repo.clone(), self.number)
    }
}

impl Search {
    /// Chooses the pull request that is meant. One that has ended must hold the commit. A watch that
    /// may wait for its `arrival` takes it only if the commit heads it, or if it came during the wait.
    pub fn choose(&self, head: &Head, arrival: Option<&Arrival>) -> Option<Candidate> {
        // Whoever is at the tip of main has no pull request, whichever ones it heads.
        let of_commit = if self.is_default_tip { &[] } else { &self.of_commit[..] };
        let Some(arrival) = arrival else {
            // Branch names are used again, and the old pull request says nothing of the new work.
            let has_commit = |pull: &Candidate| {
                let Some(HeadCommit { sha, .. }) = &head.commit else { return true };
                let is_its_result = |it: &Candidate| {
                    it.merge_commit.as_ref() == Some(sha) && it.head.as_ref() != Some(sha)
                };
                self.of_commit.iter().any(|it| it.key() == pull.key() && !is_its_result(it))
            };
            let of_branch = self.of_branch.iter().filter(|pull| pull.is_open() || has_commit(pull));
            return head.choose(&of_branch.cloned().collect::<Vec<_>>(), of_commit).cloned();
        };
        let keep = |pulls: &[Candidate], may_have_ended: bool| -> Vec<_> {
            let is_new = |pull: &Candidate| !arrival.ended_pulls.contains(&pull.key());
            let is_kept = |pull: &&Candidate| pull.is_open() || (may_have_ended && is_new(pull));
            pulls.iter().filter(is_kept).cloned().collect()
        };
        head.choose(&keep(&self.of_branch, arrival.since.is_some()), &keep(of_commit, true))
            .cloned()
    }

    /// Returns whether a pull request can be expected. None is opened for the default branch.
    pub fn allows_waiting(&self, head: &Head, arrival: &Arrival) -> bool {
        let is_default =
            if head.branch.is_some() { self.is_default_branch } else { self.is_default_tip };
        arrival.since.is_some() || !is_default
    }

    /// Lists the pull requests that were found and are no longer open.
    pub fn ended_pulls(&self) -> EndedPulls {
        let found = self.of_branch.iter().chain(&self.of_commit);
        found.filter(|pull| !pull.is_open()).map(Candidate::key).collect()
    }
}

impl Head {
    /// Chooses the pull request that is meant, from two lists that each have the newest first.
    ///
    /// An open one is preferred, and among those the branch's comes before the commit's. Among
    /// those that have ended the commit's comes first, since branch names are used again.
    pub fn choose<'a>(
        &self,
        of_branch: &'a [Candidate],
        of_commit: &'a [Candidate],
    ) -> Option<&'a Candidate> {
        let named = of_branch.iter().filter(|pull| self.has_known_owner(pull));
        let headed = self.with_commit_as_head(of_commit);
        let open = named.clone().chain(headed.clone()).find(|pull| pull.is_open());
        open.or_else(|| headed.into_iter().chain(named).next())
    }

    /// Returns the pull requests whose head is the commit. A stranger's is returned only if the
    /// commit must have been fetched from it.
    fn with_commit_as_head<'a>(&self, pulls: &'a [Candidate]) -> Vec<&'a Candidate> {
        let Some(commit) = &self.commit else { return Vec::new() };
        let sha = Some(&commit.sha);
        // After a fast-forward, the head is just a commit of the base.
        let (own, of_strangers): (Vec<_>, Vec<_>) = pulls
            .iter()
            .filter(|pull| pull.head.as_ref() == sha && pull.merge_commit.as_ref() != sha)
            .partition(|pull| self.has_known_owner(pull));
        // Anybody can open a pull request with a commit of ours.
        let was_fetched = own.is_empty() && of_strangers.len() == 1 && !commit.is_on_a_remote;
        if was_fetched { of_strangers } else { own }
    }

    fn has_known_owner(&self, pull: &Candidate) -> bool {
        let is_known = |owner| self.owners.iter().any(|known| known.eq_ignore_ascii_case(owner));
        pull.owner.as_deref().is_some_and(is_known)
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if let Some(name) = &self.branch {
            parts.push(format!("branch {}", quote::name(name.as_str())));
        }
        if let Some(commit) = &self.commit {
            parts.push(format!("commit {}", commit.sha.short()));
        }
        f.write_str(&parts.join(" or "))
    }
}

impl Target {
    /// Returns a target that names nothing but the repository.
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
            arrival: None,
        }
    }

    /// Returns the wait for the target, if a fetch has found it absent and none has found it since.
    pub fn awaited(&self) -> Option<&Arrival> {
        self.arrival.as_ref().filter(|arrival| arrival.since.is_some())
    }

    /// Returns the API that was saved when the watch was created, or else the one that `env`
    /// implies.
    pub fn api(&self, env: &Environment) -> Result<Api> {
        self.api.clone().map_or_else(|| Api::of(&self.repo.host, env), Ok)
    }

    /// Saves the address of the API, when the watch is created.
    pub(crate) fn prepare(&mut self, env: &Environment) -> Result<()> {
        self.api = Some(self.api(env)?);
        Ok(())
    }

    /// Returns the error for a branch, tag or commit that GitHub does not have.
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

#[cfg(test)]
mod tests {
    use super::PullState::{Closed, Merged, Open};
    use super::*;

    fn sha(digit: &str) -> Sha {
        digit.repeat(40).parse().unwrap()
    }

    /// One that the commit `a` heads.
    fn pull(number: u32, owner: &str, state: PullState) -> Candidate {
        Candidate {
            repo: "acme/app".to_owned().try_into().unwrap(),
            number: PullNumber(number.try_into().unwrap()),
            state,
            owner: Some(owner.to_owned()),
            head: Some(sha("a")),
            merge_commit: None,
        }
    }

    fn chosen(is_on_a_remote: bool, named: &[Candidate], headed: &[Candidate]) -> Option<u32> {
        let commit = Some(HeadCommit { sha: sha("a"), is_on_a_remote });
        let head = Head { branch: None, owners: vec!["Me".to_owned()], commit };
        head.choose(named, headed).map(|pull| pull.number.0.get())
    }

    #[test]
    fn the_commit_decides_unless_only_the_branch_or_both_have_an_open_pull_request() {
        for (of_branch, of_commit, number) in
            [(Open, Open, 1), (Open, Merged, 1), (Merged, Open, 2), (Closed, Merged, 2)]
        {
            let found = chosen(true, &[pull(1, "me", of_branch)], &[pull(2, "me", of_commit)]);
            assert_eq!(found, Some(number));
        }
    }

    #[test]
    fn a_commit_that_is_only_part_of_a_pull_request_or_its_result_finds_none() {
        let earlier = Candidate { head: Some(sha("b")), ..pull(1, "me", Open) };
        let fast_forward = Candidate { merge_commit: Some(sha("a")), ..pull(2, "me", Merged) };
        let squash = Candidate { head: Some(sha("b")), ..fast_forward.clone() };
        assert_eq!(chosen(false, &[], &[earlier, fast_forward, squash]), None);
    }

    #[test]
    fn a_strangers_is_chosen_only_if_the_commit_came_from_it() {
        let theirs = || pull(2, "stranger", Open);
        assert_eq!(chosen(false, &[], &[theirs()]), Some(2));
        assert_eq!(chosen(true, &[theirs()], &[theirs()]), None);
        assert_eq!(chosen(false, &[], &[theirs(), pull(1, "other", Open)]), None);
        assert_eq!(chosen(false, &[], &[theirs(), pull(1, "me", Merged)]), Some(1));
    }

    #[test]
    fn a_wait_passes_over_the_pull_requests_that_had_ended_before_it() {
        let head = Head { branch: "fix".parse().ok(), owners: vec!["me".into()], commit: None };
        let chosen = |of_branch, arrival: Option<&Arrival>| {
            let search = Search { of_branch, ..Search::default() };
            search.choose(&head, arrival).map(|pull| pull.number.0.get())
        };
        let (old, mut arrival) = (|| pull(1, "me", Closed), Arrival::default());
        assert_eq!(chosen(vec![old()], None), Some(1));
        assert_eq!(chosen(vec![old()], Some(&arrival)), None);

        arrival.note_absence(vec![old().key()], Default::default());
        assert_eq!(chosen(vec![old()], Some(&arrival)), None);
        assert_eq!(chosen(vec![pull(2, "me", Merged), old()], Some(&arrival)), Some(2));
        assert_eq!(chosen(vec![pull(1, "me", Open)], Some(&arrival)), Some(1));
    }

    #[test]
    fn an_ended_pull_request_of_the_branch_is_meant_only_if_it_holds_the_commit() {
        let commit = Some(HeadCommit { sha: sha("c"), is_on_a_remote: true });
        let head = Head { branch: "fix".parse().ok(), owners: vec!["me".into()], commit };
        let is_chosen = |of_commit| {
            let search =
                Search { of_branch: vec![pull(1, "me", Merged)], of_commit, ..Search::default() };
            search.choose(&head, None).is_some()
        };
        assert!(is_chosen(vec![pull(1, "me", Merged)]));
        assert!(!is_chosen(Vec::new()));
        assert!(!is_chosen(vec![Candidate {
            merge_commit: Some(sha("c")),
            ..pull(1, "me", Merged)
        }]));
    }

    #[test]
    fn a_lookup_saved_by_0_2_is_still_read() {
        let saved = r#"{"pull": {"branch": "fix", "owners": ["me"]}}"#;
        let head = Head { branch: "fix".parse().ok(), owners: vec!["me".into()], commit: None };
        assert_eq!(serde_json::from_str::<Lookup>(saved).unwrap(), Lookup::Pull(head));
    }
}
