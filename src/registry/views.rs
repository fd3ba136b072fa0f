//! Answers to questions that change nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::dormancy::dormant_status;
use super::{Gate, Poller, Recipient, Registry, Timer, Watch};
use crate::base::id::{SessionId, WatchId};
use crate::base::prefix;
use crate::base::time::Period;
use crate::event::Event;
use crate::protocol::reply::{
    Checkpoint, Description, Listing, Pending, SessionView, Status, WatchDetail, WatchState,
    WatchView,
};
use crate::{Code, Error, Result};

impl Registry {
    /// Counts the watches, unread events and waiters of all sessions.
    pub fn status(&self) -> Status {
        let sessions = self.sessions();
        let total = |of: fn(&SessionView) -> usize| sessions.iter().map(of).sum();
        Status {
            started: self.started,
            active: total(|session| session.active),
            dormant: total(|session| session.dormant),
            pending: total(|session| session.pending),
            waiters: self.waiters.count(),
        }
    }

    /// Counts the open connections.
    pub fn clients(&self) -> usize {
        self.clients.len()
    }

    /// Describes each session that holds anything or has a route of its own.
    pub fn sessions(&self) -> Vec<SessionView> {
        let holding = self.store.sessions().map(|(id, _)| id);
        let routed = self
            .store
            .recipients()
            .filter(|recipient| recipient.chosen.is_some() || self.is_relayed(recipient));
        let ids: BTreeSet<_> = holding.chain(routed.map(|recipient| &recipient.session)).collect();
        let views = ids.into_iter().map(|id| self.session(id));
        views
            .filter(|view| view.active + view.dormant + view.pending > 0 || view.route.is_some())
            .collect()
    }

    pub fn session(&self, id: &SessionId) -> SessionView {
        let index = self.store.session_index(id);
        let active = index.live.iter().filter(|id| self.pollers.contains_key(id)).count();
        let recipient = self.store.recipient(id);
        let relayed = recipient.filter(|recipient| self.is_relayed(recipient));
        let direct = recipient.map(Recipient::route).filter(|route| route.is_direct());
        let reporting =
            relayed.or(recipient.filter(|recipient| !recipient.route().can_be_checked()));
        let unread =
            self.store.inbox(id).filter_map(|event| self.store.watch(event.watch.as_ref()?));
        let newest = self.live_watches(id).chain(unread).max_by_key(|watch| watch.created);
        SessionView {
            id: id.clone(),
            active,
            dormant: index.live.len() - active,
            pending: index.inbox.len(),
            route: relayed.map(|_| "its extension".to_owned()).or(direct.map(ToString::to_string)),
            route_error: self.gates.get(id).and_then(Gate::fault).map(Error::to_string),
            state: reporting.map(Recipient::reported),
            dir: newest.and_then(|watch| watch.dir.clone()).or_else(|| recipient?.project.clone()),
        }
    }

    /// Lists the live watches and unread events of one session, or of all if none is given.
    pub fn list(&self, session: Option<&SessionId>) -> Listing {
        let indexes: Vec<_> = match session {
            Some(session) => vec![self.store.session_index(session)],
            None => self.store.sessions().map(|(_, index)| index).collect(),
        };
        let live = indexes.iter().flat_map(|index| &index.live);
        let mut watches: Vec<_> = live.filter_map(|id| self.store.watch(id)).collect();
        watches.sort_by_key(|watch| Reverse(watch.created));

        let unread = indexes.iter().flat_map(|index| &index.inbox);
        let mut by_target = BTreeMap::<_, usize>::new();
        for event in unread.filter_map(|&id| self.store.event(id)) {
            let is_held = self.store.is_held(event);
            *by_target.entry((&event.session, &event.target, is_held)).or_default() += 1;
        }
        let pending = |((session, target, is_held), events): ((_, &String, bool), _)| Pending {
            target: target.clone(),
            events,
            reason: if is_held {
                "held until a group ends".to_owned()
            } else {
                self.hold_reason(session)
            },
        };
        Listing {
            watches: watches.into_iter().map(|watch| self.view(watch)).collect(),
            pending: by_target.values().sum(),
            pending_by_target: by_target.into_iter().map(pending).collect(),
        }
    }

