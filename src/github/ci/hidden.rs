//! Infers the state of the checks that a fine-grained token cannot read, from the overall state
//! that GitHub gives for the commit.

use super::check::{Check, CheckDetails, Class, Origin};
use super::commit::{Commit, HiddenChecks};
use super::counting::{has_own_event, is_dependabot_update};
use super::run::Run;
use crate::github::names::{Link, Word};

/// Returns whether the overall state includes this run's jobs. GitHub shows Dependabot's on the
/// commit too.
pub(super) fn is_in_overall_state(run: &Run) -> bool {
    has_own_event(run) || is_dependabot_update(run)
}

/// Returns one result that stands for the hidden checks, if GitHub says that the commit is pending
/// or red and the readable results do not account for that.
pub(super) fn unexplained(commit: &Commit) -> Option<Check> {
    let HiddenChecks { overall, bad, live } = commit.hidden.as_ref()?;
    let runs = || commit.runs.iter().filter(|run| is_in_overall_state(run));
    let jobs = || runs().flat_map(|run| commit.jobs_of(run));
    let visible =
        || runs().map(Run::class).chain(jobs().chain(commit.outside_actions()).map(Check::class));
    let count = |predicate: fn(Class) -> bool| jobs().filter(|job| predicate(job.class())).count();
    let shows = |predicate: fn(Class) -> bool| visible().any(predicate);
    let is_live: fn(Class) -> bool = |class| class == Class::Live;
    // The last attempt's failures stay in the overall state, and are gone from the list of jobs.
    let has_live_rerun = runs().any(|run| run.is_live() && run.is_a_rerun());

    let is_red = matches!(overall.as_str(), "failure" | "error");
    let hides_a_failure = *bad > count(Class::is_bad) || !shows(|class| class <= Class::Live);
    let hides_a_live_one =
        *live > count(is_live) || (overall.as_str() == "pending" && !shows(is_live));
    let conclusion = if is_red && hides_a_failure && !has_live_rerun {
        Some(Word::from("failure"))
    } else if hides_a_live_one {
        None
    } else {
        return None;
    };
    Some(Check {
        workflow: None,
        name: "a check that this token cannot read".into(),
        origin: Origin::Hidden,
        conclusion,
        is_running: false,
        url: Link::default(),
        began: None,
        ended: None,
        details: CheckDetails::default(),
    })
}
