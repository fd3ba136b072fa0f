//! One commit's CI over time: what was seen last, since when, and what to look at next.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::{Check, Class, Origin};
use super::rules::Rules;
use super::tally::Tally;
use super::verdict::{History, Judgement, Merge, Verdict, judge};
use crate::github::names::{AppId, CheckId, Digest, Label, RunId, Sha};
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
    /// The token cannot read other apps' checks.
    pub is_partial: bool,
    merge: Merge,
    history: History,
    is_expectant: bool,
    /// Set by a watch that has reported this state, and need not confirm it again.
    rests_on: Option<Digest>,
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
    pub fn needs_runs(last: Option<&Self>, sight: &Sight, commit: &Commit, rules: &Rules) -> bool {
        if commit.hidden.is_some() || sight.target.tag.is_some() || !rules.workflows.is_empty() {
            return true;
        }
        let tally = tally(sight, commit, rules);
        let may_end = !tally.has(Class::Live) || (rules.fail_fast && tally.has(Class::Failed));
        may_end && !last.is_some_and(|last| last.is_resting_on(sight, commit))
    }

    /// A new commit starts afresh.
    pub(crate) fn advance(
        last: Option<Self>,
        sight: &Sight,
        commit: &Commit,
        rules: &Rules,
        now: Time,
    ) -> Self {
        let last = match last.filter(|last| last.sha == commit.sha) {
            Some(last) if !commit.has_all_runs && last.is_resting_on(sight, commit) => return last,
            last => last,
        };
        let tally = tally(sight, commit, rules);
        let merge = match (merge(sight, commit), last.as_ref().map(|last| last.merge)) {
            // GitHub forgets each time that the base moves.
            (Merge::Undetermined, Some(known @ (Merge::Possible | Merge::Conflict))) => known,
            (merge, _) => merge,
        };

        let mut history = History { first_seen: now, first_check: None, last_change: now };
        if let Some(last) = &last {
            let last_change = if last.tally == tally { last.history.last_change } else { now };
            history = History { last_change, ..last.history };
        }
        // GitHub's clock may be ahead of ours.
        let began = tally.results.iter().map(|result| result.began.unwrap_or(now).min(now));
        history.first_check = began.chain(history.first_check).min();

        // A look speaks of the moment when it began.
        let judgement = judge(&tally, merge, history, rules, sight.at);
        Self {
            sha: commit.sha.clone(),
            is_partial: commit.hidden.is_some(),
            is_expectant: now.since(history.last_change) < EXPECTANT_FOR,
            rests_on: None,
            tally,
            judgement,
            merge,
            history,
        }
    }

    /// Until something changes, no more is read than one query gives.
    pub(crate) fn rest(&mut self, sight: &Sight, commit: &Commit) {
        self.rests_on = Some(digest(sight, commit));
    }

    pub fn verdict(&self) -> Option<Verdict> {
        if let Judgement::Final(verdict) = self.judgement { Some(verdict) } else { None }
    }

    /// The lists that would show the end of what is live.
    pub fn probes(&self, rules: &Rules) -> Vec<Probe> {
        let by_job = rules.turns_on_single_jobs() && !self.is_partial;
        let probes = self.live().filter_map(|result| match result.origin {
            Origin::Job(..) if by_job => Some(Probe::Checks(None)),
            Origin::Job(..) | Origin::Run(_) => Some(Probe::Runs),
            Origin::App(app, _) => Some(Probe::Checks(app)),
            Origin::Status => Some(Probe::Statuses),
            Origin::Hidden => None,
        });
        let awaited = self.tally.awaited_runs.first().map(|_| Probe::Runs);
        probes.chain(awaited).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn was_awaiting(&self, finished: &Finished) -> bool {
        let is_it = |live: &Check| match (finished, live.origin) {
            (Finished::Run(run), _) => live.run() == Some(*run),
            (Finished::Check(id), Origin::Job(_, check) | Origin::App(_, check)) => *id == check,
            (Finished::Status(name), Origin::Status) => *name == live.name,
            _ => false,
        };
        self.live().any(is_it)
            || matches!(finished, Finished::Run(run) if self.tally.awaited_runs.contains(run))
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

    fn is_resting_on(&self, sight: &Sight, commit: &Commit) -> bool {
        self.rests_on.as_ref().is_some_and(|resting| *resting == digest(sight, commit))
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

/// Of what one query shows.
fn digest(sight: &Sight, commit: &Commit) -> Digest {
    let with_checks = |id| commit.checks.iter().any(|check| check.run() == Some(id));
    let runs = commit.runs.iter().filter(|run| with_checks(run.id));
    let runs: BTreeSet<_> = runs.map(|run| (run.id, &run.conclusion)).collect();
    Digest::of(&(&commit.sha, &commit.checks, runs, &sight.required, merge(sight, commit)))
}
