//! The events for new comments and reviews, and the commands that print them.

use super::Pr;
use crate::base::outcome::Outcome;
use crate::github::discussion::{Author, Comment, CommentKind, Ignored, Review};
use crate::github::gh;
use crate::github::pull::Pull;
use crate::source::Finding;
use crate::source::event_type::EventType;

impl Pr {
    /// Reports the selected ones of `comments`, where each review is followed by its comments on
    /// the code. Of a review's events, the first has the command that prints it all.
    pub(super) fn posts(&self, comments: &[Comment], pull: &Pull) -> Vec<Finding> {
        let is_inline =
            |next: &Comment| matches!(next.kind, CommentKind::Inline | CommentKind::Reply);
        let mut all = Vec::new();
        for post in comments.chunk_by(|_, next| is_inline(next)) {
            let findings = post.iter().filter_map(|comment| comment.finding(&self.spec.ignored));
            let mut findings = findings.filter(|finding| self.spec.selection.wants(finding.kind));
            let first = findings.next();
            all.extend(first.map(|first| Finding { read: self.read_command(post, pull), ..first }));
            all.extend(findings);
        }
        all
    }

    /// Returns the shortest command that prints a comment, or a review with its comments.
    fn read_command(&self, post: &[Comment], pull: &Pull) -> Option<String> {
        let (repo, (first, inline)) = (&self.spec.target.repo, post.split_first()?);
        match (&first.kind, inline) {
            (CommentKind::Review(Review { has_body: false, .. }), []) => None,
            (CommentKind::Review(Review { has_body: false, .. }), [only]) => {
                gh::post(repo, pull.number, &only.url)
            }
            (CommentKind::Review(review), [_, ..]) => gh::review(repo, &review.id, inline.len()),
            _ => gh::post(repo, pull.number, &first.url),
        }
    }
}

impl Comment {
    /// Reports the comment, unless it is to be skipped.
    fn finding(&self, ignored: &Ignored) -> Option<Finding> {
        if self.is_marked || ignored.covers(self.author.as_ref()) {
            return None;
        }
        let (kind, did, outcome) = match &self.kind {
            CommentKind::Plain => (EventType::PrComment, "commented", None),
            CommentKind::Inline => (EventType::PrReviewComment, "commented on the code", None),
            CommentKind::Reply => (EventType::PrReviewReply, "replied in a review thread", None),
            CommentKind::Review(Review { state, has_body, .. }) => match state.as_str() {
                "approved" => (EventType::PrReview, "approved", None),
                "changes_requested" => {
                    (EventType::PrReview, "requested changes", Some(Outcome::Blocked))
                }
                // GitHub wraps every lone inline comment and reply in such a review.
                _ if !has_body => return None,
                _ => (EventType::PrReview, "left a review", None),
            },
        };
        let who = Author::shown(self.author.as_ref());
        Some(Finding {
            url: self.url.clone(),
            outcome,
            ..Finding::news(kind, format!("{who} {did}"))
        })
    }
}
