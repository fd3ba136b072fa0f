//! How an open pull request stands, in the one line that a wake-up or a receipt has for it.

use super::Pr;
use crate::base::text;
use crate::github::ci::check::Class;
use crate::github::ci::tracker::Tracker;
use crate::github::ci::verdict::Verdict;
use crate::github::gh;
use crate::github::pull::PullState;
use crate::source::PresentState;

impl Pr {
    /// Sums up its CI, its review, its open threads and any conflict, unless it has ended.
    pub(super) fn sum_up(&self) -> Option<PresentState> {
        let pull = self.snapshot.pull.as_ref().filter(|pull| pull.state == PullState::Open)?;
        let tracker = self.snapshot.ci.tracker.as_ref()?;
        let open_threads = self.snapshot.open_threads;
        let parts = [
            pull.is_draft.then(|| "draft".to_owned()),
            Some(ci(tracker, self.ci_rules().is_some()).to_owned()),
            Some(pull.review_words().to_owned()),
            (open_threads > 0).then(|| text::count(open_threads, "open thread")),
            pull.conflict_words().map(str::to_owned),
            pull.is_queued.then(|| "in the merge queue".to_owned()),
        ];
        let threads = open_threads + self.snapshot.discussion.resolved_threads.len();
        Some(PresentState {
            summary: text::list(parts.into_iter().flatten())?,
            needs_action: tracker.tally.results.iter().any(|result| result.class().is_bad())
                || tracker.verdict() == Some(Verdict::NeverReported)
                || pull.obstacles().is_some()
                || open_threads > 0,
            read: (open_threads > 0)
                .then(|| gh::open_threads(&self.spec.target.repo, pull.number, threads)),
        })
    }
}

/// Says how CI stands. Unless it `is_judged`, too little of it is read to say that it passed.
fn ci(tracker: &Tracker, is_judged: bool) -> &'static str {
    let has = |class| tracker.tally.has(class);
    match tracker.verdict() {
        _ if has(Class::Failed) => "CI failed",
        _ if has(Class::NeedsAction) => "CI awaits action",
        _ if has(Class::Live) => "CI running",
        Some(Verdict::Green) if is_judged => "CI passed",
        _ if !tracker.tally.missing.is_empty() => "CI lacks a required check",
        _ if has(Class::Passed) => "CI green so far",
        _ => "no CI yet",
    }
}
