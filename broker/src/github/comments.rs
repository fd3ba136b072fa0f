//! Reading the comments and reviews that are new. Their bodies end here.

use serde::Deserialize;
use serde_json::{Value, json};
use thatch_core::github::discussion::{Author, Comment, CommentKind, OWN_MARKER, Review};
use thatch_core::github::names::{Link, NodeId, Word};
use thatch_core::github::quota::Priority;
use thatch_core::{Code, Result};

use super::Client;
use super::wire::{Nodes, Oid};

const MOST_IDS: usize = 100;
const POSTS: &str = "query($ids: [ID!]!, $cursor: String) { rateLimit { cost } nodes(ids: $ids) {
    id
    ... on IssueComment { url ...Writing }
    ... on PullRequestReview {
        url state commit { oid } pullRequest { author { __typename login } } ...Writing ...Inline } } }";
const MORE_INLINE: &str = "query($id: ID!, $cursor: String) { node(id: $id) { ...Inline } }";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Post {
    url: Link,
    body: String,
    viewer_did_author: bool,
    author: Option<Actor>,
    /// Only a review has these four.
    state: Option<Word>,
    commit: Option<Oid>,
    pull_request: Option<Authored>,
    #[serde(default)]
    comments: Nodes<Post>,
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
    /// A review is followed by its inline comments.
    pub async fn comments(&self, ids: &[NodeId], priority: Priority) -> Result<Vec<Comment>> {
        let mut comments = Vec::new();
        for ids in ids.chunks(MOST_IDS) {
            let mut reply = self.query(POSTS, json!({"ids": ids}), priority).await?;
            // It was deleted a moment ago.
            reply.problems.retain(|problem| problem.code() != Code::NotFound);
            for post in
                reply.data.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten()
            {
                let variables = json!({"id": post["id"]});
                if let Some(inline) = post.get_mut("comments") {
                    let more = (MORE_INLINE, "/node/comments");
                    reply.problems.extend(self.read_rest(inline, more, variables, priority).await?);
                }
            }
            for post in reply.take::<Vec<Option<Post>>>("/nodes")?.into_iter().flatten() {
                comments.push(
                    post.comment(post.review().map_or(CommentKind::Plain, CommentKind::Review)),
                );
                comments.extend(post.comments.iter().map(|inline| {
                    inline.comment(
                        inline
                            .reply_to
                            .as_ref()
                            .map_or(CommentKind::Inline, |_| CommentKind::Reply),
                    )
                }));
            }
        }
        Ok(comments)
    }
}

impl Post {
    fn review(&self) -> Option<Review> {
        let pull_author = self.pull_request.as_ref().and_then(|pull| pull.author.as_ref());
        Some(Review {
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
