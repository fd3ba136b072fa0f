//! Decides the CI verdict from a commit's tally and the time. `docs/github.md` states these rules
//! for users.

use serde::{Deserialize, Serialize};

use super::check::Class;
use super::rules::Rules;
use super::tally::Tally;
use crate::base::outcome::Outcome;
use crate::base::time::{Period, Time};

/// How long green must hold with no change, unless every usual result has reported.
const DEFAULT_SETTLE: Period = Period::seconds(3);
/// How long workflows may take to appear. Quick bots finish before the real workflows have even
/// started.
const MAX_START_DELAY: Period = Period::seconds(30);
/// How long green waits for GitHub to work out whether there is a conflict.
const MERGEABILITY_TIMEOUT: Period = Period::seconds(10);
/// How long a conflict must hold. GitHub's first answer can be the one from before a push.
const MIN_CONFLICT_DURATION: Period = Period::seconds(3);
/// A required result is given up on after this many times `--appear`.
const REQUIRED_TIMEOUT_FACTOR: u64 = 5;

/// How a commit's CI ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// A result failed.
    Red,
    /// The pull request conflicts with its base.
    Conflict,
    /// A result waits for a person, such as the reviewer of a deployment.
    NeedsAction,
    /// Something required has not reported, and nothing is running that could bring it.
    NeverReported,
    /// The pull request was merged or closed before CI finished.
    PullEnded,
    /// No result appeared in time, or a workflow of `--workflow` did not run, or a required check
    /// stayed hidden from the token.
    NothingAppeared,
    /// Something passed, nothing failed, and no more results are expected.
    Green,
}

impl Verdict {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Red => Outcome::Failed,
            Self::Conflict | Self::NeedsAction | Self::NeverReported => Outcome::Blocked,
            Self::PullEnded | Self::NothingAppeared => Outcome::Unknown,
            Self::Green => Outcome::Succeeded,
        }
    }
}

/// Whether there is a verdict yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    Final(Verdict),
    /// The commit will be green if a fetch at this time finds nothing changed.
    Settling(Time),
    /// There is no verdict yet.
    Open,
}

/// Whether the commit's pull request can be merged, as far as the verdict depends on that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mergeability {
    /// The pull request has no conflict, or there is no pull request.
    #[default]
    Possible,
    /// GitHub has not yet worked out whether this commit has a conflict.
    Undetermined,
    Conflict,
    /// The pull request was merged or closed.
    Ended,
}

/// What the earlier commits say about results that are still to come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    /// The earlier commits have not been read, or too few of them have results in common.
    #[default]
    Unknown,
    /// A result that the earlier commits all had has not reported yet.
    UsualIsLate,
    /// Every result that the earlier commits all had has reported.
    UsualIsIn,
    /// One run is judged, so nothing else can come.
    SingleRun,
}

/// The moments from which the verdict's timers run, by this machine's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timestamps {
    /// When the watch first saw this commit.
    pub first_seen: Time,
    /// When the earliest check that was not skipped began.
    pub first_check: Option<Time>,
    /// When the tally last changed.
    pub last_change: Time,
    /// When the watch saw its pull request cease to be a draft, which often starts CI anew.
    pub undrafted: Option<Time>,
    /// When the commit came to be on its branch or in an open pull request, which starts CI too.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub arrived: Option<Time>,
    /// When the watch first saw the present conflict.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub conflict_seen: Option<Time>,
}

/// Everything that a verdict depends on, except the time.
#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub tally: &'a Tally,
    pub mergeability: Mergeability,
    pub outlook: Outlook,
    pub timestamps: Timestamps,
    pub rules: &'a Rules,
}

impl Facts<'_> {
    /// Judges the commit at the time `now`. The first rule that applies decides.
    pub fn judge(&self, now: Time) -> Judgement {
        let is_live = self.tally.has(Class::Live);
        let timed = self.timed_verdict().filter(|&(at, _)| now >= at).map(|(_, verdict)| verdict);

        if self.tally.has(Class::Failed) && (self.rules.fail_fast || !is_live) {
            Judgement::Final(Verdict::Red)
        } else if self.mergeability == Mergeability::Conflict {
            timed.map_or(Judgement::Open, Judgement::Final)
        } else if self.tally.has(Class::NeedsAction) && !is_live {
            Judgement::Final(Verdict::NeedsAction)
        } else if self.mergeability == Mergeability::Ended && !self.tally.is_complete() {
            Judgement::Final(Verdict::PullEnded)
        } else if let Some(verdict) = timed {
            Judgement::Final(verdict)
        } else if !self.tally.is_complete() {
            Judgement::Open
        } else if now < self.green_at() {
            Judgement::Settling(self.green_at())
        } else {
            Judgement::Final(Verdict::Green)
        }
    }

    /// Returns the verdict other than green that comes if nothing changes, and when it comes.
    pub fn timed_verdict(&self) -> Option<(Time, Verdict)> {
        let Self { tally, timestamps, rules, .. } = self;
        let appear = rules.appear();
        let is_live = tally.has(Class::Live);
        if self.mergeability == Mergeability::Conflict {
            let seen = timestamps.conflict_seen.unwrap_or(timestamps.first_seen);
            return Some((seen + MIN_CONFLICT_DURATION, Verdict::Conflict));
        }
        if !tally.has_appeared && self.outlook == Outlook::SingleRun {
            return Some((timestamps.first_seen, Verdict::NothingAppeared));
        }
        if !tally.has_appeared || (!is_live && !tally.not_run.is_empty()) {
            let at = timestamps.first_seen + appear;
            return (!rules.waits_until_timeout()).then_some((at, Verdict::NothingAppeared));
        }
        let is_expected = rules.expect.iter().any(|name| tally.missing.contains(name));
        if tally.missing.is_empty() || tally.may_still_come || is_live || is_expected {
            return None;
        }
        if tally.is_partial {
            // The missing result may be among the checks that the token cannot read.
            return Some((timestamps.last_change + appear, Verdict::NothingAppeared));
        }
        Some((timestamps.last_change + appear * REQUIRED_TIMEOUT_FACTOR, Verdict::NeverReported))
    }

    /// Returns when green becomes final, if nothing changes.
    fn green_at(&self) -> Time {
        let last_change = self.timestamps.last_change;
        let mut green_at = match (self.rules.settle, self.outlook) {
            (Some(settle), _) => last_change + settle,
            (None, Outlook::SingleRun) => Time::default(),
            (None, Outlook::UsualIsIn) => self.all_started_by(),
            (None, Outlook::Unknown | Outlook::UsualIsLate) => {
                self.all_started_by().max(last_change + DEFAULT_SETTLE)
            }
        };
        if self.outlook == Outlook::UsualIsLate {
            green_at = green_at.max(last_change + self.rules.appear());
        }
        if self.mergeability == Mergeability::Undetermined {
            green_at = green_at.max(last_change + MERGEABILITY_TIMEOUT);
        }
        green_at
    }

    /// Returns the time by which every workflow that was triggered with the first check should have
    /// appeared.
    fn all_started_by(&self) -> Time {
        let Timestamps { first_check, undrafted, arrived, last_change, .. } = self.timestamps;
        first_check.max(undrafted).max(arrived).unwrap_or(last_change) + MAX_START_DELAY
    }
}
