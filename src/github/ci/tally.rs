//! Collects the results that a commit is judged by, and finds the wanted ones that are missing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::{Check, CheckDetails, Class, Origin};
use super::commit::Commit;
use super::counting::{counted, has_own_event};
use super::criteria::Criteria;
use super::hidden::unexplained;
use super::jobs::RunResults;
use super::run::Run;
use super::standing::standing;
use super::wanted::{Wanted, wanted};
use crate::github::names::{Label, RunId};

/// The state of a commit's CI at one fetch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The results that count and that no other run overrules, sorted.
    pub results: Vec<Check>,
    /// The names that are required or expected, and have no result.
    pub missing: BTreeSet<Label>,
    /// The workflows of `--workflow` that have no run, or only runs that skipped every job.
    pub not_run: BTreeSet<Label>,
    /// Whether anything but a skip has reported, even if `--required` leaves it out.
    pub has_appeared: bool,
    /// The unfinished runs whose end may change the tally.
    pub awaited_runs: BTreeSet<RunId>,
    /// Whether the token cannot read other apps' checks.
    pub is_partial: bool,
    /// Whether something is missing, and something unfinished may yet bring it.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub may_still_come: bool,
    /// The jobs that never ended, and have been given their run's conclusion.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub stuck: BTreeSet<Label>,
}

impl Tally {
    /// Tallies the results of `commit`.
    pub fn of(commit: &Commit, criteria: &Criteria) -> Self {
        let counted = counted(commit, criteria);
        let runs =
            standing(counted.iter().map(|run| RunResults::of(run, commit, criteria)).collect());
        let results = with_other_apps(&runs, commit, criteria);
        let wanted = wanted(commit, &runs, &results, criteria);

        let missing = missing(&wanted, &results, commit);
        let is_live = results.iter().any(|result| result.class() == Class::Live)
            || runs.iter().any(|run| run.is_under_way(criteria));
        let mut tally = Self {
            may_still_come: is_live && !missing.is_empty(),
            missing,
            not_run: not_run(&counted, commit, criteria),
            has_appeared: results.iter().any(|result| result.class() != Class::Skipped),
            is_partial: commit.hidden.is_some(),
            stuck: runs.iter().flat_map(|run| &run.stuck).map(|job| job.name.clone()).collect(),
            results,
            awaited_runs: BTreeSet::new(),
        };
        if criteria.rules.required && !wanted.is_empty() {
            tally.keep_only(&wanted, commit);
            let behind = runs.iter().filter(|run| {
                has_yet_to_start_wanted_job(run, &wanted, &counted, commit, criteria)
            });
            tally.results.extend(behind.map(|run| run.run.as_check()));
        }
        tally.awaited_runs = tally.awaited(&runs);
        // The details are not saved, so they must not make a tally differ from its saved copy.
        for result in &mut tally.results {
            result.details = CheckDetails::default();
        }
        tally.results.sort();
        tally
    }

    /// Returns whether any result is of this class.
    pub fn has(&self, class: Class) -> bool {
        self.results.iter().any(|result| result.class() == class)
    }

    /// Returns whether everything that counts is present and has finished.
    pub(crate) fn is_complete(&self) -> bool {
        let is_all_there = self.missing.is_empty() && self.not_run.is_empty();
        is_all_there && self.has_appeared && !self.results.is_empty() && !self.has(Class::Live)
    }

    /// Returns whether the tally is complete, and no result has failed or needs action.
    pub(crate) fn has_passed(&self) -> bool {
        self.is_complete() && !self.results.iter().any(|result| result.class().is_bad())
    }

    /// Applies `--required`: keeps the wanted results, and those that may explain why a wanted one
    /// is missing or skipped.
    fn keep_only(&mut self, wanted: &BTreeSet<Wanted>, commit: &Commit) {
        let is_wanted =
            |result: &Check| wanted.iter().any(|wanted| wanted.is_met_by(result, commit));
        let skipped = self
            .results
            .iter()
            .filter(|result| result.class() == Class::Skipped && is_wanted(result));
        let kept = self.results.iter().filter(|result| {
            is_wanted(result)
                || self.may_hold_up_a_missing_one(result)
                || skipped.clone().any(|skipped| may_have_caused_skip(result, skipped))
        });
        self.results = kept.cloned().collect();
    }

