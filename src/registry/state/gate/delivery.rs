//! One attempt to wake a session: check the host, push the batch, and take the route's answer.

use std::mem;

use super::{
    Context, Failures, Gate, Liveness, MAX_BACKOFF, MAX_NEWS_PUSHES, Phase, is_worth_a_turn,
};
use crate::agent::route::{HostReply, HostState, gone};
use crate::base::id::{ClientId, WakeId};
use crate::base::time::Period;
use crate::event::{Event, WakeUp};
use crate::registry::state::recipient::{Batch, Recipient};
use crate::registry::{Effect, SAVE_RETRY};
use crate::report::wake_up::Delivery;
use crate::{Code, Error, Result};

/// A host that is not idle is checked again after a tenth of the time that its batch has waited,
/// within these bounds.
const MIN_RECHECK: Period = Period::millis(200);
const MAX_RECHECK: Period = Period::seconds(2);
const FIRST_RETRY: Period = Period::millis(500);
const RELAY_TIMEOUT: Period = Period::seconds(60);
/// How long a host that is opened again gets to start its extension.
const RELAY_GRACE: Period = Period::seconds(15);
const FAILURES_BEFORE_DEATH: u32 = 5;
/// The most that one push holds. The rest goes with the next.
const MAX_PUSH_BYTES: usize = 100_000;

impl Gate {
    /// Tries to push the session's events, now that the gate's timer is due.
    pub fn attempt(&mut self, cx: &mut Context) -> Liveness {
        let Some(recipient) = cx.store.recipient(&self.session).cloned() else {
            return Liveness::Alive;
        };
        self.has_host_changed = false;
        let route = recipient.route();
        match self.phase {
            Phase::Relayed(_) => return self.fail(gone("its extension did not answer"), cx),
            Phase::Idle if self.is_relayed(&recipient) => self.act_on(recipient.reported(), cx),
            Phase::Idle if route.can_be_checked() => {
                self.phase = Phase::Checking { is_outdated: false };
                let unconfirmed = recipient.unconfirmed.as_ref().map(|batch| batch.id.clone());
                cx.effects.push(Effect::CheckHost(recipient.destination(cx.store), unconfirmed));
            }
            Phase::Idle if route.is_direct() => self.act_on(recipient.reported(), cx),
            Phase::Idle => return self.fail(gone("its extension is not running"), cx),
            Phase::Checking { .. } | Phase::Ready(_) | Phase::Pushing => {}
        }
        Liveness::Alive
    }

    /// Takes the host's reply to [`Effect::CheckHost`].
    pub fn host_checked(&mut self, reply: Result<HostReply>, cx: &mut Context) -> Liveness {
        let Phase::Checking { is_outdated } = self.phase else { return Liveness::Alive };
        self.phase = Phase::Idle;
        match reply {
            Ok(HostReply::Received) => self.succeed(cx),
            _ if is_outdated => {}
            Ok(HostReply::State(_)) if self.awaits_relay(cx) => self.act_on(HostState::Busy, cx),
            Ok(HostReply::State(state)) => self.act_on(state, cx),
            Ok(HostReply::Deleted) => return Liveness::Deleted,
            Err(error) => return self.fail(error, cx),
        }
        Liveness::Alive
    }

    /// Takes the result of [`Effect::Push`]. Success is the route's acknowledgement.
    pub fn pushed(&mut self, result: Result<()>, cx: &mut Context) -> Liveness {
        match result {
            _ if !matches!(self.phase, Phase::Pushing) => {}
            Ok(()) => self.succeed(cx),
            Err(error) => return self.fail(error, cx),
        }
        Liveness::Alive
    }

    /// Makes the client the session's relay. It names the wake-up that its host has `taken` since
    /// its last call; any other was declined.
    pub fn relay(&mut self, client: ClientId, taken: Option<WakeId>, cx: &mut Context) -> Liveness {
        self.outdate_check();
        self.lacks_relay_since = None;
        if let Some(old) = self.relay.replace(client).filter(|&old| old != client) {
            let error = Error::new(Code::Refused, "another relay has taken over this session");
            cx.effects.push(Effect::Answer(old, Err(error)));
        }
        let recipient = cx.store.recipient(&self.session);
        let unconfirmed = recipient.and_then(|recipient| recipient.unconfirmed.as_ref());
        if unconfirmed.is_some_and(|batch| Some(&batch.id) == taken.as_ref()) {
            self.succeed(cx);
        } else if matches!(self.phase, Phase::Relayed(_)) {
            return self.fail(Error::new(Code::Refused, "the host was not ready"), cx);
        } else {
            self.reset_backoff();
        }
        Liveness::Alive
    }

    /// Sends the wake-up that this step has made, if there is one.
    pub(super) fn send_ready_batch(&mut self, recipient: &Recipient, cx: &mut Context) {
        let wake_up = match mem::take(&mut self.phase) {
            Phase::Ready(wake_up) => *wake_up,
            other => {
                self.phase = other;
                return;
            }
        };
        if !cx.store.is_saved() {
            // Nobody is told of what a crash could still take back.
            cx.inbox.end_push(&self.session);
            self.not_before = cx.now + SAVE_RETRY;
        } else if let Some(relay) = self.relay.take_if(|_| recipient.chosen.is_none()) {
            self.phase = Phase::Relayed(cx.now + RELAY_TIMEOUT);
            cx.effects.push(Effect::Relay(relay, wake_up));
        } else {
            self.phase = Phase::Pushing;
            cx.effects.push(Effect::Push(recipient.destination(cx.store), wake_up));
        }
    }

