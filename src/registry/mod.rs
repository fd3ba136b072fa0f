//! Sessions, watches and inboxes: the broker's whole state, and every decision about it.
//!
//! The broker drives the registry in steps:
//!
//! 1. [`Registry::set_clock`], then one input: a request, a fetch's result, or
//!    [`Registry::fire_timers`].
//! 2. Commit [`Registry::unsaved`] in one transaction and call [`Registry::saved`]. If the commit
//!    fails, either [`Registry::undo`] the step and refuse the request, or leave it for a retry.
//! 3. Carry out [`Registry::finish_step`], and sleep until [`Registry::next_timer`].
//!
//! An input that can be undone changes only the store. Timers, fetches and waiters are brought
//! in line with the store when the step finishes, so they never see a change that was taken back.

mod clock;
mod control;
mod create;
mod death;
mod delivery;
mod dormancy;
mod environments;
mod fans;
mod gate;
mod inbox;
mod polling;
mod recipient;
mod restore;
mod routing;
mod runs;
mod saved;
mod sessions;
mod store;
#[cfg(test)]
mod tests;
mod timers;
mod views;
mod waiting;
mod watch;
mod work;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::sync::Arc;

pub use self::create::Draft;
pub use self::fans::Lineup;
use self::gate::Gate;
use self::polling::Poller;
pub use self::recipient::Recipient;
pub use self::runs::RunOrder;
pub use self::saved::{Change, Saved, SavedEnvironment};
use self::store::Store;
use self::timers::{Timer, Timers};
use self::waiting::Waiter;
pub use self::watch::Watch;
use crate::Result;
use crate::agent::route::Route;
use crate::base::environment::Environment;
use crate::base::id::{ClientId, EventId, SessionId, WakeId, WatchId};
use crate::base::process::Process;
use crate::base::time::{Period, Time};
use crate::event::WakeUp;
use crate::protocol::reply::Progress;
use crate::source::Source;
use crate::source::namespace::{Namespaces, Origin};
use crate::source::run::Pane;

/// Timers do not count the time that a machine sleeps, so the clock is read at least this often.
const LONGEST_NAP: Period = Period::seconds(60);
const SAVE_RETRY: Period = Period::seconds(1);
const WHERE_TO_LOOK: &str =
    "thatch watch list --all shows every session's; an ended one is kept for 24 hours";

/// Something for the broker to do.
#[derive(Debug)]
pub enum Effect {
    /// Look once, and report to [`Registry::fetched`].
    Fetch(FetchTask),
    /// Call [`Registry::nudge`] whenever the source may have changed, and
    /// [`Registry::orphan`] if one of its `while_pids` ends.
    Listen(FetchTask),
    /// Stop fetching and listening for this watch.
    Release(WatchId),
    /// Interrupt work whose owner has gone.
    StopWork(FetchTask),
    ClosePane(Pane),
    /// Show this client how its wait is getting on.
    Progress(ClientId, Progress),
    /// End this client's wait.
    Answer(ClientId, Result<WakeUp>),
    /// Ask the host what it is doing and whether it has this wake-up, and report to
    /// [`Registry::sensed`].
    Sense(Destination, Option<WakeId>),
    /// Hand it over, and report to [`Registry::pushed`].
    Push(Destination, WakeUp),
    /// Hand it to this relay, whose next call says what became of it.
    Relay(ClientId, WakeUp),
    /// Call [`Registry::alert`] whenever the host announces something, or with None stop.
    Attend(SessionId, Option<Destination>),
    /// The machine slept, so open streams may be dead.
    Reconnect,
    /// There has been nothing to do for long enough.
    Leave,
}

/// What it takes to reach a source.
#[derive(Clone, Debug)]
pub struct FetchTask {
    pub watch: WatchId,
    pub source: Source,
    pub while_pids: Vec<Process>,
    pub env: Arc<Environment>,
    /// What the broker has to see too, or else the look fails.
    pub origin: Option<Arc<Origin>>,
    /// How long a baseline may take before the watch's deadline overtakes it.
    pub time_limit: Option<Period>,
    /// The interval, if the user fixed it.
    pub poll: Option<Period>,
    /// When the look before this one began. None if this one must not build on it.
    pub last_look: Option<Time>,
}

/// What it takes to reach a session.
#[derive(Clone, Debug)]
pub struct Destination {
    pub session: SessionId,
    pub route: Route,
    pub env: Arc<Environment>,
}

