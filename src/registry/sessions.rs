//! What a session does: call, cancel its watches and end.
//!
//! A private session holds the watch of a command such as `until`, with any members that were made
//! for it, and ends with that command.

use std::collections::BTreeSet;

use super::{Effect, NOT_FOUND_HINT, Registry, Timer, Watch};
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Period;
use crate::protocol::reply::Cancelled;
use crate::protocol::request::Request;
use crate::{Code, Error, Result};

/// How soon work that nobody owns is told to stop again.
const INTERRUPT_RETRY: Period = Period::seconds(30);

impl Registry {
    /// Notes that the caller is there. It precedes every request.
    pub fn begin_request(&mut self, client: ClientId, caller: &Caller, request: &Request) {
        if caller.session.is_private() {
            self.owners.insert(caller.session.clone(), client);
            self.timers.set(Timer::Orphan(caller.session.clone()), None);
        }
        self.update_recipient(caller, request);
        if !matches!(request, Request::SessionResume) {
            self.lend_secrets(caller);
        }
    }

    /// Cancels these watches of the session: all of them, or none if one is not its own.
    pub fn cancel(&mut self, session: &SessionId, ids: &[WatchId]) -> Result<Cancelled> {
        for id in ids {
            self.owned(session, id)?;
        }
        let ids: BTreeSet<_> = ids.iter().cloned().collect();
        let (cancelled, already_ended): (Vec<_>, _) =
            ids.into_iter().partition(|id| self.store.live_watch(id).is_some());
        for id in &cancelled {
            self.end_unannounced(id, "cancelled", Outcome::Unknown);
        }
        // Only now, so that a group which is cancelled with its members wakes nobody.
        for id in &cancelled {
            self.tell_groups(id);
        }
        Ok(Cancelled {
            cancelled,
            already_ended,
            pending: self.store.session_index(session).inbox.len(),
        })
    }

    /// Cancels all the session's watches. Its inbox stays until it is read.
    pub fn end_session(&mut self, session: &SessionId) -> Result<Cancelled> {
        let live: Vec<_> = self.store.session_index(session).live.iter().cloned().collect();
        self.cancel(session, &live)
    }

    /// Moves a private session's watch on work, with its unread events, to a session that lasts.
    pub fn hand_over(&mut self, from: &SessionId, id: &WatchId, to: SessionId) -> Result<()> {
        let mut watch = self.owned(from, id)?.clone();
        if !from.is_private() || !from.is_journalled() || to.is_private() {
            return Err(Error::new(Code::Usage, "only a private run can be handed to a session"));
        }
        for mut event in self.store.unread(id).cloned().collect::<Vec<_>>() {
            event.session = to.clone();
            self.store.put_event(event);
        }
        if let Some(end) = &mut watch.end {
            end.session = to.clone();
        }
        self.store.put_watch(Watch { session: to, ..watch });
        Ok(())
    }

    /// Returns the watch if it is the session's. A session sees no other.
    pub(super) fn owned(&self, session: &SessionId, id: &WatchId) -> Result<&Watch> {
        self.store.watch(id).filter(|watch| watch.session == *session).ok_or_else(|| {
            Error::new(Code::NotFound, format!("session {session} has no watch {id}"))
                .hint(NOT_FOUND_HINT)
        })
    }

    pub(super) fn end_private_sessions_of(&mut self, client: ClientId) {
        let owned: Vec<_> = self.owners.extract_if(.., |_, owner| *owner == client).collect();
        for (session, _) in owned {
            self.end_private_session(&session);
        }
    }

    /// Has a watch removed that stayed only to see its work end, unless its owner has come back.
    pub(super) fn forget_abandoned(&mut self, id: &WatchId) {
        let session = SessionId::private(id, true);
        if !self.owners.contains_key(&session) {
            self.timers.set(Timer::Orphan(session), Some(self.now));
        }
    }

    /// Removes the session's watch and stops its work. Nobody can ever read its events, so they go
    /// too.
    pub(super) fn end_private_session(&mut self, session: &SessionId) {
        let Some(id) = session.private_watch().filter(|id| self.owned(session, id).is_ok()) else {
            return;
        };
        let events: Vec<_> = self.store.inbox(session).map(|event| event.id).collect();
        for event in events {
            self.store.remove_event(event);
        }
        // The ended watch stays on record, so that a crash just now does not leave its work running.
        if self.store.watch(&id).is_some_and(|watch| watch.source.is_bound_to_watch()) {
            return self.end_early(&id, "abandoned", Outcome::Unknown);
        }
        let work = self.task(&id).filter(|task| task.source.as_work().is_some());
        let Some((work, poller)) = work.zip(self.pollers.get_mut(&id)) else {
            return self.remove_watch(&id);
        };
        // The interrupt may fail or die with the broker, so the watch stays until the run ends.
        poller.is_abandoned = true;
        self.effects.push(Effect::StopWork(work));
        self.timers.set(Timer::Orphan(session.clone()), Some(self.now + INTERRUPT_RETRY));
    }
}
