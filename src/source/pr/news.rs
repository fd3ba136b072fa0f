//! What has happened on a pull request since the last fetch.

use super::Pr;
use crate::base::outcome::Outcome;
use crate::github::discussion::{Author, Comment, CommentKind, Ignored, Review};
use crate::github::pull::{Pull, PullState};
use crate::github::state::GitHubState;
use crate::source::event_type::EventType;
use crate::source::github::ci_report;
use crate::source::{Detail, Finding};

impl Pr {
    /// Lists the selected events since `last`, which is absent at the first fetch.
    pub(super) fn news(
        &mut self,
        github: &GitHubState,
        last: Option<&Pull>,
        pull: &Pull,
    ) -> Vec<Finding> {
        let threads = self.snapshot.discussion.advance(&github.discussion);
        let mut findings = Vec::new();
        if let Some(last) = last {
            if last.head != pull.head {
                findings.push(ci_report::pushed(
                    EventType::PrCommit,
                    &self.spec.target,
                    &pull.head,
                ));
            }
            findings.extend(changes(last, pull));
            for comment in &github.comments {
                findings.extend(comment.finding(&self.spec.ignored));
            }
            for change in threads {
                let summary = format!("a review thread was {change}");
                findings.push(about(pull, EventType::PrReviewResolved, &summary, None));
            }
        }
        if last.is_none()
            && self.spec.selection.once
            && self.spec.selection.names(EventType::PrConflict)
        {
            findings.extend(conflict(pull));
        }
        if pull.state != PullState::Open {
            // Nobody has to act on these any more.
            for finding in &mut findings {
                finding.outcome = None;
            }
        }
        findings.extend(self.snapshot.ci.results(github, EventType::PrCi, &self.spec.selection));
        // A merge is not spoilt by unfinished CI, except for a watch that is not about the merge.
        if pull.state == PullState::Open || !self.spec.selection.wants(EventType::PrStatus) {
            findings.extend(self.snapshot.ci.verdict(github, &self.spec.selection));
        }
        findings.extend(end(pull));
        self.spec.selection.apply(findings)
    }
}

/// Lists what has changed in the pull request itself.
fn changes(last: &Pull, pull: &Pull) -> impl Iterator<Item = Finding> {
    let news = |kind, summary| about(pull, kind, summary, None);
    let draft = if pull.is_draft { "it became a draft" } else { "it was marked ready for review" };
    let was_conflicting = last.has_conflict == Some(true) && last.head == pull.head;
    [
        (last.is_draft != pull.is_draft).then(|| news(EventType::PrStatus, draft)),
        (last.description != pull.description)
            .then(|| news(EventType::PrDescription, "the title or the description was edited")),
        conflict(pull).filter(|_| !was_conflicting),
        ejection(last, pull),
    ]
    .into_iter()
    .flatten()
}

/// Makes a finding that links to the pull request.
pub(super) fn about(
    pull: &Pull,
    kind: EventType,
    summary: &str,
    outcome: Option<Outcome>,
) -> Finding {
    Finding { url: pull.url.clone(), outcome, ..Finding::news(kind, summary.to_owned()) }
}

/// Reports a conflict with the base, if an open pull request has one.
pub(super) fn conflict(pull: &Pull) -> Option<Finding> {
    let summary = format!("{} conflicts with the base", pull.head.short());
    (pull.has_conflict == Some(true) && pull.state == PullState::Open)
        .then(|| about(pull, EventType::PrConflict, &summary, Some(Outcome::Blocked)))
}

/// Reports a new removal from the merge queue. Nobody need act if it is back in the queue.
pub(super) fn ejection(last: &Pull, pull: &Pull) -> Option<Finding> {
    let is_new = pull.ejection != last.ejection && pull.state == PullState::Open;
    // A merge by the queue is a removal too, and may show a moment before the new state.
    let (_, reason) =
        pull.ejection.as_ref().filter(|(_, why)| is_new && why.as_str() != "merged")?;
    let sequel = if pull.is_queued { ", and is back in it" } else { "" };
    let summary = format!("it was removed from the merge queue ({reason}){sequel}");
    Some(about(
        pull,
        EventType::PrDequeued,
        &summary,
        (!pull.is_queued).then_some(Outcome::Blocked),
    ))
}

/// Reports its merge or close, which ends the watch.
pub(super) fn end(pull: &Pull) -> Option<Finding> {
    let (summary, outcome) = match (pull.state, &pull.merge_commit) {
        (PullState::Open, _) => return None,
        (PullState::Closed, _) => {
            ("it was closed without being merged".to_owned(), Outcome::Failed)
        }
        (PullState::Merged, Some(sha)) => {
            (format!("it was merged as {}", sha.short()), Outcome::Succeeded)
        }
        (PullState::Merged, None) => ("it was merged".to_owned(), Outcome::Succeeded),
    };
    let finding = about(pull, EventType::PrStatus, &summary, Some(outcome));
    let detail = pull.merge_commit.as_ref().map(Detail::commit).unwrap_or_default();
    Some(Finding { ends_watch: true, detail, ..finding })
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
