//! Decides which workflow runs count for a commit's verdict. GitHub files many runs under a commit
//! that are not about it: those of a schedule or an issue's comment land on whatever is the tip of
//! the default branch.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::Class;
use super::commit::Commit;
use super::criteria::Criteria;
use super::run::{Attempt, Run};
use crate::base::time::Period;
use crate::github::names::Label;

/// The events that a commit itself causes. The commit's status check rollup shows their jobs.
pub const OWN_EVENTS: [&str; 7] = [
    "push",
    "pull_request",
    "pull_request_target",
    "pull_request_review",
    "merge_group",
    "deployment",
    "deployment_status",
];
/// The event of a chained run, which is one that the end of another run, its parent, starts.
pub(super) const CHAINED: &str = "workflow_run";
/// The event of GitHub's own workflows, such as CodeQL's default setup.
const DYNAMIC: &str = "dynamic";
/// The maximum time between a parent's end and its chained run's creation. No API says which run
/// started a chained one, so only the time and the actor can tell.
const MAX_CHAIN_DELAY: Period = Period::minutes(1);

/// The runs that no flag excludes, but that do not count because they are not about the commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub count: usize,
    /// The names of the workflows whose runs failed.
    pub failed: BTreeSet<Label>,
}

/// Returns the runs that count, oldest first.
pub(super) fn counted<'a>(commit: &'a Commit, criteria: &Criteria) -> Vec<&'a Run> {
    let mut runs =
        if criteria.selects_runs() { commit.runs.iter().collect() } else { runs_about(commit) };
    runs.retain(|run| criteria.admits_run(run));
    runs.extend(runs_with_expected_names(commit, &runs, criteria));
    runs.sort_by_key(|run| run.id);
    runs.dedup_by_key(|run| run.id);
    runs
}

/// Returns the runs that are about the commit, whatever the flags say.
pub(super) fn runs_about(commit: &Commit) -> Vec<&Run> {
    let mut runs: Vec<&Run> = Vec::new();
    // Oldest first, so that a chain of any length is followed.
    for run in &commit.runs {
        let is_about = match run.event.as_str() {
            CHAINED => {
                runs.iter().any(|parent| can_start(parent, run, commit) && follows(run, parent))
            }
            DYNAMIC => run.is_in_rollup && !is_dependabot_update(run),
            _ => has_own_event(run),
        };
        if is_about {
            runs.push(run);
        }
    }
    runs
}

/// Returns whether the commit itself caused the run.
pub(super) fn has_own_event(run: &Run) -> bool {
    OWN_EVENTS.contains(&run.event.as_str())
}

/// Returns whether the run is one of Dependabot's updates, which do not test the commit.
pub(super) fn is_dependabot_update(run: &Run) -> bool {
    let is_by_path =
        run.listed.as_ref().is_some_and(|listed| listed.path.starts_with("dynamic/dependabot/"));
    run.event.as_str() == DYNAMIC && (is_by_path || run.name.as_str() == "Dependabot Updates")
}

/// Returns whether `chained` would count as a child of `parent`, which must be a run of another
/// workflow that ran some job.
fn can_start(parent: &Run, chained: &Run, commit: &Commit) -> bool {
    parent.workflow != chained.workflow && !commit.only_skips(parent)
}

/// Returns whether the end of any attempt of `parent` can have started `chained`.
fn follows(chained: &Run, parent: &Run) -> bool {
    let Some(listed) = &parent.listed else { return false };
    listed
        .earlier
        .iter()
        .chain([&listed.latest])
        .any(|attempt| follows_attempt(chained, parent, attempt))
}

/// Returns whether `run` is a chained run whose parent has been run again since, and so will start
/// another.
pub(super) fn is_outdated(run: &Run, commit: &Commit) -> bool {
    if run.event.as_str() != CHAINED {
        return false;
    }
    let parents = possible_parents(run, commit);
    let is_latest = |parent: &Run| {
        !parents.iter().any(|other| other.has_same_trigger(parent) && other.id > parent.id)
    };
    !parents
        .iter()
        .any(|parent| parent.id < run.id && follows_latest(run, parent) && is_latest(parent))
}

