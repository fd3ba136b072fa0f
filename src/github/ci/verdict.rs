//! The CI verdict. `docs/github.md` states these rules for users.

use serde::{Deserialize, Serialize};

use super::check::Class;
use super::rules::Rules;
use super::tally::Tally;
use crate::event::Outcome;
use crate::time::{Period, Time};

const SETTLE: Period = Period::seconds(3);
/// Quick bots finish before the real workflows have even started.
const SLOWEST_START: Period = Period::seconds(30);
/// How long green waits for GitHub to work out whether there is a conflict.
const MERGEABILITY: Period = Period::seconds(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Red,
    Conflict,
    NeedsAction,
    PullEnded,
    NothingAppeared,
    Green,
}

impl Verdict {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::Red => Outcome::Failed,
            Self::Conflict | Self::NeedsAction => Outcome::Blocked,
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
    /// Or it has none.
    #[default]
    Possible,
    Undetermined,
    Conflict,
    Ended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    /// When the watch first saw this commit.
    pub first_seen: Time,
    pub first_check: Option<Time>,
    pub last_change: Time,
    /// When its pull request ceased to be a draft, which often starts CI anew.
    pub undrafted: Option<Time>,
}

/// The first rule that applies decides.
pub fn judge(tally: &Tally, merge: Merge, history: History, rules: &Rules, now: Time) -> Judgement {
    let is_live = tally.has(Class::Live);
    // A wanted check that the token cannot read will never be seen.
    let is_unseen = tally.is_partial
        && !tally.missing.is_empty()
        && now >= history.last_change + rules.appear();
    let is_absent = !tally.has_appeared || (!is_live && (is_unseen || !tally.not_run.is_empty()));

    Judgement::Final(if tally.has(Class::Failed) && (rules.fail_fast || !is_live) {
        Verdict::Red
    } else if merge == Merge::Conflict {
        Verdict::Conflict
    } else if tally.has(Class::NeedsAction) && !is_live {
        Verdict::NeedsAction
    } else if merge == Merge::Ended && !tally.is_complete() {
        Verdict::PullEnded
    } else if is_absent && !rules.waits_however_long() && now >= history.first_seen + rules.appear()
    {
        Verdict::NothingAppeared
    } else if !tally.is_complete() {
        return Judgement::Open;
    } else {
        match settled_at(merge, history, rules) {
            settled if now >= settled => Verdict::Green,
            settled => return Judgement::Settling(settled),
        }
    })
}

/// No API says that more checks are coming, so only time can tell.
fn settled_at(merge: Merge, history: History, rules: &Rules) -> Time {
    let History { first_check, last_change, undrafted, .. } = history;
    let settled = match rules.settle {
        Some(settle) => last_change + settle,
        None => (last_change + SETTLE)
            .max(first_check.max(undrafted).unwrap_or(last_change) + SLOWEST_START),
    };
    match merge {
        Merge::Undetermined => settled.max(last_change + MERGEABILITY),
        _ => settled,
    }
}
