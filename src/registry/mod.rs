//! Sessions, watches and inboxes: the broker's whole state, and the decisions about it.
//!
//! The broker drives the registry in steps:
//!
//! 1. [`Registry::set_clock`], then one input: a request, a fetch's result, or
//!    [`Registry::fire_timers`].
//! 2. Commit [`Registry::unsaved`] in one transaction and call [`Registry::saved`]. If the commit
//!    fails, either [`Registry::undo`] the step and refuse the request, or leave it for a retry.
//! 3. Carry out [`Registry::finish_step`], and sleep until [`Registry::next_timer`].
//!
//! A request that the broker may undo changes only the store. Timers, fetches and waiters are
//! brought in line with the store when the step finishes, so they never see a change that was
//! taken back.
//!
//! `state` has the parts of the registry, each of which keeps its fields to itself. The other files
//! have the operations that join those parts.

mod adoption;
mod clock;
mod create;
mod death;
mod dormancy;
mod effect;
mod ending;
mod groups;
mod left_behind;
mod overview;
mod own_members;
mod polling;
mod progress;
mod restore;
mod route_test;
mod routing;
mod sessions;
mod state;
#[cfg(test)]
mod tests;
mod views;
mod waiting;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;

pub use self::create::Draft;
pub(crate) use self::create::{FirstFetch, NewWatch, Unstarted, checked_note};
pub use self::effect::{Destination, Effect, FetchTask};
pub use self::route_test::RouteTest;
use self::state::budgets::Budgets;
use self::state::gate::Gate;
use self::state::inbox::{self, Inbox};
use self::state::poller::Poller;
pub use self::state::recipient::Recipient;
pub use self::state::saved::{Change, Saved, SavedEnvironment};
use self::state::store::Store;
use self::state::timers::{Timer, Timers};
pub(crate) use self::state::waiters::WaitMode;
use self::state::waiters::Waiters;
pub use self::state::watch::Watch;
use crate::base::id::{ClientId, SessionId, WatchId};
use crate::base::time::{Period, Time};
use crate::source::namespace::Namespaces;

/// Timers do not count the time that a machine sleeps, so the clock is read at least this often.
const MAX_SLEEP: Period = Period::seconds(60);
const SAVE_RETRY: Period = Period::seconds(1);
/// The hint for an id that the caller's session does not have.
pub(crate) const NOT_FOUND_HINT: &str =
    "thatch watch list --all shows every session's; an ended one is kept for 24 hours";

/// All that the broker knows.
pub struct Registry {
    store: Store,
    inbox: Inbox,
    waiters: Waiters,
    gates: BTreeMap<SessionId, Gate>,
    timers: Timers,
    /// Each live watch has a poller, or else is dormant.
    pollers: HashMap<WatchId, Poller>,
    budgets: Budgets,
    dormant: BTreeSet<WatchId>,
    /// For each group that is due to end, how many more fetches of each member it waits for.
    last_looks: BTreeMap<WatchId, BTreeMap<WatchId, u8>>,
    /// The watches whose work a client is starting, each with that client.
    starting: BTreeMap<WatchId, (ClientId, Unstarted)>,
    clients: BTreeSet<ClientId>,
    last_client: ClientId,
    /// The client that each private session ends with.
    owners: BTreeMap<SessionId, ClientId>,
    effects: Vec<Effect>,
    random: fastrand::Rng,
    /// How long the broker stays with nothing to do, unless it stays for good.
    idle_exit: Option<Period>,
    started: Time,
    now: Time,
    /// A time that moves with every jump of the clock. Two of its values differ by how far the
    /// clock jumped between them.
    clock_mark: Time,
    /// When the next step is due. One that comes much later shows that the machine slept.
    expected_by: Option<Time>,
    /// Until then the network may not be back from a sleep, so failures count for nothing.
    grace_until: Time,
}

impl Registry {
    /// Picks up where the journal left off, for a broker that sees `here`. With `idle_exit`, it asks
    /// the broker to exit when it has been idle for that long.
    pub fn restore(
        saved: Saved,
        here: &Namespaces,
        idle_exit: Option<Period>,
        seed: u64,
        now: Time,
    ) -> Self {
        let mut registry = Self {
            store: Store::restore(saved),
            inbox: Inbox::default(),
            waiters: Waiters::default(),
            gates: BTreeMap::new(),
            timers: Timers::default(),
            pollers: HashMap::new(),
            budgets: Budgets::default(),
            dormant: BTreeSet::new(),
            last_looks: BTreeMap::new(),
            starting: BTreeMap::new(),
            clients: BTreeSet::new(),
            last_client: ClientId(0),
            owners: BTreeMap::new(),
            effects: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
            idle_exit,
            started: now,
            now,
            clock_mark: now,
            expected_by: None,
            grace_until: Time::default(),
        };
        registry.restore_watches(here);
        registry
    }