pub struct Registry {
    store: Store,
    timers: Timers,
    /// Each live watch has a poller, or else is dormant.
    pollers: HashMap<WatchId, Poller>,
    dormant: BTreeSet<WatchId>,
    /// Watches whose work is being started, and for which client.
    starting: BTreeMap<WatchId, ClientId>,
    gates: BTreeMap<SessionId, Gate>,
    clients: BTreeSet<ClientId>,
    /// Whose end is the end of each private session.
    owners: BTreeMap<SessionId, ClientId>,
    waiters: BTreeMap<ClientId, Waiter>,
    /// Events that were handed over and not yet acknowledged.
    leases: BTreeMap<EventId, ClientId>,
    effects: Vec<Effect>,
    random: fastrand::Rng,
    last_client: ClientId,
    idle_exit: Option<Period>,
    started: Time,
    now: Time,
    /// Moves with every jump of the clock, so two readings tell how far it jumped between them.
    clock_mark: Time,
    expected_by: Option<Time>,
    grace_until: Time,
}

impl Registry {
    /// Picks up where the journal left off, for a broker that sees `here`. With `idle_exit`, asks
    /// to leave when idle that long.
    pub fn restore(
        saved: Saved,
        here: &Namespaces,
        idle_exit: Option<Period>,
        seed: u64,
        now: Time,
    ) -> Self {
        let mut registry = Self {
            store: Store::restore(saved),
            timers: Timers::default(),
            pollers: HashMap::new(),
            dormant: BTreeSet::new(),
            starting: BTreeMap::new(),
            gates: BTreeMap::new(),
            clients: BTreeSet::new(),
            owners: BTreeMap::new(),
            waiters: BTreeMap::new(),
            leases: BTreeMap::new(),
            effects: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
            last_client: ClientId(0),
            idle_exit,
            started: now,
            now,
            clock_mark: now,
            expected_by: None,
            grace_until: Time::default(),
        };
        registry.pick_up_restored(here);
        registry
    }

    pub fn connect(&mut self) -> ClientId {
        self.last_client.0 += 1;
        self.clients.insert(self.last_client);
        self.last_client
    }

    pub fn disconnect(&mut self, client: ClientId) {
        self.clients.remove(&client);
        self.dismiss_waiter(client);
        self.dismiss_relay(client);
        self.end_private_sessions_of(client);
        self.look_at_starts_of(client);
    }

    pub fn fire_timers(&mut self) {
        while let Some(timer) = self.timers.pop_due(self.now) {
            match timer {
                Timer::Poll(watch) => self.nudge(&watch),
                Timer::Deadline(watch) => self.reach_deadline(&watch),
                Timer::Forget(watch) => self.store.remove_watch(&watch),
                Timer::Orphan(session) => self.end_private_session(&session),
                Timer::Gate(session) => self.attempt_delivery(&session),
                Timer::Recipient(session) => self.store.remove_recipient(&session),
                Timer::Waiter(client) => self.time_out(client),
                Timer::Stale => self.count_stale_events(),
                Timer::Idle => self.effects.push(Effect::Leave),
                // Every step ends with a commit.
                Timer::Save => {}
            }
        }
    }

    pub fn unsaved(&self) -> Vec<Change<'_>> {
        self.store.unsaved()
    }

    /// For a journal that has to be written again.
    pub fn everything(&self) -> Saved {
        self.store.everything()
    }

    pub fn saved(&mut self) {
        self.store.mark_saved();
    }

    /// False if this step can stand whether or not the commit works.
    pub fn step_needs_saving(&self) -> bool {
        self.store.step_needs_saving
    }

    /// Takes back what this step changed.
    pub fn undo(&mut self) {
        self.store.undo();
    }

    /// From now on, it does not leave for being idle.
    pub fn stay(&mut self) {
        self.idle_exit = None;
    }

    pub fn finish_step(&mut self) -> Vec<Effect> {
        for watch in self.store.finish_step() {
            self.align_with_store(&watch);
        }
        let dirty_sessions = mem::take(&mut self.store.dirty_sessions);
        self.serve_waiters(&dirty_sessions);
        dirty_sessions.iter().for_each(|session| self.tend_gate(session));

        let is_saved = self.store.is_saved();
        let is_idle = is_saved
            && self.clients.is_empty()
            && !self.has_live_watches()
            && !self.has_pushes_ahead();
        let idle_exit = self.idle_exit.filter(|_| is_idle);
        self.timers.keep_or_set(Timer::Idle, idle_exit.map(|after| self.now + after));
        self.timers.keep_or_set(Timer::Save, (!is_saved).then_some(self.now + SAVE_RETRY));
        self.timers.set(Timer::Stale, self.next_stale());
        self.expected_by = self.next_timer().filter(|_| self.has_live_watches());
        mem::take(&mut self.effects)
    }

    /// When [`Self::fire_timers`] is next due. None if only a request can change anything.
    pub fn next_timer(&self) -> Option<Time> {
        let nap = self.has_live_watches().then_some(self.now + LONGEST_NAP);
        self.timers.next().into_iter().chain(nap).min().map(|next| next.max(self.now))
    }

    fn has_live_watches(&self) -> bool {
        !self.pollers.is_empty() || !self.dormant.is_empty()
    }
}
