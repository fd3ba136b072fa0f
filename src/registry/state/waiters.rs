//! The clients that block until there is a wake-up, and what ends each one's wait.

use std::collections::{BTreeMap, BTreeSet};

use super::inbox::Inbox;
use super::store::Store;
use super::watch::Watch;
use crate::base::id::{ClientId, SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Time;
use crate::event::{Event, WakeUp};
use crate::protocol::reply::Progress;
use crate::report::wake_up::Delivery;
use crate::source::event_type::EventType;
use crate::{Code, Error, Result};

/// What ends a wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitMode {
    /// Anything in the inbox, however long that takes.
    Inbox,
    /// Anything in the inbox, for as long as the session has a watch.
    Session,
    /// Anything from one of the watches.
    Next,
    /// The success of each of the watches, or the first other result.
    AllGood,
    /// A result from each of the watches.
    Every,
}

/// Every client that is waiting.
#[derive(Default)]
pub struct Waiters(BTreeMap<ClientId, Waiter>);

/// One client's wait.
pub struct Waiter {
    session: SessionId,
    watches: BTreeSet<WatchId>,
    mode: WaitMode,
    /// An event for each of its watches that was dormant, to be told in place of waiting in vain.
    dormancy_notices: Vec<Event>,
    /// The progress that it was shown last.
    progress: Option<Progress>,
}

/// What it takes to decide whether a wait is over.
pub struct View<'a> {
    pub store: &'a Store,
    pub inbox: &'a Inbox,
    pub dormant: &'a BTreeSet<WatchId>,
    pub now: Time,
}

impl Waiters {
    pub fn insert(&mut self, client: ClientId, waiter: Waiter) {
        self.0.insert(client, waiter);
    }

    /// Ends the client's wait, and returns the session that it waited in.
    pub fn remove(&mut self, client: ClientId) -> Option<SessionId> {
        self.0.remove(&client).map(|waiter| waiter.session)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether any client is waiting in this session.
    pub fn has_any_in(&self, session: &SessionId) -> bool {
        self.0.values().any(|waiter| waiter.session == *session)
    }

    /// Lists the clients that are waiting in these sessions.
    pub fn clients_in(&self, sessions: &BTreeSet<SessionId>) -> Vec<ClientId> {
        let waiters = self.0.iter().filter(|(_, waiter)| sessions.contains(&waiter.session));
        waiters.map(|(&client, _)| client).collect()
    }

    /// Lists the watches that clients in this session are waiting for.
    pub fn watches_in(&self, session: &SessionId) -> Vec<&WatchId> {
        let waiters = self.0.values().filter(|waiter| waiter.session == *session);
        waiters.flat_map(|waiter| &waiter.watches).collect()
    }

    /// Makes those who wait for `old` wait for `new` in its place.
    pub fn redirect(&mut self, old: &WatchId, new: &WatchId) {
        for waiter in self.0.values_mut() {
            if waiter.watches.remove(old) {
                waiter.watches.insert(new.clone());
            }
        }
    }

    /// Lists the watches that the client is waiting for.
    pub fn watches_of(&self, client: ClientId) -> BTreeSet<WatchId> {
        self.0.get(&client).map(|waiter| waiter.watches.clone()).unwrap_or_default()
    }

    /// Returns the progress that the client was shown last.
    pub fn progress(&self, client: ClientId) -> Option<&Progress> {
        self.0.get(&client)?.progress.as_ref()
    }

    /// Keeps the progress as the client's last. Returns whether it is waiting, and this is new to it.
    pub fn note_progress(&mut self, client: ClientId, progress: &Progress) -> bool {
        let waiter = self.0.get_mut(&client).filter(|it| it.progress.as_ref() != Some(progress));
        waiter.map(|waiter| waiter.progress = Some(progress.clone())).is_some()
    }

    /// Returns what ends the client's wait, unless it has to wait on.
    pub fn answer(&self, client: ClientId, view: &View) -> Option<Result<WakeUp>> {
        self.0.get(&client)?.answer(view)
    }
}

impl Waiter {
    pub fn new(
        session: SessionId,
        watches: BTreeSet<WatchId>,
        mode: WaitMode,
        dormancy_notices: Vec<Event>,
    ) -> Self {
        Self { session, watches, mode, dormancy_notices, progress: None }
    }

