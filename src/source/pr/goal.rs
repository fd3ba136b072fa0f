//! Waiting for a pull request to reach a state.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::news::{about, conflict, ejection, end};
use crate::event::{EventType, Outcome};
use crate::github::ci::check::{Check, Class};
use crate::github::ci::tracker::Tracker;
use crate::github::ci::verdict::Verdict;
use crate::github::sight::{Approval, Pull, PullState};
use crate::github::target::Target;
use crate::report;
use crate::source::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    Merged,
    Approved,
    /// Approved, green, free of conflicts and no draft.
    Ready,
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Goal {
    /// The event that ends the watch, if it has come.
    pub(super) fn judge(
        self,
        target: &Target,
        last: Option<&Pull>,
        pull: &Pull,
        ci: &Tracker,
    ) -> Option<Finding> {
        let review = |summary, outcome| about(pull, EventType::PrReview, summary, Some(outcome));
        let objection = (pull.approval == Approval::ChangesRequested)
            .then(|| review("changes were requested", Outcome::Blocked));
        let is_approved = pull.approval == Approval::Approved;

        let finding = match (self, end(pull)) {
            (_, Some(merge)) if pull.state == PullState::Merged && !self.held(is_approved, ci) => {
                let summary = format!("{}, without being seen {self}", merge.summary);
                Finding { summary, outcome: Some(Outcome::Unknown), ..merge }
            }
            (_, Some(end)) => end,
            (Self::Merged, None) => ejection(last?, pull).filter(|_| !pull.is_queued)?,
            (Self::Approved, None) if is_approved => review("it is approved", Outcome::Succeeded),
            (Self::Approved, None) => objection?,
            (Self::Ready, None) => readiness(target, pull, ci, conflict(pull).or(objection))?,
        };
        Some(Finding { ends_watch: true, ..finding })
    }

    /// Whether a merged pull request had got this far.
    fn held(self, is_approved: bool, ci: &Tracker) -> bool {
        let has_passed = |result: &Check| result.class() == Class::Passed;
        match self {
            Self::Merged => true,
            Self::Approved => is_approved,
            Self::Ready => {
                is_approved && ci.tally.is_complete() && ci.tally.results.iter().all(has_passed)
            }
        }
    }
}

fn readiness(
    target: &Target,
    pull: &Pull,
    ci: &Tracker,
    block: Option<Finding>,
) -> Option<Finding> {
    let told = |verdict| report::ci::verdict(target, ci, verdict);
    let is_mergeable = pull.has_conflict == Some(false) && !pull.is_draft;
    match ci.verdict() {
        Some(Verdict::Red) => Some(told(Verdict::Red)),
        _ if block.is_some() => block,
        Some(Verdict::Green) if is_mergeable && pull.approval == Approval::Approved => {
            let green = told(Verdict::Green);
            let summary = format!("it is ready: approved, mergeable, and {}", green.summary);
            Some(Finding { kind: EventType::PrStatus, summary, url: pull.url.clone(), ..green })
        }
        // Many projects run no CI on a draft.
        Some(Verdict::NothingAppeared) if pull.is_draft => None,
        Some(Verdict::Green) | None => None,
        Some(verdict) => Some(told(verdict)),
    }
}
