//! The broker's part: steps, commits, effects, and a crash at any point of a step.

use std::collections::BTreeMap;

use super::super::journal::Journal;
use super::super::{START, period};
use super::hosts::{Host, Push};
use super::jobs::Starter;
use super::ledger::Ledger;
use super::runs::Post;
use super::waiters::Waiter;
use crate::base::id::{ClientId, SessionId, WakeId, WatchId};
use crate::base::time::{Period, Time};
use crate::registry::{Draft, Effect, FetchTask, Registry};
use crate::source::Reading;
use crate::{Code, Error, Result};

pub struct World {
    pub random: fastrand::Rng,
    pub now: Time,
    /// What the clock would say, if it has been set since the last step.
    pub steady: Option<Time>,
    /// How long brokers have run, by a clock that never jumps.
    pub uptime: Period,
    pub registry: Registry,
    pub journal: Journal,
    pub ledger: Ledger,
    pub hosts: BTreeMap<SessionId, Host>,
    /// They are commands of their own, so they outlive a broker.
    pub starters: BTreeMap<WatchId, Starter>,
    pub flight: Flight,
    /// No fault happens while this holds.
    pub is_calm: bool,
    is_narrated: bool,
}

/// All that dies with a broker.
#[derive(Default)]
pub struct Flight {
    pub drafts: Vec<(ClientId, Draft, Result<Reading>)>,
    /// Jobs that are being started, and for which client.
    pub starts: BTreeMap<WatchId, ClientId>,
    /// Runs and fan-outs whose prompts are being posted.
    pub posts: BTreeMap<WatchId, Post>,
    /// Those that a stop has in hand.
    pub stops: Vec<WatchId>,
    /// Each with what it saw when it began.
    pub fetches: BTreeMap<WatchId, Result<Reading>>,
    pub subscriptions: BTreeMap<WatchId, FetchTask>,
    pub checks: Vec<(SessionId, Option<WakeId>)>,
    pub pushes: BTreeMap<SessionId, Push>,
    pub waiters: BTreeMap<ClientId, Waiter>,
    /// The host that was seen idle in this very step.
    pub just_idle: Option<SessionId>,
}

impl Flight {
    /// Whether a request has the watch in hand, so that it is not looked at.
    pub fn holds(&self, id: &WatchId) -> bool {
        self.starts.contains_key(id) || self.posts.contains_key(id) || self.stops.contains(id)
    }
}

pub fn fault() -> Error {
    Error::new(Code::Unreachable, "a fault")
}

