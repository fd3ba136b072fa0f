//! Tracks one commit's CI from fetch to fetch: what was seen, since when, and when to fetch next.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::Class;
use super::commit::Commit;
use super::counting::{LeftOut, counted, runs_about};
use super::criteria::Criteria;
use super::rules::Rules;
use super::tally::Tally;
use super::usual::{Lineage, Usual};
use super::verdict::{Facts, Judgement, Mergeability, Outlook, Timestamps, Verdict};
use crate::base::time::{Period, Time};
use crate::github::names::{Label, Sha};
use crate::github::pace;
use crate::github::pull::PullState;
use crate::github::state::{EarlierCommits, GitHubState};

/// For how long after a change more checks are likely.
const MORE_CHECKS_LIKELY_FOR: Period = Period::minutes(2);
/// After this many failures to read the earlier commits, the timers decide alone.
const MAX_EARLIER_READ_FAILURES: u8 = 3;

/// The state of one commit's CI after the latest fetch. It is saved in the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracker {
    pub sha: Sha,
    pub tally: Tally,
    pub judgement: Judgement,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub left_out: LeftOut,
    /// The names that reported on the earlier commits, and have not on this one.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub late: BTreeSet<Label>,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub(super) has_merge_statuses: bool,
    /// What reported on the earlier commits, or `None` until those have been read.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    usual: Option<Usual>,
    /// That was learnt from other pull requests, so it is not all that may come.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    is_usual_borrowed: bool,
    #[serde(rename = "failures_to_read_the_past")]
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    earlier_read_failures: u8,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub(super) outlook: Outlook,
    #[serde(rename = "merge")]
    mergeability: Mergeability,
    #[serde(rename = "history")]
    timestamps: Timestamps,
    #[serde(rename = "is_expectant")]
    expects_more_checks: bool,
    is_draft: bool,
}

impl Tracker {
    /// Returns whether this fetch should read the commits before `commit`. That is done once, as
    /// soon as something has reported, so that green does not have to wait for it.
    pub fn needs_earlier_commits(
        previous: Option<&Self>,
        github: &GitHubState,
        commit: &Commit,
        rules: &Rules,
    ) -> bool {
        let criteria = Criteria::of(github, rules);
        let is_done_with =
            previous.filter(|previous| previous.sha == commit.sha).is_some_and(|previous| {
                previous.usual.is_some()
                    || previous.earlier_read_failures >= MAX_EARLIER_READ_FAILURES
            });
        if is_done_with || !criteria.uses_earlier_commits() {
            return false;
        }
        let tally = Tally::of(commit, &criteria);
        tally.has_passed() || (tally.has(Class::Live) && github.branch().is_some())
    }

    /// Returns the state after a fetch. If `previous` is about another commit, tracking starts
    /// afresh.
    pub(crate) fn advance(
        previous: Option<Self>,
        github: &GitHubState,
        commit: &Commit,
        rules: &Rules,
        now: Time,
    ) -> Self {
        let previous = previous.filter(|previous| previous.sha == commit.sha);
        let criteria = Criteria::of(github, rules);
        let tally = Tally::of(commit, &criteria);
        let mergeability = match (
            mergeability(github, commit),
            previous.as_ref().map(|previous| previous.mergeability),
        ) {
            // GitHub works it out anew each time that the base moves, so the known answer is kept.
            (
                Mergeability::Undetermined,
                Some(known @ (Mergeability::Possible | Mergeability::Conflict)),
            ) => known,
            (mergeability, _) => mergeability,
        };
        let mut timestamps = timestamps(previous.as_ref(), &tally, github, now);
        timestamps.arrived =
            arrival(github, commit, &criteria, timestamps.first_seen).map(|at| at.min(now));
        timestamps.conflict_seen = (mergeability == Mergeability::Conflict)
            .then(|| timestamps.conflict_seen.unwrap_or(now));

        let (mut usual, mut is_usual_borrowed, mut earlier_read_failures) = match previous {
            Some(last) => (last.usual, last.is_usual_borrowed, last.earlier_read_failures),
            None => (None, false, 0),
        };
        match &github.past {
            EarlierCommits::NotRead => {}
            EarlierCommits::Unreadable => {
                earlier_read_failures = earlier_read_failures.saturating_add(1)
            }
            EarlierCommits::Read(earlier) => {
                usual = Some(Usual::of(earlier, lineage(github, commit), &criteria));
                earlier_read_failures = 0;
            }
            EarlierCommits::OfOtherPulls(heads) => {
                usual = Some(Usual::of_other_pulls(heads, &criteria));
                (is_usual_borrowed, earlier_read_failures) = (true, 0);
            }
        }
        let late = usual.as_ref().map(|usual| usual.late_on(commit, &criteria)).unwrap_or_default();
        let outlook = if github.target.run.is_some() {
            Outlook::SingleRun
        } else if !late.is_empty() {
            Outlook::UsualIsLate
        } else if usual.as_ref().is_some_and(Usual::is_known) && !is_usual_borrowed {
            Outlook::UsualIsIn
        } else {
            Outlook::Unknown
        };

        // The data is only known to be as new as the moment when the fetch began.
        let judgement =
            Facts { tally: &tally, mergeability, outlook, timestamps, rules }.judge(github.at);
        Self {
            sha: commit.sha.clone(),
            left_out: LeftOut::of(commit, &criteria),
            has_merge_statuses: commit.has_merge_statuses,
            expects_more_checks: now.since(timestamps.last_change) < MORE_CHECKS_LIKELY_FOR,
            is_draft: github.is_draft(),
            tally,
            judgement,
            late,
            usual,
            is_usual_borrowed,
            earlier_read_failures,
            outlook,
            mergeability,
            timestamps,
        }
    }