    /// Returns whether `result` may be the reason why a wanted one is missing. Nobody can tell
    /// which checks are behind an approval, hidden, or in a run that had no jobs.
    fn may_hold_up_a_missing_one(&self, result: &Check) -> bool {
        let could_not_start = result.is_whole_run() && result.details.never_began;
        !self.missing.is_empty()
            && match result.class() {
                _ if result.origin == Origin::Hidden => true,
                Class::NeedsAction => result.run().is_some(),
                Class::Failed => could_not_start && !self.may_still_come,
                Class::Live | Class::Passed | Class::Skipped => false,
            }
    }

    fn awaited(&self, runs: &[RunResults]) -> BTreeSet<RunId> {
        let live = self.results.iter().filter(|result| result.class() == Class::Live);
        let with_live_result: BTreeSet<_> = live.filter_map(Check::run).collect();
        let is_awaited = |run: &&Run| self.may_still_come || with_live_result.contains(&run.id);
        let live_runs = runs.iter().map(|run| run.run).filter(|run| run.is_live());
        live_runs.filter(is_awaited).map(|run| run.id).collect()
    }
}

/// Returns the results of `runs`, together with all the others that the flags leave in.
fn with_other_apps(runs: &[RunResults], commit: &Commit, criteria: &Criteria) -> Vec<Check> {
    let others = commit.outside_actions().chain(misfiled(runs, commit)).cloned();
    let others = others.chain(unexplained(commit));
    let of_runs = runs.iter().flat_map(|run| run.results.iter().cloned());
    of_runs.chain(others.filter(|check| criteria.admits_other(check))).collect()
}

/// Returns the failures that are filed under a run which no longer counts, and began after it had
/// ended. GitHub puts a check that a job creates, such as a test report, under the commit's first
/// run.
fn misfiled<'a>(standing: &[RunResults], commit: &'a Commit) -> Vec<&'a Check> {
    let mut failures = Vec::new();
    for run in &commit.runs {
        let stands = standing.iter().any(|other| other.run.id == run.id);
        if stands || !has_own_event(run) || run.ended().is_none() {
            continue;
        }
        failures.extend(commit.jobs_of(run).filter(|check| {
            check.began > run.ended() && check.class() == Class::Failed && !check.is_cancelled()
        }));
    }
    failures
}

/// Returns whether `result` is a failure that may have caused the skip. A job is skipped when one
/// that it needs has failed, and GitHub takes that skip for a pass.
fn may_have_caused_skip(result: &Check, skipped: &Check) -> bool {
    let is_in_same_run = result.run().is_some() && result.run() == skipped.run();
    result.class() == Class::Failed && is_in_same_run && result.ended <= skipped.ended
}

fn missing(wanted: &BTreeSet<Wanted>, results: &[Check], commit: &Commit) -> BTreeSet<Label> {
    let is_met = |wanted: &&Wanted| results.iter().any(|result| wanted.is_met_by(result, commit));
    wanted.iter().filter(|wanted| !is_met(wanted)).map(|wanted| wanted.name().clone()).collect()
}

fn not_run(counted: &[&Run], commit: &Commit, criteria: &Criteria) -> BTreeSet<Label> {
    let rules = criteria.rules;
    let has_run = |name: &Label| {
        let mut runs = counted.iter().filter(|run| !commit.only_skips(run));
        runs.any(|run| rules.loose_workflows || rules.matches_workflow(run, name))
    };
    rules.workflows.iter().filter(|name| !has_run(name)).cloned().collect()
}

/// Returns whether an unfinished run has yet to start a wanted job that another run of its workflow
/// has. Then the name is reported twice, and both must pass.
fn has_yet_to_start_wanted_job(
    run: &RunResults,
    wanted: &BTreeSet<Wanted>,
    counted: &[&Run],
    commit: &Commit,
    criteria: &Criteria,
) -> bool {
    let same_workflow = counted.iter().filter(|other| other.workflow == run.run.workflow);
    let mut their_jobs = same_workflow.flat_map(|other| commit.jobs_of(other));
    let is_wanted = |job: &Check| wanted.iter().any(|wanted| job.is_named(wanted.name()));
    let lacks = |job: &Check| !run.jobs.iter().any(|own| own.name == job.name);
    run.is_under_way(criteria) && their_jobs.any(|job| is_wanted(job) && lacks(job))
}
