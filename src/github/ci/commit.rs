//! All that GitHub has filed under one commit, put together from its two APIs.

use super::check::{Check, Class, Origin};
use super::criteria::Criteria;
use super::run::{Attempt, Deployment, Run};
use crate::github::names::{RunId, Sha, Word};

#[derive(Clone, Debug)]
pub struct Commit {
    pub sha: Sha,
    pub checks: Vec<Check>,
    /// Oldest first. Only those in the rollup, until the listed ones are added.
    pub runs: Vec<Run>,
    pub hidden: Option<Hidden>,
    /// Some of its statuses are those of the pull request's test merge commit.
    pub has_merge_statuses: bool,
}

/// All that GitHub says of checks to a token that cannot read them.
#[derive(Clone, Debug, Default)]
pub struct Hidden {
    pub overall: Word,
    /// How many have ended badly, also in runs that no longer count.
    pub bad: usize,
    pub live: usize,
}

impl Commit {
    pub fn new(sha: Sha) -> Self {
        Self { sha, checks: Vec::new(), runs: Vec::new(), hidden: None, has_merge_statuses: false }
    }

    /// Takes in a run from a list, in place of what was known of it.
    pub fn add_run(&mut self, run: Run) {
        match self.runs.binary_search_by_key(&run.id, |known| known.id) {
            Ok(place) => {
                let Run { name, is_in_rollup, .. } = self.runs[place].clone();
                // The rollup's name is the one that the run's jobs carry.
                self.runs[place] = Run { name, is_in_rollup, ..run };
            }
            Err(place) => self.runs.insert(place, run),
        }
    }

    /// Takes in the jobs of a run, in place of those that were known.
    pub fn set_jobs(&mut self, run: RunId, jobs: Vec<Check>) {
        self.checks.retain(|check| check.run() != Some(run));
        self.checks.extend(jobs);
    }

    /// Takes in the statuses of the test merge commit. GitHub lets each overrule the head's.
    pub fn add_merge_statuses(&mut self, statuses: Vec<Check>) {
        let is_overruled = |check: &Check| {
            check.origin == Origin::Status && statuses.iter().any(|other| other.name == check.name)
        };
        self.checks.retain(|check| !is_overruled(check));
        self.has_merge_statuses = !statuses.is_empty();
        self.checks.extend(statuses);
    }

    pub fn set_earlier_attempts(&mut self, run: RunId, attempts: Vec<Attempt>) {
        if let Some(listed) = self.run_mut(run).and_then(|run| run.listed.as_mut()) {
            listed.earlier = attempts;
        }
    }

    /// Takes in the pending deployments of a run. One that has no reviewers, or whose timer still
    /// runs, may go on by itself.
    pub fn set_pending(&mut self, run: RunId, pending: &[Deployment], criteria: &Criteria) {
        let needs_a_person =
            |it: &Deployment| it.has_reviewers && it.timer_ends <= Some(criteria.now);
        if let Some(run) = self.run_mut(run) {
            run.awaits_reviewer = !pending.is_empty() && pending.iter().all(needs_a_person);
        }
    }

    fn run_mut(&mut self, id: RunId) -> Option<&mut Run> {
        self.runs.iter_mut().find(|run| run.id == id)
    }

    pub(super) fn run(&self, id: RunId) -> Option<&Run> {
        self.runs.iter().find(|run| run.id == id)
    }

    pub(super) fn jobs_of(&self, run: &Run) -> impl Iterator<Item = &Check> + Clone + use<'_> {
        let id = run.id;
        self.checks.iter().filter(move |job| job.run() == Some(id))
    }

    /// Other apps' checks, and legacy statuses.
    pub(super) fn outside_actions(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.run().is_none())
    }

    /// Whether the run has ended well with every job skipped.
    pub(super) fn only_skips(&self, run: &Run) -> bool {
        let mut jobs = self.jobs_of(run).map(Check::class).peekable();
        match run.class() {
            Class::Skipped => jobs.all(|job| job == Class::Skipped),
            Class::Passed => jobs.peek().is_some() && jobs.all(|job| job == Class::Skipped),
            Class::Failed | Class::NeedsAction | Class::Live => false,
        }
    }
}
