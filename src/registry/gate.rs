//! The gate: when a session's inbox may be pushed to it. Every route goes through it.
//!
//! Events gather for the debounce. Then the host is asked what it is doing, and only one that was
//! just seen idle is handed the batch. One message is in flight at a time.

use std::collections::VecDeque;
use std::mem;

use super::timers::Timer;
use super::{Effect, Recipient, Registry};
use crate::agent::route::HostState;
use crate::base::id::{ClientId, SessionId};
use crate::base::text::count;
use crate::base::time::{Period, Time};
use crate::event::{Event, WakeUp};
use crate::report::wake_up::PushContext;
use crate::{Code, Error};

const MOST_NEWS_AN_HOUR: usize = 20;
/// How long a session that holds nothing is remembered after its last call.
const KEEP_RECIPIENT: Period = Period::hours(24);

/// The part of a recipient that is lost with the broker.
#[derive(Default)]
pub(super) struct Gate {
    pub phase: Phase,
    pub relay: Option<ClientId>,
    /// When the oldest event of the next batch became free to push.
    pub gathering_since: Option<Time>,
    pub not_before: Time,
    /// What the host was last seen doing.
    pub seen: HostState,
    pub failures: Option<Failures>,
    /// This broker has tried the host, so a batch from before it need not be repeated as it was.
    pub has_tried: bool,
    pub news_pushes: VecDeque<Time>,
    pub push_context: PushContext,
    /// The host announced something, so it is asked even with nothing to deliver.
    pub is_alerted: bool,
    is_attending: bool,
}

/// Deliveries that failed in a row.
pub(super) struct Failures {
    pub times: u32,
    pub since: Time,
    pub latest: Error,
}

#[derive(Default)]
pub(super) enum Phase {
    #[default]
    Resting,
    Sensing {
        is_outdated: bool,
    },
    /// It leaves at the end of this step, if the step is saved.
    Cleared(Box<WakeUp>),
    Pushing,
    /// A relay has it, and has until then to say that its host does.
    Relayed(Time),
}

impl Gate {
    /// Forgets earlier failures, since there is a sign of life or a new route.
    pub fn reset_backoff(&mut self) {
        (self.failures, self.not_before) = (None, Time::default());
    }

    pub fn doubt_sensing(&mut self) {
        if let Phase::Sensing { is_outdated } = &mut self.phase {
            *is_outdated = true;
        }
    }
}

impl Registry {
    /// The session is looked at when the step finishes.
    pub(super) fn gate(&mut self, session: &SessionId) -> &mut Gate {
        self.store.dirty_sessions.insert(session.clone());
        self.gates.entry(session.clone()).or_default()
    }

