//! What sessions say about themselves: who they are, how to reach them, and what they are doing.

use std::sync::Arc;

use super::gate::Phase;
use super::{Destination, Effect, Recipient, Registry};
use crate::agent::caller::Caller;
use crate::agent::route::{HostState, Route};
use crate::base::environment::Environment;
use crate::base::id::{ClientId, SessionId, WakeId};
use crate::base::settings::Settings;
use crate::base::time::Period;
use crate::protocol::reply::Reach;
use crate::protocol::request::Request;
use crate::{Code, Error, Result};

/// So that not every call is a write.
const SEEN_PRECISION: Period = Period::hours(1);

impl Registry {
    /// Notes where the caller can be woken.
    pub(super) fn greet(&mut self, caller: &Caller, request: &Request) {
        let is_known = self.store.recipient(&caller.session).is_some();
        if caller.session.is_private() || (!is_known && caller.route.is_none()) {
            return;
        }
        let mut recipient = self.recipient_for(caller);
        // One call that could not be woken says nothing against the session.
        let replaces_known = |route: &&Route| !is_known || !matches!(route, Route::Deaf { .. });
        if let Some(route) = caller.route.as_ref().filter(replaces_known) {
            recipient.host = route.clone();
        }
        if self.now.since(recipient.seen) > SEEN_PRECISION {
            recipient.seen = self.now;
        }
        if request.leaves_watch() {
            recipient.timing = Settings::read(&caller.env).map_or(recipient.timing, |s| s.timing);
            recipient.project = caller.project.clone().or(caller.dir.clone());
        }
        let gate = self.gate(&caller.session);
        if caller.route.is_some() {
            gate.reset_backoff();
            gate.seen = HostState::Busy;
        }
        // A chosen route keeps the environment of its choice, and borrows none unasked.
        let takes_environment = match recipient.chosen {
            None => caller.route.is_some(),
            Some(_) => matches!(request, Request::SessionResume) && self.lacks_secrets(&recipient),
        };
        if takes_environment {
            self.give_environment(&mut recipient, &caller.env);
        }
        self.store.put_recipient(recipient);
    }

    /// None goes back to the agent's own. Can be undone.
    pub fn choose_route(&mut self, caller: &Caller, mut route: Option<Route>) -> Result<()> {
        if let Some(Route::Command { words, dir }) = &mut route {
            words.check()?;
            *dir = caller.resolve(dir)?;
        }
        let mut recipient = self.recipient_for(caller);
        // Outside an agent, no route is the same as no choice.
        let is_moot = route == Some(Route::None) && !caller.session.is_agent();
        recipient.chosen = route.filter(|_| !is_moot);
        recipient.timing = Settings::read(&caller.env)?.timing;
        self.give_environment(&mut recipient, &caller.env);
        self.store.put_recipient(recipient);
        let gate = self.gate(&caller.session);
        gate.reset_backoff();
        gate.doubt_sensing();
        Ok(())
    }

    pub fn report_state(&mut self, caller: &Caller, state: HostState) {
        let mut recipient = self.recipient_for(caller);
        recipient.state = state;
        recipient.is_stopped = match state {
            HostState::Aborted => true,
            HostState::Busy => false,
            _ => recipient.is_stopped && recipient.chosen.is_none(),
        };
        self.store.put_recipient(recipient);
        self.gate(&caller.session).reset_backoff();
    }

    /// A relay waits for the gate to open; the wake-up follows as an [`Effect::Relay`]. It says
    /// what its host has `taken` since the last one. Anything else was declined.
    pub fn relay(&mut self, client: ClientId, caller: &Caller, taken: Option<WakeId>) {
        let session = &caller.session;
        let recipient = Recipient { has_had_relay: true, ..self.recipient_for(caller) };
        let is_taken =
            recipient.handed.as_ref().is_some_and(|handed| Some(&handed.id) == taken.as_ref());
        self.store.put_recipient(recipient);
        let gate = self.gate(session);
        gate.doubt_sensing();
        let (was_relayed, replaced) =
            (matches!(gate.phase, Phase::Relayed(_)), gate.relay.replace(client));
        if is_taken {
            self.delivered(session);
        } else if was_relayed {
            self.undelivered(session, Error::new(Code::Refused, "the host was not ready"));
        } else {
            self.gate(session).reset_backoff();
        }
        if let Some(old) = replaced.filter(|&old| old != client) {
            let error = Error::new(Code::Refused, "another relay has taken over this session");
            self.effects.push(Effect::Answer(old, Err(error)));
        }
    }

    pub(super) fn dismiss_relay(&mut self, client: ClientId) {
        for (session, gate) in &mut self.gates {
            if gate.relay.take_if(|relay| *relay == client).is_some() {
                self.store.dirty_sessions.insert(session.clone());
            }
        }
    }

    /// How the caller will be woken, and a host that should confirm it. None if it will not be.
    pub fn reach(&self, caller: &Caller) -> Option<(Reach, Option<Destination>)> {
        let recipient = self.store.recipient(&caller.session)?;
        let route = match (&recipient.chosen, &caller.route) {
            (None, Some(deaf @ Route::Deaf { .. })) => deaf,
            _ if self.is_relayed(recipient) => {
                return Some((Reach::Turn("thatch's extension".to_owned()), None));
            }
            _ => recipient.route(),
        };
        match route.obstacle() {
            Some(obstacle) => Some((Reach::Blocked(obstacle), None)),
            None if !route.is_direct() => None,
            None if recipient.chosen.is_some() => Some((Reach::Push(route.to_string()), None)),
            None => Some((Reach::Turn(route.to_string()), Some(self.destination(recipient)))),
        }
    }

    /// Whether a relay is waiting, or is about to be again.
    pub(super) fn is_relayed(&self, recipient: &Recipient) -> bool {
        let gate = self.gates.get(&recipient.session).filter(|_| recipient.chosen.is_none());
        gate.is_some_and(|gate| gate.relay.is_some() || matches!(gate.phase, Phase::Relayed(_)))
    }

    pub(super) fn destination(&self, recipient: &Recipient) -> Destination {
        let saved = self.store.environment(recipient.environment);
        Destination {
            session: recipient.session.clone(),
            route: recipient.route().clone(),
            env: saved.map(|saved| Arc::clone(&saved.env)).unwrap_or_default(),
        }
    }

    /// Whether its route has only the public part of its environment.
    pub(super) fn lacks_secrets(&self, recipient: &Recipient) -> bool {
        let saved = self.store.environment(recipient.environment);
        recipient.route().uses_environment() && saved.is_none_or(|saved| !saved.is_whole)
    }

    fn give_environment(&mut self, recipient: &mut Recipient, env: &Environment) {
        let is_used = recipient.route().uses_environment();
        recipient.environment =
            is_used.then(|| self.store.intern(Arc::new(env.clone()), &mut self.random));
    }

    pub(super) fn change_recipient(
        &mut self,
        session: &SessionId,
        change: impl FnOnce(&mut Recipient),
    ) {
        if let Some(mut recipient) = self.store.recipient(session).cloned() {
            change(&mut recipient);
            self.store.put_recipient(recipient);
        }
    }

    fn recipient_for(&self, caller: &Caller) -> Recipient {
        self.store.recipient(&caller.session).cloned().unwrap_or_else(|| Recipient {
            project: caller.project.clone().or(caller.dir.clone()),
            ..Recipient::new(caller.session.clone(), &caller.env, self.now)
        })
    }
}
