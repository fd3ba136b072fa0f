//! The workflow runs of a branch, on any of its commits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::github::ci::run::Run;
use crate::github::names::{RunId, Word};
use crate::source::event_type::EventType;
use crate::source::{Detail, Finding};

const MAX_REMEMBERED_RUNS: usize = 200;

/// The latest runs, as they were last seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workflows(Vec<Seen>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Seen {
    id: RunId,
    attempt: Option<u32>,
    status: Word,
    conclusion: Option<Word>,
}

impl Seen {
    fn of(run: &Run) -> Self {
        let attempt = run.listed.as_ref().map(|listed| listed.attempt);
        Self { id: run.id, attempt, status: run.status.clone(), conclusion: run.conclusion.clone() }
    }
}

impl Workflows {
    /// Says how far back the list must be read to miss nothing: to the oldest live run, or else to
    /// the newest known.
    pub fn oldest_needed(&self) -> Option<RunId> {
        self.live().min().or(self.0.iter().map(|seen| seen.id).max())
    }

    fn live(&self) -> impl Iterator<Item = RunId> {
        self.0.iter().filter(|seen| seen.conclusion.is_none()).map(|seen| seen.id)
    }

    /// Takes in `runs`, and reports those that started or moved on.
    pub(crate) fn advance<'a>(&mut self, runs: &'a [Run]) -> Vec<(&'a Run, Finding)> {
        let runs: BTreeMap<_, _> = runs.iter().map(|run| (run.id, run)).collect();
        let before: BTreeMap<_, _> = self.0.iter().map(|seen| (seen.id, seen)).collect();
        let report = |run: &Run| {
            let change = match (before.get(&run.id), &run.conclusion) {
                (Some(&last), _) if *last == Seen::of(run) => return None,
                // The list was read further back than before.
                (None, _) if before.keys().next().is_some_and(|&first| run.id < first) => {
                    return None;
                }
                (_, Some(conclusion)) => format!("completed ({conclusion})"),
                (Some(last), None) if last.conclusion.is_none() => {
                    format!("{} -> {}", last.status, run.status)
                }
                (_, None) => format!("started ({})", run.status),
            };
            let summary = format!("{} {change} on {} [{}]", run.name, run.sha.short(), run.event);
            let finding = Finding::news(EventType::BranchWorkflow, summary);
            Some(Finding { url: run.url.clone(), detail: Detail::commit(&run.sha), ..finding })
        };
        let findings = runs.values().filter_map(|&run| Some((run, report(run)?))).collect();

        // A list that leaves a run out for once must not make it new again.
        let mut all: BTreeMap<_, _> = self.0.drain(..).map(|seen| (seen.id, seen)).collect();
        all.extend(runs.values().map(|run| (run.id, Seen::of(run))));
        let surplus = all.len().saturating_sub(MAX_REMEMBERED_RUNS.max(runs.len()));
        self.0 = all.into_values().skip(surplus).collect();
        findings
    }
}
