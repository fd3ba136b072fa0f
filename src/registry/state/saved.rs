//! The registry as a journal sees it.

use std::sync::Arc;

use super::recipient::Recipient;
use super::watch::Watch;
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
    /// The number of the latest fan-out.
    pub last_fan: FanId,
    /// The id of the latest event. The clock may be set back, and no id may be used twice.
    pub last_event: EventId,
}

/// The environment of some watches or routes. A journal seals all of it but the public part.
#[derive(Clone, Debug)]
pub struct SavedEnvironment {
    pub id: EnvironmentId,
    pub env: Arc<Environment>,
    /// It has all its variables. If the journal's key was lost, only the public ones are left.
    pub is_whole: bool,
}

impl Saved {
    /// Lists the changes that write all of it to an empty journal.
    pub fn rows(&self) -> Vec<Change<'_>> {
        let watches = self.watches.iter().map(|watch| Change::Watch(&watch.id, Some(watch)));
        let events = self.events.iter().map(|event| Change::Event(event.id, Some(event)));
        let recipients = self
            .recipients
            .iter()
            .map(|recipient| Change::Recipient(&recipient.session, Some(recipient)));
        let environments =
            self.environments.iter().map(|saved| Change::Environment(saved.id, Some(saved)));
        watches
            .chain(events)
            .chain(recipients)
            .chain(environments)
            .chain([Change::LastFan(self.last_fan), Change::LastEvent(self.last_event)])
            .collect()
    }
}

/// A row for the journal to write, or to delete if it has no value.
#[derive(Debug)]
pub enum Change<'a> {
    Watch(&'a WatchId, Option<&'a Watch>),
    Event(EventId, Option<&'a Event>),
    Recipient(&'a SessionId, Option<&'a Recipient>),
    Environment(EnvironmentId, Option<&'a SavedEnvironment>),
    LastFan(FanId),
    LastEvent(EventId),
}