pub fn pick<K: Clone, V>(random: &mut fastrand::Rng, map: &BTreeMap<K, V>) -> Option<K> {
    random.choice(map.keys()).cloned()
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut world = Self {
            random: fastrand::Rng::with_seed(seed),
            now: START,
            steady: None,
            uptime: Period::ZERO,
            registry: Registry::restore(Default::default(), &Default::default(), None, seed, START),
            journal: Journal::default(),
            ledger: Ledger::default(),
            hosts: BTreeMap::new(),
            starters: BTreeMap::new(),
            flight: Flight::default(),
            is_calm: true,
            is_narrated: crate::tests::random::only_seed().is_some(),
        };
        world.introduce_hosts();
        world.is_calm = false;
        world
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        !self.is_calm && self.random.u32(..times) == 0
    }

    /// With no crash, and with room on the disk.
    pub fn calmly<T>(&mut self, action: impl FnOnce(&mut Self) -> T) -> T {
        let was_calm = std::mem::replace(&mut self.is_calm, true);
        let was_full = std::mem::take(&mut self.journal.is_full);
        let output = action(self);
        (self.is_calm, self.journal.is_full) = (was_calm, was_full);
        output
    }

    /// None if the broker died before it could answer.
    #[track_caller]
    pub fn step<T>(&mut self, input: impl FnOnce(&mut Registry) -> T) -> Option<T> {
        self.run(false, |registry, _, _| Ok(input(registry)))?.ok()
    }

    /// A request that is taken back if it cannot be saved.
    #[track_caller]
    pub fn transact<T>(
        &mut self,
        input: impl FnOnce(&mut Registry) -> Result<T>,
    ) -> Option<Result<T>> {
        self.run(true, |registry, _, _| input(registry))
    }

    /// A step whose input can take note of a watch that only then gets its id.
    #[track_caller]
    pub fn run<T>(
        &mut self,
        can_refuse: bool,
        input: impl FnOnce(&mut Registry, &mut Ledger, &mut Flight) -> Result<T>,
    ) -> Option<Result<T>> {
        self.tell_time();
        let mut output = input(&mut self.registry, &mut self.ledger, &mut self.flight);
        if self.is_narrated {
            let place = std::panic::Location::caller();
            println!("{} {place}: {:?}", self.now, self.registry.unsaved());
        }
        self.note_runs_let_go();
        self.may_crash()?;
        if output.is_ok() && self.journal.commit(&mut self.registry) {
            self.ledger.saved();
            self.check_saved_environments();
        } else if output.is_ok() && can_refuse && self.registry.step_needs_saving() {
            output = Err(Error::new(Code::Journal, "the disk is full"));
        }
        if output.is_err() {
            self.registry.undo();
        }
        self.may_crash()?;
        self.check_last_fetches();
        self.registry.finish_step().into_iter().for_each(|effect| self.carry_out(effect));
        self.flight.just_idle = None;
        self.check_every_watch_is_tended();
        self.check_dormancy();
        self.check_every_job_has_a_watch();
        self.may_crash().map(|()| output)
    }

    fn tell_time(&mut self) {
        let (last_step, steady) = (self.registry.now, self.steady.take().unwrap_or(self.now));
        if steady != self.now {
            self.ledger.clock_was_set(last_step, steady, self.now);
        }
        self.uptime = self.uptime + steady.since(last_step);
        self.registry.set_clock(self.now, steady.since(last_step));
        for truth in self.ledger.watches.values_mut() {
            truth.has_passed_deadline |= self.now >= truth.deadline;
        }
    }

    fn may_crash(&mut self) -> Option<()> {
        match self.one_in(250) {
            true if self.one_in(4) => self.reboot(),
            true => self.crash(),
            false => Some(()),
        }
    }

    pub fn crash(&mut self) -> Option<()> {
        self.kill_broker();
        self.start_broker()
    }

    /// The journal's key goes, and every process of the machine.
    pub fn reboot(&mut self) -> Option<()> {
        self.kill_broker();
        self.starters.clear();
        self.journal.lose_key();
        self.ledger.rebooted(|id| self.journal.watches.get(id).is_some_and(|it| it.is_live()));
        self.start_broker()
    }

    /// What it had sent off may still arrive.
    fn kill_broker(&mut self) {
        let Flight { pushes, posts, .. } = std::mem::take(&mut self.flight);
        for push in pushes.into_values() {
            if self.random.bool() {
                self.receive(&push.wake_up);
            }
        }
        posts.iter().for_each(|(id, post)| self.cut_post_short(id, post));
        self.hosts.values_mut().for_each(|host| host.relay = None);
        self.ledger.crashed();
    }

    fn start_broker(&mut self) -> Option<()> {
        self.now = self.now + period(self.random.choice(["0s", "1s", "1m", "20m"])?);
        let (saved, seed) = (self.journal.read(), self.random.u64(..));
        self.registry = Registry::restore(saved, &Default::default(), None, seed, self.now);
        self.step(|_| ());
        None
    }

    fn carry_out(&mut self, effect: Effect) {
        if self.is_narrated {
            println!("  {effect:?}");
        }
        match effect {
            Effect::Fetch(task) => {
                assert!(!self.flight.holds(&task.watch), "looked at too early");
                let reading = self.fetch(&task);
                assert!(self.flight.fetches.insert(task.watch, reading).is_none(), "looks overlap");
            }
            Effect::Subscribe(task) => {
                self.check_environment(&task);
                self.flight.subscriptions.insert(task.watch.clone(), task);
            }
            Effect::StopFetching(id) => {
                self.flight.fetches.remove(&id);
                self.flight.subscriptions.remove(&id);
            }
            Effect::StopWork(task) if task.source.runs().is_empty() => {
                self.stop_job(&task.watch);
            }
            Effect::StopWork(task) => self.interrupt(&task),
            Effect::Answer(client, answer) => self.answer(client, answer),
            Effect::CheckHost(to, doubt) => self.flight.checks.push((to.session, doubt)),
            Effect::Push(to, wake_up) => self.hand_over(Some(to), wake_up),
            Effect::Relay(_, wake_up) => self.hand_over(None, wake_up),
            _ => {}
        }
    }
}