    fn answer(&self, view: &View) -> Option<Result<WakeUp>> {
        let index = view.store.session_index(&self.session);
        let (mut events, may_get_more) = match self.mode {
            WaitMode::Inbox => (self.free_events(view), true),
            WaitMode::Session if index.live.is_empty() && index.inbox.is_empty() => {
                let cancelled = self.watches(view).filter(|watch| watch.was_cancelled());
                (cancelled.flat_map(|watch| &watch.end).collect(), false)
            }
            WaitMode::Session => {
                let mut events = self.free_events(view);
                let has_news = events.iter().any(|event| event.kind != EventType::WatchesDormant);
                let is_group =
                    |id| view.store.watch(id).is_some_and(|it| it.source.as_group().is_some());
                if !has_news && index.live.difference(view.dormant).all(is_group) {
                    events.extend(self.dormancy_notices(view));
                }
                (events, true)
            }
            WaitMode::Next => {
                let mut events = self.events_of_watches(view);
                events.extend(self.blocks_of_members(view));
                if events.is_empty() {
                    events.extend(self.dormancy_notices(view));
                }
                (events, self.watches(view).next().is_some())
            }
            WaitMode::AllGood | WaitMode::Every => {
                let mut events = self.dormancy_notices(view);
                events.extend(self.blocks_of_members(view));
                if events.is_empty() && !self.has_all_results(view) {
                    return None;
                }
                events.extend(self.events_of_watches(view));
                (events, self.watches(view).next().is_some())
            }
        };
        events.sort_by_key(|event| event.id);
        events.dedup_by_key(|event| event.id);
        match view.store.wake_up(
            events.into_iter().cloned().collect(),
            Delivery::Collected,
            view.now,
        ) {
            Some(wake_up) => Some(Ok(wake_up)),
            None if may_get_more => None,
            None => Some(Err(self.adoption(view).unwrap_or(nothing_to_wait_for(&self.session)))),
        }
    }

    /// Returns the error for a wait whose watches another session has adopted, if one has.
    fn adoption(&self, view: &View) -> Option<Error> {
        let mut watches = self.watches.iter().filter_map(|id| view.store.watch(id));
        let Watch { id, session, .. } = watches.find(|watch| watch.session != self.session)?;
        Some(Error::new(Code::NothingToWaitFor, format!("session {session} has adopted {id}")))
    }

    /// Lists those of its watches that its session still has.
    fn watches<'a>(&'a self, view: &View<'a>) -> impl Iterator<Item = &'a Watch> {
        let watches = self.watches.iter().filter_map(|id| view.store.watch(id));
        watches.filter(|watch| watch.session == self.session)
    }

    fn free_events<'a>(&self, view: &View<'a>) -> Vec<&'a Event> {
        view.store.collectable(&self.session).filter(|event| view.inbox.is_free(event)).collect()
    }

    /// Lists each watch's unread events and its end, whoever else holds or has acknowledged them.
    fn events_of_watches<'a>(&'a self, view: &View<'a>) -> Vec<&'a Event> {
        self.watches(view)
            .flat_map(|watch| view.store.unread(&watch.id).chain(&watch.end))
            .filter(|event| !event.is_for_routes())
            .chain(self.reports_of_members(view))
            .chain(self.troubles_of_own_members(view))
            .collect()
    }

    /// Lists the unread reports that belong with the end of one of its groups.
    fn reports_of_members<'a>(&'a self, view: &View<'a>) -> impl Iterator<Item = &'a Event> {
        let ends = self.watches(view).flat_map(|watch| &watch.end);
        let members = ends.flat_map(|end| end.detail.members());
        let unread = members.flat_map(|member| view.store.unread(&member.watch));
        unread.filter(|event| event.is_report() && event.session == self.session)
    }

    /// Lists the unread events that say that a member which one of its groups made cannot be seen.
    /// Such a member has no waiter of its own.
    fn troubles_of_own_members<'a>(&'a self, view: &View<'a>) -> impl Iterator<Item = &'a Event> {
        let members = self.watches(view).flat_map(|watch| watch.source.own_members());
        let live = members.filter(|id| view.store.live_watch(id).is_some());
        let unread = live.flat_map(|id| view.store.unread(id));
        unread.filter(|event| event.kind == EventType::WatchBlind)
    }

    /// Lists the unread events that say that a member of one of its groups is blocked. The group
    /// would not end before somebody acts.
    fn blocks_of_members<'a>(&self, view: &View<'a>) -> Vec<&'a Event> {
        let all = view.store.with_awaited_members(&self.watches);
        let members = all.difference(&self.watches).filter_map(|id| view.store.live_watch(id));
        let unread = members.flat_map(|member| view.store.unread(&member.id));
        unread.filter(|event| event.outcome == Some(Outcome::Blocked)).collect()
    }

    /// Lists the notices whose watches are still dormant.
    fn dormancy_notices(&self, view: &View) -> Vec<&Event> {
        let is_dormant =
            |notice: &&Event| notice.watch.as_ref().is_some_and(|id| view.dormant.contains(id));
        self.dormancy_notices.iter().filter(is_dormant).collect()
    }

    /// Whether a wait for all its watches is over. A watch that is blocked has a result, too.
    fn has_all_results(&self, view: &View) -> bool {
        let result = |watch: &Watch| {
            let mut unread = view.store.unread(&watch.id).filter_map(|event| event.outcome);
            watch.outcome().or_else(|| unread.find(|&outcome| outcome == Outcome::Blocked))
        };
        let mut results = self.watches(view).filter_map(result);
        if self.mode == WaitMode::AllGood && results.any(|outcome| outcome != Outcome::Succeeded) {
            return true;
        }
        self.watches(view).all(|watch| !watch.is_live() || result(watch).is_some())
    }
}

fn nothing_to_wait_for(session: &SessionId) -> Error {
    Error::new(Code::NothingToWaitFor, format!("session {session} has nothing to wait for"))
        .hint("create a watch first, or name one that has ended to get its outcome again")
}
