//! What one run reports: its jobs, and the run itself where they do not tell how it stands.

use super::check::{Check, Class, Evidence};
use super::commit::Commit;
use super::counting::is_about_to_be_replaced;
use super::criteria::Criteria;
use super::run::Run;
use crate::base::time::Period;
use crate::github::names::Label;

/// GitHub's times are cut down to this.
const PRECISION: Period = Period::seconds(1);

pub(super) struct RunResults<'a> {
    pub run: &'a Run,
    /// It ran for the branch that is judged, and not for another that has the same commit.
    is_of_branch: bool,
    /// Every job that it has, as GitHub gives it.
    pub jobs: Vec<&'a Check>,
    /// The jobs that are ignored, and the one that asks.
    pub excused: Vec<&'a Check>,
    /// The jobs that it left live when it ended, and that have been given its conclusion.
    pub stuck: Vec<&'a Check>,
    pub results: Vec<Check>,
}

impl<'a> RunResults<'a> {
    pub fn of(run: &'a Run, commit: &'a Commit, criteria: &Criteria) -> Self {
        let jobs: Vec<_> = commit.jobs_of(run).collect();
        let asker = asking_job(run, commit, criteria);
        let is_excused = |job: &&Check| {
            Some(&job.name) == asker || criteria.rules.ignores(Some(&run.name), &job.name)
        };
        let (excused, counted): (Vec<_>, Vec<_>) = jobs.iter().copied().partition(is_excused);
        let stuck = counted.iter().copied().filter(|job| is_stuck(job, run, criteria)).collect();
        let results = counted.iter().map(|job| result_of(job, run, criteria)).collect();

        let is_of_branch = run.git_ref() == criteria.branch;
        let mut all = Self { run, is_of_branch, jobs, excused, stuck, results };
        if !all.is_told_by_jobs(criteria) && !all.is_ignored_whole(criteria) {
            all.results.push(all.whole_run());
        }
        if all.has(Class::Failed) && is_about_to_be_replaced(run, commit, criteria) {
            all.results = all.results.into_iter().map(|result| result.reopened(run.id)).collect();
        }
        all
    }

    /// A run for another branch that has the same commit says nothing against one for this branch.
    pub fn can_speak_for(&self, other: &Self) -> bool {
        self.is_of_branch || !other.is_of_branch
    }

    pub fn has_run_a_job(&self) -> bool {
        let has_passed_unseen = self.jobs.is_empty() && self.run.class() == Class::Passed;
        has_passed_unseen || self.jobs.iter().any(|job| job.class() != Class::Skipped)
    }

    pub fn has(&self, class: Class) -> bool {
        self.results.iter().any(|result| result.class() == class)
    }

    /// Whether it goes on by itself, and so may bring more jobs.
    pub fn is_under_way(&self, criteria: &Criteria) -> bool {
        self.run.is_live() && !self.run.awaits_reviewer && !criteria.rules.is_asked_from(self.run)
    }

    /// A job that needs another has no check yet, and a run that cannot start has none at all.
    fn is_told_by_jobs(&self, criteria: &Criteria) -> bool {
        // No job that is excused can account for a run that was cut short.
        let excused = self.excused.iter().copied().filter(|_| !self.run.is_cancelled());
        let mut witnesses = self.results.iter().chain(excused);
        match self.run.class() {
            Class::Passed | Class::Skipped => !self.jobs.is_empty(),
            Class::Live if criteria.rules.is_asked_from(self.run) => true,
            Class::Live if self.run.awaits_reviewer => {
                self.jobs.iter().any(|job| job.evidence.is_waiting)
            }
            class => witnesses.any(|job| job.class() == class),
        }
    }

    fn is_ignored_whole(&self, criteria: &Criteria) -> bool {
        let never_had_jobs = self.jobs.is_empty() && !self.run.is_live();
        criteria.rules.ignores(Some(&self.run.name), &"".into())
            || (never_had_jobs && criteria.rules.ignores(None, &self.run.name))
    }

    fn whole_run(&self) -> Check {
        let evidence = Evidence { never_began: self.jobs.is_empty(), ..Evidence::default() };
        let whole = Check { evidence, ..self.run.as_check() };
        if self.run.awaits_reviewer { needing_action(whole, self.run) } else { whole }
    }
}

/// The name of the job that asks, if `run` is of its workflow. A workflow that runs for two events
/// has that job twice, and the two must not wait for each other.
fn asking_job<'a>(run: &Run, commit: &'a Commit, criteria: &Criteria) -> Option<&'a Label> {
    let asker = criteria.rules.asker.as_ref()?;
    let own_run = commit.run(asker.run).filter(|own| own.workflow == run.workflow)?;
    Some(&asker.find(commit.jobs_of(own_run))?.name)
}

fn result_of(job: &Check, run: &Run, criteria: &Criteria) -> Check {
    // A re-run of failed jobs carries the others over. That shows only at the run's end, which
    // does not come while it holds the asker or waits for a reviewer.
    let is_carried_over =
        !job.class().is_bad() && (criteria.rules.is_asked_from(run) || run.awaits_reviewer);
    if run.is_redoing(job) && !is_carried_over {
        job.clone().reopened(run.id)
    } else if job.evidence.is_waiting && run.awaits_reviewer {
        needing_action(job.clone(), run)
    } else if is_stuck(job, run, criteria) {
        Check { conclusion: run.conclusion.clone(), is_running: false, ..job.clone() }
    } else {
        job.clone()
    }
}

/// The run's page is where a reviewer approves it.
fn needing_action(check: Check, run: &Run) -> Check {
    Check { conclusion: Some("action_required".into()), url: run.url.clone(), ..check }
}

/// Whether the job has stayed live for `--appear` since its run ended.
fn is_stuck(job: &Check, run: &Run, criteria: &Criteria) -> bool {
    let Some(ended) = run.ended().filter(|_| job.class() == Class::Live) else { return false };
    let since = job.began.map_or(ended, |began| began.max(ended));
    criteria.now >= since + PRECISION + criteria.rules.appear()
}
