//! Works out which results are usual, meaning that they reported on each of the latest earlier
//! commits. No API says that more results are coming, but those commits show what to expect.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::check::{Check, Origin};
use super::commit::Commit;
use super::counting::{CHAINED, is_outdated, runs_about};
use super::criteria::Criteria;
use super::run::Run;
use super::tally::Tally;
use crate::github::names::{AppId, Label, Word, WorkflowId};

/// How many of the latest commits with results are compared.
pub const MAX_COMMITS_COMPARED: usize = 3;
/// With fewer earlier commits than this, nothing is usual. One commit shows no pattern.
pub const MIN_COMMITS_COMPARED: usize = 2;
/// How many earlier commits are searched for those with results. Of a push of several commits, only
/// the last has any.
pub const MAX_COMMITS_SEARCHED: usize = 10;

/// What reported on each of the earlier commits, with the name to show for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usual(Vec<(Reporter, Label)>);

/// Something that can report on one commit after another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reporter {
    /// A workflow and its event. Only a `push` has its branch here, since one commit can be pushed
    /// to many.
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
    /// Any check of an app. Some apps give their check another name each time.
    App(Option<AppId>),
    Check(Option<AppId>, Label),
    Status(Label),
}

/// The branch or pull request that the earlier commits belong to.
#[derive(Clone, Copy)]
pub(super) struct Lineage<'a> {
    pub branch: Option<&'a str>,
    /// Whether they are known to be a pull request's own commits. Otherwise they are ancestors,
    /// from any branch.
    pub is_pull: bool,
}

impl Usual {
    /// Finds what is usual from the `earlier` commits, which come latest first.
    pub(super) fn of(earlier: &[Commit], lineage: Lineage, criteria: &Criteria) -> Self {
        Self::on_each(earlier.iter().filter_map(|commit| lineage.own_results(commit)), criteria)
    }

    /// Finds the outside services that reported on the `heads` of other pull requests. Their workflows
    /// say nothing of this one, since they depend on what each changed, and some run only at a merge.
    pub(super) fn of_other_pulls(heads: &[Commit], criteria: &Criteria) -> Self {
        let of_services = |head: &Commit| Commit {
            checks: head.outside_actions().cloned().collect(),
            ..Commit::new(head.sha.clone())
        };
        Self::on_each(heads.iter().map(of_services), criteria)
    }

    /// Finds what reported on each of the first few commits.
    fn on_each(commits: impl Iterator<Item = Commit>, criteria: &Criteria) -> Self {
        let all: Vec<_> =
            commits.take(MAX_COMMITS_COMPARED).map(|commit| reporters(&commit, criteria)).collect();
        if all.len() < MIN_COMMITS_COMPARED {
            return Self::default();
        }
        let latest = &all[0];
        let is_on_each = |reporter: &Reporter| all.iter().all(|one| one.contains_key(reporter));
        Self(latest.clone().into_iter().filter(|(reporter, _)| is_on_each(reporter)).collect())
    }

    /// Returns whether anything is usual.
    pub(super) fn is_known(&self) -> bool {
        !self.0.is_empty()
    }

    /// Returns the names of the usual results that have not reported on `commit`.
    pub(super) fn late_on(&self, commit: &Commit, criteria: &Criteria) -> BTreeSet<Label> {
        let runs = runs_about(commit);
        let current =
            runs.iter().filter(|run| !is_outdated(run, commit) && !is_recurring_skip(run, commit));
        let of_runs = current.map(|run| Reporter::of_run(run));
        let reported: BTreeSet<_> =
            of_runs.chain(commit.outside_actions().flat_map(Reporter::of_other)).collect();
        // A run that is chained to the job that called thatch cannot start while that job waits.
        let has_calling_job = commit.runs.iter().any(|run| criteria.rules.has_calling_job(run));

        let is_late = |reporter: &Reporter| match reporter {
            Reporter::Job { workflow, event, name } => runs.iter().any(|run| {
                (run.workflow, &run.event) == (*workflow, event)
                    && run.is_live()
                    && !criteria.rules.has_calling_job(run)
                    && !commit.jobs_of(run).any(|job| job.name == *name)
            }),
            Reporter::Workflow { event, .. } if event.as_str() == CHAINED && has_calling_job => {
                false
            }
            _ => !reported.contains(reporter),
        };
        self.0
            .iter()
            .filter(|(reporter, _)| is_late(reporter))
            .map(|(_, name)| name.clone())
            .collect()
    }
}

impl Lineage<'_> {
    /// Returns the commit without the runs for pushes to other branches, or `None` if it has no
    /// results for this branch.
    fn own_results(&self, commit: &Commit) -> Option<Commit> {
        let is_own = |run: &Run| self.branch.is_none_or(|branch| run.git_ref() == Some(branch));
        let runs = runs_about(commit);
        let has_results = if runs.is_empty() {
            commit.outside_actions().next().is_some()
        } else {
            self.is_pull || runs.iter().any(|run| is_own(run))
        };
        let runs = runs.into_iter().filter(|run| run.event.as_str() != "push" || is_own(run));
        has_results.then(|| Commit { runs: runs.cloned().collect(), ..commit.clone() })
    }
}

/// Returns what reported on an earlier commit. The commit is tallied first, so that the flags
/// narrow what is usual as they narrow the results.
fn reporters(commit: &Commit, criteria: &Criteria) -> BTreeMap<Reporter, Label> {
    let mut all = BTreeMap::new();
    for result in Tally::of(commit, criteria).results {
        for reporter in Reporter::of_other(&result) {
            all.insert(reporter, result.name.clone());
        }
        let run = result.run().and_then(|id| commit.run(id));
        let Some(run) = run.filter(|run| !is_recurring_skip(run, commit)) else { continue };
        all.insert(Reporter::of_run(run), run.name.clone());
        // Otherwise the whole run is waited for, with all its jobs.
        if criteria.rules.may_pass_mid_run() && !result.is_whole_run() {
            let job = Reporter::Job {
                workflow: run.workflow,
                event: run.event.clone(),
                name: result.name.clone(),
            };
            all.insert(job, result.name);
        }
    }
    all
}

/// Returns whether the run only skipped, for an event that comes many times. The run that matters
/// may yet follow, as a deployment's `success` follows its `pending`.
fn is_recurring_skip(run: &Run, commit: &Commit) -> bool {
    let recurring = [CHAINED, "deployment_status", "pull_request_review"];
    recurring.contains(&run.event.as_str()) && commit.only_skips(run)
}

impl Reporter {
    fn of_run(run: &Run) -> Self {
        let branch = run.git_ref().filter(|_| run.event.as_str() == "push").map(str::to_owned);
        Self::Workflow { id: run.workflow, event: run.event.clone(), branch }
    }

    /// Returns the reporters of a result that is not from GitHub Actions.
    fn of_other(check: &Check) -> Vec<Self> {
        match check.origin {
            Origin::App(app, _) => vec![Self::App(app), Self::Check(app, check.name.clone())],
            Origin::Status => vec![Self::Status(check.name.clone())],
            Origin::Job(..) | Origin::Run(_) | Origin::Hidden => Vec::new(),
        }
    }
}
