//! What only jobs, runs and fan-outs need. They are work that thatch started, so it must neither
//! start twice nor be forgotten while it runs.

use super::event_type::EventType;
use super::run::Run;
use super::{Detail, Finding, Reading, Source};
use crate::base::environment::OsText;
use crate::base::outcome::Outcome;

/// A source whose work thatch started.
pub trait Work {
    /// Whether the last fetch showed it at work. For so long its watch does not expire.
    fn is_running(&self) -> bool;

    /// Whether it starts only once its watch is saved, and is stopped if the watch ends first.
    fn is_bound_to_watch(&self) -> bool;

    /// Adds what is known so far to `end`, which ends the watch before the work has ended.
    fn cut_short(&self, end: Finding, outcome: Outcome) -> Finding;

    /// Whether `reading` shows that it was never started, and never will be.
    fn was_never_started(&self, _: &Reading) -> bool {
        false
    }

    /// Returns the file that its output goes to, if there is one.
    fn log(&self) -> Option<&OsText> {
        None
    }
}

/// Work that is done by runs on OpenCode. A run is blocked while it has an open ask: a request for
/// a permission or an answer.
pub trait Delegated: Work {
    /// Lists all its runs, ended or not.
    fn runs(&self) -> Vec<&Run>;

    /// Lists the runs of a live watch that have not ended, those that are yet to start among them.
    fn unfinished_runs(&self) -> Vec<&Run>;

    /// Makes the next fetch report each ask that is still open, even one that was reported before.
    fn forget_asks(&mut self);

    /// Notes that a fetch has failed.
    fn on_failed_fetch(&mut self);

    /// Whether someone must answer an ask before it can go on.
    fn is_blocked(&self) -> bool {
        self.unfinished_runs().iter().any(|run| run.has_open_asks())
    }

    /// Whether an unread event offers asks that are no longer open, or that `new` reports again.
    fn is_outdated(&self, kind: EventType, detail: &Detail, new: &[Finding]) -> bool {
        let (EventType::RunBlocked, Some(report)) = (kind, detail.run()) else { return false };
        let runs = self.unfinished_runs();
        let is_open = runs.iter().any(|run| run.thread == report.thread && run.has_open_asks());
        let replaces_it = |new: &Finding| {
            new.ends_watch || new.detail.run().is_some_and(|run| run.thread == report.thread)
        };
        !is_open || new.iter().any(replaces_it)
    }

    /// Whether tmux panes are left to close, now that an event of this kind has ended its watch.
    /// After an expiry or a detach the run may still be at work, so its panes stay.
    fn needs_clean_up(&self, kind: EventType, outcome: Option<Outcome>) -> bool {
        let is_over = kind == EventType::RunSettled || outcome == Some(Outcome::Interrupted);
        is_over && self.runs().iter().any(|run| !run.panes.is_empty())
    }
}

impl Source {
    /// Whether it is work that is running. See [`Work::is_running`].
    pub(crate) fn is_running(&self) -> bool {
        self.as_work().is_some_and(Work::is_running)
    }

    /// Whether it is work that ends with its watch. See [`Work::is_bound_to_watch`].
    pub(crate) fn is_bound_to_watch(&self) -> bool {
        self.as_work().is_some_and(Work::is_bound_to_watch)
    }

    /// Lists its runs on OpenCode. Most sources have none.
    pub fn runs(&self) -> Vec<&Run> {
        self.as_delegated().map(Delegated::runs).unwrap_or_default()
    }

    /// Makes the finding that ends a watch with no verdict from its source, as an expiry does.
    pub(crate) fn cut_short(&self, kind: EventType, summary: String, outcome: Outcome) -> Finding {
        let end = Finding::end(kind, summary, outcome);
        match (self.as_work(), self.as_group()) {
            (Some(work), _) => work.cut_short(end, outcome),
            (None, Some(group)) => end.with_detail(group.detail()),
            (None, None) => end,
        }
    }
}
