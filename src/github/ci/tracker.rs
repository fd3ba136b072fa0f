//! One commit's CI over time: what was seen last, since when, and what to look at next.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::{Check, Class, Origin};
use super::rules::Rules;
use super::tally::Tally;
use super::verdict::{History, Judgement, Merge, Verdict, judge};
use crate::github::names::{AppId, CheckId, Label, RunId, Sha};
use crate::github::pace;
use crate::github::sight::{Commit, PullState, Sight};
use crate::time::{Period, Time};

/// For so long after a change, more checks are likely.
const EXPECTANT_FOR: Period = Period::minutes(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracker {
    pub sha: Sha,
    pub tally: Tally,
    pub judgement: Judgement,
    merge: Merge,
    history: History,
    is_expectant: bool,
    is_draft: bool,
}

/// A list of what has finished on the commit. Reading it is free until it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Probe {
    Runs,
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
    /// Whether this sight may amount to a verdict, which is never given without the list of runs.
    pub fn needs_runs(sight: &Sight, commit: &Commit, rules: &Rules) -> bool {
        let is_narrowed = sight.target.tag.is_some() || !rules.workflows.is_empty();
        is_narrowed
            || rules.fail_fast
            || commit.hidden.is_some()
            || !tally(sight, commit, rules).has(Class::Live)
    }

    /// A new commit starts afresh.
    pub(crate) fn advance(
        last: Option<Self>,
        sight: &Sight,
        commit: &Commit,
        rules: &Rules,
        now: Time,
    ) -> Self {
        let last = last.filter(|last| last.sha == commit.sha);
        let tally = tally(sight, commit, rules);
        let merge = match (merge(sight, commit), last.as_ref().map(|last| last.merge)) {
            // GitHub forgets each time that the base moves.
            (Merge::Undetermined, Some(known @ (Merge::Possible | Merge::Conflict))) => known,
            (merge, _) => merge,
        };

        let is_draft = sight.pull.as_ref().is_some_and(|pull| pull.is_draft);
        let fresh =
            History { first_seen: now, first_check: None, last_change: now, undrafted: None };
        let mut history = match &last {
            None => fresh,
            Some(last) if last.is_draft && !is_draft => History { undrafted: Some(now), ..fresh },
            Some(last) if last.tally == tally => last.history,
            Some(last) => History { last_change: now, ..last.history },
        };
        // GitHub's clock may be ahead of ours.
        let began = tally.results.iter().map(|result| result.began.unwrap_or(now).min(now));
        history.first_check = began.chain(history.first_check).min();

        // A look speaks of the moment when it began.
        let judgement = judge(&tally, merge, history, rules, sight.at);
        Self {
            sha: commit.sha.clone(),
            is_expectant: now.since(history.last_change) < EXPECTANT_FOR,
            is_draft,
            tally,
            judgement,
            merge,
            history,
        }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        if let Judgement::Final(verdict) = self.judgement { Some(verdict) } else { None }
    }

    /// The lists that would show the end of what is live.
    pub fn probes(&self, rules: &Rules) -> Vec<Probe> {
        let by_job = rules.turns_on_single_jobs() && !self.tally.is_partial;
        let probes = self.live().filter_map(|result| match result.origin {
            Origin::Job(..) if by_job => Some(Probe::Checks(None)),
            Origin::Job(..) | Origin::Run(_) | Origin::Hidden => None,
            Origin::App(app, _) => Some(Probe::Checks(app)),
            Origin::Status => Some(Probe::Statuses),
        });
        let awaited = self.tally.awaited_runs.first().map(|_| Probe::Runs);
        probes.chain(awaited).collect::<BTreeSet<_>>().into_iter().collect()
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

    pub(crate) fn gap(&self, rules: &Rules) -> Period {
        match self.judgement {
            _ if !self.probes(rules).is_empty() => pace::LIVE,
            Judgement::Settling(_) => pace::EXPECTANT,
            Judgement::Open if self.is_expectant => pace::EXPECTANT,
            Judgement::Open | Judgement::Final(_) => pace::HEARTBEAT,
        }
    }

    /// When time alone may bring a verdict.
    pub fn due(&self, rules: &Rules) -> Option<Time> {
        match self.judgement {
            Judgement::Settling(at) => Some(at),
            Judgement::Open if !self.tally.has_appeared && !rules.waits_however_long() => {
                Some(self.first_seen() + rules.appear())
            }
            _ => None,
        }
    }

    pub(crate) fn first_seen(&self) -> Time {
        self.history.first_seen
    }
}

fn tally(sight: &Sight, commit: &Commit, rules: &Rules) -> Tally {
    Tally::of(commit, sight.target.tag.as_ref(), &sight.required, rules)
}

fn merge(sight: &Sight, commit: &Commit) -> Merge {
    match &sight.pull {
        Some(pull) if pull.state != PullState::Open => Merge::Ended,
        // Just after a push, the conflict may be the one that this commit resolves.
        Some(pull) if pull.head != commit.sha => Merge::Undetermined,
        Some(pull) => match pull.has_conflict {
            Some(true) => Merge::Conflict,
            Some(false) => Merge::Possible,
            None => Merge::Undetermined,
        },
        None => Merge::Possible,
    }
}
