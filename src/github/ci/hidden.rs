//! The checks that a fine-grained token cannot read, as far as GitHub's overall state gives them away.

use super::check::{Check, Class, Evidence, Origin};
use super::commit::{Commit, Hidden};
use super::counting::{has_own_event, is_dependabot_update};
use super::run::Run;
use crate::github::names::{Link, Word};

/// Whether the overall state takes this run's jobs in.
pub(super) fn is_in_overall_state(run: &Run) -> bool {
    has_own_event(run) || is_dependabot_update(run)
}

/// A result for the hidden checks, if GitHub says that the commit is pending or red and what the
/// token can read does not account for it.
pub(super) fn unexplained(commit: &Commit) -> Option<Check> {
    let Hidden { overall, bad } = commit.hidden.as_ref()?;
    let runs = || commit.runs.iter().filter(|run| is_in_overall_state(run));
    let jobs = || runs().flat_map(|run| commit.jobs_of(run));
    let visible =
        || runs().map(Run::class).chain(jobs().chain(commit.outside_actions()).map(Check::class));
    // What is live accounts for pending, and during a re-run for the last attempt's failure.
    if visible().any(|class| class == Class::Live) {
        return None;
    }
    let bad_jobs = jobs().filter(|job| job.class().is_bad()).count();
    let is_unexplained = *bad > bad_jobs || !visible().any(Class::is_bad);
    let conclusion = match overall.as_str() {
        "pending" => None,
        "failure" | "error" if is_unexplained => Some(Word::from("failure")),
        _ => return None,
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
        evidence: Evidence::default(),
    })
}
