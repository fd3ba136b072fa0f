//! The conversation on a pull request. Only ids are kept, and only authors are reported.
//!
//! What was seen is a set, since a review that is submitted late has an old id.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::names::{Link, NodeId, Word};
use crate::event::{EventType, Outcome};
use crate::report::quote;
use crate::source::Finding;

/// In a comment of the user's own, this keeps it from waking them.
pub const OWN_MARKER: &str = "<!-- thatch -->";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Talk {
    /// Comments and submitted reviews, oldest first within each.
    pub posts: Vec<NodeId>,
    pub resolved_threads: BTreeSet<NodeId>,
    #[serde(skip)]
    pub open_threads: BTreeSet<NodeId>,
}

#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    /// None for a deleted account.
    pub author: Option<Author>,
    pub url: Link,
    /// The user's own, with [`OWN_MARKER`].
    pub is_marked: bool,
}

#[derive(Clone, Debug)]
pub enum RemarkKind {
    Comment,
    Review { state: Word, has_body: bool },
    Inline,
    Reply,
}

#[derive(Clone, Debug)]
pub struct Author {
    pub login: String,
    pub is_bot: bool,
}

/// Whose remarks are no news.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ignored {
    pub authors: Vec<String>,
    pub bots: bool,
}

impl Ignored {
    fn covers(&self, author: Option<&Author>) -> bool {
        // GitHub shows every deleted account as ghost.
        let login = author.map_or("ghost", |author| &author.login);
        let bare = |login: &str| {
            login.trim().trim_start_matches('@').to_lowercase().trim_end_matches("[bot]").to_owned()
        };
        (self.bots && author.is_some_and(|author| author.is_bot))
            || self.authors.iter().any(|ignored| bare(ignored) == bare(login))
    }
}

impl Talk {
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

impl Remark {
    pub(crate) fn finding(&self, ignored: &Ignored) -> Option<Finding> {
        if self.is_marked || ignored.covers(self.author.as_ref()) {
            return None;
        }
        let (kind, did, outcome) = match &self.kind {
            RemarkKind::Comment => (EventType::PrComment, "commented", None),
            RemarkKind::Inline => (EventType::PrReviewComment, "commented on the code", None),
            RemarkKind::Reply => (EventType::PrReviewReply, "replied in a review thread", None),
            RemarkKind::Review { state, has_body } => match state.as_str() {
                "approved" => (EventType::PrReview, "approved", None),
                "changes_requested" => {
                    (EventType::PrReview, "requested changes", Some(Outcome::Blocked))
                }
                // GitHub wraps every lone inline comment and reply in such a review.
                _ if !has_body => return None,
                _ => (EventType::PrReview, "left a review", None),
            },
        };
        let who = match &self.author {
            Some(Author { login, is_bot: true }) => format!("{}[bot]", quote::word(login)),
            Some(Author { login, .. }) => quote::word(login),
            None => "a deleted account".to_owned(),
        };
        Some(Finding {
            url: self.url.clone(),
            outcome,
            ..Finding::news(kind, format!("{who} {did}"))
        })
    }
}
