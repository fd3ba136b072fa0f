//! The rules of every session's inbox: who holds each unread event, and when one is dropped.
//!
//! The events themselves are rows of the store. One that a waiter or a route is given stays there
//! until it is acknowledged, so a waiter that dies loses nothing.

use std::collections::BTreeMap;

use super::store::Store;
use crate::base::id::{ClientId, EventId, SessionId, WatchId};
use crate::base::text::count;
use crate::base::time::{Period, Time};
use crate::event::Event;
use crate::source::event_type::EventType;
use crate::source::{Detail, Finding};

/// How many unread events one watch keeps, besides its verdicts and failures.
const MAX_UNREAD: usize = 1000;
const KEEP_UNREAD: Period = Period::days(7);

/// Who holds the events that were handed out and are not yet acknowledged.
#[derive(Default)]
pub struct Inbox {
    /// The events that waiters hold.
    leases: BTreeMap<EventId, ClientId>,
    /// The events that each session's route is delivering.
    pushes: BTreeMap<SessionId, Vec<EventId>>,
}

impl Inbox {
    /// Adds an event. If its watch then has too many, the oldest gives way to a count.
    pub fn add(&self, store: &mut Store, event: Event) {
        let (watch, now) = (event.watch.clone(), event.at);
        store.put_event(event);
        let Some(watch) = watch else { return };
        let is_droppable = |event: &&Event| event.is_news() && event.detail.dropped().is_none();
        let news = || store.unread(&watch).filter(is_droppable);
        let surplus = news().nth(MAX_UNREAD).and(news().next()).cloned();
        if let Some(oldest) = surplus {
            self.drop_event(store, &oldest, Some(watch), "the watch had too many", now);
        }
    }

    /// Removes events that the session has received. Those of another session are left alone,
    /// unless it has adopted them from this one.
    pub fn acknowledge(&mut self, store: &mut Store, session: &SessionId, events: &[EventId]) {
        let was_given =
            |event: &Event| event.session == *session || event.former_sessions.contains(session);
        for &id in events {
            if store.event(id).is_none_or(was_given) {
                self.leases.remove(&id);
                store.remove_event(id);
            }
        }
    }

    /// Notes that a waiter holds these events, unless another waiter does already.
    pub fn lease(&mut self, client: ClientId, events: &[Event]) {
        for event in events {
            self.leases.entry(event.id).or_insert(client);
        }
    }

    /// Frees the events that the client holds, so that they are offered again.
    pub fn release(&mut self, store: &mut Store, client: ClientId) {
        for (id, _) in self.leases.extract_if(.., |_, holder| *holder == client) {
            if let Some(session) = store.event(id).map(|event| event.session.clone()) {
                store.mark_session_dirty(&session);
            }
        }
    }

    /// Notes that the session's route holds these events, until [`Self::end_push`].
    pub fn begin_push(&mut self, session: &SessionId, events: Vec<EventId>) {
        self.pushes.insert(session.clone(), events);
    }

    pub fn end_push(&mut self, session: &SessionId) {
        self.pushes.remove(session);
    }

    /// Lists the events that the session's route is delivering.
    pub fn being_pushed(&self, session: &SessionId) -> &[EventId] {
        self.pushes.get(session).map_or(&[], Vec::as_slice)
    }

    /// Whether the event was adopted from a session whose route is still delivering it.
    pub fn is_pushed_elsewhere(&self, event: &Event) -> bool {
        event
            .former_sessions
            .iter()
            .any(|former| *former != event.session && self.being_pushed(former).contains(&event.id))
    }

    /// Whether a waiter holds the event.
    pub fn is_leased(&self, event: &Event) -> bool {
        self.leases.contains_key(&event.id)
    }

    /// Whether neither a waiter nor a route holds the event.
    pub fn is_free(&self, event: &Event) -> bool {
        let is_pushed = self.being_pushed(&event.session).contains(&event.id);
        !self.is_leased(event) && !is_pushed && !self.is_pushed_elsewhere(event)
    }

    /// Replaces the events that are too old with a count in each session.
    pub fn drop_stale(&self, store: &mut Store, now: Time) {
        while next_stale(store).is_some_and(|stale| stale <= now) {
            let Some(oldest) = store.events().next().cloned() else { return };
            self.drop_event(store, &oldest, None, "they were 7 days old", now);
        }
    }

    /// Replaces `event` and the count so far with a new count, of one watch or of the session.
    fn drop_event(
        &self,
        store: &mut Store,
        event: &Event,
        watch: Option<WatchId>,
        cause: &str,
        now: Time,
    ) {
        store.remove_event(event.id);
        let mut dropped = event.detail.dropped().unwrap_or(1);
        let earlier = store
            .inbox(&event.session)
            .filter(|other| other.watch == watch && self.is_free(other))
            .find_map(|other| Some((other.id, other.detail.dropped()?)));
        if let Some((id, so_far)) = earlier {
            store.remove_event(id);
            dropped += so_far;
        }
        let summary = format!("{} dropped: {cause}", count(dropped, "unread event"));
        let finding =
            Finding::news(EventType::EventsDropped, summary).with_detail(Detail::Dropped(dropped));
        let target = if watch.is_some() { event.target.clone() } else { "the inbox".to_owned() };
        let count = store.new_event(&event.session, target, finding, now);
        store.put_event(Event { watch, ..count });
    }

    /// Counts the leases and pushes, so that a test can see that none is left behind.
    #[cfg(test)]
    pub fn holders(&self) -> usize {
        self.leases.len() + self.pushes.len()
    }
}

/// Returns when the oldest unread event will be too old.
pub fn next_stale(store: &Store) -> Option<Time> {
    Some(store.events().next()?.at + KEEP_UNREAD)
}
