//! `--state reviewed`: a review of the present head was submitted, whatever it says.

use serde::{Deserialize, Serialize};

use super::Pr;
use crate::base::outcome::Outcome;
use crate::base::text;
use crate::github::discussion::{Author, Comment, CommentKind};
use crate::github::names::{Link, Sha, Word};
use crate::github::pull::Pull;
use crate::github::state::GitHubState;
use crate::source::Finding;
use crate::source::event_type::EventType;

/// A review that counts, of any commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Submitted {
    commit: Sha,
    author: Option<Author>,
    state: Word,
    url: Link,
}

impl Pr {
    /// Keeps the reviews among this fetch's new comments, since a later fetch will not bring them
    /// again.
    pub(super) fn note_reviews(&mut self, github: &GitHubState) {
        self.snapshot.discussion.advance(&github.discussion);
        let new =
            github.comments.iter().filter_map(|comment| Submitted::of(comment, &self.spec.by));
        self.snapshot.reviews.extend(new);
    }

    /// Returns the event that ends the wait, if everyone who is waited for has reviewed the head.
    pub(super) fn review_of_head(&self, pull: &Pull) -> Option<Finding> {
        let of_head =
            || self.snapshot.reviews.iter().rev().filter(|review| review.commit == pull.head);
        let latest_by =
            |login: &String| of_head().find(|review| is_by(review.author.as_ref(), login));
        let reviews: Vec<_> = match self.spec.by.is_empty() {
            true => vec![of_head().next()?],
            false => self.spec.by.iter().map(latest_by).collect::<Option<_>>()?,
        };
        let reviewers = text::list(reviews.iter().map(|review| review.describe()))?;
        let summary = format!("{} was reviewed by {reviewers}", pull.head.short());
        let url = reviews.last()?.url.clone();
        Some(Finding { url, ..Finding::end(EventType::PrReview, summary, Outcome::Succeeded) })
    }
}

impl Submitted {
    fn of(comment: &Comment, by: &[String]) -> Option<Self> {
        let CommentKind::Review(review) = &comment.kind else { return None };
        let is_awaited = match by {
            // Notes on one's own code are no review of it.
            [] => !review.is_by_pull_author,
            logins => logins.iter().any(|login| is_by(comment.author.as_ref(), login)),
        };
        let commit = review.commit.clone().filter(|_| is_awaited && !review.is_only_a_reply())?;
        let (author, state, url) =
            (comment.author.clone(), review.state.clone(), comment.url.clone());
        Some(Self { commit, author, state, url })
    }

    fn describe(&self) -> String {
        format!(
            "{} ({})",
            Author::shown(self.author.as_ref()),
            self.state.as_str().replace('_', " ")
        )
    }
}

fn is_by(author: Option<&Author>, login: &str) -> bool {
    author.is_some_and(|author| author.is(login))
}
