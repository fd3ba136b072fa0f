//! Decides which results stand, meaning that no other run overrules them, when a workflow has run
//! more than once on a commit.

use super::cancelled::is_superseded_by;
use super::check::{Check, Class};
use super::jobs::RunResults;
use crate::github::names::Label;

/// The events for which two runs may be about different things, such as two environments.
const EVENTS_WITH_INPUTS: [&str; 4] =
    ["workflow_dispatch", "repository_dispatch", "deployment", "deployment_status"];

/// Drops the runs and the results that another run overrules. `runs` must be oldest first.
pub(super) fn standing(runs: Vec<RunResults<'_>>) -> Vec<RunResults<'_>> {
    let runs = without(runs, is_superseded_by);
    let mut runs = without(runs, is_replaced_whole_by);
    let results: Vec<_> = runs.iter().map(|run| results_that_stand(run, &runs)).collect();
    for (run, results) in runs.iter_mut().zip(results) {
        run.results = results;
    }
    runs
}

/// Drops each run that is overruled by some other.
fn without<'a>(
    runs: Vec<RunResults<'a>>,
    is_overruled: fn(&RunResults, &RunResults) -> bool,
) -> Vec<RunResults<'a>> {
    let stays = |run: &RunResults| !runs.iter().any(|other| is_overruled(run, other));
    let stays: Vec<_> = runs.iter().map(stays).collect();
    runs.into_iter().zip(stays).filter(|(_, stays)| *stays).map(|(run, _)| run).collect()
}

/// Returns whether `run` is a later run that does the work of `other` again.
fn is_retry_of(run: &RunResults, other: &RunResults) -> bool {
    let has_inputs = EVENTS_WITH_INPUTS.contains(&run.run.event.as_str());
    let ran_side_by_side = other.run.is_live() || other.run.ended() > run.run.created();
    run.run.has_same_trigger(other.run)
        && run.run.id > other.run.id
        && run.may_overrule(other)
        && !(has_inputs && ran_side_by_side)
}

/// Returns whether `newer` replaces every result of `older`. It does unless it was cancelled, or
/// skips jobs that the older run did not. Adding a label starts such a run, which says nothing
/// about the tests that it skips.
fn is_replaced_whole_by(older: &RunResults, newer: &RunResults) -> bool {
    let is_skipped_in_older = |name: &Label| {
        older.jobs.iter().any(|job| job.name == *name && job.class() == Class::Skipped)
    };
    let mut skipped = newer.jobs.iter().filter(|job| job.class() == Class::Skipped);
    is_retry_of(newer, older)
        && !newer.only_skips
        && !newer.run.is_cancelled()
        && skipped.all(|job| is_skipped_in_older(&job.name))
}

/// Returns the results of `run` that the workflow's other runs do not overrule. A bad result counts
/// as unfinished while a newer run may still repeat its job.
fn results_that_stand(run: &RunResults, all: &[RunResults]) -> Vec<Check> {
    let newer: Vec<_> = all.iter().filter(|other| is_retry_of(other, run)).collect();
    let older: Vec<_> = all.iter().filter(|other| is_retry_of(run, other)).collect();
    let is_overruled = |result: &Check| match result.class() {
        Class::Skipped => is_needless_skip(result, &newer, &older),
        _ => was_run_again(result, &newer) || was_replaced_before_it_began(result, &newer),
    };
    let may_run_again = newer.iter().any(|other| other.has(Class::Live));
    let provisional = |result: &Check| {
        if may_run_again && result.class().is_bad() {
            result.clone().into_live(run.run.id)
        } else {
            result.clone()
        }
    };
    run.results.iter().filter(|result| !is_overruled(result)).map(provisional).collect()
}

/// Returns whether a skip can be dropped, because a newer run reports the job or an older one ran
/// it.
fn is_needless_skip(skip: &Check, newer: &[&RunResults], older: &[&RunResults]) -> bool {
    with_same_name(skip, newer).next().is_some() || with_same_name(skip, older).any(has_run)
}

/// Returns whether a newer run ran the job after this one had ended. The order matters, since a
/// label's run can pass a job in seconds that the real run goes on to fail.
fn was_run_again(job: &Check, newer: &[&RunResults]) -> bool {
    let is_later = |again: &Check| {
        job.is_cancelled() || again.class() == Class::Live || again.ended >= job.ended
    };
    let is_finished_job = !job.is_whole_run() && job.class() != Class::Live;
    is_finished_job && with_same_name(job, newer).any(|again| has_run(again) && is_later(again))
}

/// Returns whether the result never began, and a newer run ran something in its place.
fn was_replaced_before_it_began(result: &Check, newer: &[&RunResults]) -> bool {
    never_began(result) && newer.iter().any(|other| other.has_run_a_job())
}

fn with_same_name<'a>(
    result: &'a Check,
    runs: &'a [&RunResults],
) -> impl Iterator<Item = &'a Check> {
    let is_same = |other: &&Check| other.name == result.name && other.workflow == result.workflow;
    runs.iter().flat_map(|run| &run.results).filter(is_same)
}

fn has_run(job: &Check) -> bool {
    job.class() != Class::Skipped && !never_began(job)
}

/// Returns whether the result is a job that was cancelled in the queue, or a run that ended badly
/// with no jobs.
fn never_began(result: &Check) -> bool {
    let was_cut_short = result.is_cancelled() || (result.is_whole_run() && result.class().is_bad());
    was_cut_short && result.details.never_began
}
