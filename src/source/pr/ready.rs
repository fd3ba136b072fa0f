//! `--state ready`: approved and green, and GitHub would let it merge now.

use super::Pr;
use super::goal::change_request;
use super::news::{about, conflict};
use crate::base::outcome::Outcome;
use crate::base::text::count;
use crate::base::time::Period;
use crate::github::ci::verdict::Verdict;
use crate::github::pull::{Approval, MergeState, Pull};
use crate::github::state::GitHubState;
use crate::source::Finding;
use crate::source::event_type::EventType;
use crate::source::github::ci_report;

/// GitHub can go on saying "blocked" for a while after the last check or approval.
const MERGE_STATE_LAG: Period = Period::seconds(30);

impl Pr {
    /// Returns the event that ends the wait on an open pull request, if it has come.
    pub(super) fn readiness(&mut self, github: &GitHubState, pull: &Pull) -> Option<Finding> {
        let held_since = self.snapshot.held_since.take().unwrap_or(github.at);
        let ci = self.snapshot.ci.tracker.as_ref()?;
        let report = |verdict| ci_report::verdict(&self.spec.target, ci, verdict);
        let open_threads = github.discussion.open_threads.len();

        let green = match (
            ci.verdict(),
            change_request(pull).or_else(|| broken_rule(pull, open_threads)),
        ) {
            (Some(Verdict::Red), _) => return Some(report(Verdict::Red)),
            (Some(Verdict::Conflict), block) => return conflict(pull).or(block),
            (_, Some(block)) => return Some(block),
            (Some(Verdict::Green), None) => report(Verdict::Green),
            // Many projects run no CI on a draft.
            (Some(Verdict::NothingAppeared | Verdict::NeverReported), None) if pull.is_draft => {
                return None;
            }
            (verdict, None) => return verdict.map(report),
        };
        if pull.is_draft || pull.approval != Approval::Approved {
            return None;
        }
        if pull.has_conflict == Some(false)
            && (pull.merge_state == MergeState::Clean || pull.is_queued)
        {
            let summary = format!("it is ready: approved, mergeable, and {}", green.summary);
            return Some(Finding {
                kind: EventType::PrStatus,
                summary,
                url: pull.url.clone(),
                ..green
            });
        }
        if pull.merge_state == MergeState::Blocked && github.at >= held_since + MERGE_STATE_LAG {
            return Some(unknown_rule(pull, open_threads));
        }
        self.snapshot.held_since = Some(held_since);
        None
    }
}

/// Reports a rule of the base that the pull request is known to break, until its author acts.
fn broken_rule(pull: &Pull, open_threads: usize) -> Option<Finding> {
    let reason = if pull.merge_state == MergeState::Behind {
        "it is behind the base, whose rules want it up to date".to_owned()
    } else if pull.must_resolve_threads && open_threads > 0 {
        format!(
            "it has {}, which the base's rules want resolved",
            count(open_threads, "open review thread")
        )
    } else {
        return None;
    };
    Some(blocked(pull, &reason))
}

/// Reports a block by some other rule. GitHub does not say which, and does not show an
/// administrator the classic ones.
fn unknown_rule(pull: &Pull, open_threads: usize) -> Finding {
    let guess = match open_threads {
        0 => "its page says by which rule".to_owned(),
        threads => format!("it has {}", count(threads, "open review thread")),
    };
    blocked(pull, &format!("it is approved and CI passed, but GitHub blocks the merge; {guess}"))
}

fn blocked(pull: &Pull, reason: &str) -> Finding {
    about(pull, EventType::PrStatus, reason, Some(Outcome::Blocked))
}
