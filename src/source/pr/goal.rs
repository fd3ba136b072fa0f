//! Waiting for a pull request to reach a state.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Pr;
use super::news::{about, ejection, end};
use crate::base::outcome::Outcome;
use crate::github::pull::{Approval, Pull, PullState};
use crate::github::state::GitHubState;
use crate::source::Finding;
use crate::source::event_type::EventType;

/// A state that `--state` can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    Merged,
    Approved,
    /// Approved and green, and GitHub would let it merge.
    Ready,
    /// A review of its head was submitted.
    Reviewed,
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Pr {
    /// Returns the event that ends the wait for `goal`, if it has come.
    pub(super) fn reach(
        &mut self,
        goal: Goal,
        github: &GitHubState,
        last: Option<&Pull>,
        pull: &Pull,
    ) -> Option<Finding> {
        if goal == Goal::Reviewed {
            self.note_reviews(github);
        }
        let finding = match (goal, end(pull)) {
            (_, Some(merge))
                if pull.state == PullState::Merged && !self.had_reached(goal, pull) =>
            {
                let summary = format!("{}, without being seen {goal}", merge.summary);
                Finding { summary, outcome: Some(Outcome::Unknown), ..merge }
            }
            (_, Some(end)) => end,
            (Goal::Merged, None) => ejection(last?, pull).filter(|_| !pull.is_queued)?,
            (Goal::Approved, None) => approval(pull).or_else(|| change_request(pull))?,
            (Goal::Ready, None) => self.readiness(github, pull)?,
            (Goal::Reviewed, None) => self.review_of_head(pull)?,
        };
        Some(Finding { ends_watch: true, ..finding })
    }

    /// Whether a merged pull request had got this far.
    fn had_reached(&self, goal: Goal, pull: &Pull) -> bool {
        let is_approved = pull.approval == Approval::Approved;
        let ci = self.snapshot.ci.tracker.as_ref();
        match goal {
            Goal::Merged => true,
            Goal::Approved => is_approved,
            Goal::Ready => is_approved && ci.is_some_and(|ci| ci.tally.has_passed()),
            Goal::Reviewed => self.review_of_head(pull).is_some(),
        }
    }
}

fn approval(pull: &Pull) -> Option<Finding> {
    (pull.approval == Approval::Approved)
        .then(|| about(pull, EventType::PrReview, "it is approved", Some(Outcome::Succeeded)))
}

/// Reports a request for changes. One from before the last push still stands on GitHub, but then it
/// is the reviewer's turn.
pub(super) fn change_request(pull: &Pull) -> Option<Finding> {
    (pull.approval == Approval::ChangesRequested && !pull.is_change_request_outdated)
        .then(|| about(pull, EventType::PrReview, "changes were requested", Some(Outcome::Blocked)))
}
