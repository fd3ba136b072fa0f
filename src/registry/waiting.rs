//! Clients that block until there is a wake-up.
//!
//! What a waiter is handed stays in the inbox, leased, until it is acknowledged. So a waiter that
//! dies loses nothing, and meanwhile only those who wait for that very watch are offered the event.

use std::collections::{BTreeMap, BTreeSet};

use super::timers::Timer;
use super::{Effect, Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, EventId, SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Period;
use crate::event::{Event, WakeUp};
use crate::protocol::reply::Progress;
use crate::protocol::request::Wait;
use crate::source::event_type::EventType;
use crate::{Code, Error, Result};

pub(super) struct Waiter {
    pub session: SessionId,
    pub watches: BTreeSet<WatchId>,
    pub goal: WaitMode,
    /// What it is told of those of its watches that are dormant.
    dormancies: Vec<Event>,
    /// The last that it was shown.
    progress: Option<Progress>,
}

/// What ends a wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WaitMode {
    /// Anything in the inbox, however long that takes.
    Inbox,
    /// Anything in the inbox, for as long as the session has a watch.
    Session,
    /// Anything from one of the watches.
    Next,
    /// The end of each of the watches, or the first bad one.
    AllGood,
    /// A result from each of the watches.
    Every,
}

impl Registry {
    /// The wake-up follows as an [`Effect::Answer`].
    pub fn wait(&mut self, client: ClientId, caller: &Caller, wait: Wait<WatchId>) -> Result<()> {
        let goal = match (wait.all, wait.ids.is_empty()) {
            (true, _) => WaitMode::AllGood,
            (false, true) => WaitMode::Session,
            (false, false) => WaitMode::Next,
        };
        let watches = if wait.ids.is_empty() {
            self.awaited(&caller.session, "watch wait ID")?
        } else {
            let owned = wait.ids.iter().map(|id| Ok(self.owned(&caller.session, id)?.id.clone()));
            owned.collect::<Result<_>>()?
        };
        self.add_waiter(client, caller, watches, goal, wait.timeout);
        Ok(())
    }

    /// As [`Self::wait`], for whatever reaches the inbox.
    pub fn take(&mut self, client: ClientId, caller: &Caller, timeout: Option<Period>) {
        self.add_waiter(client, caller, BTreeSet::new(), WaitMode::Inbox, timeout);
    }

    pub fn acknowledge(&mut self, session: &SessionId, events: &[EventId]) {
        for &id in events {
            if self.store.event(id).is_none_or(|event| event.session == *session) {
                self.leases.remove(&id);
                self.store.remove_event(id);
            }
        }
    }

    /// What a wait with no ids means: every watch that is live or has something unread.
    pub(super) fn awaited(&self, session: &SessionId, with_id: &str) -> Result<BTreeSet<WatchId>> {
        if session.is_default() {
            let message = "say what to wait for: unrelated scripts share the default session";
            return Err(Error::new(Code::Usage, message)
                .hint(format!("use thatch {with_id}, or name a session with --session")));
        }
        let unread = self.store.inbox(session).filter_map(|event| event.watch.as_ref());
        Ok(self.store.session_index(session).live.iter().chain(unread).cloned().collect())
    }

    pub(super) fn add_waiter(
        &mut self,
        client: ClientId,
        caller: &Caller,
        mut watches: BTreeSet<WatchId>,
        goal: WaitMode,
        timeout: Option<Period>,
    ) {
        self.dismiss_waiter(client);
        // Of several, an end that was collected before is not "the next".
        let is_owed = |id: &WatchId| self.is_owed(id);
        if goal == WaitMode::Next && watches.iter().any(is_owed) {
            watches.retain(is_owed);
        }
        let dormancies = watches.iter().filter_map(|id| self.dormancy_of(id)).collect();
        watches.iter().for_each(|id| self.recheck_block(id));
        self.timers.set(Timer::Waiter(client), timeout.map(|timeout| self.now + timeout));
        self.store.dirty_sessions.insert(caller.session.clone());
        caller.session.private_watch().inspect(|id| self.store.touch(id));
        let session = caller.session.clone();
        self.waiters.insert(client, Waiter { session, watches, goal, dormancies, progress: None });
    }

    /// Whether its session has yet to hear the last of it.
    pub(super) fn is_owed(&self, id: &WatchId) -> bool {
        self.store.live_watch(id).is_some() || self.store.unread(id).next().is_some()
    }

    /// Shows the owner of a private watch how it is getting on, if that has changed.
    pub(super) fn tell_progress(&mut self, id: &WatchId) -> Option<()> {
        let watch = self.store.live_watch(id)?;
        let client = *self.owners.get(&watch.session)?;
        let waiter = self.waiters.get_mut(&client)?;
        let failure = self.pollers.get(id)?.failure.as_ref();
        let progress = Progress {
            target: watch.source.target(),
            status: watch.source.status(),
            checks: watch.source.checks(),
            trouble: failure.map(|failure| failure.error.to_string()),
        };
        let is_new = waiter.progress.replace(progress.clone()).as_ref() != Some(&progress);
        is_new.then(|| self.effects.push(Effect::Progress(client, progress)))
    }

    /// A block may have been heard of already, or lifted since. The waiter gets today's truth.
    fn recheck_block(&mut self, id: &WatchId) {
        let blocked = self.store.live_watch(id).filter(|watch| watch.source.is_blocked());
        if let Some(mut watch) = blocked.cloned() {
            watch.source.forget_block();
            self.record(watch, Vec::new());
            // A look in flight may have seen an ask that has been answered since.
            self.hold(id);
            self.await_next_look(id);
            self.nudge(id);
        }
    }

