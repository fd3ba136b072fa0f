//! Which runs count. GitHub files many under a commit that are not about it: a nightly job or an
//! issue's comment lands on whatever is the tip of the default branch.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::Class;
use super::commit::Commit;
use super::criteria::Criteria;
use super::run::{Attempt, Run};
use crate::base::time::Period;
use crate::github::names::Label;

/// The events that a commit itself causes. The rollup shows their jobs.
pub const OWN_EVENTS: [&str; 7] = [
    "push",
    "pull_request",
    "pull_request_target",
    "pull_request_review",
    "merge_group",
    "deployment",
    "deployment_status",
];
/// The event of a run that the end of another one starts.
pub(super) const CHAINED: &str = "workflow_run";
/// The event of GitHub's own workflows, such as CodeQL's default setup.
const DYNAMIC: &str = "dynamic";
/// No API says which run started a chained one, so only the time and the actor can tell.
const CHAIN_GAP: Period = Period::minutes(1);

/// The runs that the flags admit, and that do not count for all that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    pub count: usize,
    /// The workflows of those that failed.
    pub failed: BTreeSet<Label>,
}

/// The runs that count, oldest first.
pub(super) fn counted<'a>(commit: &'a Commit, criteria: &Criteria) -> Vec<&'a Run> {
    let mut runs = match criteria.selects_runs() {
        true => commit.runs.iter().collect(),
        false => about(commit),
    };
    runs.retain(|run| criteria.admits_run(run));
    runs.extend(holders_of_expected_names(commit, &runs, criteria));
    runs.sort_by_key(|run| run.id);
    runs.dedup_by_key(|run| run.id);
    runs
}

/// The runs that are about the commit, whatever the flags say.
pub(super) fn about(commit: &Commit) -> Vec<&Run> {
    let mut runs: Vec<&Run> = Vec::new();
    // Oldest first, so that a chain of any length is followed.
    for run in &commit.runs {
        let is_about = match run.event.as_str() {
            CHAINED => runs.iter().any(|it| can_start(it, run, commit) && follows(run, it)),
            DYNAMIC => run.is_in_rollup && !is_dependabot_update(run),
            _ => has_own_event(run),
        };
        if is_about {
            runs.push(run);
        }
    }
    runs
}

pub(super) fn has_own_event(run: &Run) -> bool {
    OWN_EVENTS.contains(&run.event.as_str())
}

pub(super) fn is_dependabot_update(run: &Run) -> bool {
    let is_by_path =
        run.listed.as_ref().is_some_and(|it| it.path.starts_with("dynamic/dependabot/"));
    run.event.as_str() == DYNAMIC && (is_by_path || run.name.as_str() == "Dependabot Updates")
}

/// Whether `parent` is a run whose chained ones count: one of another workflow that ran something.
fn can_start(parent: &Run, chained: &Run, commit: &Commit) -> bool {
    parent.workflow != chained.workflow && !commit.only_skips(parent)
}

/// Whether the end of any attempt of `parent` can have started `chained`.
fn follows(chained: &Run, parent: &Run) -> bool {
    let Some(listed) = &parent.listed else { return false };
    listed.earlier.iter().chain([&listed.latest]).any(|it| follows_attempt(chained, parent, it))
}

/// Whether it is a chained run whose parent has been run again since, and so starts another.
pub(super) fn is_outdated(run: &Run, commit: &Commit) -> bool {
    if run.event.as_str() != CHAINED {
        return false;
    }
    let parents = possible_parents(run, commit);
    let is_latest =
        |parent: &Run| !parents.iter().any(|other| other.is_like(parent) && other.id > parent.id);
    !parents.iter().any(|it| it.id < run.id && follows_latest(run, it) && is_latest(it))
}

/// Whether it is outdated, and its successor is due: a parent is live, or has only just ended.
pub(super) fn is_about_to_be_replaced(run: &Run, commit: &Commit, criteria: &Criteria) -> bool {
    let patience = CHAIN_GAP.min(criteria.rules.appear());
    let may_start_one = |parent: &&Run| {
        let is_recent = |ended| Some(ended) > run.created() && criteria.now < ended + patience;
        parent.is_live() || parent.ended().is_some_and(is_recent)
    };
    criteria.run.is_none()
        && is_outdated(run, commit)
        && possible_parents(run, commit).iter().any(may_start_one)
}

fn possible_parents<'a>(chained: &Run, commit: &'a Commit) -> Vec<&'a Run> {
    let mut runs = about(commit);
    runs.retain(|run| can_start(run, chained, commit));
    runs
}

/// Whether the end of the latest attempt of `parent` can have started `chained`.
fn follows_latest(chained: &Run, parent: &Run) -> bool {
    parent.listed.as_ref().is_some_and(|listed| {
        chained.created() >= listed.latest.began && follows_attempt(chained, parent, &listed.latest)
    })
}

fn follows_attempt(chained: &Run, parent: &Run, attempt: &Attempt) -> bool {
    let (Some(own), Some(parents)) = (&chained.listed, &parent.listed) else { return false };
    let (Some(created), Some(ended)) = (own.created, attempt.ended) else { return false };
    // A run's end is known only as its last update, which can come after the chained run's start.
    let is_near = created.since(ended).max(ended.since(created)) <= CHAIN_GAP;
    is_near && (own.actor == parents.actor || own.actor == attempt.actor)
}

/// The `--expect` names that neither these runs nor another app has.
pub(super) fn unmet_expectations<'a>(
    commit: &Commit,
    runs: &[&Run],
    criteria: &Criteria<'a>,
) -> Vec<&'a Label> {
    let jobs = || runs.iter().flat_map(|run| commit.jobs_of(run));
    let others = || commit.outside_actions().filter(|check| criteria.admits_other(check));
    let is_met = |name: &Label| jobs().chain(others()).any(|check| check.is_named(name));
    criteria.rules.expect.iter().filter(|name| !is_met(name)).collect()
}

/// The runs of any event that hold such a name, with those that may take their place.
fn holders_of_expected_names<'a>(
    commit: &'a Commit,
    counted: &[&Run],
    criteria: &Criteria,
) -> Vec<&'a Run> {
    let unmet = unmet_expectations(commit, counted, criteria);
    let admitted = || commit.runs.iter().filter(|run| criteria.admits_run(run));
    let holds_one =
        |run: &&Run| unmet.iter().any(|name| commit.jobs_of(run).any(|job| job.is_named(name)));
    let holders: Vec<_> = admitted().filter(holds_one).collect();
    admitted().filter(|run| holders.iter().any(|holder| holder.is_like(run))).collect()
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
