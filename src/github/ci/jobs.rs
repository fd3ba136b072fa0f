//! Turns one workflow run into results: its jobs, and the run itself where the jobs do not show its
//! state.

use super::check::{Check, CheckDetails, Class};
use super::commit::Commit;
use super::counting::is_about_to_be_replaced;
use super::criteria::Criteria;
use super::run::Run;
use crate::base::time::Period;
use crate::github::names::Label;

/// The precision of GitHub's times, which are rounded down.
const PRECISION: Period = Period::seconds(1);

/// One run, with the results that it contributes to the verdict.
pub(super) struct RunResults<'a> {
    pub run: &'a Run,
    /// Whether it ran for the branch that is judged, and not for another that has the same commit.
    is_of_branch: bool,
    /// Whether it has ended with every job skipped, as [`Commit::only_skips`] decides.
    pub only_skips: bool,
    /// All of its jobs, as GitHub gives them.
    pub jobs: Vec<&'a Check>,
    /// The jobs that do not count: those of `--ignore-check`, and the job that called thatch.
    pub ignored: Vec<&'a Check>,
    /// The jobs that were still unfinished when the run ended, and have been given its conclusion.
    pub stuck: Vec<&'a Check>,
    /// The jobs that count, as they are judged, and the run itself if that is needed.
    pub results: Vec<Check>,
}

impl<'a> RunResults<'a> {
    pub fn of(run: &'a Run, commit: &'a Commit, criteria: &Criteria) -> Self {
        let jobs: Vec<_> = commit.jobs_of(run).collect();
        let calling_job = calling_job_name(run, commit, criteria);
        let is_ignored = |job: &&Check| {
            Some(&job.name) == calling_job || criteria.rules.ignores(Some(&run.name), &job.name)
        };
        let (ignored, counted): (Vec<_>, Vec<_>) = jobs.iter().copied().partition(is_ignored);
        let stuck = counted.iter().copied().filter(|job| is_stuck(job, run, criteria)).collect();
        let results = counted.iter().map(|job| result_of(job, run, criteria)).collect();

        let is_of_branch = run.git_ref() == criteria.branch;
        let only_skips = commit.only_skips(run);
        let mut all = Self { run, is_of_branch, only_skips, jobs, ignored, stuck, results };
        if !all.jobs_show_its_state(criteria) && !all.is_ignored_whole(criteria) {
            all.results.push(all.whole_run());
        }
        if all.has(Class::Failed) && is_about_to_be_replaced(run, commit, criteria) {
            all.results = all.results.into_iter().map(|result| result.into_live(run.id)).collect();
        }
        all
    }

    /// Returns whether this run may overrule `other`. A run for another branch that has the same
    /// commit never overrules one for the judged branch.
    pub fn may_overrule(&self, other: &Self) -> bool {
        self.is_of_branch || !other.is_of_branch
    }

    /// Returns whether any job was not skipped. A run that passed and has no known jobs is taken to
    /// have run some.
    pub fn has_run_a_job(&self) -> bool {
        let has_passed_unseen = self.jobs.is_empty() && self.run.class() == Class::Passed;
        has_passed_unseen || self.jobs.iter().any(|job| job.class() != Class::Skipped)
    }

    /// Returns whether any result is of this class.
    pub fn has(&self, class: Class) -> bool {
        self.results.iter().any(|result| result.class() == class)
    }

    /// Returns whether the run goes on by itself, and so may start more jobs.
    pub fn is_under_way(&self, criteria: &Criteria) -> bool {
        self.run.is_live() && !self.run.awaits_reviewer && !criteria.rules.has_calling_job(self.run)
    }

    /// Returns whether the jobs alone show the state of the run. They may not, since a job that
    /// needs another has no check yet, and a run that cannot start has none at all.
    fn jobs_show_its_state(&self, criteria: &Criteria) -> bool {
        // An ignored job cannot account for a run that was cancelled.
        let ignored = self.ignored.iter().copied().filter(|_| !self.run.is_cancelled());
        let mut jobs = self.results.iter().chain(ignored);
        match self.run.class() {
            Class::Passed | Class::Skipped => !self.jobs.is_empty(),
            Class::Live if criteria.rules.has_calling_job(self.run) => true,
            Class::Live if self.run.awaits_reviewer => {
                self.jobs.iter().any(|job| job.details.is_waiting)
            }
            class => jobs.any(|job| job.class() == class),
        }
    }

    fn is_ignored_whole(&self, criteria: &Criteria) -> bool {
        let never_had_jobs = self.jobs.is_empty() && !self.run.is_live();
        criteria.rules.ignores(Some(&self.run.name), &"".into())
            || (never_had_jobs && criteria.rules.ignores(None, &self.run.name))
    }

    fn whole_run(&self) -> Check {
        let details = CheckDetails { never_began: self.jobs.is_empty(), ..CheckDetails::default() };
        let whole = Check { details, ..self.run.as_check() };
        if self.run.awaits_reviewer { needing_action(whole, self.run) } else { whole }
    }
}

/// Returns the name of the job that called thatch, if `run` is of the same workflow. A workflow
/// that runs for two events has that job twice, and the two must not wait for each other.
fn calling_job_name<'a>(run: &Run, commit: &'a Commit, criteria: &Criteria) -> Option<&'a Label> {
    let calling_job = criteria.rules.calling_job.as_ref()?;
    let own_run = commit.run(calling_job.run).filter(|own| own.workflow == run.workflow)?;
    Some(&calling_job.find(commit.jobs_of(own_run))?.name)
}

/// Returns a job as it is judged, given the state of its run.
fn result_of(job: &Check, run: &Run, criteria: &Criteria) -> Check {
    // A re-run of failed jobs carries the others over. That shows only at the run's end, which
    // does not come while it holds the calling job or waits for a reviewer.
    let is_carried_over =
        !job.class().is_bad() && (criteria.rules.has_calling_job(run) || run.awaits_reviewer);
    if run.has_superseded(job) && !is_carried_over {
        job.clone().into_live(run.id)
    } else if job.details.is_waiting && run.awaits_reviewer {
        needing_action(job.clone(), run)
    } else if is_stuck(job, run, criteria) {
        Check { conclusion: run.conclusion.clone(), is_running: false, ..job.clone() }
    } else {
        job.clone()
    }
}

/// Marks a check as waiting for a reviewer, and links it to the run's page, where it is approved.
fn needing_action(check: Check, run: &Run) -> Check {
    Check { conclusion: Some("action_required".into()), url: run.url.clone(), ..check }
}

/// Returns whether the job has stayed unfinished for `--appear` since its run ended.
fn is_stuck(job: &Check, run: &Run, criteria: &Criteria) -> bool {
    let Some(ended) = run.ended().filter(|_| job.class() == Class::Live) else { return false };
    let since = job.began.map_or(ended, |began| began.max(ended));
    criteria.now >= since + PRECISION + criteria.rules.appear()
}
