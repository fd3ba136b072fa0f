//! A commit's checks and workflow runs. They start as GraphQL's status check rollup gives them, and
//! are completed from the REST API.

use super::check::{Check, Class, Origin};
use super::criteria::Criteria;
use super::run::{Attempt, Deployment, Run};
use crate::github::names::{RunId, Sha, Word};

/// Everything that GitHub has filed under one commit, whether or not it counts for the verdict.
#[derive(Clone, Debug)]
pub struct Commit {
    pub sha: Sha,
    pub checks: Vec<Check>,
    /// The workflow runs, oldest first. Until the list of runs is added, these are only the runs in
    /// the rollup.
    pub runs: Vec<Run>,
    /// Set if the token cannot read checks.
    pub hidden: Option<HiddenChecks>,
    /// Whether some of the statuses are those of the pull request's test merge commit.
    pub has_merge_statuses: bool,
    /// The re-runs that ended after the rollup was read, which still showed jobs of an earlier
    /// attempt.
    pub(super) with_outdated_jobs: Vec<RunId>,
}

/// The summary that GitHub gives of a commit's checks to a token that cannot read them.
#[derive(Clone, Debug, Default)]
pub struct HiddenChecks {
    /// The overall state of the rollup, such as `pending` or `failure`.
    pub overall: Word,
    /// How many checks have failed or need action, including those of runs that no longer count.
    pub bad: usize,
    /// How many checks have not finished.
    pub live: usize,
}

impl Commit {
    pub fn new(sha: Sha) -> Self {
        Self {
            sha,
            checks: Vec::new(),
            runs: Vec::new(),
            hidden: None,
            has_merge_statuses: false,
            with_outdated_jobs: Vec::new(),
        }
    }

    /// Adds a run, or replaces what was known of it.
    pub fn add_run(&mut self, run: Run) {
        match self.runs.binary_search_by_key(&run.id, |known| known.id) {
            Ok(place) => {
                let known = self.runs[place].clone();
                if known.conclusion != run.conclusion
                    && !run.is_live()
                    && self.jobs_of(&run).any(|job| run.began_after(job))
                {
                    self.with_outdated_jobs.push(run.id);
                }
                let Run { name, is_in_rollup, .. } = known;
                // The rollup's name is the one that the run's jobs carry.
                self.runs[place] = Run { name, is_in_rollup, ..run };
            }
            Err(place) => self.runs.insert(place, run),
        }
    }

    /// Replaces the jobs of a run.
    pub fn set_jobs(&mut self, run: RunId, jobs: Vec<Check>) {
        self.checks.retain(|check| check.run() != Some(run));
        self.checks.extend(jobs);
    }

    /// Adds the statuses of the test merge commit. As on GitHub, each replaces the head's status of
    /// the same name.
    pub fn add_merge_statuses(&mut self, statuses: Vec<Check>) {
        let is_overruled = |check: &Check| {
            check.origin == Origin::Status && statuses.iter().any(|other| other.name == check.name)
        };
        self.checks.retain(|check| !is_overruled(check));
        self.has_merge_statuses = !statuses.is_empty();
        self.checks.extend(statuses);
    }

    /// Records the attempts of a run that came before its latest.
    pub fn set_earlier_attempts(&mut self, run: RunId, attempts: Vec<Attempt>) {
        if let Some(listed) = self.run_mut(run).and_then(|run| run.listed.as_mut()) {
            listed.earlier = attempts;
        }
    }

    /// Records whether a run's pending deployments all wait for a reviewer. One that has no
    /// reviewers, or whose timer still runs, may go on by itself.
    pub fn set_pending_deployments(
        &mut self,
        run: RunId,
        pending: &[Deployment],
        criteria: &Criteria,
    ) {
        let needs_a_person = |deployment: &Deployment| {
            deployment.has_reviewers && deployment.timer_ends <= Some(criteria.now)
        };
        if let Some(run) = self.run_mut(run) {
            run.awaits_reviewer = !pending.is_empty() && pending.iter().all(needs_a_person);
        }
    }

    fn run_mut(&mut self, id: RunId) -> Option<&mut Run> {
        self.runs.iter_mut().find(|run| run.id == id)
    }

    /// Returns the run with this id, if it is known.
    pub(super) fn run(&self, id: RunId) -> Option<&Run> {
        self.runs.iter().find(|run| run.id == id)
    }

    /// Returns the known jobs of `run`.
    pub(super) fn jobs_of(&self, run: &Run) -> impl Iterator<Item = &Check> + Clone + use<'_> {
        let id = run.id;
        self.checks.iter().filter(move |job| job.run() == Some(id))
    }

    /// Returns the results that are not from GitHub Actions: other apps' checks, and legacy
    /// statuses.
    pub(super) fn outside_actions(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.run().is_none())
    }

    /// Returns whether the run has ended without a failure, and skipped every job. A run that
    /// passed and has no known jobs is taken to have run some.
    pub(super) fn only_skips(&self, run: &Run) -> bool {
        let mut jobs = self.jobs_of(run).map(Check::class).peekable();
        match run.class() {
            Class::Skipped => jobs.all(|job| job == Class::Skipped),
            Class::Passed => jobs.peek().is_some() && jobs.all(|job| job == Class::Skipped),
            Class::Failed | Class::NeedsAction | Class::Live => false,
        }
    }
}
