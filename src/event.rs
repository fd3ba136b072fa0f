//! What happened, and the batch in which a session hears of it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::id::{EventId, SessionId, WatchId};
use crate::report;
use crate::report::run::RunReport;
use crate::time::{Period, Time};

/// A verdict. Of several, the least one stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Failed,
    Interrupted,
    Blocked,
    Unknown,
    Succeeded,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    CommandSuccess,
    CommandFailure,
    /// A watched exit code, seen in a directory that stands in for the real one.
    CommandUnverified,
    RunSettled,
    RunBlocked,
    WatchExpired,
    WatchCancelled,
    /// The watch cannot see its target, and keeps trying.
    WatchBlind,
    /// Stands for events that went unread for too long.
    EventsDropped,
}

impl fmt::Display for EventType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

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
    /// Empty where the source has none.
    pub url: String,
    /// None for news that is no verdict.
    pub outcome: Option<Outcome>,
    pub at: Time,
    pub ends_watch: bool,
    pub note: Option<String>,
    /// How often the watch was looking.
    pub cadence: Option<Period>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Arc<RunReport>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<usize>,
}

/// The events owed to one session, batched and rendered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeUp {
    pub id: String,
    pub session: SessionId,
    pub outcome: Option<Outcome>,
    pub text: String,
    pub events: Vec<Event>,
}

impl WakeUp {
    /// None for no events.
    pub(crate) fn of(events: Vec<Event>, now: Time) -> Option<Self> {
        let newest = events.last()?;
        let outcome = outcome_of(&events);
        Some(Self {
            id: newest.id.batch_name(events.len()),
            session: newest.session.clone(),
            outcome,
            text: report::wake_up::render(&events, outcome, now),
            events,
        })
    }
}

fn outcome_of(events: &[Event]) -> Option<Outcome> {
    // A spell of blindness says nothing against a verdict that came after it.
    let is_overtaken = |event: &Event| {
        event.kind == EventType::WatchBlind
            && events.iter().any(|other| other.ends_watch && other.watch == event.watch)
    };
    events.iter().filter(|event| !is_overtaken(event)).filter_map(|event| event.outcome).min()
}