    /// Gives a new connection its id.
    pub fn connect(&mut self) -> ClientId {
        self.last_client.0 += 1;
        self.clients.insert(self.last_client);
        self.last_client
    }

    /// Lets go of all that depended on the connection.
    pub fn disconnect(&mut self, client: ClientId) {
        self.clients.remove(&client);
        self.dismiss_waiter(client);
        self.dismiss_relay(client);
        self.end_private_sessions_of(client);
        self.start_watches_left_by(client);
    }

    /// Acts on every timer that is due.
    pub fn fire_timers(&mut self) {
        while let Some(timer) = self.timers.pop_due(self.now) {
            match timer {
                Timer::Poll(watch) => self.fetch_now(&watch),
                Timer::Deadline(watch) => self.reach_deadline(&watch),
                Timer::Forget(watch) => self.store.remove_watch(&watch),
                Timer::Orphan(session) => self.end_private_session(&session),
                Timer::Gate(session) => self.attempt_delivery(&session),
                Timer::Recipient(session) => self.store.remove_recipient(&session),
                Timer::Waiter(client) => self.time_out(client),
                Timer::Stale => self.inbox.drop_stale(&mut self.store, self.now),
                Timer::Idle => self.effects.push(Effect::Exit),
                // Every step ends with a commit.
                Timer::Save => {}
            }
        }
    }

    /// Lists the rows that the journal has yet to write.
    pub fn unsaved(&self) -> Vec<Change<'_>> {
        self.store.unsaved()
    }

    /// Adds to [`Self::unsaved`] what was kept in memory only, for a broker that is about to exit.
    pub fn save_deferred(&mut self) {
        self.store.save_deferred();
    }

    /// Returns all that a journal should hold, for one that has to be written again.
    pub fn everything(&self) -> Saved {
        self.store.everything()
    }

    /// Notes that the journal has committed [`Self::unsaved`].
    pub fn saved(&mut self) {
        self.store.mark_saved();
    }

    /// Whether this step changed anything that the journal keeps.
    pub fn step_needs_saving(&self) -> bool {
        self.store.step_needs_saving()
    }

    /// Takes back what this step changed in the store.
    pub fn undo(&mut self) {
        self.store.undo();
    }

    /// Keeps the broker from exiting when it is idle.
    pub fn disable_idle_exit(&mut self) {
        self.idle_exit = None;
    }

    /// Makes the step final, and returns what the broker has to do about it.
    pub fn finish_step(&mut self) -> Vec<Effect> {
        for watch in self.store.finish_step() {
            self.sync_watch(&watch);
        }
        let dirty_sessions = self.store.take_dirty_sessions();
        self.serve_waiters(&dirty_sessions);
        for session in &dirty_sessions {
            self.sync_gate(session);
        }

        let is_saved = self.store.is_saved();
        let is_idle = is_saved
            && self.clients.is_empty()
            && !self.has_live_watches()
            && !self.gates.values().any(Gate::has_batch);
        let idle_exit = self.idle_exit.filter(|_| is_idle);
        self.timers.keep_or_set(Timer::Idle, idle_exit.map(|after| self.now + after));
        self.timers.keep_or_set(Timer::Save, (!is_saved).then_some(self.now + SAVE_RETRY));
        self.timers.set(Timer::Stale, inbox::next_stale(&self.store));
        self.expected_by = self.next_timer().filter(|_| self.has_live_watches());
        mem::take(&mut self.effects)
    }

    /// Returns when [`Self::fire_timers`] is next due, unless only a request can change anything.
    pub fn next_timer(&self) -> Option<Time> {
        let clock_check = self.has_live_watches().then_some(self.now + MAX_SLEEP);
        self.timers.next().into_iter().chain(clock_check).min().map(|next| next.max(self.now))
    }

    /// Returns the time of this step.
    pub(crate) fn now(&self) -> Time {
        self.now
    }

    /// Lends the generator that ids come from. It is seeded, so a test can replay a history.
    pub(crate) fn random(&mut self) -> &mut fastrand::Rng {
        &mut self.random
    }

    fn has_live_watches(&self) -> bool {
        !self.pollers.is_empty() || !self.dormant.is_empty()
    }
}
