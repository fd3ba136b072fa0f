//! How the fetches of one active watch are going. Its fetches never overlap.

use std::mem;
use std::sync::Arc;

use super::watch::Watch;
use crate::base::environment::Environment;
use crate::base::id::EventId;
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::time::{Period, Time};
use crate::source::event_type::EventType;
use crate::source::{Detail, Finding, Source};
use crate::{Code, Error};

/// How long fetches have to fail before the session is told.
const REPORT_FAILURE_AFTER: Period = Period::minutes(5);

/// The part of an active watch that is lost with the broker.
#[derive(Default)]
pub struct Poller {
    pub env: Arc<Environment>,
    /// The broker has been told to subscribe to the source's changes.
    pub is_subscribed: bool,
    /// Its owner has gone, and its work is being stopped.
    pub is_abandoned: bool,
    /// It is due to end, and has only its last fetch to go.
    pub is_overdue: bool,
    /// The latest event that this broker has made for the watch.
    pub last_event: Option<EventId>,
    /// How long its last attempt ran, if its source runs a program.
    pub took: Period,
    /// When the fetch in flight began. A watch that is suspended counts as being fetched.
    fetching_since: Option<Time>,
    /// A request that is starting or stopping its work has suspended it.
    is_suspended: bool,
    /// Another fetch is to follow the one in flight at once.
    must_fetch_again: bool,
    /// When the last fetch began, if it succeeded.
    last_good_fetch: Option<Time>,
    failure: Option<Failure>,
    /// The one of its `while_pids` that has ended.
    ended_process: Option<Process>,
    has_fetched_since_process_ended: bool,
    /// When its source was to settle, as the first fetch that could have been its last found.
    settles_at: Option<Time>,
}

/// Fetches that have failed in a row.
struct Failure {
    latest: Error,
    since: Time,
    reported: Severity,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    /// It has not lasted long enough to report.
    Passing,
    Lasting,
    /// Trying again will not help.
    Permanent,
}

impl Poller {
    pub fn new(env: Arc<Environment>) -> Self {
        Self { env, ..Self::default() }
    }

    /// Returns why the last fetch failed, if it did.
    pub fn error(&self) -> Option<&Error> {
        self.failure.as_ref().map(|failure| &failure.latest)
    }

    pub fn fetching_since(&self) -> Option<Time> {
        self.fetching_since
    }

    pub fn ended_process(&self) -> Option<&Process> {
        self.ended_process.as_ref()
    }

    /// Returns when the previous fetch began, if the next may build on it. The last one may not.
    pub fn previous_fetch(&self) -> Option<Time> {
        self.last_good_fetch.filter(|_| !self.is_overdue)
    }

    /// Begins a fetch and returns true, or else queues it behind the one in flight.
    pub fn begin_fetch(&mut self, now: Time) -> bool {
        self.must_fetch_again = self.fetching_since.is_some();
        if self.must_fetch_again {
            return false;
        }
        self.fetching_since = Some(now);
        self.has_fetched_since_process_ended = self.ended_process.is_some();
        true
    }

    /// Lets no fetch begin until [`Self::end_fetch`], as if one had been in flight `since` then.
    pub fn suspend(&mut self, since: Time) {
        self.fetching_since = Some(since);
        self.is_suspended = true;
    }

    pub fn is_suspended(&self) -> bool {
        self.is_suspended
    }

    /// Ends the fetch in flight, and returns whether another is queued.
    pub fn end_fetch(&mut self) -> bool {
        self.fetching_since = None;
        self.is_suspended = false;
        self.must_fetch_again
    }

    /// Moves the start of the fetch in flight with a clock that has jumped.
    pub fn shift(&mut self, shift: impl Fn(Time) -> Time) {
        self.fetching_since = self.fetching_since.map(shift);
    }

    /// Notes that one of the watch's `while_pids` has ended, and returns whether it is the first.
    pub fn note_ended_process(&mut self, process: Process) -> bool {
        let is_first = self.ended_process.is_none();
        self.ended_process.get_or_insert(process);
        is_first
    }

    /// Notes that the fetch which began at `started` has succeeded.
    pub fn succeed(&mut self, started: Time, took: Period) {
        self.took = took;
        self.last_good_fetch = Some(started);
        self.failure = None;
    }

    /// Notes that the fetch in flight has failed. Returns a finding that says so, once
    /// when the failure has lasted beyond `grace_until`, and once if it turns out to be permanent.
    pub fn fail(
        &mut self,
        error: Error,
        watch: &Watch,
        now: Time,
        grace_until: Time,
    ) -> Option<Finding> {
        self.last_good_fetch = None;
        let (since, reported) = match &self.failure {
            // The clock may have been set back.
            Some(failure) => (failure.since.min(now), failure.reported),
            None => (now, Severity::Passing),
        };
        let severity = match error.code {
            // Time will not cure a wrong token, bring back a repository, or move the broker.
            Code::Unauthorized | Code::NotFound | Code::OtherNamespace => Severity::Permanent,
            _ if now >= grace_until.max(since + REPORT_FAILURE_AFTER) => Severity::Lasting,
            _ => Severity::Passing,
        };
        self.failure =
            Some(Failure { latest: error.clone(), since, reported: reported.max(severity) });
        if severity <= reported {
            return None;
        }
        let summary = format!("cannot see {}, and keeps trying: {error}", watch.source.target());
        let detail = if severity == Severity::Permanent {
            Detail::Refusal(error.into())
        } else {
            Detail::None
        };
        Some(Finding {
            outcome: Some(Outcome::Unknown),
            detail,
            ..Finding::news(EventType::WatchBlind, summary)
        })
    }

    /// Whether the fetch that began at `started` is the watch's last. Only one that began after the
    /// deadline, or after its process ended, can say that nothing happened before then.
    ///
    /// A `source` that is undecided then gets more fetches, unless it changes again.
    pub fn is_last_fetch(&mut self, started: Time, deadline: Time, source: &Source) -> bool {
        let is_late = match self.ended_process {
            Some(_) => self.has_fetched_since_process_ended,
            None => started >= deadline,
        };
        let settles_at = source.settles_at().filter(|_| is_late);
        let has_changed = mem::replace(&mut self.settles_at, settles_at)
            .is_some_and(|earlier| Some(earlier) != settles_at);
        is_late && (has_changed || !source.is_undecided())
    }

    /// Allows for a clock that was set back, so that the last fetch is not due yet, or is due again.
    pub fn recheck_deadline(&mut self, started: Time, deadline: Time, now: Time) {
        if self.ended_process.is_none() {
            self.is_overdue &= now >= deadline;
            self.must_fetch_again |= self.is_overdue && started < deadline;
        }
    }
}
