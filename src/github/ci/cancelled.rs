//! Decides when a cancelled run does not count against the commit. For example, a `concurrency`
//! group cancels the `push` run in favour of the `pull_request` one, which runs the same jobs.

use wildmatch::WildMatch;

use super::check::{Check, Class};
use super::counting::has_own_event;
use super::jobs::RunResults;
use super::run::Run;
use crate::base::time::Period;
use crate::github::names::Label;

/// How long a run may take to stop, once it has been cancelled.
const TIME_TO_STOP: Period = Period::minutes(1);

/// Returns whether `run` was cancelled, and `other` passed every job that it had, or still may.
pub(super) fn is_superseded_by(run: &RunResults, other: &RunResults) -> bool {
    let is_comparable = run.run.workflow == other.run.workflow && other.may_overrule(run);
    if !run.run.is_cancelled() || other.run.is_cancelled() || !is_comparable {
        return false;
    }
    other.has(Class::Live)
        || (passed_the_jobs_of(other, run)
            && may_have_been_cancelled_for(run.run, other.run)
            && !failed_before_the_cancel(run))
}

fn passed_the_jobs_of(other: &RunResults, run: &RunResults) -> bool {
    let is_passed_there = |job: &Check| {
        let same = || other.results.iter().filter(|own| is_instance_of(&own.name, &job.name));
        same().any(|own| own.class() == Class::Passed) && !same().any(|own| own.class().is_bad())
    };
    let mut jobs =
        run.results.iter().filter(|job| !job.is_whole_run() && job.class() != Class::Skipped);
    other.has_run_a_job() && jobs.all(is_passed_there)
}

/// Returns whether `run` can have been cancelled in favour of `other`: while that was running, or
/// at once as its duplicate. A job that exceeds `timeout-minutes` is cancelled too, and no earlier
/// pass makes up for that.
fn may_have_been_cancelled_for(run: &Run, other: &Run) -> bool {
    let Some((ended, other_ended)) = run.ended().zip(other.ended()) else { return true };
    let was_brief = run.created().is_some_and(|created| ended <= created + TIME_TO_STOP);
    ended <= other_ended + TIME_TO_STOP || (was_brief && has_own_event(run))
}

/// Returns whether a job had failed before the run was cancelled. A job with `if: always()` may
/// fail because of the cancellation, but then does not end before it.
fn failed_before_the_cancel(run: &RunResults) -> bool {
    let bad =
        || run.results.iter().filter(|job| job.class() == Class::Failed && !job.is_whole_run());
    let cancel = bad().filter(|job| job.is_cancelled()).map(|job| job.ended).min();
    bad().any(|job| !job.is_cancelled() && cancel.is_none_or(|cancel| job.ended < cancel))
}

/// Returns whether the job called `name` is an expansion of the one called `pattern`. A job that
/// was never started has the name of its matrix or its reusable workflow unexpanded.
fn is_instance_of(name: &Label, pattern: &Label) -> bool {
    let (name, pattern) = (name.as_str(), pattern.as_str());
    if let Some((before, _)) = pattern.split_once("${{") {
        let after = pattern.rsplit("}}").next().unwrap_or_default();
        return WildMatch::new(&format!("{before}*{after}")).matches(name);
    }
    let rest = name.strip_prefix(pattern);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" (") || rest.starts_with(" / "))
}
