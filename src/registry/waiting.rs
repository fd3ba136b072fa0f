//! Waiting for events, collecting them and acknowledging them.

use std::collections::BTreeSet;

use super::state::waiters::{View, WaitMode, Waiter};
use super::{Effect, Registry, Timer, Watch};
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, EventId, SessionId, WatchId};
use crate::base::time::Period;
use crate::event::WakeUp;
use crate::protocol::request::Wait;
use crate::report::wake_up::Delivery;
use crate::source::Finding;
use crate::{Code, Error, Result};

impl Registry {
    /// Makes the client wait for these watches. The wake-up follows as an [`Effect::Answer`].
    pub fn wait(&mut self, client: ClientId, caller: &Caller, wait: Wait<WatchId>) -> Result<()> {
        let mode = match (wait.all, wait.ids.is_empty()) {
            (true, _) => WaitMode::AllGood,
            (false, true) => WaitMode::Session,
            (false, false) => WaitMode::Next,
        };
        let watches = if wait.ids.is_empty() {
            self.all_owed(&caller.session, "watch wait ID")?
        } else {
            let owned = wait.ids.iter().map(|id| Ok(self.owned(&caller.session, id)?.id.clone()));
            owned.collect::<Result<_>>()?
        };
        self.add_waiter(client, caller, watches, mode, wait.timeout);
        Ok(())
    }

    /// Makes the client wait for whatever reaches the inbox.
    pub fn take(&mut self, client: ClientId, caller: &Caller, timeout: Option<Period>) {
        self.add_waiter(client, caller, BTreeSet::new(), WaitMode::Inbox, timeout);
    }

    /// Returns all that can be collected, and leaves it in the inbox.
    pub fn peek(&self, session: &SessionId) -> Option<WakeUp> {
        let saved = self.store.collectable(session).filter(|event| self.store.has_saved(event));
        self.store.wake_up(saved.cloned().collect(), Delivery::Collected, self.now)
    }

    /// Renders a finding as a wake-up of the session, without putting it in the inbox.
    pub fn wake_up_for(
        &mut self,
        session: &SessionId,
        target: String,
        finding: Finding,
    ) -> Option<WakeUp> {
        WakeUp::of(vec![self.store.new_event(session, target, finding, self.now)], self.now)
    }

    /// Removes events that the session has received.
    pub fn acknowledge(&mut self, session: &SessionId, events: &[EventId]) {
        // The group of an `until` is in no journal, so its members' ends have stayed until now.
        let received = events.iter().filter_map(|&id| self.store.event(id));
        let own = received.filter(|event| session.is_private() && event.session == *session);
        for detail in own.map(|event| event.detail.clone()).collect::<Vec<_>>() {
            self.remove_repeated_ends(&detail);
        }
        self.inbox.acknowledge(&mut self.store, session, events);
    }

    /// Whether the watch is live or has something unread.
    pub(crate) fn is_owed(&self, id: &WatchId) -> bool {
        self.store.live_watch(id).is_some() || self.store.unread(id).next().is_some()
    }

    /// Lists what a wait with no ids means: every watch that is live or has something unread. The
    /// default session is refused, with `usage` as the command to run instead.
    pub(crate) fn all_owed(&self, session: &SessionId, usage: &str) -> Result<BTreeSet<WatchId>> {
        if session.is_default() {
            let message = "say what to wait for: unrelated scripts share the default session";
            return Err(Error::new(Code::Usage, message)
                .hint(format!("use thatch {usage}, or name a session with --session")));
        }
        let unread = self.store.inbox(session).filter_map(|event| event.watch.as_ref());
        Ok(self.store.session_index(session).live.iter().chain(unread).cloned().collect())
    }

    /// Starts the client's wait, in place of any earlier one.
    pub(crate) fn add_waiter(
        &mut self,
        client: ClientId,
        caller: &Caller,
        mut watches: BTreeSet<WatchId>,
        mode: WaitMode,
        timeout: Option<Period>,
    ) {
        self.dismiss_waiter(client);
        // Of several, an end that was collected before is not "the next".
        if mode == WaitMode::Next && watches.iter().any(|id| self.is_owed(id)) {
            watches.retain(|id| self.is_owed(id));
        }
        let with_members = self.store.with_awaited_members(&watches);
        let notices = with_members.iter().filter_map(|id| self.dormancy_event(id)).collect();
        for id in &with_members {
            self.recheck_block(id);
        }
        self.timers.set(Timer::Waiter(client), timeout.map(|timeout| self.now + timeout));
        self.store.mark_session_dirty(&caller.session);
        // This shows the client its first progress.
        if let Some(id) = caller.session.private_watch() {
            self.store.mark_watch_dirty(&id);
        }
        self.waiters.insert(client, Waiter::new(caller.session.clone(), watches, mode, notices));
    }

    /// Ends the client's wait, and offers again whatever it did not acknowledge.
    pub(super) fn dismiss_waiter(&mut self, client: ClientId) {
        self.remove_waiter(client);
        self.inbox.release(&mut self.store, client);
    }

    pub(super) fn time_out(&mut self, client: ClientId) {
        let watches = self.waiters.watches_of(client);
        let message = match self.store.with_awaited_members(&watches).len() {
            0 | 1 => "timed out".to_owned(),
            _ => format!("timed out waiting for {}", self.late(&watches)),
        };
        self.answer(client, Err(Error::new(Code::Timeout, message)));
    }

    /// Answers each waiter in these sessions whose wait is over.
    pub(super) fn serve_waiters(&mut self, sessions: &BTreeSet<SessionId>) {
        if sessions.is_empty() {
            return;
        }
        // The `until` of a group waits in a session of its own, for what happens in another.
        let of_groups =
            self.store.groups().map(|group| &group.session).filter(|it| it.is_private());
        let sessions = sessions.iter().chain(of_groups).cloned().collect();
        for client in self.waiters.clients_in(&sessions) {
            let Self { store, inbox, dormant, now, .. } = &*self;
            match self.waiters.answer(client, &View { store, inbox, dormant, now: *now }) {
                // Nobody is told of what a crash could still take back.
                Some(Ok(wake_up)) if !wake_up.events.iter().all(|event| store.has_saved(event)) => {
                    self.store.mark_session_dirty(&wake_up.session);
                }
                Some(answer) => self.answer(client, answer),
                None => {}
            }
        }
    }

    /// Fetches blocked work again for a new waiter. The block may have been reported already, or
    /// been lifted since.
    fn recheck_block(&mut self, id: &WatchId) {
        let is_blocked =
            |watch: &&Watch| watch.source.as_delegated().is_some_and(|work| work.is_blocked());
        let Some(mut watch) = self.store.live_watch(id).filter(is_blocked).cloned() else { return };
        if let Some(work) = watch.source.as_delegated_mut() {
            work.forget_asks();
        }
        self.record(watch, Vec::new());
        // A fetch in flight may have seen an ask that has been answered since.
        self.suspend_polling(id);
        self.resume_polling(id);
    }

    fn answer(&mut self, client: ClientId, answer: Result<WakeUp>) {
        self.remove_waiter(client);
        if let Ok(wake_up) = &answer {
            self.inbox.lease(client, &wake_up.events);
        }
        self.effects.push(Effect::Answer(client, answer));
    }

    fn remove_waiter(&mut self, client: ClientId) {
        // What it was waiting for may be pushed now.
        if let Some(session) = self.waiters.remove(client)
            && self.gates.contains_key(&session)
        {
            self.store.mark_session_dirty(&session);
        }
        self.timers.set(Timer::Waiter(client), None);
    }
}
