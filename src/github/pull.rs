//! A pull request as one look saw it.

use serde::{Deserialize, Serialize};

use super::names::{Link, NodeId, PullNumber, RefName, Sha, Word};
use crate::base::digest::Digest;
use crate::base::time::Time;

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
    /// None while GitHub is working it out.
    pub has_conflict: Option<bool>,
    pub approval: Approval,
    /// Set if `approval` is only counted from these, because GitHub gave no decision.
    pub approvals: Option<usize>,
    /// Changes were requested, but only of commits that are no longer the head.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub is_objection_outdated: bool,
    /// Whether GitHub would let it merge.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub merge_state: MergeState,
    /// The base's rules forbid a merge while a review thread is open.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    pub must_resolve_threads: bool,
    /// Of the title and the body.
    pub description: Digest,
    pub is_queued: bool,
    /// Its latest removal from the merge queue, and why.
    pub ejection: Option<(NodeId, Word)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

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
    /// It can be merged. `UNSTABLE` is the same with an optional check that is not green.
    #[serde(alias = "HAS_HOOKS", alias = "UNSTABLE")]
    Clean,
    /// The base's rules want it up to date, and it is not.
    Behind,
    /// Some rule of the base is not met.
    Blocked,
    /// It has not been worked out or asked for, or another field says what is wrong.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Approval {
    /// GitHub gives no decision where the base requires no review. Then the reviewers' standing
    /// opinions decide, and the approvals among them are counted.
    pub fn of(decision: Option<Self>, opinions: &[Self]) -> (Self, Option<usize>) {
        let approvals = opinions.iter().filter(|&&opinion| opinion == Self::Approved).count();
        let approval = decision.or(opinions.iter().copied().min()).unwrap_or(Self::Pending);
        (approval, decision.is_none().then_some(approvals))
    }
}

/// What a branch's protection and rulesets ask of a pull request's reviews.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReviewRules {
    pub approvals: usize,
    pub must_resolve_threads: bool,
}

impl Pull {
    /// Takes in what only REST tells. GitHub gives no decision where only a ruleset asks for reviews.
    pub fn apply(&mut self, rules: ReviewRules) {
        let has_too_few = self.approvals.is_some_and(|count| count < rules.approvals);
        if self.approval == Approval::Approved && has_too_few {
            self.approval = Approval::Pending;
        }
        self.must_resolve_threads |= rules.must_resolve_threads;
    }
}