    /// Returns the verdict, if it is final.
    pub fn verdict(&self) -> Option<Verdict> {
        if let Judgement::Final(verdict) = self.judgement { Some(verdict) } else { None }
    }

    /// Returns how often to poll in this state.
    pub(crate) fn poll_interval(&self, rules: &Rules) -> Period {
        match self.judgement {
            _ if !self.probes(rules).is_empty() => pace::PROBE_INTERVAL,
            Judgement::Settling(_) => pace::SETTLING_INTERVAL,
            Judgement::Open if self.expects_more_checks => pace::SETTLING_INTERVAL,
            Judgement::Open if self.tally.has(Class::Live) => pace::WAITING_INTERVAL,
            Judgement::Open | Judgement::Final(_) => pace::FULL_READ_INTERVAL,
        }
    }

    /// Returns when a verdict will come if nothing changes on GitHub.
    pub fn due(&self, rules: &Rules) -> Option<Time> {
        let Self { tally, mergeability, outlook, timestamps, .. } = self;
        let facts = Facts {
            tally,
            mergeability: *mergeability,
            outlook: *outlook,
            timestamps: *timestamps,
            rules,
        };
        match self.judgement {
            Judgement::Settling(at) => Some(at),
            Judgement::Open => facts.timed_verdict().map(|(at, _)| at),
            Judgement::Final(_) => None,
        }
    }

    /// Returns whether the latest attempt to read the earlier commits failed.
    pub(crate) fn has_failed_to_read_earlier_commits(&self) -> bool {
        self.earlier_read_failures > 0
    }

    /// Returns when the watch first saw this commit.
    pub(crate) fn first_seen(&self) -> Time {
        self.timestamps.first_seen
    }
}

/// Updates the timestamps that depend on the tally, and on the pull request leaving draft.
fn timestamps(
    previous: Option<&Tracker>,
    tally: &Tally,
    github: &GitHubState,
    now: Time,
) -> Timestamps {
    let fresh = Timestamps {
        first_seen: now,
        first_check: None,
        last_change: now,
        undrafted: None,
        arrived: None,
        conflict_seen: None,
    };
    let timestamps = match previous {
        None => fresh,
        Some(previous) if previous.is_draft && !github.is_draft() => {
            Timestamps { undrafted: Some(now), ..fresh }
        }
        Some(previous) if previous.tally == *tally => previous.timestamps,
        Some(previous) => Timestamps { last_change: now, ..previous.timestamps },
    };
    let checks = tally.results.iter().filter(|result| result.class() != Class::Skipped);
    let began = checks.map(|check| check.began.map_or(now, |at| github.clock.here(at).min(now)));
    Timestamps { first_check: began.chain(timestamps.first_check).min(), ..timestamps }
}

/// Returns when the commit came to the branch or pull request where it is judged. Checks from
/// before then were started for another branch, or for the branch and not its pull request.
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
        // CI is not on Actions. The pull request's opening is a better guide than the first fetch.
        None if runs.is_empty() && github.pull.is_some() => opened,
        None => opened.max(Some(first_seen)),
    }
}

/// Returns the branch and pull request of the commit. If the target names no branch, that of the
/// commit's first `push` run is used.
fn lineage<'a>(github: &'a GitHubState, commit: &'a Commit) -> Lineage<'a> {
    let pushed_to = || {
        let mut pushes = runs_about(commit).into_iter().filter(|run| run.event.as_str() == "push");
        pushes.find_map(|run| run.git_ref())
    };
    Lineage { branch: github.branch().or_else(pushed_to), is_pull: github.own_pull().is_some() }
}

fn mergeability(github: &GitHubState, commit: &Commit) -> Mergeability {
    match &github.pull {
        Some(pull) if pull.state != PullState::Open => Mergeability::Ended,
        // Just after a push, the conflict may be the one that this commit resolves.
        Some(pull) if pull.head != commit.sha => Mergeability::Undetermined,
        Some(pull) => match pull.has_conflict {
            Some(true) => Mergeability::Conflict,
            Some(false) => Mergeability::Possible,
            None => Mergeability::Undetermined,
        },
        None => Mergeability::Possible,
    }
}
