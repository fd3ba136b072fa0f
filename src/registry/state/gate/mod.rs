//! The gate: when a session's inbox may be pushed to it. Every route goes through it.
//!
//! Events gather for a moment, the debounce, so that they share a wake-up. Then the session's host is
//! asked what it is doing, and only one that was just seen idle gets the batch. One push is in
//! flight at a time. A quiet event starts no push, and goes with the next.

mod delivery;

use std::collections::VecDeque;

use super::inbox::Inbox;
use super::recipient::Recipient;
use super::store::Store;
use super::waiters::Waiters;
use crate::agent::route::HostState;
use crate::base::id::{ClientId, SessionId};
use crate::base::text::count;
use crate::base::time::{Period, Time};
use crate::event::{Event, WakeUp};
use crate::registry::Effect;
use crate::{Code, Error};

/// How many pushes an hour may hold nothing but news: no verdict, failure or end of a watch.
const MAX_NEWS_PUSHES: usize = 20;
/// The longest pause after a push that failed.
const MAX_BACKOFF: Period = Period::seconds(30);

/// The state of one session's deliveries.
#[derive(Default)]
pub struct Gate {
    session: SessionId,
    phase: Phase,
    /// The `session relay` that is waiting for a wake-up.
    relay: Option<ClientId>,
    /// When the oldest event of the next batch became free to push.
    gathering_since: Option<Time>,
    /// The earliest time for the next attempt.
    not_before: Time,
    /// What the host was last seen doing.
    host_state: HostState,
    failures: Option<Failures>,
    /// Since when the host has been seen open without the relay that it had before.
    lacks_relay_since: Option<Time>,
    /// This broker has made a batch, so one from before it need not be repeated as it was.
    has_made_batch: bool,
    /// The times of the latest pushes that held only news.
    news_pushes: VecDeque<Time>,
    /// The batch was held because a person stopped the agent.
    was_cancelled: bool,
    /// The host announced something, so it is checked even with nothing to deliver.
    has_host_changed: bool,
    is_subscribed: bool,
}

/// Attempts that have failed in a row.
struct Failures {
    times: u32,
    since: Time,
    latest: Error,
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    /// The host is being asked what it is doing.
    Checking {
        /// Something has happened since, so the answer will not be used.
        is_outdated: bool,
    },
    /// The wake-up goes out at the end of this step, if the step is saved.
    Ready(Box<WakeUp>),
    Pushing,
    /// A relay has the wake-up, and has until this time to say that its host has it.
    Relayed(Time),
}

/// What an attempt has shown of the session.
#[must_use]
pub enum Liveness {
    /// Nothing says that it has gone for good.
    Alive,
    /// Nobody has had it open for a long time.
    Dead,
    /// Its host says that it was deleted.
    Deleted,
}

/// What a gate may read.
pub struct View<'a> {
    pub store: &'a Store,
    pub inbox: &'a Inbox,
    pub waiters: &'a Waiters,
    pub now: Time,
}

/// What a gate may change, and what else it may read meanwhile.
pub struct Context<'a> {
    pub store: &'a mut Store,
    pub inbox: &'a mut Inbox,
    pub effects: &'a mut Vec<Effect>,
    pub waiters: &'a Waiters,
    pub now: Time,
    /// Until then the network may not be back from a sleep, so no session is taken for dead.
    pub grace_until: Time,
}

impl Context<'_> {
    pub fn view(&self) -> View<'_> {
        View { store: self.store, inbox: self.inbox, waiters: self.waiters, now: self.now }
    }
}

impl Gate {
    pub fn new(session: SessionId) -> Self {
        Self { session, ..Self::default() }
    }

    /// Whether there are events to push, for which the broker has to stay.
    pub fn has_batch(&self) -> bool {
        self.gathering_since.is_some()
    }

    /// Whether the last attempt failed.
    pub fn is_failing(&self) -> bool {
        self.failures.is_some()
    }

    /// Returns why the last attempt failed, unless it only found the session closed or not ready.
    pub fn fault(&self) -> Option<&Error> {
        let error = &self.failures.as_ref()?.latest;
        (error.code != Code::NotFound && !self.has_relay()).then_some(error)
    }

    /// Whether a relay is waiting for a wake-up.
    pub fn has_relay(&self) -> bool {
        self.relay.is_some()
    }

    /// Whether wake-ups go through a relay, which is waiting or is about to be again.
    pub fn is_relayed(&self, recipient: &Recipient) -> bool {
        recipient.chosen.is_none() && (self.has_relay() || matches!(self.phase, Phase::Relayed(_)))
    }

    /// Forgets earlier failures, since there is a sign of life or a new route.
    pub fn reset_backoff(&mut self) {
        self.failures = None;
        self.not_before = Time::default();
    }

    /// Notes that the session's agent has called thatch, and so is alive and busy.
    pub fn note_call(&mut self) {
        self.reset_backoff();
        self.host_state = HostState::Busy;
    }

    pub fn note_new_route(&mut self) {
        self.reset_backoff();
        self.outdate_check();
    }

    /// Notes that the host has announced something that may concern the session.
    pub fn note_host_change(&mut self) {
        self.has_host_changed = true;
        self.outdate_check();
    }

    /// Forgets the client if it is the relay, and returns whether it was.
    pub fn dismiss_relay(&mut self, client: ClientId) -> bool {
        self.relay.take_if(|relay| *relay == client).is_some()
    }

