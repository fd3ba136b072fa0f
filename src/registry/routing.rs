//! What sessions say about themselves, and what their hosts and routes say: the inputs of each gate.

use std::sync::Arc;

use super::state::gate::{self, Gate, Liveness};
use super::{Destination, Recipient, Registry, Timer};
use crate::Result;
use crate::agent::caller::Caller;
use crate::agent::route::{HostReply, HostState, Route};
use crate::base::environment::Environment;
use crate::base::id::{ClientId, SessionId, WakeId};
use crate::base::settings::Settings;
use crate::base::time::Period;
use crate::event::Event;
use crate::protocol::reply::Reach;
use crate::protocol::request::Request;

/// The time of a session's last call is kept only this exactly, so that not every call is a write.
const SEEN_PRECISION: Period = Period::hours(1);
/// How long a session that holds nothing is remembered after its last call.
const KEEP_RECIPIENT: Period = Period::hours(24);

impl Registry {
    /// Sets the session's route, or with no route goes back to its agent's own.
    pub fn choose_route(&mut self, caller: &Caller, mut route: Option<Route>) -> Result<()> {
        if let Some(route) = &mut route {
            route.prepare(caller)?;
        }
        let mut recipient = self.recipient_for(caller);
        // Outside an agent, no route is the same as no choice.
        let is_no_choice = route == Some(Route::None) && !caller.session.is_agent();
        recipient.chosen = route.filter(|_| !is_no_choice);
        recipient.timing = Settings::read(&caller.env)?.timing;
        self.give_environment(&mut recipient, &caller.env);
        self.store.put_recipient(recipient);
        self.withdraw_unpushable(&caller.session);
        self.with_gate(&caller.session, |gate, _| gate.note_new_route());
        Ok(())
    }

    /// Removes the events that only a route is given, if the session has none any more.
    pub(super) fn withdraw_unpushable(&mut self, session: &SessionId) {
        if !self.store.recipient(session).is_some_and(Recipient::is_wakeable) {
            for id in self.store.session_index(session).live.clone() {
                self.store.remove_unread(&id, Event::is_for_routes);
            }
        }
    }

    /// Notes what the session says that it is doing.
    pub fn report_state(&mut self, caller: &Caller, state: HostState) {
        let mut recipient = self.recipient_for(caller);
        recipient.state = state;
        recipient.is_stopped = match state {
            HostState::Aborted => true,
            HostState::Busy => false,
            HostState::Idle | HostState::Compacting => {
                recipient.is_stopped && recipient.chosen.is_none()
            }
        };
        self.store.put_recipient(recipient);
        self.with_gate(&caller.session, |gate, _| gate.reset_backoff());
    }

    /// Makes the client wait until the session's gate opens; the wake-up follows as an
    /// [`super::Effect::Relay`]. The client names the one that its host has `taken` since its last call.
    pub fn relay(&mut self, client: ClientId, caller: &Caller, taken: Option<WakeId>) {
        self.store.put_recipient(Recipient { has_had_relay: true, ..self.recipient_for(caller) });
        self.deliver(&caller.session, |gate, cx| gate.relay(client, taken, cx));
    }

    /// Notes that the session's host has announced something.
    pub fn host_changed(&mut self, session: &SessionId) {
        self.with_gate(session, |gate, _| gate.note_host_change());
    }

    /// Takes the result of [`super::Effect::CheckHost`].
    pub fn host_checked(&mut self, session: &SessionId, reply: Result<HostReply>) {
        self.deliver(session, |gate, cx| gate.host_checked(reply, cx));
    }

    /// Takes the result of [`super::Effect::Push`].
    pub fn pushed(&mut self, session: &SessionId, result: Result<()>) {
        self.deliver(session, |gate, cx| gate.pushed(result, cx));
    }

    /// Says how the caller will be woken, if it has a route. With that comes any host that the
    /// broker should check before it passes this on.
    pub fn reach(&self, caller: &Caller) -> Option<(Reach, Option<Destination>)> {
        let recipient = self.store.recipient(&caller.session)?;
        let route = match (&recipient.chosen, &caller.route) {
            (None, Some(route @ Route::Unwakeable { .. })) => route,
            _ if self.is_relayed(recipient) => {
                return Some((Reach::Turn("thatch's extension".to_owned()), None));
            }
            _ => recipient.route(),
        };
        match route.obstacle() {
            Some(obstacle) => Some((Reach::Blocked(obstacle), None)),
            None if !route.is_direct() => None,
            None if recipient.chosen.is_some() => Some((Reach::Push(route.to_string()), None)),
            None => {
                Some((Reach::Turn(route.to_string()), Some(recipient.destination(&self.store))))
            }
        }
    }

