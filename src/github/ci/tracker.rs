//! One commit's CI over time: what was seen last, since when, and when to look next.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::Class;
use super::commit::Commit;
use super::counting::{LeftOut, about, counted};
use super::criteria::Criteria;
use super::rules::Rules;
use super::tally::Tally;
use super::usual::{Lineage, Usual};
use super::verdict::{Facts, History, Judgement, Merge, Outlook, Verdict};
use crate::base::time::{Period, Time};
use crate::github::names::{Label, Sha};
use crate::github::pace;
use crate::github::pull::PullState;
use crate::github::state::{GitHubState, Past};

/// For so long after a change, more checks are likely.
const EXPECTANT_FOR: Period = Period::minutes(2);
/// After so many failures to read the earlier commits, the timers decide alone.
const TRIES_FOR_THE_PAST: u8 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracker {
    pub sha: Sha,
    pub tally: Tally,
    pub judgement: Judgement,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub left_out: LeftOut,
    /// What usually reports, and has not.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub late: BTreeSet<Label>,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub(super) has_merge_statuses: bool,
    /// None until the earlier commits have been read.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    usual: Option<Usual>,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    failures_to_read_the_past: u8,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub(super) outlook: Outlook,
    merge: Merge,
    history: History,
    is_expectant: bool,
    is_draft: bool,
}

impl Tracker {
    /// Whether this look should read the commits before `commit`. That is done once, as soon as
    /// something has reported, so that green does not have to wait for it.
    pub fn needs_the_past(
        last: Option<&Self>,
        github: &GitHubState,
        commit: &Commit,
        rules: &Rules,
    ) -> bool {
        let criteria = Criteria::of(github, rules);
        let is_done_with = last.filter(|last| last.sha == commit.sha).is_some_and(|last| {
            last.usual.is_some() || last.failures_to_read_the_past >= TRIES_FOR_THE_PAST
        });
        if is_done_with || !criteria.heeds_the_past() {
            return false;
        }
        let tally = Tally::of(commit, &criteria);
        tally.is_all_well() || (tally.has(Class::Live) && github.branch().is_some())
    }

    /// A new commit starts afresh.
    pub(crate) fn advance(
        last: Option<Self>,
        github: &GitHubState,
        commit: &Commit,
        rules: &Rules,
        now: Time,
    ) -> Self {
        let last = last.filter(|last| last.sha == commit.sha);
        let criteria = Criteria::of(github, rules);
        let tally = Tally::of(commit, &criteria);
        let merge = match (merge(github, commit), last.as_ref().map(|last| last.merge)) {
            // GitHub forgets each time that the base moves.
            (Merge::Undetermined, Some(known @ (Merge::Possible | Merge::Conflict))) => known,
            (merge, _) => merge,
        };
        let mut history = history(last.as_ref(), &tally, github, now);
        history.arrived =
            arrival(github, commit, &criteria, history.first_seen).map(|at| at.min(now));
        history.conflict_seen =
            (merge == Merge::Conflict).then(|| history.conflict_seen.unwrap_or(now));

        let (usual, failures) =
            last.map(|last| (last.usual, last.failures_to_read_the_past)).unwrap_or_default();
        let (usual, failures_to_read_the_past) = match &github.past {
            Past::NotRead => (usual, failures),
            Past::Unreadable => (usual, failures.saturating_add(1)),
            Past::Read(earlier) => {
                (Some(Usual::of(earlier, lineage(github, commit), &criteria)), 0)
            }
        };
        let late = usual.as_ref().map(|it| it.late_on(commit, &criteria)).unwrap_or_default();
        let outlook = match usual.as_ref().is_some_and(Usual::is_known) {
            _ if github.target.run.is_some() => Outlook::SingleRun,
            false => Outlook::Unknown,
            true if late.is_empty() => Outlook::UsualIsIn,
            true => Outlook::UsualIsLate,
        };

        // A look speaks of the moment when it began.
        let judgement = Facts { tally: &tally, merge, outlook, history, rules }.judge(github.at);
        Self {
            sha: commit.sha.clone(),
            left_out: LeftOut::of(commit, &criteria),
            has_merge_statuses: commit.has_merge_statuses,
            is_expectant: now.since(history.last_change) < EXPECTANT_FOR,
            is_draft: github.is_draft(),
            tally,
            judgement,
            late,
            usual,
            failures_to_read_the_past,
            outlook,
            merge,
            history,
        }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        if let Judgement::Final(verdict) = self.judgement { Some(verdict) } else { None }
    }

