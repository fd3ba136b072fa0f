//! What happened, and the batch in which a session hears of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::id::{EventId, SessionId, WakeId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::{Period, Time};
use crate::github::ci::check::Class;
use crate::github::names::Link;
use crate::source::event_type::EventType;
use crate::source::{Detail, PresentState};

/// One thing that happened. It explains itself without its watch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: EventId,
    pub session: SessionId,
    pub watch: Option<WatchId>,
    #[serde(rename = "type")]
    pub kind: EventType,
    pub target: String,
    pub summary: String,
    /// A page about it. It is empty where the source has none.
    pub url: Link,
    /// The verdict, if it is one.
    pub outcome: Option<Outcome>,
    pub at: Time,
    pub ends_watch: bool,
    /// The note of its watch.
    pub note: Option<String>,
    /// How often the watch was polling.
    pub cadence: Option<Period>,
    /// It starts no turn, and goes with the next push as a count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub quiet: bool,
    /// The command that prints what it is about, such as a comment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// The sessions that it was adopted from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_sessions: Vec<SessionId>,
    #[serde(flatten)]
    pub detail: Detail,
}

impl Event {
    /// Whether it carries the report of a run or of a fan-out.
    pub fn is_report(&self) -> bool {
        self.detail.run().is_some() || self.detail.fan().is_some()
    }

    /// Whether only a route is given it, so that it ends no wait and changes no exit code.
    pub(crate) fn is_for_routes(&self) -> bool {
        self.kind == EventType::JobRunning
    }

    /// Whether it can wait: it is no verdict, no failure, and not the last of its watch.
    pub(crate) fn is_news(&self) -> bool {
        let mut checks = self.detail.checks().iter();
        !self.ends_watch
            && self.outcome.is_none()
            && checks.all(|check| check.class() >= Class::Live)
    }
}

/// The events owed to one session, batched and rendered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeUp {
    pub id: WakeId,
    pub session: SessionId,
    pub outcome: Option<Outcome>,
    /// One line for a person.
    pub summary: String,
    pub text: String,
    pub events: Vec<Event>,
    /// How things stand now with those of the events' watches that can say.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub states: BTreeMap<WatchId, PresentState>,
}

/// Returns the outcome of a batch: the worst of those that no later event has overtaken. A batch
/// that `is_pushed` only counts its quiet events, so they have no say.
pub(crate) fn outcome_of(events: &[Event], is_pushed: bool) -> Option<Outcome> {
    let is_overtaken = |event: &Event| {
        let mut later =
            events.iter().filter(|other| other.watch == event.watch && other.id > event.id);
        match (event.kind, event.outcome) {
            // Fetches that failed say nothing against a verdict that came after them.
            (EventType::WatchBlind, _) => {
                later.any(|other| other.outcome.is_some() || other.ends_watch)
            }
            // Once a pull request has ended, nobody has to act on it.
            (_, Some(Outcome::Blocked)) => {
                later.any(|other| other.ends_watch && other.kind == EventType::PrStatus)
            }
            // Green says nothing for a commit that was pushed since.
            (EventType::CiVerdict, Some(Outcome::Succeeded)) => later
                .any(|other| matches!(other.kind, EventType::PrCommit | EventType::BranchCommit)),
            _ => false,
        }
    };
    let shown = events.iter().filter(|event| !(is_pushed && event.quiet));
    shown.filter(|event| !is_overtaken(event)).filter_map(|event| event.outcome).min()
}
