//! Works out the wanted results, without which a commit is not green: those that the branch's rules
//! require, and those of `--expect`.

use std::collections::BTreeSet;

use super::check::{Check, Creator};
use super::commit::Commit;
use super::criteria::Criteria;
use super::jobs::RunResults;
use crate::github::names::{AppId, Label};

/// A result that must be present.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    /// A check or a status of this name, from this app if one is given.
    Check(Label, Option<AppId>),
    /// A run of the workflow in this file.
    Workflow(Label),
}

impl Wanted {
    /// Returns the check's name, or the workflow's file.
    pub(super) fn name(&self) -> &Label {
        let (Self::Check(name, _) | Self::Workflow(name)) = self;
        name
    }

    /// Returns whether `result` is the one that is wanted. If its app is unknown, it may be from
    /// any.
    pub(super) fn is_met_by(&self, result: &Check, commit: &Commit) -> bool {
        match self {
            Self::Check(name, app) => {
                let is_from_app = match (app, result.details.creator) {
                    (None, _) | (_, Creator::Unknown) => true,
                    (Some(app), creator) => creator == Creator::App(*app),
                };
                is_from_app && result.is_named(name)
            }
            Self::Workflow(file) => {
                let run = result.run().and_then(|id| commit.run(id));
                run.is_some_and(|run| run.is_from_file(file))
            }
        }
    }
}

/// Returns everything that is wanted, given the runs and the results that count.
pub(super) fn wanted(
    commit: &Commit,
    runs: &[RunResults],
    results: &[Check],
    criteria: &Criteria,
) -> BTreeSet<Wanted> {
    let required = criteria.required.iter().filter(|wanted| {
        !is_narrowed_to_an_app(wanted, criteria.required)
            && !is_ignored(wanted.name(), runs, criteria)
            && (results.iter().any(|result| wanted.is_met_by(result, commit))
                || !is_left_out_by_flags(wanted, commit, runs, criteria))
    });
    let expected = criteria.rules.expect.iter().map(|name| Wanted::Check(name.clone(), None));
    required.cloned().chain(expected).collect()
}

/// Returns whether `all` also has this name with an app. One API gives a required name alone, and
/// the other gives the same name with its app.
fn is_narrowed_to_an_app(wanted: &Wanted, all: &BTreeSet<Wanted>) -> bool {
    let Wanted::Check(name, None) = wanted else { return false };
    all.iter().any(|other| matches!(other, Wanted::Check(same, Some(_)) if same == name))
}

fn is_ignored(name: &Label, runs: &[RunResults], criteria: &Criteria) -> bool {
    criteria.rules.ignores(None, name)
        || runs.iter().flat_map(|run| &run.ignored).any(|job| job.name == *name)
}

/// Returns whether a required result that is absent belongs to what the flags leave out.
fn is_left_out_by_flags(
    wanted: &Wanted,
    commit: &Commit,
    runs: &[RunResults],
    criteria: &Criteria,
) -> bool {
    if criteria.selects_runs() {
        // With --required, nothing else would wait for a job that a live run has yet to start.
        return !(criteria.rules.required && runs.iter().any(|run| run.run.is_live()));
    }
    criteria.oldest.is_some() && commit.checks.iter().any(|old| wanted.is_met_by(old, commit))
}
