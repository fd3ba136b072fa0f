//! The registry under a made-up broker: a clock that jumps from timer to timer, a journal in
//! memory, and sources that answer as the test says.

mod adoption;
mod deadlines;
mod dormancy;
mod files;
mod gate;
mod groups;
mod inbox;
mod jobs;
mod journal;
mod lines;
mod pace;
mod restarts;
mod runs;
mod senders;
mod simulation;
mod timers;
mod waiting;

use std::collections::{BTreeMap, VecDeque};

use self::journal::Journal;
use super::{Effect, Registry, Saved};
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, SessionId, WatchId};
use crate::base::time::{Period, Time};
use crate::event::{Event, WakeUp};
use crate::protocol::reply::{WatchDetail, WatchState};
use crate::protocol::request::{Create, Request, Wait};
use crate::source::command::{self, Attempt};
use crate::source::event_type::EventType;
use crate::source::namespace::Namespaces;
use crate::source::port::PortReading;
use crate::source::{Reading, Source, Spec, job};
use crate::{Code, Error, Result};

/// What a source does when it is looked at.
enum Fake {
    Exits(u8),
    Hangs,
    Fails,
    Job(job::Stage),
    /// A port that refuses connections.
    Closed,
    /// A log of this size, in which no line matches.
    Log(u64),
    Run(Box<dyn Fn() -> crate::source::run::RunReading>),
}

struct Sim {
    registry: Registry,
    now: Time,
    caller: Caller,
    client: ClientId,
    source: Fake,
    journal: Journal,
    /// When each look began.
    fetches: Vec<Time>,
    answers: BTreeMap<ClientId, Result<WakeUp>>,
    /// Those that are neither looks nor answers.
    effects: Vec<Effect>,
}

const START: Time = Time::from_unix_millis(1_800_000_000_000);

fn period(text: &str) -> Period {
    text.parse().unwrap()
}

fn request() -> Create {
    let source = Spec::from(command::Spec {
        words: ["./ready"].into_iter().collect(),
        ..command::Spec::default()
    });
    Create::of(source)
}

fn request_for(ttl: &str) -> Create {
    Create { ttl: Some(period(ttl)), ..request() }
}

impl Sim {
    fn new() -> Self {
        let mut registry = Registry::restore(
            Saved::default(),
            &Namespaces::default(),
            Some(period("10m")),
            1,
            START,
        );
        Self {
            client: registry.connect(),
            registry,
            now: START,
            caller: Caller { dir: Some("/project".into()), ..Caller::default() },
            source: Fake::Exits(1),
            journal: Journal::default(),
            fetches: Vec::new(),
            answers: BTreeMap::new(),
            effects: Vec::new(),
        }
    }

    fn named(session: &str) -> Self {
        let mut sim = Self::new();
        sim.caller.session = session.parse().unwrap();
        sim
    }

    fn set(&mut self, variable: &str, value: &str) {
        self.set_all(&[(variable, value)]);
    }

    fn set_all(&mut self, variables: &[(&str, &str)]) {
        self.caller.env = variables.iter().copied().collect();
    }

    /// Any request that does nothing else.
    fn call(&mut self) {
        self.step(|registry, client, caller| {
            registry.begin_request(client, caller, &Request::Inbox)
        });
    }

    /// A variable of the environment that the watch is looked at in.
    fn variable_of(&self, id: &WatchId, name: &str) -> Option<String> {
        self.registry.task(id).unwrap().env.text(name)
    }

    fn session(&self) -> SessionId {
        self.caller.session.clone()
    }

    fn step<T>(&mut self, input: impl FnOnce(&mut Registry, ClientId, &Caller) -> T) -> T {
        self.registry.set_clock(self.now, self.now.since(self.registry.now));
        let output = input(&mut self.registry, self.client, &self.caller);
        self.finish_step();
        output
    }

    /// A request that the broker takes back if it cannot be saved.
    fn transact<T>(
        &mut self,
        input: impl FnOnce(&mut Registry, ClientId, &Caller) -> Result<T>,
    ) -> Result<T> {
        let is_full = self.journal.is_full;
        self.step(|registry, client, caller| match input(registry, client, caller) {
            Ok(_) if is_full && registry.step_needs_saving() => {
                registry.undo();
                Err(Error::new(Code::Journal, "full"))
            }
            output => output,
        })
    }

    fn finish_step(&mut self) {
        let mut effects = VecDeque::from(self.commit());
        while let Some(effect) = effects.pop_front() {
            match effect {
                Effect::Fetch(super::FetchTask { watch, source, .. }) => {
                    self.fetches.push(self.now);
                    if let Some(reading) = self.reading_of(&source) {
                        self.registry.fetched(&watch, reading);
                        effects.extend(self.commit());
                    }
                }
                Effect::Answer(client, answer) => drop(self.answers.insert(client, answer)),
                other => self.effects.push(other),
            }
        }
    }