    /// What nobody has taken or been pushed, and nobody is waiting for.
    pub(super) fn pushable(&self, session: &SessionId) -> impl Iterator<Item = &Event> + use<'_> {
        let waiters = self.waiters.values().filter(|waiter| waiter.session == *session);
        let awaited: Vec<_> = waiters.flat_map(|waiter| &waiter.watches).collect();
        let pushed = self.store.recipient(session).map_or(&[][..], |it| &it.pushed_provisionally);
        self.store.inbox(session).filter(move |event| {
            let is_awaited = event.watch.as_ref().is_some_and(|watch| awaited.contains(&watch));
            !is_awaited && !self.leases.contains_key(&event.id) && !pushed.contains(&event.id)
        })
    }

    /// Whether a route has the event in its hands.
    pub(super) fn is_in_flight(&self, event: &Event) -> bool {
        let phase = self.gates.get(&event.session).map(|gate| &gate.phase);
        let handed = || self.store.recipient(&event.session)?.handed.as_ref();
        matches!(phase, Some(Phase::Cleared(_) | Phase::Pushing | Phase::Relayed(_)))
            && handed().is_some_and(|handed| handed.events.contains(&event.id))
    }

    /// When the batch may go, if the host is idle. None if there is no batch.
    pub(super) fn ripe_at(&self, recipient: &Recipient) -> Option<Time> {
        let gate = self.gates.get(&recipient.session)?;
        let gathered = gate.gathering_since? + recipient.timing.debounce;
        Some(gathered.max(self.news_allowed_at(recipient).unwrap_or_default()))
    }

    /// Why the session's events are still in its inbox.
    pub(super) fn hold_reason(&self, session: &SessionId) -> String {
        let recipient = self.store.recipient(session).filter(|recipient| recipient.is_wakeable());
        let Some((recipient, gate)) = recipient.zip(self.gates.get(session)) else {
            return "waiting to be collected".to_owned();
        };
        if self.store.inbox(session).all(|it| recipient.pushed_provisionally.contains(&it.id)) {
            return "pushed by a route that had lost its environment, and kept to be collected"
                .to_owned();
        }
        match (&gate.failures, gate.seen) {
            (Some(Failures { latest, .. }), _) if latest.code == Code::NotFound => {
                format!("waiting for the session to be opened again ({latest})")
            }
            (Some(Failures { times, latest: error, .. }), _) => {
                format!(
                    "waiting to try again after {} ({error})",
                    count(*times as usize, "failure")
                )
            }
            (_, HostState::Compacting) => "waiting for a compaction to end".to_owned(),
            (_, HostState::Aborted) => "held since Escape, until the next turn ends".to_owned(),
            (_, HostState::Busy) => "waiting for idle to deliver".to_owned(),
            _ if self.news_allowed_at(recipient).is_some() => {
                format!("held, since news is pushed at most {MOST_NEWS_AN_HOUR} times an hour")
            }
            _ => "about to be delivered".to_owned(),
        }
    }

    /// Whether the broker has to stay for a wake-up.
    pub(super) fn has_pushes_ahead(&self) -> bool {
        self.gates.values().any(|gate| gate.gathering_since.is_some())
    }

    /// Brings the session's timers and listener in line with the store, now that it is final.
    pub(super) fn tend_gate(&mut self, session: &SessionId) {
        let Some(recipient) = self.store.recipient(session).cloned() else {
            return self.close_gate(session);
        };
        // What is left after a week of failures is a count, which is not worth another week.
        let is_worth_it = |event: &Event| event.dropped.is_none();
        let has_batch = recipient.is_wakeable() && self.pushable(session).any(is_worth_it);
        let is_told = self.is_relayed(&recipient) || !recipient.route().is_sensed();
        let session_index = self.store.session_index(session);
        let attends = recipient.route().is_announced() && !session_index.live.is_empty();
        let holds_nothing = session_index.live.is_empty() && session_index.inbox.is_empty();

        let (now, gate) = (self.now, self.gates.entry(session.clone()).or_default());
        gate.gathering_since = has_batch.then(|| gate.gathering_since.unwrap_or(now).min(now));
        if is_told {
            gate.seen = recipient.reported();
        }
        gate.push_context.was_cancelled =
            has_batch && (gate.push_context.was_cancelled || gate.seen == HostState::Aborted);
        if !has_batch {
            gate.reset_backoff();
            gate.seen = HostState::Idle;
        }
        let is_unused = holds_nothing && recipient.chosen.is_none() && gate.relay.is_none();
        if mem::replace(&mut gate.is_attending, attends) != attends {
            let destination = attends.then(|| self.destination(&recipient));
            self.effects.push(Effect::Attend(session.clone(), destination));
        }
        self.dispatch_cleared(&recipient);
        self.timers.set(Timer::Gate(session.clone()), self.next_attempt(&recipient));
        let forget = is_unused.then_some(recipient.seen + KEEP_RECIPIENT);
        self.timers.set(Timer::Recipient(session.clone()), forget);
    }

    fn close_gate(&mut self, session: &SessionId) {
        let Some(gate) = self.gates.remove(session) else { return };
        self.timers.set(Timer::Gate(session.clone()), None);
        self.timers.set(Timer::Recipient(session.clone()), None);
        self.effects.extend(gate.is_attending.then(|| Effect::Attend(session.clone(), None)));
    }

    fn next_attempt(&self, recipient: &Recipient) -> Option<Time> {
        let gate = self.gates.get(&recipient.session)?;
        // A host that reports its state says so when that changes. One that has lost its relay
        // cannot, and must be found missing.
        let will_report = match recipient.route() {
            _ if self.is_relayed(recipient) => true,
            route => route.is_direct() && !route.is_sensed(),
        };
        match gate.phase {
            Phase::Relayed(until) => Some(until),
            Phase::Resting if gate.is_alerted => Some(self.now),
            Phase::Resting if will_report && gate.seen != HostState::Idle => None,
            Phase::Resting => {
                let not_before = gate.not_before.min(self.now + super::delivery::LONGEST_PAUSE);
                Some(self.ripe_at(recipient)?.max(not_before))
            }
            _ => None,
        }
    }

    /// None if the cap does not hold this batch.
    fn news_allowed_at(&self, recipient: &Recipient) -> Option<Time> {
        let pushes = &self.gates.get(&recipient.session)?.news_pushes;
        let allowed = *pushes.iter().nth_back(MOST_NEWS_AN_HOUR - 1)? + Period::hours(1);
        let is_held = allowed > self.now && self.pushable(&recipient.session).all(Event::is_news);
        is_held.then_some(allowed)
    }

    pub(super) fn count_news_push(&mut self, session: &SessionId) {
        let now = self.now;
        let pushes = &mut self.gate(session).news_pushes;
        pushes.push_back(now);
        pushes.drain(..pushes.len().saturating_sub(MOST_NEWS_AN_HOUR));
    }
}
