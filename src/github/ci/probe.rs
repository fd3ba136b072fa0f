//! Chooses the probes that notice when an unfinished result ends. A probe is a conditional request,
//! which costs no quota until its response changes.

use std::collections::BTreeSet;

use super::check::{Check, Class, Origin};
use super::rules::Rules;
use super::tracker::Tracker;
use super::verdict::Outlook;
use crate::github::names::{AppId, CheckId, Label, RunId};

/// A REST request for what has finished on the commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Probe {
    /// The commit's finished workflow runs.
    Runs,
    /// The one run that is judged.
    Run(RunId),
    /// The commit's finished check runs, of one app or of all.
    Checks(Option<AppId>),
    /// The commit's legacy statuses.
    Statuses,
}

/// A run, check or status that a probe found to have finished.
#[derive(Debug)]
pub enum Finished {
    Run(RunId),
    Check(CheckId),
    Status(Label),
}

impl Tracker {
    /// Returns the probes that would show the end of the unfinished results. The list is empty if
    /// there are none that can.
    pub fn probes(&self, rules: &Rules) -> Vec<Probe> {
        let by_job = rules.may_end_mid_run() && !self.tally.is_partial;
        let probes = self.live().filter_map(|result| match result.origin {
            Origin::Job(..) if by_job => Some(Probe::Checks(None)),
            Origin::Job(..) | Origin::Run(_) | Origin::Hidden => None,
            Origin::App(app, _) => Some(Probe::Checks(app)),
            Origin::Status => Some(Probe::Statuses),
        });
        let awaited = self.tally.awaited_runs.first().map(|&run| match self.outlook {
            Outlook::SingleRun => Probe::Run(run),
            Outlook::Unknown | Outlook::UsualIsLate | Outlook::UsualIsIn => Probe::Runs,
        });
        let probes: BTreeSet<_> = probes.chain(awaited).collect();
        // The head's list of statuses does not show those of the test merge commit.
        if self.has_merge_statuses && probes.contains(&Probe::Statuses) {
            return Vec::new();
        }
        probes.into_iter().collect()
    }

    /// Returns whether `finished` was still unfinished at the last full read.
    pub fn was_awaiting(&self, finished: &Finished) -> bool {
        let matches_result = |result: &Check| match (finished, result.origin) {
            (Finished::Check(id), Origin::Job(_, check) | Origin::App(_, check)) => *id == check,
            (Finished::Status(name), Origin::Status) => *name == result.name,
            _ => false,
        };
        match finished {
            Finished::Run(run) => self.tally.awaited_runs.contains(run),
            Finished::Check(_) | Finished::Status(_) => self.live().any(matches_result),
        }
    }

    fn live(&self) -> impl Iterator<Item = &Check> {
        self.tally.results.iter().filter(|result| result.class() == Class::Live)
    }
}
