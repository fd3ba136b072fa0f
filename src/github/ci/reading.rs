//! What has to be read besides the rollup before a commit can be judged. Most commits need only
//! the list of runs, and that only once nothing is live.

use super::check::{Check, Class};
use super::commit::Commit;
use super::counting::{CHAINED, about, counted, has_own_event, unmet_expectations};
use super::criteria::Criteria;
use super::hidden::is_in_overall_state;
use super::run::Run;
use super::tally::Tally;
use super::wanted::Wanted;
use crate::base::time::Period;
use crate::github::names::RunId;

/// A tip can gather hundreds of runs of one workflow and event. The older go by their conclusion.
const MOST_RUNS_OPENED: usize = 3;
/// How soon a run of the commit's own mostly has a job, and so shows in the rollup.
const FIRST_JOB_WITHIN: Period = Period::minutes(1);

impl Commit {
    /// Whether the rollup alone may amount to a verdict, which is never given without the list.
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
            results.iter().any(|it| it.is_whole_run() && it.class().is_bad());
        has_failed_without_a_job || !results.iter().any(is_plainly_live)
    }

    /// The runs of the rollup that the list lacks, or has in another state. The list comes from a
    /// search index that can be hours behind, so each of these is asked for alone.
    pub fn runs_in_dispute(&self, listed: &[Run]) -> Vec<RunId> {
        let is_confirmed = |run: &&Run| {
            listed.iter().any(|other| other.id == run.id && other.conclusion == run.conclusion)
        };
        self.runs.iter().filter(|run| !is_confirmed(run)).map(|run| run.id).collect()
    }

    /// The runs that count, and that only the list says are live.
    pub fn live_runs_unconfirmed(&self, criteria: &Criteria) -> Vec<RunId> {
        let will_show_soon =
            |run: &Run| has_own_event(run) && run.created() > Some(criteria.now - FIRST_JOB_WITHIN);
        let is_unconfirmed =
            |run: &&Run| run.is_live() && !run.is_in_rollup && !will_show_soon(run);
        counted(self, criteria).into_iter().filter(is_unconfirmed).map(|run| run.id).collect()
    }

    /// The runs that were tried again, if a chained run is there that no latest attempt explains.
    pub fn runs_lacking_attempts(&self) -> Vec<Run> {
        let runs = about(self);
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

    /// The runs whose jobs matter, and of which the rollup says too little or nothing.
    pub fn runs_lacking_jobs(&self, criteria: &Criteria) -> Vec<Run> {
        let counted = counted(self, criteria);
        let seeks_a_name = !unmet_expectations(self, &counted, criteria).is_empty();
        let lacks_jobs = |run: &&Run| {
            let counts = counted.iter().any(|other| other.id == run.id);
            if self.hidden.is_some() && is_in_overall_state(run) {
                counts || !criteria.selects_runs()
            } else if run.is_in_rollup {
                counts && self.may_never_have_begun(run)
            } else if counts {
                let has_none_yet = has_own_event(run) && run.is_live();
                !has_none_yet && self.is_among_latest(run, MOST_RUNS_OPENED)
            } else {
                seeks_a_name && criteria.admits_run(run) && self.is_among_latest(run, 1)
            }
        };
        self.runs.iter().filter(lacks_jobs).cloned().collect()
    }

    /// The runs that count and that an environment holds back, for a reviewer or for a timer.
    pub fn waiting_runs(&self, criteria: &Criteria) -> Vec<RunId> {
        let runs = counted(self, criteria).into_iter();
        runs.filter(|run| run.is_live() && self.is_waiting(run)).map(|run| run.id).collect()
    }

    fn is_waiting(&self, run: &Run) -> bool {
        let live = || self.jobs_of(run).filter(|job| job.class() == Class::Live);
        run.status.as_str() == "waiting" && live().next().is_none()
            || live().any(|job| job.evidence.is_waiting)
    }

    /// Whether it has a cancelled job, and a newer run that skips may leave that standing.
    fn may_never_have_begun(&self, run: &Run) -> bool {
        let skips = |other: &Run| self.jobs_of(other).any(|job| job.class() == Class::Skipped);
        self.jobs_of(run).any(Check::is_cancelled) && self.newer_than(run).any(skips)
    }

    fn is_among_latest(&self, run: &Run, how_many: usize) -> bool {
        let has_run = |run: &&Run| run.class() != Class::Skipped;
        has_run(&run) && self.newer_than(run).filter(has_run).count() < how_many
    }

    fn newer_than<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().filter(|other| other.is_like(run) && other.id > run.id)
    }
}
