//! Reads new comments and reviews by their ids. Their bodies never leave this module.

use serde::Deserialize;
use serde_json::{Value, json};
use thatch_core::github::discussion::{Author, Comment, CommentKind, OWN_MARKER, Review};
use thatch_core::github::names::{Link, NodeId, Word};
use thatch_core::github::quota::Priority;
use thatch_core::{Code, Result};

use super::Client;
use super::wire::{Nodes, Oid};

const MAX_IDS_PER_QUERY: usize = 100;
const POSTS: &str = "query($ids: [ID!]!, $cursor: String) { rateLimit { cost } nodes(ids: $ids) {
    id
    ... on IssueComment { url ...Writing }
    ... on PullRequestReview {
        url state commit { oid } pullRequest { author { __typename login } } ...Writing ...Inline } } }";
const MORE_INLINE: &str = "query($id: ID!, $cursor: String) { node(id: $id) { ...Inline } }";

/// A comment, a review, or a review's comment on the code.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Post {
    /// Its id, which is not read of a comment on the code.
    #[serde(default)]
    id: NodeId,
    url: Link,
    body: String,
    viewer_did_author: bool,
    author: Option<Actor>,
    /// The state of a review. Only a review has this field and the next three.
    state: Option<Word>,
    commit: Option<Oid>,
    pull_request: Option<Authored>,
    #[serde(default)]
    comments: Nodes<Post>,
    /// Set if this is a reply in a review thread.
    reply_to: Option<Value>,
}

#[derive(Deserialize)]
struct Authored {
    author: Option<Actor>,
}

#[derive(PartialEq, Deserialize)]
struct Actor {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
}

impl Client {
    /// Reads the comments and reviews with these ids. Each review is followed by its comments on
    /// the code.
    pub async fn comments(&self, ids: &[NodeId], priority: Priority) -> Result<Vec<Comment>> {
        let mut comments = Vec::new();
        for ids in ids.chunks(MAX_IDS_PER_QUERY) {
            let mut response = self.query(POSTS, json!({"ids": ids}), priority).await?;
            // A comment that is not found was deleted a moment ago.
            response.errors.retain(|error| error.code() != Code::NotFound);
            let posts = response.data.get_mut("nodes").and_then(Value::as_array_mut);
            for post in posts.into_iter().flatten() {
                let variables = json!({"id": post["id"]});
                if let Some(inline) = post.get_mut("comments") {
                    let errors = self
                        .read_remaining_pages(
                            inline,
                            MORE_INLINE,
                            "/node/comments",
                            variables,
                            priority,
                        )
                        .await?;
                    response.errors.extend(errors);
                }
            }
            for post in response.take::<Vec<Option<Post>>>("/nodes")?.into_iter().flatten() {
                let kind = post.review().map_or(CommentKind::Plain, CommentKind::Review);
                comments.push(post.comment(kind));
                for inline in post.comments.iter() {
                    let is_reply = inline.reply_to.is_some();
                    let kind = if is_reply { CommentKind::Reply } else { CommentKind::Inline };
                    comments.push(inline.comment(kind));
                }
            }
        }
        Ok(comments)
    }
}

impl Post {
    fn review(&self) -> Option<Review> {
        let pull_author = self.pull_request.as_ref().and_then(|pull| pull.author.as_ref());
        Some(Review {
            id: self.id.clone(),
            state: self.state.clone()?,
            has_body: !self.body.trim().is_empty(),
            opens_thread: self.comments.iter().any(|inline| inline.reply_to.is_none()),
            is_by_pull_author: pull_author.is_some() && pull_author == self.author.as_ref(),
            commit: self.commit.as_ref().map(|commit| commit.oid.clone()),
        })
    }

    fn comment(&self, kind: CommentKind) -> Comment {
        let author =
            |actor: &Actor| Author { login: actor.login.clone(), is_bot: actor.kind == "Bot" };
        Comment {
            kind,
            author: self.author.as_ref().map(author),
            url: self.url.clone(),
            is_marked: self.viewer_did_author && self.body.contains(OWN_MARKER),
        }
    }
}