    pub(crate) fn poll_interval(&self, rules: &Rules) -> Period {
        match self.judgement {
            _ if !self.probes(rules).is_empty() => pace::LIVE,
            Judgement::Settling(_) => pace::EXPECTANT,
            Judgement::Open if self.is_expectant => pace::EXPECTANT,
            Judgement::Open if self.tally.has(Class::Live) => pace::AWAITED,
            Judgement::Open | Judgement::Final(_) => pace::HEARTBEAT,
        }
    }

    /// When time alone may bring a verdict.
    pub fn due(&self, rules: &Rules) -> Option<Time> {
        let Self { tally, merge, outlook, history, .. } = self;
        let facts = Facts { tally, merge: *merge, outlook: *outlook, history: *history, rules };
        match self.judgement {
            Judgement::Settling(at) => Some(at),
            Judgement::Open => facts.timed_verdict().map(|(at, _)| at),
            Judgement::Final(_) => None,
        }
    }

    pub(crate) fn has_failed_to_read_the_past(&self) -> bool {
        self.failures_to_read_the_past > 0
    }

    pub(crate) fn first_seen(&self) -> Time {
        self.history.first_seen
    }
}

fn history(last: Option<&Tracker>, tally: &Tally, github: &GitHubState, now: Time) -> History {
    let fresh = History {
        first_seen: now,
        first_check: None,
        last_change: now,
        undrafted: None,
        arrived: None,
        conflict_seen: None,
    };
    let history = match last {
        None => fresh,
        Some(last) if last.is_draft && !github.is_draft() => {
            History { undrafted: Some(now), ..fresh }
        }
        Some(last) if last.tally == *tally => last.history,
        Some(last) => History { last_change: now, ..last.history },
    };
    let checks = tally.results.iter().filter(|result| result.class() != Class::Skipped);
    let began = checks.map(|check| check.began.map_or(now, |at| github.clock.here(at).min(now)));
    History { first_check: began.chain(history.first_check).min(), ..history }
}

/// When the commit came to where it is judged. Checks from before that were started for another
/// branch, or for the branch and not its pull request.
fn arrival(
    github: &GitHubState,
    commit: &Commit,
    criteria: &Criteria,
    first_seen: Time,
) -> Option<Time> {
    let opened = github.pull.as_ref().and_then(|pull| pull.opened).map(|at| github.clock.here(at));
    let Some(branch) = github.branch() else { return opened };
    let mut runs = counted(commit, criteria);
    runs.retain(|run| !commit.only_skips(run));
    let own_runs = runs.iter().filter(|run| run.git_ref() == Some(branch));
    match own_runs.filter_map(|run| run.created()).min() {
        Some(first_run) => opened.max(Some(github.clock.here(first_run))),
        // Its CI is not on Actions, and a pull request's opening is a better guide than the look.
        None if runs.is_empty() && github.pull.is_some() => opened,
        None => opened.max(Some(first_seen)),
    }
}

fn lineage<'a>(github: &'a GitHubState, commit: &'a Commit) -> Lineage<'a> {
    let pushed_to = || {
        let pushes = about(commit).into_iter().filter(|run| run.event.as_str() == "push");
        pushes.filter_map(|run| run.git_ref()).next()
    };
    Lineage { branch: github.branch().or_else(pushed_to), is_pull: github.own_pull().is_some() }
}

fn merge(github: &GitHubState, commit: &Commit) -> Merge {
    match &github.pull {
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
