//! Noticing the end of what is live with conditional requests, which are free until it comes.

use std::collections::BTreeSet;

use super::check::{Check, Class, Origin};
use super::rules::Rules;
use super::tracker::Tracker;
use super::verdict::Outlook;
use crate::github::names::{AppId, CheckId, Label, RunId};

/// A list of what has finished on the commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Probe {
    Runs,
    /// The one run that is judged.
    Run(RunId),
    Checks(Option<AppId>),
    Statuses,
}

/// An item on such a list.
#[derive(Debug)]
pub enum Finished {
    Run(RunId),
    Check(CheckId),
    Status(Label),
}

impl Tracker {
    /// The lists that would show the end of what is live. Empty if there are none that can.
    pub fn probes(&self, rules: &Rules) -> Vec<Probe> {
        let by_job = rules.turns_on_single_jobs() && !self.tally.is_partial;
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

    pub fn was_awaiting(&self, finished: &Finished) -> bool {
        let is_it = |live: &Check| match (finished, live.origin) {
            (Finished::Check(id), Origin::Job(_, check) | Origin::App(_, check)) => *id == check,
            (Finished::Status(name), Origin::Status) => *name == live.name,
            _ => false,
        };
        match finished {
            Finished::Run(run) => self.tally.awaited_runs.contains(run),
            _ => self.live().any(is_it),
        }
    }

    fn live(&self) -> impl Iterator<Item = &Check> {
        self.tally.results.iter().filter(|result| result.class() == Class::Live)
    }
}
