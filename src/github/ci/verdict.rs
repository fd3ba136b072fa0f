//! The CI verdict. `docs/github.md` states these rules for users.

use serde::{Deserialize, Serialize};

use super::check::Class;
use super::rules::Rules;
use super::tally::Tally;
use crate::base::outcome::Outcome;
use crate::base::time::{Period, Time};

const SETTLE: Period = Period::seconds(3);
/// Quick bots finish before the real workflows have even started.
const SLOWEST_START: Period = Period::seconds(30);
/// How long green waits for GitHub to work out whether there is a conflict.
const MERGEABILITY: Period = Period::seconds(10);
/// How long a conflict must hold. GitHub's first answer can be the one from before a push.
const CONFLICT_HOLDS: Period = Period::seconds(3);
/// A required result is given up on after so many times `--appear`.
const REQUIRED_PATIENCE: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Red,
    Conflict,
    NeedsAction,
    /// Something required has not reported, and nothing is live that could bring it.
    NeverReported,
    PullEnded,
    NothingAppeared,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    Final(Verdict),
    /// Green, if a look at this time finds nothing changed.
    Settling(Time),
    Open,
}

/// What the commit's pull request has to say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    /// It has no conflict, or there is no pull request.
    #[default]
    Possible,
    Undetermined,
    Conflict,
    Ended,
}

/// What is known of results that are still to come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    /// The commit has too little of a past to tell.
    #[default]
    Unknown,
    UsualIsLate,
    UsualIsIn,
    /// One run is judged, so nothing else can come.
    SingleRun,
}

/// Since when things are as they are, by this machine's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    /// When the watch first saw this commit.
    pub first_seen: Time,
    pub first_check: Option<Time>,
    pub last_change: Time,
    /// When the watch saw its pull request cease to be a draft, which often starts CI anew.
    pub undrafted: Option<Time>,
    /// When the commit came to be on its branch or in an open pull request, which starts CI too.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub arrived: Option<Time>,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub conflict_seen: Option<Time>,
}

/// All that a verdict rests on.
#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub tally: &'a Tally,
    pub merge: Merge,
    pub outlook: Outlook,
    pub history: History,
    pub rules: &'a Rules,
}

impl Facts<'_> {
    /// The first rule that applies decides.
    pub fn judge(&self, now: Time) -> Judgement {
        let is_live = self.tally.has(Class::Live);
        let timed = self.timed_verdict().filter(|&(at, _)| now >= at).map(|(_, verdict)| verdict);

        Judgement::Final(if self.tally.has(Class::Failed) && (self.rules.fail_fast || !is_live) {
            Verdict::Red
        } else if self.merge == Merge::Conflict {
            return timed.map_or(Judgement::Open, Judgement::Final);
        } else if self.tally.has(Class::NeedsAction) && !is_live {
            Verdict::NeedsAction
        } else if self.merge == Merge::Ended && !self.tally.is_complete() {
            Verdict::PullEnded
        } else if let Some(verdict) = timed {
            verdict
        } else if !self.tally.is_complete() {
            return Judgement::Open;
        } else if now < self.green_at() {
            return Judgement::Settling(self.green_at());
        } else {
            Verdict::Green
        })
    }

    /// The verdict other than green that comes if nothing changes, and when.
    pub fn timed_verdict(&self) -> Option<(Time, Verdict)> {
        let (Self { tally, history, rules, .. }, appear) = (self, self.rules.appear());
        let is_live = tally.has(Class::Live);
        if self.merge == Merge::Conflict {
            let seen = history.conflict_seen.unwrap_or(history.first_seen);
            return Some((seen + CONFLICT_HOLDS, Verdict::Conflict));
        }
        if !tally.has_appeared && self.outlook == Outlook::SingleRun {
            return Some((history.first_seen, Verdict::NothingAppeared));
        }
        if !tally.has_appeared || (!is_live && !tally.not_run.is_empty()) {
            let at = history.first_seen + appear;
            return (!rules.waits_however_long()).then_some((at, Verdict::NothingAppeared));
        }
        let is_expected = rules.expect.iter().any(|name| tally.missing.contains(name));
        if tally.missing.is_empty() || tally.may_still_come || is_live || is_expected {
            return None;
        }
        Some(match tally.is_partial {
            // It may be there, among the checks that the token cannot read.
            true => (history.last_change + appear, Verdict::NothingAppeared),
            false => (history.last_change + appear * REQUIRED_PATIENCE, Verdict::NeverReported),
        })
    }

    /// When green becomes final, if nothing changes.
    fn green_at(&self) -> Time {
        let last_change = self.history.last_change;
        let settled = match (self.rules.settle, self.outlook) {
            (Some(settle), _) => last_change + settle,
            (None, Outlook::SingleRun) => Time::default(),
            (None, Outlook::UsualIsIn) => self.end_of_guard(),
            (None, Outlook::Unknown | Outlook::UsualIsLate) => {
                self.end_of_guard().max(last_change + SETTLE)
            }
        };
        let usual =
            (self.outlook == Outlook::UsualIsLate).then(|| last_change + self.rules.appear());
        let conflict = (self.merge == Merge::Undetermined).then(|| last_change + MERGEABILITY);
        usual.into_iter().chain(conflict).fold(settled, Time::max)
    }

    /// Until then, workflows that were started with the first check may not show yet.
    fn end_of_guard(&self) -> Time {
        let History { first_check, undrafted, arrived, last_change, .. } = self.history;
        first_check.max(undrafted).max(arrived).unwrap_or(last_change) + SLOWEST_START
    }
}
