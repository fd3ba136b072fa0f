//! The registry as a journal sees it.

use super::{Recipient, Watch};
use crate::event::Event;
use crate::id::{EventId, FanId, SessionId, WatchId};

/// The contents of a journal.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    pub watches: Vec<Watch>,
    pub events: Vec<Event>,
    pub recipients: Vec<Recipient>,
    pub last_fan: FanId,
    /// The clock may be set back, and no id may be used twice.
    pub last_event: EventId,
}

impl Saved {
    /// What writes all of it.
    pub fn rows(&self) -> Vec<Change<'_>> {
        let watches = self.watches.iter().map(|watch| Change::Watch(&watch.id, Some(watch)));
        let events = self.events.iter().map(|event| Change::Event(event.id, Some(event)));
        let recipients = self.recipients.iter().map(|it| Change::Recipient(&it.session, Some(it)));
        watches
            .chain(events)
            .chain(recipients)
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
    LastFan(FanId),
    LastEvent(EventId),
}