    /// Lists as [`Self::list`] does, but the watches that have ended and are still remembered.
    pub fn list_ended(&self, session: Option<&SessionId>) -> Listing {
        let is_listed =
            |watch: &&Watch| !watch.is_live() && session.is_none_or(|only| watch.session == *only);
        let mut ended: Vec<_> = self.store.watches().filter(is_listed).collect();
        ended.sort_by_key(|watch| Reverse(watch.end.as_ref().map(|end| end.id)));
        let watches = ended.into_iter().map(|watch| self.view(watch)).collect();
        Listing { watches, ..self.list(session) }
    }

    /// Completes the ids that were typed in part.
    pub fn expand(&self, session: &SessionId, ids: &mut [WatchId]) -> Result<()> {
        for id in ids.iter_mut().filter(|id| !self.knows(id)) {
            prefix::expand(id, self.watches_of(session).map(|watch| &watch.id))?;
        }
        Ok(())
    }

    /// Returns the watch, if it is live or has ended lately.
    pub fn watch(&self, id: &WatchId) -> Option<&Watch> {
        self.store.watch(id)
    }

    /// Lists the session's watches, live or ended, in no order.
    pub fn watches_of<'a>(&'a self, session: &'a SessionId) -> impl Iterator<Item = &'a Watch> {
        self.store.watches().filter(move |watch| watch.session == *session)
    }

    pub(crate) fn live_watches(
        &self,
        session: &SessionId,
    ) -> impl Iterator<Item = &Watch> + use<'_> {
        self.store.session_index(session).live.iter().filter_map(|id| self.store.watch(id))
    }

    /// Lists the session's watches on delegated work, live or ended.
    pub(crate) fn delegated_watches(
        &self,
        session: &SessionId,
    ) -> impl Iterator<Item = &Watch> + use<'_> {
        self.store.session_index(session).delegated.iter().filter_map(|id| self.store.watch(id))
    }

    /// Lists every session's watches on delegated work, live or ended.
    pub(crate) fn all_delegated_watches(&self) -> impl Iterator<Item = &Watch> {
        self.store.sessions().flat_map(|(session, _)| self.delegated_watches(session))
    }

    pub(crate) fn unread<'a>(&'a self, id: &'a WatchId) -> impl Iterator<Item = &'a Event> {
        self.store.unread(id)
    }

    /// Whether the watch is live, or has ended so lately that somebody may still ask about it.
    pub fn knows(&self, id: &WatchId) -> bool {
        self.store.watch(id).is_some()
    }

    /// Describes one of the session's watches in full.
    pub fn show(&self, session: &SessionId, id: &WatchId) -> Result<WatchDetail> {
        self.detail(&self.owned(session, id)?.id)
    }

    pub(crate) fn detail(&self, id: &WatchId) -> Result<WatchDetail> {
        let gone = || Error::new(Code::NotFound, format!("watch {id} is gone"));
        let watch = self.store.watch(id).ok_or_else(gone)?;
        Ok(WatchDetail {
            view: self.view(watch),
            next_poll: self.timers.get(&Timer::Poll(id.clone())),
            poll: watch.poll,
            while_pids: watch.while_pids.clone(),
            pending: self.store.unread(id).count(),
            spec: watch.source.spec(),
            description: Description::of(&watch.source),
            checkpoint: (!watch.session.is_journalled()).then(|| Checkpoint::of(&watch.source)),
        })
    }

    pub(super) fn view(&self, watch: &Watch) -> WatchView {
        let poller = self.pollers.get(&watch.id);
        let (state, status) = match (&watch.end, poller.map(Poller::error)) {
            (Some(end), _) => (WatchState::Ended, end.summary.clone()),
            (None, None) => (WatchState::Dormant, dormant_status(watch)),
            (None, Some(Some(error))) => (WatchState::Failing, error.to_string()),
            (None, Some(None)) => (WatchState::Active, watch.source.status()),
        };
        WatchView {
            id: watch.id.clone(),
            session: watch.session.clone(),
            source: watch.source.name().to_owned(),
            target: watch.source.target(),
            state,
            status,
            note: watch.note.clone(),
            created: watch.created,
            deadline: (watch.ttl < Period::MAX).then_some(watch.deadline),
            due: watch.source.due().filter(|_| watch.is_live()),
            working: poller.is_some() && watch.is_live() && watch.source.is_running(),
            outcome: watch.outcome(),
            ended: watch.end.as_ref().map(|end| end.at),
            log: watch.source.as_work().and_then(|work| work.log()).cloned(),
        }
    }
}
