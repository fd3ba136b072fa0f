//! The broker's part: steps, commits, effects, and a crash at any point of a step.

use std::collections::{BTreeMap, BTreeSet};

use super::super::journal::Journal;
use super::super::{START, period};
use super::ledger::Ledger;
use crate::event::{EventType, WakeUp};
use crate::id::{ClientId, EventId, SessionId, WakeId, WatchId};
use crate::registry::timers::Timer;
use crate::registry::{Draft, Effect, Errand, Registry};
use crate::route::HostState;
use crate::source::Reading;
use crate::time::Time;
use crate::{Code, Error, Result};

pub struct World {
    pub random: fastrand::Rng,
    pub now: Time,
    pub registry: Registry,
    pub journal: Journal,
    pub ledger: Ledger,
    pub hosts: BTreeMap<SessionId, Host>,
    pub flight: Flight,
    /// No fault happens while this holds.
    pub is_calm: bool,
    is_narrated: bool,
}

/// All that dies with a broker.
#[derive(Default)]
pub struct Flight {
    pub drafts: Vec<(ClientId, Draft, Result<Reading>)>,
    pub starts: Vec<Errand>,
    /// Each with what it saw when it began.
    pub looks: BTreeMap<WatchId, Result<Reading>>,
    pub listening: BTreeMap<WatchId, Errand>,
    pub senses: Vec<(SessionId, Option<WakeId>)>,
    pub pushes: BTreeMap<SessionId, WakeUp>,
    /// With whether it takes from the inbox, and its answer.
    pub waiters: BTreeMap<ClientId, (bool, Option<WakeUp>)>,
    /// The host that was seen idle in this very step.
    pub just_idle: Option<SessionId>,
}

