//! The registry as a journal sees it.

use std::sync::Arc;

use super::{Recipient, Watch};
use crate::base::environment::Environment;
use crate::base::id::{EnvironmentId, EventId, FanId, SessionId, WatchId};
use crate::event::Event;

/// The contents of a journal.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    pub watches: Vec<Watch>,
    pub events: Vec<Event>,
    pub recipients: Vec<Recipient>,
    pub environments: Vec<SavedEnvironment>,
    pub last_fan: FanId,
    /// The clock may be set back, and no id may be used twice.
    pub last_event: EventId,
}

/// The environment of some watches or routes. A journal seals all of it but the public part.
#[derive(Clone, Debug)]
pub struct SavedEnvironment {
    pub id: EnvironmentId,
    pub env: Arc<Environment>,
    /// False if the key was lost, so that only the public part is left.
    pub is_whole: bool,
}

impl Saved {
    /// What writes all of it.
    pub fn rows(&self) -> Vec<Change<'_>> {
        let watches = self.watches.iter().map(|watch| Change::Watch(&watch.id, Some(watch)));
        let events = self.events.iter().map(|event| Change::Event(event.id, Some(event)));
        let recipients = self.recipients.iter().map(|it| Change::Recipient(&it.session, Some(it)));
        let environments = self.environments.iter().map(|it| Change::Environment(it.id, Some(it)));
        watches
            .chain(events)
            .chain(recipients)
            .chain(environments)
            .chain([Change::LastFan(self.last_fan), Change::LastEvent(self.last_event)])
            .collect()
    }
}

/// A row for the journal to write, or with None to delete.
#[derive(Debug)]
pub enum Change<'a> {
    Watch(&'a WatchId, Option<&'a Watch>),
    Event(EventId, Option<&'a Event>),
    Recipient(&'a SessionId, Option<&'a Recipient>),
    Environment(EnvironmentId, Option<&'a SavedEnvironment>),
    LastFan(FanId),
    LastEvent(EventId),
}