    /// Notes where the caller can be woken.
    pub(super) fn update_recipient(&mut self, caller: &Caller, request: &Request) {
        let is_known = self.store.recipient(&caller.session).is_some();
        if caller.session.is_private() || (!is_known && caller.route.is_none()) {
            return;
        }
        let mut recipient = self.recipient_for(caller);
        if let Some(route) = &caller.route {
            // One call that could not be woken says nothing against the session.
            if !is_known || !matches!(route, Route::Unwakeable { .. }) {
                recipient.host = route.clone();
            }
        }
        if self.now.since(recipient.seen) > SEEN_PRECISION {
            recipient.seen = self.now;
        }
        if request.leaves_watch() {
            recipient.timing =
                Settings::read(&caller.env).map_or(recipient.timing, |settings| settings.timing);
            recipient.project = caller.project.clone().or(caller.dir.clone());
        }
        self.with_gate(&caller.session, |gate, _| {
            if caller.route.is_some() {
                gate.note_call();
            }
        });
        // A chosen route keeps the environment of its choice, and borrows none unasked.
        let takes_environment = match recipient.chosen {
            None => caller.route.is_some(),
            Some(_) => {
                matches!(request, Request::SessionResume) && recipient.lacks_secrets(&self.store)
            }
        };
        if takes_environment {
            self.give_environment(&mut recipient, &caller.env);
        }
        self.store.put_recipient(recipient);
    }

    pub(super) fn attempt_delivery(&mut self, session: &SessionId) {
        self.deliver(session, Gate::attempt);
    }

    pub(super) fn dismiss_relay(&mut self, client: ClientId) {
        for (session, gate) in &mut self.gates {
            if gate.dismiss_relay(client) {
                self.store.mark_session_dirty(session);
            }
        }
    }

    pub(super) fn is_relayed(&self, recipient: &Recipient) -> bool {
        self.gates.get(&recipient.session).is_some_and(|gate| gate.is_relayed(recipient))
    }

    /// Says why the session's events are still in its inbox.
    pub(super) fn hold_reason(&self, session: &SessionId) -> String {
        let Self { store, inbox, waiters, now, .. } = self;
        match (store.recipient(session), self.gates.get(session)) {
            (Some(recipient), Some(gate)) if recipient.is_wakeable() => {
                gate.hold_reason(recipient, &gate::View { store, inbox, waiters, now: *now })
            }
            _ => "waiting to be collected".to_owned(),
        }
    }

    /// Brings the session's gate and its timers in line with the store, once a step is final.
    pub(super) fn sync_gate(&mut self, session: &SessionId) {
        let (mut next_attempt, mut forget_at) = (None, None);
        if let Some(recipient) = self.store.recipient(session).cloned() {
            let index = self.store.session_index(session);
            let holds_nothing = index.live.is_empty()
                && index.inbox.is_empty()
                && self.inbox.being_pushed(session).is_empty();
            let (gate, mut cx) = self.gate(session);
            if holds_nothing && recipient.chosen.is_none() && !gate.has_relay() {
                forget_at = Some(recipient.seen + KEEP_RECIPIENT);
            }
            next_attempt = gate.sync(&recipient, &mut cx);
        } else {
            let Some(gate) = self.gates.remove(session) else { return };
            gate.close(&mut self.inbox, &mut self.effects);
        }
        self.timers.set(Timer::Gate(session.clone()), next_attempt);
        self.timers.set(Timer::Recipient(session.clone()), forget_at);
    }

    /// Takes a delivery one stage further, and ends the session if that shows it to be gone.
    fn deliver(
        &mut self,
        session: &SessionId,
        stage: impl FnOnce(&mut Gate, &mut gate::Context) -> Liveness,
    ) {
        // Another session may have adopted the events, and gets them if this push fails.
        for &id in self.inbox.being_pushed(session) {
            if let Some(owner) = self.store.event(id).map(|event| event.session.clone()) {
                self.store.mark_session_dirty(&owner);
            }
        }
        match self.with_gate(session, stage) {
            Liveness::Alive => {}
            Liveness::Dead => self.end_dead_session(session),
            Liveness::Deleted => self.end_deleted_session(session),
        }
    }

    /// Changes the session's gate, and has it synced when the step finishes.
    fn with_gate<T>(
        &mut self,
        session: &SessionId,
        change: impl FnOnce(&mut Gate, &mut gate::Context) -> T,
    ) -> T {
        self.store.mark_session_dirty(session);
        let (gate, mut cx) = self.gate(session);
        change(gate, &mut cx)
    }

    fn gate(&mut self, session: &SessionId) -> (&mut Gate, gate::Context<'_>) {
        let Self { gates, store, inbox, effects, waiters, now, grace_until, .. } = self;
        let gate = gates.entry(session.clone()).or_insert_with(|| Gate::new(session.clone()));
        (
            gate,
            gate::Context { store, inbox, effects, waiters, now: *now, grace_until: *grace_until },
        )
    }

    fn give_environment(&mut self, recipient: &mut Recipient, env: &Environment) {
        let is_used = recipient.route().uses_environment();
        recipient.environment =
            is_used.then(|| self.store.intern(Arc::new(env.clone()), &mut self.random));
    }

    /// Returns a copy of the caller's recipient, or a new one.
    fn recipient_for(&self, caller: &Caller) -> Recipient {
        self.store.recipient(&caller.session).cloned().unwrap_or_else(|| Recipient {
            project: caller.project.clone().or(caller.dir.clone()),
            ..Recipient::new(caller.session.clone(), &caller.env, self.now)
        })
    }
}
