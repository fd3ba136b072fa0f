//! What a watch asks of GitHub, and what one fetch returns.
//!
//! A fetch may begin with probes, which are conditional requests that cost no quota while nothing
//! changes. A full read gets all the data, and is made only when it is due or a probe shows a
//! change.

use std::collections::BTreeSet;

use super::actors::{Actors, ActorsQuery};
use super::arrival::EndedPulls;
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

/// Everything that the broker needs to know about a GitHub source in order to fetch it.
pub struct GitHubQuery<'a> {
    pub target: &'a Target,
    /// The state of CI after the previous fetch, or `None` before the first.
    pub ci: Option<&'a Tracker>,
    /// The options of the CI verdict, or `None` if CI is only shown and not judged.
    pub rules: Option<Rules>,
    pub reviews: Reviews<'a>,
    /// Set if the branch's workflow runs on any commit are needed.
    pub branch_runs: Option<BranchRuns>,
    /// Set if any activity on the pull request calls for a full read.
    pub activity: Option<Activity>,
    /// Set if it matters who changed the pull request.
    pub changes: Option<Changes<'a>>,
    /// The maximum time between two full reads, while probes show no change.
    pub full_read_interval: Period,
}

/// How far back the list of a branch's runs has to be read.
#[derive(Clone, Copy)]
pub struct BranchRuns {
    /// The oldest run that the list must reach, or `None` if one page is enough.
    pub oldest: Option<RunId>,
}

/// How far the activity on a pull request has been read.
#[derive(Clone, Copy)]
pub struct Activity {
    /// The time of the latest known activity by GitHub's clock, or `None` before the first fetch.
    pub read_up_to: Option<Time>,
}

/// What a pull request's changes are measured from.
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    /// The pull request at the previous read, or `None` if it has been opened since.
    pub pull: Option<&'a Pull>,
    pub discussion: &'a Discussion,
}

impl GitHubQuery<'_> {
    /// Says which actors have to be read, if `github` shows a change that may be the owner's.
    pub fn actors(&self, github: &GitHubState) -> Option<ActorsQuery> {
        let (changes, pull) = (self.changes?, github.pull.as_ref()?);
        let needs_pushes = changes.pull.is_none_or(|last| last.head != pull.head);
        let is_edited = changes.pull.is_some_and(|last| {
            last.description != pull.description || last.is_draft != pull.is_draft
        });
        let threads = github.discussion.resolved_since(changes.discussion);
        (needs_pushes || is_edited || !threads.is_empty())
            .then_some(ActorsQuery { needs_pushes, threads })
    }

    /// Returns when a CI verdict will come if nothing changes on GitHub.
    pub fn due(&self) -> Option<Time> {
        self.ci?.due(self.rules.as_ref()?)
    }
}

/// How much a fetch has to read of a pull request's reviews.
#[derive(Clone, Copy)]
pub enum Reviews<'a> {
    None,
    /// Whether the pull request is approved, and its review threads.
    Decision,
    /// The review decision, the review threads, and whether GitHub would allow a merge.
    Readiness,
    /// The review threads, and the comments and reviews that are not in the given discussion.
    /// Before the first fetch that is `None`, and only their ids are read.
    Discussion(Option<&'a Discussion>),
}

/// The result of one fetch.
#[derive(Debug)]
pub enum GitHubReading {
    /// No full read was needed, and finding that out cost no quota.
    Unchanged,
    /// GitHub does not have the target yet, and the watch may wait for it.
    Absent(EndedPulls),
    /// The result of a full read.
    Seen(Box<GitHubState>),
}

/// What one full read saw of a target.
#[derive(Clone, Debug)]
pub struct GitHubState {
    /// When the read was sent, by this machine's clock.
    pub at: Time,
    pub clock: Clock,
    /// The target with its lookup resolved, and with the repository's current name.
    pub target: Target,
    /// The target's pull request, or else an open one whose head is the commit.
    pub pull: Option<Pull>,
    /// The commit with its checks, or `None` if there is no such branch or commit.
    pub commit: Option<Commit>,
    pub past: EarlierCommits,
    /// The results that branch protection and rulesets require.
    pub required: BTreeSet<Wanted>,
    pub discussion: Discussion,
    /// The comments and reviews of `discussion` that are new.
    pub comments: Vec<Comment>,
    pub actors: Actors,
    /// The branch's latest runs, on any commit.
    pub branch_runs: Vec<Run>,
    /// Whether few enough pull requests are watched for this one to be probed for activity.
    pub can_probe_activity: bool,
}

/// The commits before the one that is judged.
#[derive(Clone, Debug)]
pub enum EarlierCommits {
    /// This fetch did not ask for them.
    NotRead,
    /// This fetch asked for them, and failed.
    Unreadable,
    /// The earlier commits that have CI results, latest first.
    Read(Vec<Commit>),
    /// The pull request has too few of its own. These are the heads of the latest merged ones.
    OfOtherPulls(Vec<Commit>),
}

impl GitHubState {
    /// Returns a state with no data yet, for a read to fill in.
    pub fn empty(target: Target, at: Time, clock: Clock) -> Self {
        Self {
            at,
            clock,
            target,
            pull: None,
            commit: None,
            past: EarlierCommits::NotRead,
            required: BTreeSet::new(),
            discussion: Discussion::default(),
            comments: Vec::new(),
            actors: Actors::default(),
            branch_runs: Vec::new(),
            can_probe_activity: false,
        }
    }

    /// Returns the branch whose protection and rulesets apply.
    pub fn governing_branch(&self, rules: &Rules) -> Option<&RefName> {
        if self.target.tag.is_some() {
            return None;
        }
        match &self.pull {
            Some(pull) => Some(&pull.base),
            // Checks that are required of pull requests may never run on the branch itself, so its
            // own rules apply only with `--required`.
            None => self.target.branch.as_ref().filter(|_| rules.required),
        }
    }

    /// Returns the pull request, unless it is another repository's, as that of a fork's commit may
    /// be.
    pub fn own_pull(&self) -> Option<&Pull> {
        let is_own = |pull: &&Pull| pull.url.as_str().starts_with(&(self.target.repo.web() + "/"));
        self.pull.as_ref().filter(|pull| self.target.pr.is_some() || is_own(pull))
    }

    /// Returns the branch that the commit is judged as being on, if that is known.
    pub(crate) fn branch(&self) -> Option<&str> {
        let named = self.target.branch.as_ref().or(self.target.pushed_to.as_ref());
        let of_pull = self.pull.as_ref().and_then(|pull| pull.head_branch.as_deref());
        of_pull.or(named.map(RefName::as_str))
    }

    pub(crate) fn is_draft(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| pull.is_draft)
    }
}
