//! Decides what has to be read from the REST API before a commit can be judged, besides GraphQL's
//! status check rollup. Most commits need only the list of runs, and that only once every result
//! has finished.

use super::check::{Check, Class};
use super::commit::Commit;
use super::counting::{CHAINED, counted, has_own_event, missing_expected_names, runs_about};
use super::criteria::Criteria;
use super::hidden::is_in_overall_state;
use super::run::Run;
use super::tally::Tally;
use super::wanted::Wanted;
use crate::base::time::Period;
use crate::github::names::RunId;

/// For how many of the latest runs of one workflow and event the jobs are read. A branch's tip can
/// gather hundreds, and the older ones are judged by their conclusion.
const MAX_RUNS_WITH_JOBS_READ: usize = 3;
/// How soon a run that the commit caused usually has a job, and so shows in the rollup.
const FIRST_JOB_WITHIN: Period = Period::minutes(1);

impl Commit {
    /// Returns whether the list of runs has to be read. No verdict is given without it, so it can
    /// be spared only while the rollup shows that something is still running.
    pub fn needs_list_of_runs(&self, criteria: &Criteria) -> bool {
        let always_needs_it = criteria.selects_runs()
            || criteria.oldest.is_some()
            || criteria.rules.fail_fast
            || criteria.required.iter().any(|wanted| matches!(wanted, Wanted::Workflow(_)))
            || self.hidden.is_some();
        if always_needs_it {
            return true;
        }
        let is_plainly_live = |result: &Check| {
            let run = result.run().and_then(|id| self.run(id));
            result.class() == Class::Live
                && run.is_none_or(|run| run.is_live() && !self.is_waiting(run))
        };
        let results = Tally::of(self, criteria).results;
        // Only the list tells one attempt of such a run from the next.
        let has_failed_without_a_job =
            results.iter().any(|result| result.is_whole_run() && result.class().is_bad());
        has_failed_without_a_job || !results.iter().any(is_plainly_live)
    }

    /// Returns the runs of the rollup that the list lacks, or has in another state. The list comes
    /// from a search index that can be hours behind, so each of these has to be read by its id.
    pub fn runs_unconfirmed_by_list(&self, listed: &[Run]) -> Vec<RunId> {
        let is_confirmed = |run: &&Run| {
            listed.iter().any(|other| other.id == run.id && other.conclusion == run.conclusion)
        };
        self.runs.iter().filter(|run| !is_confirmed(run)).map(|run| run.id).collect()
    }

    /// Returns the runs that count, and that only the list says are unfinished. Each has to be read
    /// by its id, since the list may be out of date.
    pub fn live_runs_unconfirmed(&self, criteria: &Criteria) -> Vec<RunId> {
        let will_show_soon =
            |run: &Run| has_own_event(run) && run.created() > Some(criteria.now - FIRST_JOB_WITHIN);
        let is_unconfirmed =
            |run: &&Run| run.is_live() && !run.is_in_rollup && !will_show_soon(run);
        counted(self, criteria).into_iter().filter(is_unconfirmed).map(|run| run.id).collect()
    }

    /// Returns the runs whose earlier attempts have to be read. Those are all the re-runs, if there
    /// is a `workflow_run` run that no latest attempt can have started.
    pub fn runs_lacking_attempts(&self) -> Vec<Run> {
        let runs = runs_about(self);
        let is_unexplained = |run: &Run| {
            run.event.as_str() == CHAINED
                && run.created().is_some()
                && !runs.iter().any(|known| known.id == run.id)
        };
        if !self.runs.iter().any(is_unexplained) {
            return Vec::new();
        }
        runs.into_iter().filter(|run| run.is_a_rerun()).cloned().collect()
    }

    /// Returns the runs whose jobs have to be read, because they matter and the rollup says too
    /// little about them.
    pub fn runs_lacking_jobs(&self, criteria: &Criteria) -> Vec<Run> {
        let counted = counted(self, criteria);
        let seeks_a_name = !missing_expected_names(self, &counted, criteria).is_empty();
        let lacks_jobs = |run: &&Run| {
            let counts = counted.iter().any(|other| other.id == run.id);
            if self.hidden.is_some() && is_in_overall_state(run) {
                counts || !criteria.selects_runs()
            } else if run.is_in_rollup {
                self.with_outdated_jobs.contains(&run.id)
                    || (counts && self.may_never_have_begun(run))
            } else if counts {
                let has_none_yet = has_own_event(run) && run.is_live();
                !has_none_yet && self.is_among_latest(run, MAX_RUNS_WITH_JOBS_READ)
            } else {
                seeks_a_name && criteria.admits_run(run) && self.is_among_latest(run, 1)
            }
        };
        self.runs.iter().filter(lacks_jobs).cloned().collect()
    }

    /// Returns the runs that count and that an environment holds back, for a reviewer or for a
    /// timer.
    pub fn waiting_runs(&self, criteria: &Criteria) -> Vec<RunId> {
        let runs = counted(self, criteria).into_iter();
        runs.filter(|run| run.is_live() && self.is_waiting(run)).map(|run| run.id).collect()
    }

    fn is_waiting(&self, run: &Run) -> bool {
        let live = || self.jobs_of(run).filter(|job| job.class() == Class::Live);
        (run.status.as_str() == "waiting" && live().next().is_none())
            || live().any(|job| job.details.is_waiting)
    }

    /// Returns whether the run has a cancelled job, and a newer run that skips jobs. Then it
    /// matters whether the cancelled job ever began, which the rollup does not say.
    fn may_never_have_begun(&self, run: &Run) -> bool {
        let skips = |other: &Run| self.jobs_of(other).any(|job| job.class() == Class::Skipped);
        self.jobs_of(run).any(Check::is_cancelled) && self.newer_than(run).any(skips)
    }

    /// Returns whether `run` is among the latest `how_many` runs of its workflow and event that
    /// were not skipped.
    fn is_among_latest(&self, run: &Run, how_many: usize) -> bool {
        let has_run = |run: &&Run| run.class() != Class::Skipped;
        has_run(&run) && self.newer_than(run).filter(has_run).count() < how_many
    }

    fn newer_than<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().filter(|other| other.has_same_trigger(run) && other.id > run.id)
    }
}
