//! A session's comings and goings: calling, cancelling and ending.

use std::collections::BTreeSet;

use super::timers::Timer;
use super::{Effect, Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Period;
use crate::protocol::reply::Cancelled;
use crate::protocol::request::Request;
use crate::{Code, Error, Result};

const INTERRUPT_RETRY: Period = Period::seconds(30);

impl Registry {
    /// Notes that the caller is there. It precedes every request.
    pub fn enter(&mut self, client: ClientId, caller: &Caller, request: &Request) {
        if caller.session.is_private() {
            self.owners.insert(caller.session.clone(), client);
            self.timers.set(Timer::Orphan(caller.session.clone()), None);
        }
        self.greet(caller, request);
        if !matches!(request, Request::SessionResume) {
            self.lend_secrets(caller);
        }
    }

    /// All of them or none. Can be undone.
    pub fn cancel(&mut self, session: &SessionId, ids: &[WatchId]) -> Result<Cancelled> {
        ids.iter().try_for_each(|id| self.owned(session, id).map(drop))?;
        let ids: BTreeSet<_> = ids.iter().cloned().collect();
        let (cancelled, already_ended): (Vec<_>, _) =
            ids.into_iter().partition(|id| self.store.live_watch(id).is_some());
        cancelled.iter().for_each(|id| self.retire(id, "cancelled", Outcome::Unknown));
        Ok(Cancelled {
            cancelled,
            already_ended,
            pending: self.store.session_index(session).inbox.len(),
        })
    }

    /// Cancels its watches. Its inbox stays until it is read. Can be undone.
    pub fn end_session(&mut self, session: &SessionId) -> Result<Cancelled> {
        let live: Vec<_> = self.store.session_index(session).live.iter().cloned().collect();
        self.cancel(session, &live)
    }

    /// Can be undone.
    pub fn hand_over(&mut self, from: &SessionId, id: &WatchId, to: SessionId) -> Result<()> {
        let mut watch = self.owned(from, id)?.clone();
        if !from.is_private() || !from.is_journalled() || to.is_private() {
            return Err(Error::new(Code::Usage, "only a private run can be handed to a session"));
        }
        for mut event in self.store.unread(id).cloned().collect::<Vec<_>>() {
            event.session = to.clone();
            self.store.put_event(event);
        }
        watch.end.iter_mut().for_each(|end| end.session = to.clone());
        self.store.put_watch(Watch { session: to, ..watch });
        Ok(())
    }

    /// A session sees only its own watches.
    pub(super) fn owned(&self, session: &SessionId, id: &WatchId) -> Result<&Watch> {
        self.store.watch(id).filter(|watch| watch.session == *session).ok_or_else(|| {
            Error::new(Code::NotFound, format!("session {session} has no watch {id}"))
                .hint(super::WHERE_TO_LOOK)
        })
    }

    pub(super) fn end_private_sessions_of(&mut self, client: ClientId) {
        let owned: Vec<_> = self.owners.extract_if(.., |_, owner| *owner == client).collect();
        owned.into_iter().for_each(|(session, _)| self.end_private_session(&session));
    }

    /// Lets go of a watch that stayed only to see its run end, unless its owner has come back.
    pub(super) fn forget_abandoned(&mut self, id: &WatchId) {
        let session = SessionId::private(id, true);
        if !self.owners.contains_key(&session) {
            self.timers.set(Timer::Orphan(session), Some(self.now));
        }
    }

    /// Nobody can ever read its events, so it leaves nothing behind.
    pub(super) fn end_private_session(&mut self, session: &SessionId) {
        let Some(id) = session.private_watch().filter(|id| self.owned(session, id).is_ok()) else {
            return;
        };
        let events: Vec<_> = self.store.inbox(session).map(|event| event.id).collect();
        events.into_iter().for_each(|event| self.store.remove_event(event));
        // Its end stays on record, so that a crash just now does not leave it running.
        if self.store.watch(&id).is_some_and(|watch| watch.source.is_bound_to_watch()) {
            return self.retire(&id, "abandoned", Outcome::Unknown);
        }
        let work = self.task(&id).filter(|task| task.source.owns_work());
        let Some((work, poller)) = work.zip(self.pollers.get_mut(&id)) else {
            return self.store.remove_watch(&id);
        };
        // The interrupt may fail or die with the broker, so the watch stays until the run ends.
        poller.is_abandoned = true;
        self.effects.push(Effect::StopWork(work));
        self.timers.set(Timer::Orphan(session.clone()), Some(self.now + INTERRUPT_RETRY));
    }
}