    fn commit(&mut self) -> Vec<Effect> {
        self.journal.commit(&mut self.registry);
        self.registry.finish_step()
    }

    /// The test has no say in what a group or a timer reads.
    fn reading_of(&self, source: &Source) -> Option<Result<Reading>> {
        match (source.as_group(), source.due()) {
            (Some(_), _) => Some(Ok(Reading::All(()))),
            (_, Some(_)) => Some(Ok(Reading::Time(self.now))),
            (None, None) => self.reading(),
        }
    }

    fn reading(&self) -> Option<Result<Reading>> {
        match &self.source {
            Fake::Exits(exit) => {
                Some(Ok(Reading::Command(Attempt { exit: Some(*exit), ..Attempt::default() })))
            }
            Fake::Hangs => None,
            Fake::Fails => Some(Err(Error::new(Code::CannotRun, "no such directory"))),
            Fake::Job(stage) => {
                Some(Ok(Reading::Job(job::JobReading { log: "log".into(), stage: *stage })))
            }
            Fake::Closed => Some(Ok(Reading::Port(PortReading::Refused))),
            Fake::Log(size) => Some(Ok(files::log(*size, self.now))),
            Fake::Run(fetch) => Some(Ok(Reading::Run(fetch()))),
        }
    }

    /// Lets time go by, waking only when the registry asks to.
    fn pass(&mut self, time: &str) {
        let end = self.now + period(time);
        while let Some(next) = self.registry.next_timer().filter(|&next| next <= end) {
            self.now = next.max(self.now);
            self.step(|registry, _, _| registry.fire_timers());
        }
        self.now = end;
    }

    /// Time goes by and no timer runs, as when the lid is closed.
    fn sleep(&mut self, time: &str) {
        self.set_clock(self.now + period(time));
    }

    /// The clock jumps, and no time passes.
    fn set_clock(&mut self, now: Time) {
        self.now = now;
        self.registry.set_clock(now, Period::ZERO);
        self.step(|registry, _, _| registry.fire_timers());
    }

    /// As [`Self::restart`], and the key is lost.
    fn reboot(&mut self, downtime: &str) {
        self.journal.lose_key();
        self.restart(downtime);
    }

    /// The broker is killed, and another starts after `downtime`.
    fn restart(&mut self, downtime: &str) {
        self.now = self.now + period(downtime);
        let saved = self.journal.read();
        self.registry = Registry::restore(
            saved,
            &Namespaces::default(),
            Some(period("10m")),
            self.now.unix_millis(),
            self.now,
        );
        self.client = self.registry.connect();
        self.answers.clear();
        self.fetches.clear();
        self.finish_step();
        self.pass("0s");
    }

    fn try_create(&mut self, create: Create) -> Result<WatchDetail> {
        let draft = self.step(|registry, _, caller| registry.admit(caller.clone(), create))?;
        let baseline =
            self.reading_of(&draft.task.source).unwrap_or(Ok(Reading::Command(Attempt::default())));
        self.transact(|registry, client, _| registry.create(client, draft, baseline))
    }

    fn create(&mut self, create: Create) -> WatchId {
        self.try_create(create).unwrap().view.id
    }

    /// A new client starts to wait.
    fn wait(&mut self, ids: &[&WatchId], all: bool) -> ClientId {
        let wait = Wait { ids: ids.iter().copied().cloned().collect(), all, timeout: None };
        let waiter = self.registry.connect();
        self.step(|registry, _, caller| registry.wait(waiter, caller, wait)).unwrap();
        waiter
    }

    fn answer(&mut self, waiter: ClientId) -> Option<WakeUp> {
        self.answers.remove(&waiter).map(Result::unwrap)
    }

    /// Takes the waiter's wake-up, acknowledges it and leaves.
    fn collect(&mut self, waiter: ClientId) -> WakeUp {
        let wake_up = self.answer(waiter).expect("the waiter is still waiting");
        let ids: Vec<_> = wake_up.events.iter().map(|event| event.id).collect();
        self.step(|registry, _, _| registry.acknowledge(&wake_up.session, &ids));
        self.disconnect(waiter);
        wake_up
    }

    fn disconnect(&mut self, client: ClientId) {
        self.step(|registry, _, _| registry.disconnect(client));
    }

    fn inbox(&self) -> Vec<Event> {
        self.registry.peek(&self.session()).map(|wake_up| wake_up.events).unwrap_or_default()
    }

    fn inbox_types(&self) -> Vec<EventType> {
        self.inbox().iter().map(|event| event.kind).collect()
    }

    fn state(&self, id: &WatchId) -> WatchState {
        self.registry.detail(id).unwrap().view.state
    }

    fn saw(&self, is_it: fn(&Effect) -> bool) -> bool {
        self.effects.iter().any(is_it)
    }
}