/// Returns whether `run` is outdated and its successor is due, because a possible parent is still
/// running or has only just ended.
pub(super) fn is_about_to_be_replaced(run: &Run, commit: &Commit, criteria: &Criteria) -> bool {
    let max_delay = MAX_CHAIN_DELAY.min(criteria.rules.appear());
    let may_start_one = |parent: &&Run| {
        let is_recent = |ended| Some(ended) > run.created() && criteria.now < ended + max_delay;
        parent.is_live() || parent.ended().is_some_and(is_recent)
    };
    criteria.run.is_none()
        && is_outdated(run, commit)
        && possible_parents(run, commit).iter().any(may_start_one)
}

fn possible_parents<'a>(chained: &Run, commit: &'a Commit) -> Vec<&'a Run> {
    let mut runs = runs_about(commit);
    runs.retain(|run| can_start(run, chained, commit));
    runs
}

/// Returns whether the end of the latest attempt of `parent` can have started `chained`.
fn follows_latest(chained: &Run, parent: &Run) -> bool {
    parent.listed.as_ref().is_some_and(|listed| {
        chained.created() >= listed.latest.began && follows_attempt(chained, parent, &listed.latest)
    })
}

fn follows_attempt(chained: &Run, parent: &Run, attempt: &Attempt) -> bool {
    let (Some(own), Some(parents)) = (&chained.listed, &parent.listed) else { return false };
    let (Some(created), Some(ended)) = (own.created, attempt.ended) else { return false };
    // A run's end is known only as its last update, which can come after the chained run's start.
    let is_near = created.since(ended).max(ended.since(created)) <= MAX_CHAIN_DELAY;
    is_near && (own.actor == parents.actor || own.actor == attempt.actor)
}

/// Returns the names of `--expect` that neither `runs` nor another app has reported.
pub(super) fn missing_expected_names<'a>(
    commit: &Commit,
    runs: &[&Run],
    criteria: &Criteria<'a>,
) -> Vec<&'a Label> {
    let jobs = || runs.iter().flat_map(|run| commit.jobs_of(run));
    let others = || commit.outside_actions().filter(|check| criteria.admits_other(check));
    let is_met = |name: &Label| jobs().chain(others()).any(|check| check.is_named(name));
    criteria.rules.expect.iter().filter(|name| !is_met(name)).collect()
}

/// Returns the runs, for any event, that have an expected job which `counted` lacks. The runs that
/// may replace those are included.
fn runs_with_expected_names<'a>(
    commit: &'a Commit,
    counted: &[&Run],
    criteria: &Criteria,
) -> Vec<&'a Run> {
    let unmet = missing_expected_names(commit, counted, criteria);
    let admitted = || commit.runs.iter().filter(|run| criteria.admits_run(run));
    let holds_one =
        |run: &&Run| unmet.iter().any(|name| commit.jobs_of(run).any(|job| job.is_named(name)));
    let holders: Vec<_> = admitted().filter(holds_one).collect();
    admitted().filter(|run| holders.iter().any(|holder| holder.has_same_trigger(run))).collect()
}

impl LeftOut {
    pub(super) fn of(commit: &Commit, criteria: &Criteria) -> Self {
        let counted: BTreeSet<_> = counted(commit, criteria).iter().map(|run| run.id).collect();
        let is_left_out = |run: &&Run| criteria.admits_run(run) && !counted.contains(&run.id);
        let runs = commit.runs.iter().filter(is_left_out);
        let failed = runs.clone().filter(|run| run.class() == Class::Failed);
        Self { count: runs.count(), failed: failed.map(|run| run.name.clone()).collect() }
    }
}
