//! The conversation on a pull request. Only ids are kept, and only authors are reported.
//!
//! What was seen is a set, since a review that is submitted late has an old id.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::names::{Link, Login, NodeId, Sha, Word};
use crate::base::quote;

/// In a comment of the user's own, this keeps it from waking them.
pub const OWN_MARKER: &str = "<!-- thatch -->";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Discussion {
    /// Comments and submitted reviews, oldest first within each.
    pub posts: Vec<NodeId>,
    pub resolved_threads: BTreeSet<NodeId>,
    #[serde(skip)]
    pub open_threads: BTreeSet<NodeId>,
}

/// A comment, a review, or an inline comment of one.
#[derive(Clone, Debug)]
pub struct Comment {
    pub kind: CommentKind,
    /// None for a deleted account.
    pub author: Option<Author>,
    pub url: Link,
    /// The user's own, with [`OWN_MARKER`].
    pub is_marked: bool,
}

#[derive(Clone, Debug)]
pub enum CommentKind {
    Plain,
    Review(Review),
    Inline,
    Reply,
}

#[derive(Clone, Debug, Default)]
pub struct Review {
    pub state: Word,
    pub has_body: bool,
    /// It opens a thread, and does not only reply in one.
    pub opens_thread: bool,
    pub is_by_pull_author: bool,
    /// The head that it is about. None if that commit is gone.
    pub commit: Option<Sha>,
}

impl Review {
    /// GitHub wraps every reply in a thread in an empty review.
    pub(crate) fn is_only_a_reply(&self) -> bool {
        self.state.as_str() == "commented" && !self.has_body && !self.opens_thread
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub login: String,
    pub is_bot: bool,
}

impl Author {
    /// Whether `typed` names this account. With `[bot]` it names no person of the same login.
    pub(crate) fn is(&self, typed: &str) -> bool {
        let names_a_bot = typed.to_lowercase().contains("[bot]");
        Login::from(typed) == Login::from(&self.login) && (self.is_bot || !names_a_bot)
    }

    /// The name to show for an account, or for one that was deleted.
    pub(crate) fn shown(author: Option<&Self>) -> String {
        match author {
            Some(Self { login, is_bot: true }) => format!("{}[bot]", quote::word(login)),
            Some(Self { login, .. }) => quote::word(login),
            None => "a deleted account".to_owned(),
        }
    }
}

/// Whose comments and reviews are no news.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ignored {
    pub authors: Vec<String>,
    pub bots: bool,
}

impl Ignored {
    pub(crate) fn covers(&self, author: Option<&Author>) -> bool {
        // GitHub shows every deleted account as ghost.
        let login = author.map_or("ghost", |author| &author.login);
        (self.bots && author.is_some_and(|author| author.is_bot))
            || self.authors.iter().any(|ignored| Login::from(ignored) == Login::from(login))
    }
}

impl Discussion {
    pub fn posts_since(&self, seen: &Self) -> Vec<NodeId> {
        let seen: BTreeSet<_> = seen.posts.iter().collect();
        self.posts.iter().filter(|post| !seen.contains(post)).cloned().collect()
    }

    /// Takes in what is there now, and says of each thread that changed what became of it.
    pub(crate) fn advance(&mut self, now: &Self) -> Vec<&'static str> {
        let resolved = now.resolved_threads.difference(&self.resolved_threads).map(|_| "resolved");
        let reopened = now.open_threads.intersection(&self.resolved_threads).map(|_| "reopened");
        let changes = resolved.chain(reopened).collect();
        // Nothing is forgotten, so that a read which misses a post does not make it new again.
        self.posts.extend(now.posts_since(self));
        self.resolved_threads.retain(|thread| !now.open_threads.contains(thread));
        self.resolved_threads.extend(now.resolved_threads.iter().cloned());
        changes
    }
}
