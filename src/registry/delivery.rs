//! One attempt to wake a session: ask the host, hand over the batch, and take its answer.

use std::mem;

use super::gate::{Failures, Phase};
use super::recipient::Handed;
use super::{Effect, Recipient, Registry};
use crate::agent::route::{HostState, Route, Sensed, gone};
use crate::base::id::{EventId, SessionId};
use crate::base::time::Period;
use crate::event::{Event, WakeUp};
use crate::report::wake_up::PushContext;
use crate::{Error, Result};

/// A host that is not idle is asked again after a tenth of the time that it has been held.
const SHORTEST_RECHECK: Period = Period::millis(200);
const LONGEST_RECHECK: Period = Period::seconds(2);
const FIRST_RETRY: Period = Period::millis(500);
pub(super) const LONGEST_PAUSE: Period = Period::seconds(30);
const RELAY_PATIENCE: Period = Period::seconds(60);
/// In bytes. Codex takes it as one argument, and Linux allows that 128 KiB.
const LONGEST_PUSH: usize = 100_000;

impl Registry {
    /// The host announced something that may concern the session.
    pub fn alert(&mut self, session: &SessionId) {
        let gate = self.gate(session);
        gate.is_alerted = true;
        gate.doubt_sensing();
    }

    pub fn sensed(&mut self, session: &SessionId, sensed: Result<Sensed>) {
        let gate = self.gate(session);
        let Phase::Sensing { is_outdated } = gate.phase else { return };
        gate.phase = Phase::Resting;
        match sensed {
            Ok(Sensed::Received) => self.delivered(session),
            _ if is_outdated => {}
            Ok(Sensed::Deleted) => self.end_deleted_session(session),
            Ok(Sensed::Is(state)) => self.act_on(session, state),
            Err(error) => self.undelivered(session, error),
        }
    }

    /// Ok is the route's acknowledgement.
    pub fn pushed(&mut self, session: &SessionId, result: Result<()>) {
        match result {
            _ if !matches!(self.gate(session).phase, Phase::Pushing) => {}
            Ok(()) => self.delivered(session),
            Err(error) => self.undelivered(session, error),
        }
    }

    /// Tries to push the session's events, now that its gate's timer is due.
    pub(super) fn attempt_delivery(&mut self, session: &SessionId) {
        let Some(recipient) = self.store.recipient(session).cloned() else { return };
        let (route, is_relayed) = (recipient.route(), self.is_relayed(&recipient));
        let gate = self.gate(session);
        gate.is_alerted = false;
        match gate.phase {
            Phase::Relayed(_) => self.undelivered(session, gone("its extension did not answer")),
            Phase::Resting if is_relayed => self.act_on(session, recipient.reported()),
            Phase::Resting if route.is_sensed() => {
                gate.phase = Phase::Sensing { is_outdated: false };
                let doubt = recipient.handed.as_ref().map(|handed| handed.id.clone());
                self.effects.push(Effect::Sense(self.destination(&recipient), doubt));
            }
            Phase::Resting if route.is_direct() => self.act_on(session, recipient.reported()),
            Phase::Resting => self.undelivered(session, gone("its extension is not running")),
            _ => {}
        }
    }

    /// Sends off a batch that was cleared in this step.
    pub(super) fn dispatch_cleared(&mut self, recipient: &Recipient) {
        let Some(gate) = self.gates.get_mut(&recipient.session) else { return };
        let wake_up = match mem::take(&mut gate.phase) {
            Phase::Cleared(wake_up) => *wake_up,
            other => return gate.phase = other,
        };
        // Nobody is told of what a crash could still take back.
        if !self.store.is_saved() {
            gate.not_before = self.now + super::SAVE_RETRY;
        } else if let Some(relay) = gate.relay.take_if(|_| recipient.chosen.is_none()) {
            gate.phase = Phase::Relayed(self.now + RELAY_PATIENCE);
            self.effects.push(Effect::Relay(relay, wake_up));
        } else {
            gate.phase = Phase::Pushing;
            self.effects.push(Effect::Push(self.destination(recipient), wake_up));
        }
    }

    pub(super) fn delivered(&mut self, session: &SessionId) {
        let mut handed = None;
        self.change_recipient(session, |recipient| handed = recipient.handed.take());
        let (events, is_provisional) =
            handed.map(|handed| (handed.events, handed.is_provisional)).unwrap_or_default();
        if events.iter().filter_map(|&id| self.store.event(id)).all(Event::is_news) {
            self.count_news_push(session);
        }
        if is_provisional {
            self.keep_in_inbox(session, events);
        } else {
            self.acknowledge(session, &events);
        }
        let gate = self.gate(session);
        (gate.phase, gate.gathering_since) = (Phase::Resting, None);
        gate.push_context = PushContext::default();
        gate.reset_backoff();
    }

    fn keep_in_inbox(&mut self, session: &SessionId, events: Vec<EventId>) {
        let unread = self.store.session_index(session).inbox.clone();
        self.change_recipient(session, |recipient| {
            recipient.pushed_provisionally.extend(events);
            recipient.pushed_provisionally.retain(|event| unread.contains(event));
        });
    }

    pub(super) fn undelivered(&mut self, session: &SessionId, error: Error) {
        let now = self.now;
        let gate = self.gate(session);
        let (before, since) = gate.failures.take().map_or((0, now), |it| (it.times, it.since));
        gate.phase = Phase::Resting;
        gate.failures = Some(Failures { times: before.saturating_add(1), since, latest: error });
        gate.not_before = now + (FIRST_RETRY * (1 << before.min(10))).min(LONGEST_PAUSE);
        self.end_if_dead(session);
    }

    fn act_on(&mut self, session: &SessionId, state: HostState) {
        let Some(recipient) = self.store.recipient(session).cloned() else { return };
        let (now, ripe_at) = (self.now, self.ripe_at(&recipient));
        let gate = self.gate(session);
        gate.seen = state;
        if state != HostState::Idle {
            // A session that is busy is alive.
            gate.reset_backoff();
            let held = now.since(gate.gathering_since.unwrap_or(now));
            gate.not_before = now + (held / 10).clamp(SHORTEST_RECHECK, LONGEST_RECHECK);
        } else if ripe_at.is_some_and(|ripe_at| ripe_at <= now) {
            self.clear_batch(recipient);
        }
    }

    fn clear_batch(&mut self, mut recipient: Recipient) -> Option<()> {
        let session = recipient.session.clone();
        let mut events: Vec<_> = self.pushable(&session).cloned().collect();
        let is_provisional =
            matches!(recipient.route(), Route::Command { .. }) && self.lacks_secrets(&recipient);
        let gate = self.gates.get_mut(&session)?;
        // What a crash left in doubt goes again under the same id.
        let repeat = recipient.handed.filter(|_| !gate.has_tried);
        let is_repeated = |event: &Event| repeat.iter().any(|old| old.events.contains(&event.id));
        if events.iter().any(is_repeated) {
            events.retain(is_repeated);
        }
        gate.has_tried = true;
        let wake_up = loop {
            let wake_up = WakeUp::pushed(events.clone(), &gate.push_context, self.now)?;
            if wake_up.text.len() <= LONGEST_PUSH || events.len() == 1 {
                break wake_up;
            }
            events.truncate(events.len() / 2);
        };
        let events = events.iter().map(|event| event.id).collect();
        recipient.handed = Some(Handed { id: wake_up.id.clone(), events, is_provisional });
        gate.phase = Phase::Cleared(wake_up.into());
        self.store.put_recipient(recipient);
        Some(())
    }
}
