//! Where on GitHub a command means, from what was typed and else from the checkout.

use std::cell::OnceCell;

use thatch_core::base::environment::Environment;
use thatch_core::github::arrival::Arrival;
use thatch_core::github::checkout::{Checkout, Hosts, Position};
use thatch_core::github::names::RefName;
use thatch_core::github::repo::{Host, Repo, parse_pull, parse_run};
use thatch_core::github::target::{Head, HeadCommit, Lookup, Target};
use thatch_core::{Code, Error, Result};

use crate::git;

#[derive(Default, clap::Args)]
pub struct RepoArg {
    /// The repository [default: $GH_REPO, or this checkout's]
    #[arg(long, short = 'R', value_name = "[HOST/]OWNER/NAME")]
    repo: Option<String>,
}

/// The repository that was named, if any, and the checkout that the command runs in.
pub struct Place {
    hosts: Hosts,
    named: Option<Repo>,
    /// It is read on first use, so git runs only if something is left unsaid.
    checkout: OnceCell<Checkout>,
}

impl Place {
    pub fn new(arg: RepoArg, env: &Environment) -> Result<Self> {
        let hosts = git::hosts(env)?;
        let parse = |text: String| Repo::parse(&text, &hosts.default);
        let named = match arg.repo {
            Some(text) => Some(parse(text)?),
            None => env
                .text("GH_REPO")
                .map(parse)
                .transpose()
                .map_err(|error| error.hint("correct GH_REPO, or unset it"))?,
        };
        Ok(Self { hosts, named, checkout: OnceCell::new() })
    }

    pub fn default_host(&self) -> &Host {
        &self.hosts.default
    }

    pub fn checkout(&self) -> &Checkout {
        self.checkout.get_or_init(|| git::checkout(&self.hosts))
    }

    /// Makes a target in the repository that was named, or else in the checkout's.
    pub fn repo(&self) -> Result<Target> {
        let repo = self.named.clone().or_else(|| self.checkout().repo()).ok_or_else(|| {
            Error::new(Code::NotFound, "this directory has no git remote on GitHub")
                .hint("pass --repo OWNER/NAME; for an Enterprise Server, set GH_HOST")
        });
        self.target_in(repo?)
    }

    /// Makes a target in `repo`, unless its host may not be sent a token. Every target starts here.
    pub fn target_in(&self, repo: Repo) -> Result<Target> {
        self.hosts.check(&repo.host)?;
        Ok(Target::in_repo(repo))
    }

    /// Whether the checkout is one of this repository.
    pub fn is_here(&self, target: &Target) -> bool {
        self.named.is_none()
            || self.checkout().remotes.values().any(|remote| remote.is_same(&target.repo))
    }

    /// Lets the watch wait for a target that is what is checked out, which may not be pushed yet.
    /// Any other that GitHub lacks may be mistyped, and is refused.
    pub fn awaiting_push(&self, target: Target) -> Target {
        let is_current = match &target {
            Target { lookup: Some(Lookup::Pull(_)), .. } => true,
            Target { tag: None, commit: Some(commit), .. } => git::position(self.checkout())
                .is_ok_and(|here| here.commit.as_ref() == Some(commit)),
            Target { branch: Some(branch), repo, .. } => {
                let head = self.checkout().head();
                // A branch that is pushed to a fork never comes to its parent.
                head.branch.as_ref() == Some(branch)
                    && head.owners.iter().any(|owner| owner.eq_ignore_ascii_case(repo.owner()))
            }
            _ => false,
        };
        Target { arrival: (is_current && self.is_here(&target)).then(Arrival::default), ..target }
    }

    /// Makes a target from a pull request's number or URL.
    pub fn pull(&self, text: &str) -> Result<Target> {
        let (repo, number) = parse_pull(text, &self.hosts.default)?;
        let target = self.named_or_default(repo)?;
        Ok(Target { pr: Some(number), ..target })
    }

    /// Makes a target from a workflow run's id or URL.
    pub fn run(&self, text: &str) -> Result<Target> {
        let (repo, id) = parse_run(text, &self.hosts.default)?;
        let target = self.named_or_default(repo)?;
        Ok(Target { run: Some(id), ..target })
    }

    /// Makes a target in the repository that a URL names, or else in this place's.
    fn named_or_default(&self, repo: Option<Repo>) -> Result<Target> {
        repo.map_or_else(|| self.repo(), |repo| self.target_in(repo))
    }

    /// Makes a target for the pull request of what is checked out, found by its branch or else by
    /// its commit.
    pub fn current_pull(&self) -> Result<Target> {
        let Position { commit, branch } = git::position(self.checkout())?;
        let (target, mut head) = self.pushed_to(branch)?;
        if target.pr.is_some() {
            return Ok(target);
        }
        head.commit = commit.map(|sha| HeadCommit {
            is_on_a_remote: git::is_on_a_remote(&sha, self.checkout()),
            sha,
        });
        if head.branch.is_none() && head.commit.is_none() {
            let cause = "nothing is checked out here to find a pull request by";
            return Err(Error::new(Code::Usage, cause).hint("give its number or URL"));
        }
        Ok(Target { lookup: Some(Lookup::Pull(head)), ..target })
    }

    /// Makes a target for the commit that is checked out, with its branch's open pull request if
    /// there is one.
    pub fn current_commit(&self) -> Result<Target> {
        let Position { commit, branch } = git::position(self.checkout())?;
        let commit = commit.ok_or_else(|| {
            Error::new(Code::Usage, "this directory is no git checkout with a commit to judge")
                .hint("name one with --pr, --commit, --branch or --tag")
        })?;
        let (target, head) = self.pushed_to(branch)?;
        let needs_lookup = target.pr.is_none() && head.branch.is_some();
        let lookup = needs_lookup.then_some(Lookup::OpenPull(head));
        Ok(Target { commit: Some(commit), lookup, ..target })
    }

    /// Returns the repository, with the pull request if git knows its number, and the head by which
    /// GitHub can otherwise find it.
    fn pushed_to(&self, branch: Option<RefName>) -> Result<(Target, Head)> {
        let checkout = Checkout { branch, ..self.checkout().clone() };
        let (target, mut head) = (self.repo()?, checkout.head());
        let pr = checkout.checked_out_pull().filter(|_| self.is_here(&target));
        if head.owners.is_empty() {
            head.owners.push(target.repo.owner().to_owned());
        }
        Ok((Target { pr, ..target }, head))
    }
}
