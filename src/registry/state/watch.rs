//! A watch, as the journal keeps it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::environment::{Environment, OsText};
use crate::base::id::{EnvironmentId, SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::time::{Period, Time};
use crate::event::Event;
use crate::registry::FetchTask;
use crate::source::event_type::EventType;
use crate::source::namespace::Origin;
use crate::source::needs::Secret;
use crate::source::{Budget, Source};

/// A session's interest in a source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub id: WatchId,
    pub session: SessionId,
    pub source: Source,
    pub note: Option<String>,
    /// The directory that it was created in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<OsText>,
    pub created: Time,
    pub deadline: Time,
    /// How far the deadline moves when work that is still running reaches it. A watch with no
    /// expiry has the longest that there is.
    pub ttl: Period,
    /// A fixed interval, in place of the source's own.
    pub poll: Option<Period>,
    /// The watch fails if one of these ends first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub while_pids: Vec<Process>,
    /// A digest of what an agent asked for, by which a repeat of the request is known.
    #[serde(rename = "order", default, skip_serializing_if = "Option::is_none")]
    pub request_digest: Option<Digest>,
    /// Its creator's environment, if its source uses one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<EnvironmentId>,
    /// The secrets that it takes from that environment.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<Secret>,
    /// It is dormant and its session has been told so, or it ended in that state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_dormant: bool,
    /// What its creator saw, if its source is on this machine. It is dropped when the watch ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Arc<Origin>>,
    /// The event that ended it. It is kept once acknowledged, so that a late waiter gets the
    /// outcome too.
    pub end: Option<Event>,
}

impl Watch {
    pub(crate) fn is_live(&self) -> bool {
        self.end.is_none()
    }

    pub(crate) fn was_cancelled(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.kind == EventType::WatchCancelled)
    }

    pub(crate) fn outcome(&self) -> Option<Outcome> {
        self.end.as_ref()?.outcome
    }

    pub(crate) fn task(&self, env: Arc<Environment>) -> FetchTask {
        FetchTask {
            watch: self.id.clone(),
            source: self.source.clone(),
            while_pids: self.while_pids.clone(),
            env,
            origin: self.origin.clone(),
            time_limit: None,
            poll: self.poll,
            previous_fetch: None,
        }
    }

    /// Returns the pause that it asks for before the next fetch, given how long its last attempt ran.
    pub(crate) fn poll_interval(&self, now: Time, took: Period) -> Period {
        let fixed =
            self.poll.filter(|_| !self.source.is_undecided() && self.source.due().is_none());
        fixed.unwrap_or_else(|| self.source.poll_interval(now.since(self.created), took))
    }

    /// Returns the budget that may slow its polls. None slows an interval that the user fixed.
    pub(crate) fn budget(&self) -> Option<Budget> {
        self.source.budget().filter(|_| self.poll.is_none())
    }

    pub(crate) fn next_poll(&self, now: Time, interval: Period) -> Time {
        let next = self
            .source
            .on_github()
            .map_or(now + interval, |source| source.next_poll(now, interval));
        // After a fetch that failed, this time may have passed.
        let settles_at = self.source.settles_at().filter(|&time| time > now);
        self.source.due().or(settles_at).map_or(next, |due| due.min(next))
    }
}
