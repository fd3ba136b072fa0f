//! Which results stand, when a workflow has run more than once on a commit.

use wildmatch::WildMatch;

use super::check::{Check, Class};
use super::jobs::RunResults;
use crate::github::names::Label;

/// The runs that stand, each with those of its results that do. Runs come oldest first.
pub(super) fn standing(runs: Vec<RunResults<'_>>) -> Vec<RunResults<'_>> {
    let runs = without(runs, is_made_good_by);
    let mut runs = without(runs, is_replaced_whole_by);
    let results: Vec<_> = runs.iter().map(|run| results_that_stand(run, &runs)).collect();
    for (run, results) in runs.iter_mut().zip(results) {
        run.results = results;
    }
    runs
}

/// Drops each run that `gives_way` to some other.
fn without<'a>(
    runs: Vec<RunResults<'a>>,
    gives_way: fn(&RunResults, &RunResults) -> bool,
) -> Vec<RunResults<'a>> {
    let stays = |run: &RunResults| !runs.iter().any(|other| gives_way(run, other));
    let stays: Vec<_> = runs.iter().map(stays).collect();
    runs.into_iter().zip(stays).filter(|(_, stays)| *stays).map(|(run, _)| run).collect()
}

/// Whether `run` was cancelled, and another run of its workflow passed every job that it had, or
/// still may. A `concurrency` group cancels the `push` run for the `pull_request` one in this way.
fn is_made_good_by(run: &RunResults, other: &RunResults) -> bool {
    if !run.run.is_cancelled() || other.run.is_cancelled() || run.run.workflow != other.run.workflow
    {
        return false;
    }
    let is_passed_there = |job: &Check| {
        let same = || other.results.iter().filter(|own| is_instance_of(&own.name, &job.name));
        same().any(|own| own.class() == Class::Passed) && !same().any(|own| own.class().is_bad())
    };
    let mut jobs =
        run.results.iter().filter(|it| !it.is_whole_run() && it.class() != Class::Skipped);
    other.has(Class::Live) || (has_run_a_job(other) && jobs.all(is_passed_there))
}

/// Whether a job of this name is the one called `pattern`. A job that was never started has the
/// name of its matrix or its called workflow unexpanded.
fn is_instance_of(name: &Label, pattern: &Label) -> bool {
    let (name, pattern) = (name.as_str(), pattern.as_str());
    if let Some((before, _)) = pattern.split_once("${{") {
        let after = pattern.rsplit("}}").next().unwrap_or_default();
        return WildMatch::new(&format!("{before}*{after}")).matches(name);
    }
    let rest = name.strip_prefix(pattern);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" (") || rest.starts_with(" / "))
}

/// A newer run replaces an older one whole, unless it skips what the older did not. A label starts
/// such a run, which says nothing of the tests that it skips.
fn is_replaced_whole_by(older: &RunResults, newer: &RunResults) -> bool {
    let skips = |run: &RunResults, name: &Label| {
        run.jobs.iter().any(|job| job.name == *name && job.class() == Class::Skipped)
    };
    let mut skipped = newer.jobs.iter().filter(|job| job.class() == Class::Skipped);
    is_newer(newer, older) && !only_skips(newer) && skipped.all(|job| skips(older, &job.name))
}

/// Of a run that is not replaced whole, what the others of its workflow and event leave standing.
fn results_that_stand(run: &RunResults, all: &[RunResults]) -> Vec<Check> {
    let newer = || all.iter().filter(|other| is_newer(other, run));
    let older = || all.iter().filter(|other| is_newer(run, other));
    let stands = |result: &&Check| match result.class() {
        Class::Skipped => {
            !newer().any(|other| reports(other, result, |_| true))
                && !older().any(|other| reports(other, result, has_run))
        }
        _ if newer().any(|other| reports(other, result, has_run) && !result.is_whole_run()) => {
            false
        }
        _ => !(never_began(result) && newer().any(has_run_a_job)),
    };
    let may_run_again = newer().any(|other| other.has(Class::Live));
    let until_then = |result: &Check| match may_run_again && result.class().is_bad() {
        true => result.clone().reopened(run.run.id),
        false => result.clone(),
    };
    run.results.iter().filter(stands).map(until_then).collect()
}

/// Whether `run` is a later try of `other`. One for another branch cannot speak for this one's.
fn is_newer(run: &RunResults, other: &RunResults) -> bool {
    let is_comparable = run.run.is_like(other.run) && (run.is_of_branch || !other.is_of_branch);
    is_comparable && run.run.id > other.run.id
}

/// Whether the run has a result like this one, of which `is_such` holds.
fn reports(run: &RunResults, result: &Check, is_such: fn(&Check) -> bool) -> bool {
    let is_same = |own: &Check| own.name == result.name && own.workflow == result.workflow;
    run.results.iter().any(|own| is_same(own) && is_such(own))
}

/// Whether it is a job that was cancelled in the queue, or a run that ended badly with no jobs.
fn never_began(result: &Check) -> bool {
    let is_such = result.is_cancelled() || (result.is_whole_run() && result.class().is_bad());
    is_such && result.evidence.never_began
}

fn has_run(job: &Check) -> bool {
    job.class() != Class::Skipped
}

fn has_run_a_job(run: &RunResults) -> bool {
    let has_passed_unseen = run.jobs.is_empty() && run.run.class() == Class::Passed;
    has_passed_unseen || run.jobs.iter().any(|job| has_run(job))
}

fn only_skips(run: &RunResults) -> bool {
    run.run.class() >= Class::Passed && !has_run_a_job(run)
}
