//! What usually reports on a commit. No API says that more results are coming, but the commits
//! before it show what to expect.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::check::{Check, Origin};
use super::commit::Commit;
use super::counting::{CHAINED, about, is_outdated};
use super::criteria::Criteria;
use super::run::Run;
use super::tally::Tally;
use crate::github::names::{AppId, Label, Word, WorkflowId};

/// So many of the latest commits with results are compared.
pub const COMMITS_COMPARED: usize = 3;
/// One commit shows no habit.
pub const FEWEST_COMMITS: usize = 2;
/// So many commits are looked through for those. Of a push of several, only the last has results.
pub const COMMITS_SEARCHED: usize = 10;

/// What reported on each of the earlier commits, with a name for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usual(Vec<(Reporter, Label)>);

/// Something that can report on one commit after another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reporter {
    /// Only a `push` has its branch here, since one commit can be pushed to many.
    Workflow {
        id: WorkflowId,
        event: Word,
        branch: Option<String>,
    },
    Job {
        workflow: WorkflowId,
        event: Word,
        name: Label,
    },
    /// Some apps give their check another name each time.
    App(Option<AppId>),
    Check(Option<AppId>, Label),
    Status(Label),
}

/// Whose earlier commits they are.
#[derive(Clone, Copy)]
pub(super) struct Lineage<'a> {
    pub branch: Option<&'a str>,
    /// They are known to be a pull request's own. Otherwise they are ancestors, from any branch.
    pub is_pull: bool,
}

impl Usual {
    /// From the earlier commits, latest first.
    pub(super) fn of(earlier: &[Commit], lineage: Lineage, criteria: &Criteria) -> Self {
        let own = earlier.iter().filter_map(|commit| lineage.own_part(commit));
        let all: Vec<_> = own.take(COMMITS_COMPARED).map(|it| reporters(&it, criteria)).collect();
        let Some(latest) = all.first().filter(|_| all.len() >= FEWEST_COMMITS) else {
            return Self::default();
        };
        let is_on_each = |reporter: &Reporter| all.iter().all(|one| one.contains_key(reporter));
        Self(latest.clone().into_iter().filter(|(reporter, _)| is_on_each(reporter)).collect())
    }

    pub(super) fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    /// The names of what is usual, and has not reported on `commit`.
    pub(super) fn late_on(&self, commit: &Commit, criteria: &Criteria) -> BTreeSet<Label> {
        let runs = about(commit);
        let current = runs.iter().filter(|run| !is_outdated(run, commit) && !is_noise(run, commit));
        let of_runs = current.map(|run| Reporter::of_run(run));
        let there: BTreeSet<_> =
            of_runs.chain(commit.outside_actions().flat_map(Reporter::of_other)).collect();
        // What comes after the job that asks cannot come while it waits.
        let is_asked_here = commit.runs.iter().any(|run| criteria.rules.is_asked_from(run));

        let is_late = |reporter: &Reporter| match reporter {
            Reporter::Job { workflow, event, name } => runs.iter().any(|run| {
                (run.workflow, &run.event) == (*workflow, event)
                    && run.is_live()
                    && !criteria.rules.is_asked_from(run)
                    && !commit.jobs_of(run).any(|job| job.name == *name)
            }),
            Reporter::Workflow { event, .. } if event.as_str() == CHAINED && is_asked_here => false,
            _ => !there.contains(reporter),
        };
        self.0.iter().filter(|(reporter, _)| is_late(reporter)).map(|it| it.1.clone()).collect()
    }
}

impl Lineage<'_> {
    /// The commit without what was run for other branches. None if it has no results of this one.
    fn own_part(&self, commit: &Commit) -> Option<Commit> {
        let is_own = |run: &Run| self.branch.is_none_or(|branch| run.git_ref() == Some(branch));
        let runs = about(commit);
        let has_results = match runs.is_empty() {
            true => commit.outside_actions().next().is_some(),
            false => self.is_pull || runs.iter().any(|run| is_own(run)),
        };
        let runs = runs.into_iter().filter(|run| run.event.as_str() != "push" || is_own(run));
        has_results.then(|| Commit { runs: runs.cloned().collect(), ..commit.clone() })
    }
}

/// What reported on an earlier commit. It is tallied, so the flags narrow it as they do results.
fn reporters(commit: &Commit, criteria: &Criteria) -> BTreeMap<Reporter, Label> {
    let mut all = BTreeMap::new();
    for result in Tally::of(commit, criteria).results {
        all.extend(Reporter::of_other(&result).into_iter().map(|it| (it, result.name.clone())));
        let run = result.run().and_then(|id| commit.run(id));
        let Some(run) = run.filter(|run| !is_noise(run, commit)) else { continue };
        all.insert(Reporter::of_run(run), run.name.clone());
        // Otherwise the whole run is waited for, with all its jobs.
        if criteria.rules.may_pass_mid_run() && !result.is_whole_run() {
            let (workflow, event, name) = (run.workflow, run.event.clone(), result.name.clone());
            all.insert(Reporter::Job { workflow, event, name }, result.name);
        }
    }
    all
}

/// Whether it is a skip for an event that comes many times. The one that matters may yet follow,
/// as a deployment's `success` follows its `pending`.
fn is_noise(run: &Run, commit: &Commit) -> bool {
    let recurring = [CHAINED, "deployment_status", "pull_request_review"];
    recurring.contains(&run.event.as_str()) && commit.only_skips(run)
}

impl Reporter {
    fn of_run(run: &Run) -> Self {
        let branch = run.git_ref().filter(|_| run.event.as_str() == "push").map(str::to_owned);
        Self::Workflow { id: run.workflow, event: run.event.clone(), branch }
    }

    fn of_other(check: &Check) -> Vec<Self> {
        match check.origin {
            Origin::App(app, _) => vec![Self::App(app), Self::Check(app, check.name.clone())],
            Origin::Status => vec![Self::Status(check.name.clone())],
            Origin::Job(..) | Origin::Run(_) | Origin::Hidden => Vec::new(),
        }
    }
}
