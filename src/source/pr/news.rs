//! What has happened on a pull request since the last fetch.

use super::Pr;
use crate::base::outcome::Outcome;
use crate::github::actors::{Actors, are_own};
use crate::github::ci::tracker::Tracker;
use crate::github::ci::verdict::Verdict;
use crate::github::pull::{Pull, PullState};
use crate::github::state::GitHubState;
use crate::source::event_type::EventType;
use crate::source::github::ci_report;
use crate::source::{Detail, Finding};

impl Pr {
    /// Lists the selected events since `last`, which is absent at the baseline. If the pull request
    /// `has_arrived` with this fetch, that is all since it was opened.
    pub(super) fn news(
        &mut self,
        github: &GitHubState,
        last: Option<&Pull>,
        pull: &Pull,
        has_arrived: bool,
    ) -> Vec<Finding> {
        let threads = self.snapshot.discussion.advance(&github.discussion);
        let mut findings = Vec::new();
        if let Some(last) = last {
            let changes = match has_arrived {
                true => Changes::since_opening(&github.actors),
                false => self.changes(last, pull, &github.actors),
            };
            findings.extend(self.report(changes, pull));
            let was_conflicting = last.has_conflict == Some(true) && last.head == pull.head;
            findings.extend(conflict(pull).filter(|_| !was_conflicting));
            findings.extend(ejection(last, pull));
            findings.extend(self.posts(&github.comments, pull));
            for (thread, change) in threads {
                let summary = format!("a review thread was {change}");
                findings.push(Finding {
                    is_quiet: github.actors.own_resolves.contains(&thread),
                    ..about(pull, EventType::PrReviewResolved, &summary, None)
                });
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
            // The conflict has had an event of its own.
            let is_quiet = self.snapshot.ci.tracker.as_ref().and_then(Tracker::verdict)
                == Some(Verdict::Conflict);
            let verdict = self.snapshot.ci.verdict(github, &self.spec.selection);
            findings.extend(verdict.map(|verdict| Finding { is_quiet, ..verdict }));
        }
        findings.extend(end(pull));
        self.spec.selection.apply(findings)
    }

    /// Compares the pull request with the `last` read of it.
    fn changes(&self, last: &Pull, pull: &Pull, actors: &Actors) -> Changes {
        let since = self.snapshot.read_up_to;
        Changes {
            head: (last.head != pull.head).then(|| actors.is_own_move(&last.head, &pull.head)),
            draft: (last.is_draft != pull.is_draft).then(|| are_own(&actors.draft_changes, since)),
            description: (last.description != pull.description)
                .then(|| are_own(&actors.edits, since)),
        }
    }

    /// Reports each change. The owner's own are quiet.
    fn report(&self, changes: Changes, pull: &Pull) -> impl Iterator<Item = Finding> + use<> {
        let news = |kind, summary| about(pull, kind, summary, None);
        let draft =
            if pull.is_draft { "it became a draft" } else { "it was marked ready for review" };
        let edited = "the title or the description was edited";
        [
            (changes.head, ci_report::pushed(EventType::PrCommit, &self.spec.target, &pull.head)),
            (changes.draft, news(EventType::PrStatus, draft)),
            (changes.description, news(EventType::PrDescription, edited)),
        ]
        .into_iter()
        .filter_map(|(is_own, finding)| Some(Finding { is_quiet: is_own?, ..finding }))
    }
}

/// What has changed in the pull request itself. Each part that has says whether the token's owner
/// alone changed it.
struct Changes {
    head: Option<bool>,
    draft: Option<bool>,
    description: Option<bool>,
}

impl Changes {
    /// Takes the changes from GitHub's records, where there is no earlier read to compare with.
    fn since_opening(Actors { pushes, edits, draft_changes, .. }: &Actors) -> Self {
        Self {
            head: (!pushes.is_empty()).then(|| pushes.iter().all(|push| push.is_own)),
            draft: (!draft_changes.is_empty()).then(|| are_own(draft_changes, None)),
            description: (!edits.is_empty()).then(|| are_own(edits, None)),
        }
    }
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
