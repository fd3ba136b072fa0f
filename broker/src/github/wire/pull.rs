//! A pull request as GraphQL has it. Its title and body end here.

use serde::Deserialize;
use thatch_core::digest::Digest;
use thatch_core::github::names::{Label, Link, NodeId, PullNumber, RefName, Sha, Word};
use thatch_core::github::sight::{Approval, Pull, PullState};
use thatch_core::github::talk::Talk;

use super::{Nodes, Oid};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ref {
    pub ref_update_rule: Option<Protection>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Protection {
    pub required_status_check_contexts: Option<Vec<Option<Label>>>,
}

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
    base_ref_name: RefName,
    pub base_ref: Option<Ref>,
    mergeable: Word,
    review_decision: Option<Approval>,
    is_in_merge_queue: bool,
    merge_commit: Option<Oid>,
    #[serde(default)]
    timeline_items: Nodes<Ejection>,
    latest_opinionated_reviews: Option<Nodes<Opinion>>,
    #[serde(default)]
    comments: Nodes<Post>,
    reviews: Option<Nodes<Post>>,
    #[serde(default)]
    review_threads: Nodes<Thread>,
}

#[derive(Deserialize)]
struct Ejection {
    id: NodeId,
    reason: Option<Word>,
}

#[derive(Deserialize)]
struct Opinion {
    state: Approval,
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
    pub fn pull(&self) -> Pull {
        let opinions = self.latest_opinionated_reviews.iter().flat_map(Nodes::iter);
        let opinions: Vec<_> = opinions.map(|review| review.state).collect();
        let (approval, approvals) = Approval::of(self.review_decision, &opinions);
        let ejection = self.timeline_items.iter().last();
        Pull {
            number: self.number,
            url: self.url.clone(),
            state: self.state,
            is_draft: self.is_draft,
            head: self.head_ref_oid.clone(),
            base: self.base_ref_name.clone(),
            merge_commit: self.merge_commit.as_ref().map(|commit| commit.oid.clone()),
            has_conflict: match self.mergeable.as_str() {
                "conflicting" => Some(true),
                "mergeable" => Some(false),
                _ => None,
            },
            approval,
            approvals,
            description: Digest::of(&(&self.title, &self.body)),
            is_queued: self.is_in_merge_queue,
            ejection: ejection
                .map(|event| (event.id.clone(), event.reason.clone().unwrap_or("unknown".into()))),
        }
    }

    pub fn talk(&self) -> Talk {
        let posts = self.comments.iter().chain(self.reviews.iter().flat_map(Nodes::iter));
        let threads = |is_resolved| {
            let threads =
                self.review_threads.iter().filter(|thread| thread.is_resolved == is_resolved);
            threads.map(|thread| thread.id.clone()).collect()
        };
        let posts = posts.map(|post| post.id.clone()).collect();
        Talk { posts, resolved_threads: threads(true), open_threads: threads(false) }
    }
}
