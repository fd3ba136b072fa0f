//! A pull request as GraphQL gives it, and its conversion to the core's types. Its title and body
//! never leave this module.

use std::collections::BTreeMap;

use serde::Deserialize;
use thatch_core::base::digest::Digest;
use thatch_core::base::time::Time;
use thatch_core::github::discussion::Discussion;
use thatch_core::github::names::{Label, Link, NodeId, PullNumber, RefName, Sha, Word};
use thatch_core::github::pull::{Approval, MergeState, Pull, PullState};

use super::{Nodes, Oid, Status, TestMerge};

/// A branch, of which only the protection was selected.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ref {
    pub ref_update_rule: Option<Protection>,
}

/// GraphQL's `RefUpdateRule`: the branch protection that is enforced on the viewer.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Protection {
    pub required_status_check_contexts: Option<Vec<Option<Label>>>,
    #[serde(default)]
    requires_conversation_resolution: bool,
}

/// GraphQL's `PullRequest`. The lists that a query did not select are empty.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    number: PullNumber,
    url: Link,
    pub state: PullState,
    is_draft: bool,
    title: String,
    body: String,
    pub head_ref_oid: Sha,
    head_ref_name: Option<String>,
    base_ref_name: RefName,
    pub base_ref: Option<Ref>,
    created_at: Option<Time>,
    updated_at: Option<Time>,
    mergeable: Word,
    #[serde(default)]
    merge_state_status: MergeState,
    review_decision: Option<Approval>,
    is_in_merge_queue: bool,
    merge_commit: Option<Oid>,
    potential_merge_commit: Option<MergeCommit>,
    #[serde(default)]
    timeline_items: Nodes<TimelineItem>,
    latest_opinionated_reviews: Option<Nodes<Opinion>>,
    #[serde(default)]
    comments: Nodes<Post>,
    reviews: Option<Nodes<Review>>,
    #[serde(default)]
    review_threads: Nodes<Thread>,
}

#[derive(Deserialize)]
struct MergeCommit {
    oid: Sha,
    status: Option<Statuses>,
}

#[derive(Deserialize)]
struct Statuses {
    contexts: Vec<Status>,
}

#[derive(Deserialize)]
#[serde(tag = "__typename", rename_all_fields = "camelCase")]
enum TimelineItem {
    #[serde(rename = "RemovedFromMergeQueueEvent")]
    Ejected { id: NodeId, reason: Option<Word> },
    #[serde(rename = "ReopenedEvent", alias = "ReadyForReviewEvent")]
    OpenedJournal { created_at: Time },
}

/// A reviewer's latest approval or request for changes.
#[derive(Deserialize)]
struct Opinion {
    state: Approval,
    commit: Option<Oid>,
}

/// A submitted review.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    id: NodeId,
    state: Word,
    author_can_push_to_repository: bool,
    author: Option<Reviewer>,
    commit: Option<Oid>,
}

#[derive(Deserialize)]
struct Reviewer {
    login: String,
}

#[derive(Deserialize)]
struct Post {
    id: NodeId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: NodeId,
    is_resolved: bool,
}

impl PullRequest {
    /// Converts the pull request, keeping only a hash of its title and body.
    pub fn pull(&self) -> Pull {
        let opinions = self.opinions().into_iter().map(|(state, _)| state).collect::<Vec<_>>();
        let (approval, approvals) = Approval::of(self.review_decision, &opinions);
        let mut opened = self.created_at;
        let mut ejection = None;
        for item in self.timeline_items.iter() {
            match item {
                TimelineItem::OpenedJournal { created_at } => opened = Some(*created_at),
                TimelineItem::Ejected { id, reason } => {
                    ejection = Some((id.clone(), reason.clone().unwrap_or("unknown".into())));
                }
            }
        }
        let protection = self.base_ref.as_ref().and_then(|base| base.ref_update_rule.as_ref());
        Pull {
            number: self.number,
            url: self.url.clone(),
            state: self.state,
            is_draft: self.is_draft,
            head: self.head_ref_oid.clone(),
            head_branch: self.head_ref_name.clone(),
            base: self.base_ref_name.clone(),
            opened,
            updated: self.updated_at,
            merge_commit: self.merge_commit.as_ref().map(|commit| commit.oid.clone()),
            has_conflict: match self.mergeable.as_str() {
                "conflicting" => Some(true),
                "mergeable" => Some(false),
                _ => None,
            },
            approval,
            approvals,
            is_change_request_outdated: self.is_change_request_outdated(),
            merge_state: self.merge_state_status,
            must_resolve_threads: protection
                .is_some_and(|rule| rule.requires_conversation_resolution),
            description: Digest::of(&(&self.title, &self.body)),
            is_queued: self.is_in_merge_queue,
            ejection,
        }
    }

    /// Returns each writer's latest approval or request for changes, and its commit. A query that
    /// lists all reviews has no room for GitHub's own list of these, so they are worked out.
    fn opinions(&self) -> Vec<(Approval, Option<&Oid>)> {
        if let Some(opinions) = &self.latest_opinionated_reviews {
            return opinions.iter().map(|review| (review.state, review.commit.as_ref())).collect();
        }
        let mut latest = BTreeMap::new();
        let reviews = self.reviews.iter().flat_map(Nodes::iter);
        for review in reviews.filter(|review| review.author_can_push_to_repository) {
            let (author, commit) =
                (review.author.as_ref().map(|author| &author.login), review.commit.as_ref());
            match review.state.as_str() {
                "approved" => latest.insert(author, (Approval::Approved, commit)),
                "changes_requested" => latest.insert(author, (Approval::ChangesRequested, commit)),
                "dismissed" => latest.remove(&author),
                _ => None,
            };
        }
        latest.into_values().collect()
    }

    /// Returns whether changes were requested, but only of commits that are no longer the head.
    fn is_change_request_outdated(&self) -> bool {
        let mut objections = self.opinions();
        objections.retain(|(state, _)| *state == Approval::ChangesRequested);
        let is_head = |commit: &Oid| commit.oid == self.head_ref_oid;
        !objections.is_empty() && !objections.iter().any(|(_, commit)| commit.is_some_and(is_head))
    }

    /// Returns the test merge commit, if it has statuses.
    pub fn test_merge(&self) -> Option<TestMerge> {
        let MergeCommit { oid, status } = self.potential_merge_commit.as_ref()?;
        let statuses = status.as_ref()?.contexts.iter().map(Status::check).collect();
        Some(TestMerge { sha: oid.clone(), statuses })
    }

    /// Collects the ids of the comments, reviews and review threads.
    pub fn discussion(&self) -> Discussion {
        let reviews = self.reviews.iter().flat_map(Nodes::iter).map(|review| &review.id);
        let threads = |is_resolved| {
            let threads =
                self.review_threads.iter().filter(|thread| thread.is_resolved == is_resolved);
            threads.map(|thread| thread.id.clone()).collect()
        };
        let posts = self.comments.iter().map(|post| &post.id).chain(reviews).cloned().collect();
        Discussion { posts, resolved_threads: threads(true), open_threads: threads(false) }
    }
}
