//! What a watch wants of GitHub, and what one look there saw.

use std::collections::BTreeSet;

use super::ci::commit::Commit;
use super::ci::rules::Rules;
use super::ci::run::Run;
use super::ci::tracker::Tracker;
use super::ci::wanted::Wanted;
use super::clock::Clock;
use super::discussion::{Comment, Discussion};
use super::names::{RefName, RunId};
use super::pull::Pull;
use super::target::Target;
use crate::base::time::{Period, Time};

/// All that the fetcher needs to know of a source.
pub struct GitHubQuery<'a> {
    pub target: &'a Target,
    /// None before the first look.
    pub ci: Option<&'a Tracker>,
    /// None if CI is only shown, and not judged.
    pub rules: Option<Rules>,
    pub reviews: Reviews<'a>,
    /// Set if the branch's runs on any commit are wanted.
    pub branch_runs: Option<BranchRuns>,
    /// Set if any activity on the pull request calls for a full read.
    pub activity: Option<Activity>,
    /// The longest time between two full reads, while conditional requests show nothing.
    pub heartbeat: Period,
}

/// How far back the list of a branch's runs has to be read.
#[derive(Clone, Copy)]
pub struct BranchRuns {
    /// None if one page will do.
    pub oldest: Option<RunId>,
}

/// How far the activity on a pull request has been read.
#[derive(Clone, Copy)]
pub struct Activity {
    /// By GitHub's clock. None before the first look.
    pub read_up_to: Option<Time>,
}

impl GitHubQuery<'_> {
    /// When time alone may bring a verdict.
    pub fn due(&self) -> Option<Time> {
        self.ci?.due(self.rules.as_ref()?)
    }
}

/// How much of a pull request's reviewing matters.
#[derive(Clone, Copy)]
pub enum Reviews<'a> {
    None,
    Decision,
    /// The decision, the threads, and whether GitHub would let it merge.
    Readiness,
    /// Everything but what has been seen, which before the first look is all of it.
    Discussion(Option<&'a Discussion>),
}

/// The result of one look.
#[derive(Debug)]
pub enum GitHubReading {
    /// Nothing has happened that calls for a full read, which was learnt without spending quota.
    Unchanged,
    Seen(Box<GitHubState>),
}

/// What one full read saw of a target.
#[derive(Clone, Debug)]
pub struct GitHubState {
    /// When it was asked for.
    pub at: Time,
    pub clock: Clock,
    /// With its lookup answered, and under the repository's present name.
    pub target: Target,
    /// The target's, or else an open one whose head is the commit.
    pub pull: Option<Pull>,
    /// None if there is no such branch or commit.
    pub commit: Option<Commit>,
    pub past: Past,
    /// What protection and rulesets require.
    pub required: BTreeSet<Wanted>,
    pub discussion: Discussion,
    /// The comments and reviews of `discussion` that are new.
    pub comments: Vec<Comment>,
    /// The branch's latest runs, on any commit.
    pub branch_runs: Vec<Run>,
    /// Few enough pull requests are watched for this one to be probed for activity.
    pub can_probe_activity: bool,
}

/// The commits before the one that is judged.
#[derive(Clone, Debug)]
pub enum Past {
    NotRead,
    Unreadable,
    /// Those with results, latest first.
    Read(Vec<Commit>),
}

impl GitHubState {
    /// One that saw nothing.
    pub fn empty(target: Target, at: Time, clock: Clock) -> Self {
        Self {
            at,
            clock,
            target,
            pull: None,
            commit: None,
            past: Past::NotRead,
            required: BTreeSet::new(),
            discussion: Discussion::default(),
            comments: Vec::new(),
            branch_runs: Vec::new(),
            can_probe_activity: false,
        }
    }

    /// The branch whose protection and rulesets apply.
    pub fn governing_branch(&self, rules: &Rules) -> Option<&RefName> {
        // Checks that are required of pull requests may never run on the branch itself.
        let own = self.target.branch.as_ref().filter(|_| rules.required);
        self.pull.as_ref().map(|pull| &pull.base).or(own).filter(|_| self.target.tag.is_none())
    }

    /// The pull request, unless it is another repository's, as that of a fork's commit may be.
    pub fn own_pull(&self) -> Option<&Pull> {
        let is_own = |pull: &&Pull| pull.url.as_str().starts_with(&(self.target.repo.web() + "/"));
        self.pull.as_ref().filter(|pull| self.target.pr.is_some() || is_own(pull))
    }

    /// The branch that the commit is judged as being on, if that is known.
    pub(crate) fn branch(&self) -> Option<&str> {
        let named = self.target.branch.as_ref().or(self.target.pushed_to.as_ref());
        let of_pull = self.pull.as_ref().and_then(|pull| pull.head_branch.as_deref());
        of_pull.or(named.map(RefName::as_str))
    }

    pub(crate) fn is_draft(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| pull.is_draft)
    }
}
