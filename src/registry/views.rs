//! Answers to questions that change nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::dormancy::dormant_status;
use super::timers::Timer;
use super::{Registry, Watch};
use crate::base::id::{SessionId, ThreadId, WatchId};
use crate::base::prefix;
use crate::protocol::reply::{
    Ids, Listing, Pending, SessionView, Status, WatchDetail, WatchState, WatchView,
};
use crate::source::Source;
use crate::{Code, Error, Result};

impl Registry {
    pub fn status(&self) -> Status {
        let sessions = self.sessions();
        let total = |of: fn(&SessionView) -> usize| sessions.iter().map(of).sum();
        Status {
            started: self.started,
            active: total(|session| session.active),
            dormant: total(|session| session.dormant),
            pending: total(|session| session.pending),
            waiters: self.waiters.len(),
        }
    }

    pub fn clients(&self) -> usize {
        self.clients.len()
    }

    pub fn sessions(&self) -> Vec<SessionView> {
        let holding = self.store.sessions().map(|(id, _)| id);
        let routed =
            self.store.recipients().filter(|it| it.chosen.is_some() || self.is_relayed(it));
        let ids: BTreeSet<_> = holding.chain(routed.map(|it| &it.session)).collect();
        let views = ids.into_iter().map(|id| self.session(id));
        views
            .filter(|view| view.active + view.dormant + view.pending > 0 || view.route.is_some())
            .collect()
    }

    pub fn session(&self, id: &SessionId) -> SessionView {
        let session_index = self.store.session_index(id);
        let active = session_index.live.iter().filter(|id| self.pollers.contains_key(id)).count();
        let recipient = self.store.recipient(id);
        let relayed = recipient.filter(|it| self.is_relayed(it));
        let direct = recipient.map(|it| it.route()).filter(|route| route.is_direct());
        let reporting = relayed.or(recipient.filter(|it| !it.route().is_sensed()));
        SessionView {
            id: id.clone(),
            active,
            dormant: session_index.live.len() - active,
            pending: session_index.inbox.len(),
            route: relayed.map(|_| "its extension".to_owned()).or(direct.map(ToString::to_string)),
            state: reporting.map(|it| it.reported()),
        }
    }

    /// The live watches of one session, or with None of all.
    pub fn list(&self, session: Option<&SessionId>) -> Listing {
        let session_index: Vec<_> = match session {
            Some(session) => vec![self.store.session_index(session)],
            None => self.store.sessions().map(|(_, session_index)| session_index).collect(),
        };
        let live = session_index.iter().flat_map(|session_index| &session_index.live);
        let mut watches: Vec<_> = live.filter_map(|id| self.store.watch(id)).collect();
        watches.sort_by_key(|watch| Reverse(watch.created));

        let unread = session_index.iter().flat_map(|session_index| &session_index.inbox);
        let mut by_target = BTreeMap::<_, usize>::new();
        for event in unread.filter_map(|&id| self.store.event(id)) {
            *by_target.entry((&event.session, &event.target)).or_default() += 1;
        }
        let pending = |((session, target), events): ((_, &String), _)| Pending {
            target: target.clone(),
            events,
            reason: self.hold_reason(session),
        };
        Listing {
            watches: watches.into_iter().map(|watch| self.view(watch)).collect(),
            pending: by_target.values().sum(),
            pending_by_target: by_target.into_iter().map(pending).collect(),
        }
    }

    pub fn ids(&self, session: &SessionId) -> Ids {
        let mut ids = Ids::default();
        for Watch { id, source, .. } in self.watches_of(session) {
            ids.watches.extend(self.is_owed(id).then(|| (id.clone(), source.target())));
            ids.threads
                .extend(source.runs().iter().map(|run| (run.thread.clone(), run.title.clone())));
            if let Source::Fan(fan) = source {
                ids.fans.insert(fan.id, source.target());
            }
        }
        ids
    }

    /// The threads of which a report is still to be collected: by one session, or with None by any.
    pub fn owed_threads(&self, session: Option<&SessionId>) -> BTreeSet<ThreadId> {
        let sessions =
            self.store.sessions().filter(|(id, _)| session.is_none_or(|only| only == *id));
        let owed = sessions
            .flat_map(|(_, session_index)| &session_index.runs)
            .filter(|id| self.is_owed(id));
        let runs = owed.filter_map(|id| self.store.watch(id)).flat_map(|watch| watch.source.runs());
        runs.map(|run| run.thread.clone()).collect()
    }

    /// The threads that the session has lately prompted or steered.
    pub fn sent_to(&self, session: &SessionId) -> BTreeSet<ThreadId> {
        let watches =
            self.store.session_index(session).runs.iter().filter_map(|id| self.store.watch(id));
        let runs = watches.flat_map(|watch| watch.source.runs());
        runs.filter(|run| run.prompt.is_some() || run.steers > 0)
            .map(|run| run.thread.clone())
            .collect()
    }

    /// Completes those that were typed in part.
    pub fn expand(&self, session: &SessionId, ids: &mut [WatchId]) -> Result<()> {
        let mut partial = ids.iter_mut().filter(|id| !self.knows(id));
        partial.try_for_each(|id| prefix::expand(id, self.watches_of(session).map(|it| &it.id)))
    }

    pub(super) fn watches_of<'a>(
        &'a self,
        session: &'a SessionId,
    ) -> impl Iterator<Item = &'a Watch> {
        self.store.watches().filter(move |watch| watch.session == *session)
    }

    /// Whether it is live, or has ended so lately that somebody may still ask about it.
    pub fn knows(&self, id: &WatchId) -> bool {
        self.store.watch(id).is_some()
    }

    pub fn show(&self, session: &SessionId, id: &WatchId) -> Result<WatchDetail> {
        self.detail(&self.owned(session, id)?.id)
    }

    pub(super) fn detail(&self, id: &WatchId) -> Result<WatchDetail> {
        let gone = || Error::new(Code::NotFound, format!("watch {id} is gone"));
        let watch = self.store.watch(id).ok_or_else(gone)?;
        Ok(WatchDetail {
            view: self.view(watch),
            outcome: watch.outcome(),
            next_poll: self.timers.get(&Timer::Poll(id.clone())),
            poll: watch.poll,
            while_pids: watch.while_pids.clone(),
            pending: self.store.unread(id).count(),
            spec: watch.source.clone(),
        })
    }

    pub(super) fn view(&self, watch: &Watch) -> WatchView {
        let failure = self.pollers.get(&watch.id).map(|poller| &poller.failure);
        let (state, status) = match (&watch.end, failure) {
            (Some(end), _) => (WatchState::Ended, end.summary.clone()),
            (None, None) => (WatchState::Dormant, dormant_status(watch)),
            (None, Some(Some(failure))) => (WatchState::Failing, failure.error.to_string()),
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
            deadline: watch.deadline,
            working: failure.is_some() && watch.is_live() && watch.source.is_working(),
        }
    }
}
