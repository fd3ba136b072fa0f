//! Which results stand, when a workflow has run more than once on a commit.

use super::cancelled::is_made_good_by;
use super::check::{Check, Class};
use super::jobs::RunResults;
use crate::github::names::Label;

/// Two runs for one of these events may be about different things, such as two environments.
const EVENTS_WITH_INPUTS: [&str; 4] =
    ["workflow_dispatch", "repository_dispatch", "deployment", "deployment_status"];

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

/// Whether `run` is a later try of `other`.
fn is_retry_of(run: &RunResults, other: &RunResults) -> bool {
    let has_inputs = EVENTS_WITH_INPUTS.contains(&run.run.event.as_str());
    let ran_side_by_side = other.run.is_live() || other.run.ended() > run.run.created();
    run.run.is_like(other.run)
        && run.run.id > other.run.id
        && run.can_speak_for(other)
        && !(has_inputs && ran_side_by_side)
}

/// A newer run replaces an older one whole, unless it was cut short, or skips what the older did
/// not. A label starts such a run, which says nothing of the tests that it skips.
fn is_replaced_whole_by(older: &RunResults, newer: &RunResults) -> bool {
    let is_skipped_in_older = |name: &Label| {
        older.jobs.iter().any(|job| job.name == *name && job.class() == Class::Skipped)
    };
    let mut skipped = newer.jobs.iter().filter(|job| job.class() == Class::Skipped);
    let only_skips = newer.run.class() >= Class::Passed && !newer.has_run_a_job();
    is_retry_of(newer, older)
        && !only_skips
        && !newer.run.is_cancelled()
        && skipped.all(|job| is_skipped_in_older(&job.name))
}

/// Of a run that is not replaced whole, what the other tries leave standing.
fn results_that_stand(run: &RunResults, all: &[RunResults]) -> Vec<Check> {
    let newer: Vec<_> = all.iter().filter(|other| is_retry_of(other, run)).collect();
    let older: Vec<_> = all.iter().filter(|other| is_retry_of(run, other)).collect();
    let gives_way = |result: &Check| match result.class() {
        Class::Skipped => is_needless_skip(result, &newer, &older),
        _ => was_run_again(result, &newer) || gave_up_its_turn(result, &newer),
    };
    let may_run_again = newer.iter().any(|other| other.has(Class::Live));
    let for_now = |result: &Check| match may_run_again && result.class().is_bad() {
        true => result.clone().reopened(run.run.id),
        false => result.clone(),
    };
    run.results.iter().filter(|result| !gives_way(result)).map(for_now).collect()
}

/// A skip says nothing if a newer try reports the job, or an older one ran it.
fn is_needless_skip(skip: &Check, newer: &[&RunResults], older: &[&RunResults]) -> bool {
    namesakes(skip, newer).next().is_some() || namesakes(skip, older).any(has_run)
}

/// Whether a newer try ran the job after this one had ended. A label's run can pass a gate in
/// seconds, which the real run goes on to fail.
fn was_run_again(job: &Check, newer: &[&RunResults]) -> bool {
    let is_later = |again: &Check| {
        job.is_cancelled() || again.class() == Class::Live || again.ended >= job.ended
    };
    let is_finished_job = !job.is_whole_run() && job.class() != Class::Live;
    is_finished_job && namesakes(job, newer).any(|again| has_run(again) && is_later(again))
}

/// Whether it never began, and a newer try ran something in its place.
fn gave_up_its_turn(result: &Check, newer: &[&RunResults]) -> bool {
    never_began(result) && newer.iter().any(|other| other.has_run_a_job())
}

fn namesakes<'a>(result: &'a Check, runs: &'a [&RunResults]) -> impl Iterator<Item = &'a Check> {
    let is_same = |other: &&Check| other.name == result.name && other.workflow == result.workflow;
    runs.iter().flat_map(|run| &run.results).filter(is_same)
}

fn has_run(job: &Check) -> bool {
    job.class() != Class::Skipped && !never_began(job)
}

/// Whether it is a job that was cancelled in the queue, or a run that ended badly with no jobs.
fn never_began(result: &Check) -> bool {
    let is_such = result.is_cancelled() || (result.is_whole_run() && result.class().is_bad());
    is_such && result.evidence.never_began
}
