//! The comments, reviews and review threads of a pull request. Only their ids are kept, and their
//! text is never reported.
//!
//! Every id that was seen is remembered, and not just the latest, since a review that is submitted
//! late has an old id.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::names::{Link, Login, NodeId, Sha, Word};
use crate::base::quote;

/// The text that users put in a comment of their own, so that it does not wake them.
pub const OWN_MARKER: &str = "<!-- thatch -->";

/// The ids of a pull request's comments, reviews and review threads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Discussion {
    /// The comments and the submitted reviews, oldest first within each kind.
    pub posts: Vec<NodeId>,
    pub resolved_threads: BTreeSet<NodeId>,
    /// The unresolved threads of one fetch, which are not saved.
    #[serde(skip)]
    pub open_threads: BTreeSet<NodeId>,
}

/// A comment, a review, or a review's comment on the code.
#[derive(Clone, Debug)]
pub struct Comment {
    pub kind: CommentKind,
    /// Who wrote it, or `None` for a deleted account.
    pub author: Option<Author>,
    pub url: Link,
    /// Whether the user wrote it, and put [`OWN_MARKER`] in it.
    pub is_marked: bool,
}

/// Where in a pull request a [`Comment`] was made.
#[derive(Clone, Debug)]
pub enum CommentKind {
    /// A comment on the pull request as a whole.
    Plain,
    Review(Review),
    /// A comment on the code, which opens a review thread.
    Inline,
    /// A reply in a review thread.
    Reply,
}

/// A submitted review.
#[derive(Clone, Debug, Default)]
pub struct Review {
    pub id: NodeId,
    /// GitHub's state of the review, such as `approved` or `commented`.
    pub state: Word,
    pub has_body: bool,
    /// Whether it opens a thread, and does not only reply in one.
    pub opens_thread: bool,
    pub is_by_pull_author: bool,
    /// The commit that was reviewed, or `None` if that commit is gone.
    pub commit: Option<Sha>,
}

impl Review {
    /// Returns whether this is the empty review in which GitHub wraps every reply in a thread.
    pub(crate) fn is_only_a_reply(&self) -> bool {
        self.state.as_str() == "commented" && !self.has_body && !self.opens_thread
    }
}

/// The account that wrote a comment or a review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub login: String,
    pub is_bot: bool,
}

impl Author {
    /// Returns whether `typed` names this account. With `[bot]`, it does not name a person who has
    /// the same login.
    pub(crate) fn is(&self, typed: &str) -> bool {
        let names_a_bot = typed.to_lowercase().contains("[bot]");
        Login::from(typed) == Login::from(&self.login) && (self.is_bot || !names_a_bot)
    }

    /// Returns the name to show for an account, or for one that was deleted.
    pub(crate) fn shown(author: Option<&Self>) -> String {
        match author {
            Some(Self { login, is_bot: true }) => format!("{}[bot]", quote::word(login)),
            Some(Self { login, .. }) => quote::word(login),
            None => "a deleted account".to_owned(),
        }
    }
}

/// The authors whose comments and reviews cause no event: `--ignore-author` and `--ignore-bots`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ignored {
    pub authors: Vec<String>,
    pub bots: bool,
}

impl Ignored {
    /// Returns whether `author` is ignored. `None` stands for a deleted account.
    pub(crate) fn covers(&self, author: Option<&Author>) -> bool {
        // GitHub shows every deleted account as ghost.
        let ghost = Author { login: "ghost".to_owned(), is_bot: false };
        let author = author.unwrap_or(&ghost);
        (self.bots && author.is_bot) || self.authors.iter().any(|ignored| author.is(ignored))
    }
}

impl Discussion {
    /// Returns the comments and reviews that `seen` does not have.
    pub fn posts_since(&self, seen: &Self) -> Vec<NodeId> {
        let seen: BTreeSet<_> = seen.posts.iter().collect();
        self.posts.iter().filter(|post| !seen.contains(post)).cloned().collect()
    }

    /// Returns the threads that are resolved, and that `seen` does not have as such.
    pub(crate) fn resolved_since(&self, seen: &Self) -> Vec<NodeId> {
        self.resolved_threads.difference(&seen.resolved_threads).cloned().collect()
    }

    /// Merges in the discussion as it is `now`. Returns each thread that has changed, with
    /// "resolved" or "reopened".
    pub(crate) fn advance(&mut self, now: &Self) -> Vec<(NodeId, &'static str)> {
        let resolved = now.resolved_since(self).into_iter().map(|thread| (thread, "resolved"));
        let reopened = now.open_threads.intersection(&self.resolved_threads);
        let changes = resolved.chain(reopened.map(|thread| (thread.clone(), "reopened"))).collect();
        // Nothing is forgotten, so that a read which misses a post does not make it new again.
        self.posts.extend(now.posts_since(self));
        self.resolved_threads.retain(|thread| !now.open_threads.contains(thread));
        self.resolved_threads.extend(now.resolved_threads.iter().cloned());
        changes
    }
}
