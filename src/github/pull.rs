//! The state of a pull request, and whether its reviews amount to an approval.

use serde::{Deserialize, Serialize};

use super::names::{Link, NodeId, PullNumber, RefName, Sha, Word};
use crate::base::digest::Digest;
use crate::base::text;
use crate::base::time::Time;

/// A pull request as one fetch saw it. Its title and body are never kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub number: PullNumber,
    pub url: Link,
    pub state: PullState,
    pub is_draft: bool,
    pub head: Sha,
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub head_branch: Option<String>,
    pub base: RefName,
    /// When it was last opened, reopened or marked ready for review, by GitHub's clock.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub opened: Option<Time>,
    /// When it last had a comment, a review, a push or an edit, by GitHub's clock.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub updated: Option<Time>,
    pub merge_commit: Option<Sha>,
    /// Whether it conflicts with its base, or `None` while GitHub is working that out.
    pub has_conflict: Option<bool>,
    pub approval: Approval,
    /// The number of approving reviews. It is set only if GitHub gave no review decision, so that
    /// `approval` was worked out from the reviews.
    pub approvals: Option<usize>,
    /// Whether changes were requested, but only of commits that are no longer the head.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    #[serde(rename = "is_objection_outdated")]
    pub is_change_request_outdated: bool,
    /// Whether GitHub would allow a merge.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub merge_state: MergeState,
    /// Whether the base's rules forbid a merge while a review thread is open.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub must_resolve_threads: bool,
    /// A hash of the title and the body.
    pub description: Digest,
    /// Whether it is in the merge queue.
    pub is_queued: bool,
    /// The id and the reason of its latest removal from the merge queue.
    pub ejection: Option<(NodeId, Word)>,
}

/// GitHub's `PullRequestState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

/// A pull request's review decision, or the state of one review. In the ordering, a request for
/// changes comes before an approval, and so overrules it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Approval {
    ChangesRequested,
    Approved,
    #[serde(other)]
    Pending,
}

/// GitHub's `mergeStateStatus`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MergeState {
    /// The pull request can be merged. This includes `UNSTABLE`, where an optional check is not
    /// green.
    #[serde(alias = "HAS_HOOKS", alias = "UNSTABLE")]
    Clean,
    /// The base's rules require the branch to be up to date, and it is not.
    Behind,
    /// Some rule of the base is not met.
    Blocked,
    /// The state has not been worked out or asked for, or another field says what is wrong.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Approval {
    /// Returns the review decision, and the number of approvals if it had to be worked out here.
    ///
    /// GitHub gives no `decision` where the base requires no review. Then `opinions` decide, which
    /// are each reviewer's latest approval or request for changes.
    pub fn of(decision: Option<Self>, opinions: &[Self]) -> (Self, Option<usize>) {
        let approvals = opinions.iter().filter(|&&opinion| opinion == Self::Approved).count();
        let approval = decision.or(opinions.iter().copied().min()).unwrap_or(Self::Pending);
        (approval, decision.is_none().then_some(approvals))
    }
}

/// What a branch's protection and rulesets ask of a pull request's reviews.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReviewRules {
    /// How many approving reviews are required.
    pub approvals: usize,
    pub must_resolve_threads: bool,
}

impl Pull {
    /// Says how its review stands.
    pub(crate) fn review_words(&self) -> &'static str {
        match self.approval {
            Approval::Approved => "approved",
            Approval::ChangesRequested if self.is_change_request_outdated => {
                "changes requested before the last push"
            }
            Approval::ChangesRequested => "changes requested",
            Approval::Pending => "not approved",
        }
    }

    /// Says that it conflicts, if it does.
    pub(crate) fn conflict_words(&self) -> Option<&'static str> {
        (self.has_conflict == Some(true)).then_some("conflicts with the base")
    }

    /// Names what somebody has to put right while it is open, however CI stands.
    pub(crate) fn obstacles(&self) -> Option<String> {
        let review = (self.approval == Approval::ChangesRequested).then(|| self.review_words());
        let obstacles = review.into_iter().chain(self.conflict_words());
        text::list(obstacles).filter(|_| self.state == PullState::Open)
    }

    /// Applies the rulesets' review rules, which only the REST API gives. GitHub makes no review
    /// decision where only a ruleset asks for reviews.
    pub fn apply(&mut self, rules: ReviewRules) {
        let has_too_few = self.approvals.is_some_and(|count| count < rules.approvals);
        if self.approval == Approval::Approved && has_too_few {
            self.approval = Approval::Pending;
        }
        self.must_resolve_threads |= rules.must_resolve_threads;
    }
}