    /// Says why the events of a session that can be woken are still in its inbox.
    pub fn hold_reason(&self, recipient: &Recipient, view: &View) -> String {
        let is_pushed = |event: &Event| recipient.pushed_provisionally.contains(&event.id);
        if view.store.inbox(&self.session).all(is_pushed) {
            let route = match recipient.route().can_fail_silently() {
                true => "may have shown nothing",
                false => "had lost its environment",
            };
            return format!("pushed by a route that {route}, and kept to be collected");
        }
        if view.store.inbox(&self.session).all(|event| event.quiet) {
            return "needing no action, and kept for the next wake-up".to_owned();
        }
        if let Some(Failures { times, latest, .. }) = &self.failures {
            if latest.code == Code::NotFound {
                return format!("waiting for the session to be opened again ({latest})");
            }
            return format!(
                "waiting to try again after {} ({latest})",
                count(*times as usize, "failure")
            );
        }
        match self.host_state {
            HostState::Compacting => "waiting for a compaction to end".to_owned(),
            HostState::Aborted => "held since Escape, until the next turn ends".to_owned(),
            HostState::Busy => "waiting for idle to deliver".to_owned(),
            HostState::Idle if self.news_held_until(view).is_some() => {
                format!("held, since news is pushed at most {MAX_NEWS_PUSHES} times an hour")
            }
            HostState::Idle => "about to be delivered".to_owned(),
        }
    }

    /// Brings the gate in line with the store, once a step is final. Returns when
    /// [`Self::attempt`] is next due.
    pub fn sync(&mut self, recipient: &Recipient, cx: &mut Context) -> Option<Time> {
        let has_batch = recipient.is_wakeable() && self.pushable(&cx.view()).any(is_worth_a_turn);
        if has_batch {
            self.gathering_since = Some(self.gathering_since.unwrap_or(cx.now).min(cx.now));
            if self.is_relayed(recipient) || !recipient.route().can_be_checked() {
                self.host_state = recipient.reported();
            }
            self.was_cancelled |= self.host_state == HostState::Aborted;
        } else {
            self.gathering_since = None;
            self.host_state = HostState::Idle;
            self.was_cancelled = false;
            self.reset_backoff();
        }

        let has_watches = !cx.store.session_index(&self.session).live.is_empty();
        if !(has_watches && recipient.route().announces_changes()) {
            self.unsubscribe(cx.effects);
        } else if !self.is_subscribed {
            self.is_subscribed = true;
            cx.effects.push(Effect::SubscribeToHost(recipient.destination(cx.store)));
        }
        self.send_ready_batch(recipient, cx);
        self.next_attempt(recipient, &cx.view())
    }

    /// Lets go of the host and of any batch, since the session is forgotten.
    pub fn close(mut self, inbox: &mut Inbox, effects: &mut Vec<Effect>) {
        inbox.end_push(&self.session);
        self.unsubscribe(effects);
    }

    fn unsubscribe(&mut self, effects: &mut Vec<Effect>) {
        if self.is_subscribed {
            self.is_subscribed = false;
            effects.push(Effect::UnsubscribeFromHost(self.session.clone()));
        }
    }

    fn outdate_check(&mut self) {
        if let Phase::Checking { is_outdated } = &mut self.phase {
            *is_outdated = true;
        }
    }

    /// Lists the events that no waiter or group holds or waits for, and that were not pushed before.
    fn pushable<'a>(&self, view: &View<'a>) -> impl Iterator<Item = &'a Event> + use<'a> {
        let &View { store, inbox, waiters, .. } = view;
        let awaited = waiters.watches_in(&self.session);
        let recipient = store.recipient(&self.session);
        let pushed = recipient.map_or(&[][..], |recipient| &recipient.pushed_provisionally);
        store.inbox(&self.session).filter(move |event| {
            let is_awaited = event.watch.as_ref().is_some_and(|watch| awaited.contains(&watch));
            (!is_awaited || event.is_for_routes())
                && !inbox.is_leased(event)
                && !inbox.is_pushed_elsewhere(event)
                && !store.is_held(event)
                && !pushed.contains(&event.id)
        })
    }

    fn next_attempt(&self, recipient: &Recipient, view: &View) -> Option<Time> {
        // A host that reports its state says so when that changes. One that has lost its relay
        // cannot, and must be found missing.
        let route = recipient.route();
        let will_report =
            self.is_relayed(recipient) || (route.is_direct() && !route.can_be_checked());
        match self.phase {
            Phase::Relayed(until) => Some(until),
            Phase::Idle if self.has_host_changed => Some(view.now),
            Phase::Idle if will_report && self.host_state != HostState::Idle => None,
            Phase::Idle => {
                let not_before = self.not_before.min(view.now + MAX_BACKOFF);
                Some(self.batch_due(recipient, view)?.max(not_before))
            }
            Phase::Checking { .. } | Phase::Ready(_) | Phase::Pushing => None,
        }
    }

    /// Returns when the batch may go to a host that is idle, if there is a batch.
    fn batch_due(&self, recipient: &Recipient, view: &View) -> Option<Time> {
        let gathered = self.gathering_since? + recipient.timing.debounce;
        Some(gathered.max(self.news_held_until(view).unwrap_or_default()))
    }

    /// Returns until when the limit on pushes of news holds the batch, if it does.
    fn news_held_until(&self, view: &View) -> Option<Time> {
        let allowed = *self.news_pushes.iter().nth_back(MAX_NEWS_PUSHES - 1)? + Period::hours(1);
        let is_held = allowed > view.now && self.pushable(view).all(Event::is_news);
        is_held.then_some(allowed)
    }
}

/// Whether the event is a reason to push. Any other goes with the next push.
fn is_worth_a_turn(event: &Event) -> bool {
    // What is left after a week of failures is a count, which is not worth another week.
    !event.quiet && event.detail.dropped().is_none()
}