#[derive(Default)]
pub struct Host {
    pub state: HostState,
    /// It was stopped, and has had no turn since.
    pub is_stopped: bool,
    /// It can be asked what it is doing, and what it has.
    pub is_sensed: bool,
    pub relay: Option<ClientId>,
    pub wake_ups: BTreeSet<WakeId>,
    pub events: BTreeSet<EventId>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut world = Self {
            random: fastrand::Rng::with_seed(seed),
            now: START,
            registry: Registry::restore(Default::default(), &Default::default(), None, seed, START),
            journal: Journal::default(),
            ledger: Ledger::default(),
            hosts: BTreeMap::new(),
            flight: Flight::default(),
            is_calm: true,
            is_narrated: crate::random_test::only_seed().is_some(),
        };
        world.introduce_hosts();
        world.is_calm = false;
        world
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        !self.is_calm && self.random.u32(..times) == 0
    }

    /// None if the broker died before it could answer.
    #[track_caller]
    pub fn step<T>(&mut self, input: impl FnOnce(&mut Registry) -> T) -> Option<T> {
        self.run(false, |registry| Ok(input(registry)))?.ok()
    }

    /// A request that is taken back if it cannot be saved.
    #[track_caller]
    pub fn transact<T>(
        &mut self,
        input: impl FnOnce(&mut Registry) -> Result<T>,
    ) -> Option<Result<T>> {
        self.run(true, input)
    }

    #[track_caller]
    fn run<T>(
        &mut self,
        can_refuse: bool,
        input: impl FnOnce(&mut Registry) -> Result<T>,
    ) -> Option<Result<T>> {
        // A timeout moves with a clock that is set back.
        let set_back = self.registry.now.since(self.now);
        for truth in self.ledger.watches.values_mut().filter(|it| !it.session.is_journalled()) {
            truth.deadline = truth.deadline - set_back;
        }
        self.registry.set_clock(self.now, self.now.since(self.registry.now));
        self.ledger
            .watches
            .values_mut()
            .for_each(|it| it.has_passed_deadline |= self.now >= it.deadline);
        let mut output = input(&mut self.registry);
        if self.is_narrated {
            println!(
                "{} {}: {:?}",
                self.now,
                std::panic::Location::caller(),
                self.registry.unsaved()
            );
        }
        self.may_crash()?;
        if output.is_ok() && self.journal.commit(&mut self.registry) {
            self.ledger.saved();
        } else if output.is_ok() && can_refuse && self.registry.step_needs_saving() {
            output = Err(Error::new(Code::Journal, "the disk is full"));
        }
        if output.is_err() {
            self.registry.undo();
        }
        self.may_crash()?;
        self.check_last_looks();
        self.registry.finish_step().into_iter().for_each(|effect| self.carry_out(effect));
        self.flight.just_idle = None;
        self.check_every_watch_is_tended();
        self.may_crash().map(|()| output)
    }

    fn may_crash(&mut self) -> Option<()> {
        if self.one_in(250) { self.crash() } else { Some(()) }
    }

    pub fn crash(&mut self) -> Option<()> {
        for (session, wake_up) in std::mem::take(&mut self.flight).pushes {
            if self.random.bool() {
                self.receive(&session, &wake_up);
            }
        }
        self.hosts.values_mut().for_each(|host| host.relay = None);
        self.ledger.crashed();
        self.now = self.now + period(self.random.choice(["0s", "1s", "1m", "20m"])?);
        self.registry = Registry::restore(
            self.journal.read(),
            &Default::default(),
            None,
            self.random.u64(..),
            self.now,
        );
        self.step(|_| ());
        None
    }

    pub fn receive(&mut self, session: &SessionId, wake_up: &WakeUp) {
        let host = self.hosts.get_mut(session).unwrap();
        host.wake_ups.insert(wake_up.id.clone());
        let is_new =
            wake_up.events.iter().filter(|event| !host.events.insert(event.id)).count() == 0;
        assert!(is_new || !host.is_sensed, "twice to a host that could have been asked");
    }

    fn carry_out(&mut self, effect: Effect) {
        if self.is_narrated {
            println!("  {effect:?}");
        }
        match effect {
            Effect::Fetch(errand) => {
                self.ledger.watches.get_mut(&errand.watch).unwrap().last_look = Some(self.now);
                let reading = self.look(&errand.watch);
                assert!(self.flight.looks.insert(errand.watch, reading).is_none(), "looks overlap");
            }
            Effect::Listen(errand) => {
                drop(self.flight.listening.insert(errand.watch.clone(), errand))
            }
            Effect::Release(id) => {
                self.flight.looks.remove(&id);
                self.flight.listening.remove(&id);
            }
            Effect::StopWork(errand) => {
                self.ledger.watches.get_mut(&errand.watch).unwrap().is_job_running = false;
            }
            Effect::Answer(client, answer) => {
                let Some((takes, printed)) = self.flight.waiters.get_mut(&client) else { return };
                *printed = answer.ok();
                match printed {
                    Some(wake_up) if *takes => self.ledger.offered(wake_up),
                    Some(wake_up) => self.ledger.shown(wake_up),
                    None => {}
                }
            }
            Effect::Sense(to, doubt) => self.flight.senses.push((to.session, doubt)),
            Effect::Push(_, wake_up) | Effect::Relay(_, wake_up) => self.hand_over(wake_up),
            _ => {}
        }
    }

    /// Promise 5.
    fn hand_over(&mut self, wake_up: WakeUp) {
        let (session, host) = (wake_up.session.clone(), &self.hosts[&wake_up.session]);
        let is_open = match host.is_sensed {
            true => self.flight.just_idle.as_ref() == Some(&session),
            false => host.state == HostState::Idle && !host.is_stopped,
        };
        assert!(is_open, "pushed to {session} through a closed gate");
        self.ledger.offered(&wake_up);
        assert!(self.flight.pushes.insert(session, wake_up).is_none(), "two pushes at once");
    }

    /// Promise 3: an active watch expires only after a look, or one that hangs.
    fn check_last_looks(&self) {
        for id in self.registry.pollers.keys() {
            let end = self.registry.store.watch(id).and_then(|watch| watch.end.as_ref());
            let truth = &self.ledger.watches[id];
            let has_looked =
                self.flight.looks.contains_key(id) || truth.last_look >= Some(truth.deadline);
            let has_expired = end.is_some_and(|end| end.kind == EventType::WatchExpired);
            assert!(has_looked || !has_expired, "{id} expired with no last look");
        }
    }

    /// Promise 7: whatever the others do, each active watch is being looked at, or soon will be.
    fn check_every_watch_is_tended(&self) {
        for id in self.registry.pollers.keys() {
            let poll = self.registry.timers.get(&Timer::Poll(id.clone()));
            let is_tended = self.flight.looks.contains_key(id)
                || self.flight.starts.iter().any(|errand| errand.watch == *id)
                || poll.is_some_and(|poll| poll <= self.now + period("5m"));
            assert!(is_tended, "nothing will look at {id}");
            assert!(self.registry.timers.get(&Timer::Deadline(id.clone())).is_some());
        }
    }

    /// Two days on, the registry holds only the route that was chosen, and has no reason to wake.
    pub fn check_nothing_is_left(&mut self) {
        for _day in 0..2 {
            self.now = self.now + period("25h");
            self.step(Registry::fire_timers);
        }
        let Registry { store, pollers, waiters, leases, owners, gates, .. } = &self.registry;
        assert_eq!(store.watches().count() + store.sessions().count() + pollers.len(), 0);
        assert_eq!((waiters.len() + leases.len() + owners.len(), gates.len()), (0, 1));
        assert!(self.journal.watches.is_empty() && self.journal.events.is_empty());
        assert_eq!(self.registry.next_timer(), None);
    }
}