    /// Whether the host, which is open, may be about to start the relay that it had before. That is
    /// the better route. If it does not come, the extension is taken to have been removed.
    fn awaits_relay(&mut self, cx: &mut Context) -> bool {
        if !cx.store.recipient(&self.session).is_some_and(|recipient| recipient.has_had_relay) {
            return false;
        }
        let since = self.lacks_relay_since.unwrap_or(cx.now).min(cx.now);
        self.lacks_relay_since = (cx.now.since(since) < RELAY_GRACE).then_some(since);
        if self.lacks_relay_since.is_none() {
            cx.store.update_recipient(&self.session, |recipient| recipient.has_had_relay = false);
        }
        self.lacks_relay_since.is_some()
    }

    /// Makes a batch for a host that is idle, or else waits for it to be.
    fn act_on(&mut self, state: HostState, cx: &mut Context) {
        let Some(recipient) = cx.store.recipient(&self.session).cloned() else { return };
        self.host_state = state;
        if state != HostState::Idle {
            // A session that is busy is alive.
            self.reset_backoff();
            let waited = cx.now.since(self.gathering_since.unwrap_or(cx.now));
            self.not_before = cx.now + (waited / 10).clamp(MIN_RECHECK, MAX_RECHECK);
        } else if self.batch_due(&recipient, &cx.view()).is_some_and(|due| due <= cx.now) {
            self.make_batch(recipient, cx);
        }
    }

    /// Chooses the events of the next push, and saves that choice.
    fn make_batch(&mut self, mut recipient: Recipient, cx: &mut Context) {
        let mut events: Vec<_> = self.pushable(&cx.view()).cloned().collect();
        // What a crash left unconfirmed goes again by itself, and so under the same id.
        if let Some(old) = recipient.unconfirmed.as_ref().filter(|_| !self.has_made_batch)
            && events.iter().any(|event| old.events.contains(&event.id))
        {
            events.retain(|event| old.events.contains(&event.id));
        }
        self.has_made_batch = true;
        let Some(wake_up) = self.fitting_wake_up(events, cx) else { return };

        let events: Vec<_> = wake_up.events.iter().map(|event| event.id).collect();
        let route = recipient.route();
        let is_provisional = route.can_fail_silently()
            || (route.runs_users_command() && recipient.lacks_secrets(cx.store));
        cx.inbox.begin_push(&self.session, events.clone());
        recipient.unconfirmed = Some(Batch { id: wake_up.id.clone(), events, is_provisional });
        cx.store.put_recipient(recipient);
        self.phase = Phase::Ready(wake_up.into());
    }

    /// Renders as many of the events as fit in one push, unless none of them is worth a turn.
    fn fitting_wake_up(&self, mut events: Vec<Event>, cx: &Context) -> Option<WakeUp> {
        let delivery = Delivery::Pushed { was_cancelled: self.was_cancelled };
        let first_worth_it = events.iter().position(is_worth_a_turn)?;
        loop {
            let wake_up = cx.store.wake_up(events.clone(), delivery, cx.now)?;
            if wake_up.text.len() <= MAX_PUSH_BYTES || events.len() == first_worth_it + 1 {
                return Some(wake_up);
            }
            events.truncate((events.len() / 2).max(first_worth_it + 1));
        }
    }

    /// Ends an attempt whose batch has arrived.
    fn succeed(&mut self, cx: &mut Context) {
        let mut batch = None;
        cx.store.update_recipient(&self.session, |recipient| batch = recipient.unconfirmed.take());
        let (events, is_provisional) =
            batch.map(|batch| (batch.events, batch.is_provisional)).unwrap_or_default();
        if events.iter().filter_map(|&id| cx.store.event(id)).all(Event::is_news) {
            self.news_pushes.push_back(cx.now);
            self.news_pushes.drain(..self.news_pushes.len().saturating_sub(MAX_NEWS_PUSHES));
        }
        if is_provisional {
            let unread = cx.store.session_index(&self.session).inbox.clone();
            cx.store.update_recipient(&self.session, |recipient| {
                recipient.pushed_provisionally.extend(events);
                recipient.pushed_provisionally.retain(|event| unread.contains(event));
            });
        } else {
            cx.inbox.acknowledge(cx.store, &self.session, &events);
        }
        cx.inbox.end_push(&self.session);
        self.phase = Phase::Idle;
        self.gathering_since = None;
        self.was_cancelled = false;
        self.reset_backoff();
    }

    /// Ends an attempt that failed, and backs off. Only a host that says for a long time that
    /// nobody has the session open shows it to be dead: one that is busy or broken does not.
    fn fail(&mut self, error: Error, cx: &mut Context) -> Liveness {
        cx.inbox.end_push(&self.session);
        self.phase = Phase::Idle;
        self.lacks_relay_since = None;
        let (earlier, since) =
            self.failures.as_ref().map_or((0, cx.now), |failures| (failures.times, failures.since));
        self.not_before = cx.now + (FIRST_RETRY * (1 << earlier.min(10))).min(MAX_BACKOFF);
        let times = earlier.saturating_add(1);

        let has_lasted = |recipient: &Recipient| cx.now.since(since) > recipient.timing.dead_after;
        let is_dead = error.code == Code::NotFound
            && times >= FAILURES_BEFORE_DEATH
            && cx.store.recipient(&self.session).is_some_and(has_lasted)
            && cx.now >= cx.grace_until
            && !cx.waiters.has_any_in(&self.session);
        self.failures = Some(Failures { times, since, latest: error });
        if is_dead { Liveness::Dead } else { Liveness::Alive }
    }
}