    /// Whatever the client did not acknowledge is on offer again.
    pub(super) fn dismiss_waiter(&mut self, client: ClientId) {
        self.remove_waiter(client);
        for (id, _) in self.leases.extract_if(.., |_, holder| *holder == client) {
            let session = self.store.event(id).map(|event| event.session.clone());
            self.store.dirty_sessions.extend(session);
        }
    }

    pub(super) fn time_out(&mut self, client: ClientId) {
        self.answer(client, Err(Error::new(Code::Timeout, "timed out")));
    }

    /// Whether it is in nobody's hands.
    pub(super) fn is_free(&self, event: &Event) -> bool {
        !self.leases.contains_key(&event.id) && !self.is_in_flight(event)
    }

    pub(super) fn serve_waiters(&mut self, dirty_sessions: &BTreeSet<SessionId>) {
        if dirty_sessions.is_empty() {
            return;
        }
        let concerned =
            self.waiters.iter().filter(|(_, waiter)| dirty_sessions.contains(&waiter.session));
        for client in concerned.map(|(&client, _)| client).collect::<Vec<_>>() {
            match self.offer(&self.waiters[&client]) {
                // Nobody is told of what a crash could still take back.
                Some(Ok(offer))
                    if !offer.events.iter().all(|event| self.store.has_saved(event)) =>
                {
                    self.store.dirty_sessions.insert(offer.session);
                }
                Some(answer) => self.answer(client, answer),
                None => {}
            }
        }
    }

    fn answer(&mut self, client: ClientId, answer: Result<WakeUp>) {
        self.remove_waiter(client);
        for event in answer.iter().flat_map(|wake_up| &wake_up.events) {
            self.leases.entry(event.id).or_insert(client);
        }
        self.effects.push(Effect::Answer(client, answer));
    }

    /// What it was waiting for is free for the gate again.
    fn remove_waiter(&mut self, client: ClientId) {
        let session = self.waiters.remove(&client).map(|waiter| waiter.session);
        self.store
            .dirty_sessions
            .extend(session.filter(|session| self.gates.contains_key(session)));
        self.timers.set(Timer::Waiter(client), None);
    }

    /// None while the waiter has to wait on.
    fn offer(&self, waiter: &Waiter) -> Option<Result<WakeUp>> {
        let Waiter { session, watches, goal, .. } = waiter;
        let is_free = |event: &&Event| self.is_free(event);
        let watches = || watches.iter().filter_map(|id| self.owned(session, id).ok());
        let session_index = self.store.session_index(session);
        let is_over = session_index.live.is_empty() && session_index.inbox.is_empty();
        let is_dormant = |id: &WatchId| self.dormant.contains(id);
        let dormancies = waiter.dormancies.iter();
        let dormancies: Vec<_> = dormancies.filter(|it| it.watch.iter().any(is_dormant)).collect();

        let mut events: Vec<_> = match goal {
            WaitMode::Session if is_over => watches()
                .filter(|watch| watch.was_cancelled())
                .flat_map(|watch| &watch.end)
                .collect(),
            WaitMode::Session | WaitMode::Inbox => {
                self.store.inbox(session).filter(is_free).collect()
            }
            _ if !self.is_reached(*goal, watches) && dormancies.is_empty() => return None,
            _ => {
                watches().flat_map(|watch| self.store.unread(&watch.id).chain(&watch.end)).collect()
            }
        };
        let is_in_vain = match goal {
            WaitMode::Inbox => false,
            WaitMode::Session => {
                events.iter().all(|event| event.kind == EventType::WatchesDormant)
                    && session_index.live.iter().all(is_dormant)
            }
            WaitMode::Next => events.is_empty(),
            WaitMode::AllGood | WaitMode::Every => true,
        };
        if is_in_vain {
            events.extend(dormancies);
        }
        let in_order: BTreeMap<_, _> = events.into_iter().map(|event| (event.id, event)).collect();
        let is_hopeless = match goal {
            WaitMode::Inbox => false,
            WaitMode::Session => is_over,
            _ => watches().next().is_none(),
        };
        match WakeUp::of(in_order.into_values().cloned().collect(), self.now) {
            None if is_hopeless => Some(Err(nothing_to_wait_for(session))),
            wake_up => wake_up.map(Ok),
        }
    }

    fn is_reached<'a, W: Iterator<Item = &'a Watch>>(
        &self,
        goal: WaitMode,
        watches: impl Fn() -> W,
    ) -> bool {
        let result = |watch: &Watch| {
            let mut unread = self.store.unread(&watch.id).filter_map(|event| event.outcome);
            watch.outcome().or_else(|| unread.find(|&outcome| outcome == Outcome::Blocked))
        };
        let is_bad = |outcome| outcome != Outcome::Succeeded;
        match goal {
            WaitMode::AllGood if watches().filter_map(result).any(is_bad) => true,
            WaitMode::AllGood | WaitMode::Every => {
                watches().all(|watch| !watch.is_live() || result(watch).is_some())
            }
            _ => true,
        }
    }
}

fn nothing_to_wait_for(session: &SessionId) -> Error {
    Error::new(Code::NothingToWaitFor, format!("session {session} has nothing to wait for"))
        .hint("create a watch first, or name one that has ended to get its outcome again")
}
