//! Where on GitHub a command means, from what was typed and else from the checkout.

use std::cell::OnceCell;

use thatch_core::environment::Environment;
use thatch_core::github::checkout::{Checkout, Hosts};
use thatch_core::github::repo::{Host, Repo, parse_pull, parse_run};
use thatch_core::github::target::{Head, Lookup, Target};
use thatch_core::{Code, Error, Result};

use crate::git;

#[derive(Default, clap::Args)]
pub struct RepoArg {
    /// The repository [default: $GH_REPO, or this checkout's]
    #[arg(long, short = 'R', value_name = "[HOST/]OWNER/NAME")]
    repo: Option<String>,
}

pub struct Place {
    hosts: Hosts,
    named: Option<Repo>,
    /// Git runs only if something is left unsaid.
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

    pub fn pull(&self, text: &str) -> Result<Target> {
        let (repo, number) = parse_pull(text, &self.hosts.default)?;
        let target = repo.map_or_else(|| self.repo(), |repo| self.target_in(repo))?;
        Ok(Target { pr: Some(number), ..target })
    }

    pub fn run(&self, text: &str) -> Result<Target> {
        let (repo, id) = parse_run(text, &self.hosts.default)?;
        let target = repo.map_or_else(|| self.repo(), |repo| Ok(Target::in_repo(repo)))?;
        Ok(Target { run: Some(id), ..target })
    }

    /// That of the current branch, found by `lookup` unless git knows its number.
    pub fn current_pull(&self, lookup: fn(Head) -> Lookup) -> Result<Target> {
        let (target, checkout) = (self.repo()?, self.checkout());
        let pr = checkout.checked_out_pull().filter(|_| self.is_here(&target));
        let mut head = checkout.head().filter(|_| pr.is_none());
        if let Some(head) = head.as_mut().filter(|head| head.owners.is_empty()) {
            head.owners.push(target.repo.owner().to_owned());
        }
        Ok(Target { pr, lookup: head.map(lookup), ..target })
    }
}
