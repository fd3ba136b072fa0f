//! What clients, sources, hosts, the disk and the clock may do next.

use std::collections::BTreeMap;

use super::super::period;
use super::ledger::Truth;
use super::world::{Host, World};
use crate::event::{EventType, WakeUp};
use crate::id::{ClientId, SessionId, WatchId};
use crate::process::Process;
use crate::protocol::caller::Caller;
use crate::protocol::request::{Create, Request, Wait};
use crate::registry::Registry;
use crate::route::{HostState, Route, Sensed};
use crate::source::command::{Attempt, Command};
use crate::source::job::{End, Ending, Job, Look, Stage};
use crate::source::{Reading, Source};
use crate::{Code, Error, Result};

/// Two that collect their own wake-ups, one whose host is asked, one with a route of its own, and
/// one with an extension.
const SESSIONS: [&str; 5] = ["default", "script", "claude:a", "hook", "pi:b"];

fn caller(session: &str) -> Caller {
    let route = match session {
        "claude:a" => Some(Route::Claude { dir: "/c".into(), conversation: "a".parse().unwrap() }),
        _ => None,
    };
    Caller { session: session.parse().unwrap(), dir: Some("/".into()), route, ..Caller::default() }
}

fn fault() -> Error {
    Error::new(Code::Unreachable, "a fault")
}

impl World {
    pub fn introduce_hosts(&mut self) {
        for session in &SESSIONS[2..] {
            let host = Host { is_sensed: *session == "claude:a", ..Host::default() };
            self.hosts.insert(session.parse().unwrap(), host);
        }
        self.transact(|it| it.choose_route(&caller("hook"), Some(Route::Desktop)));
    }

    pub fn act(&mut self) {
        match self.random.u32(..100) {
            0..10 => self.ask_to_create(),
            10..22 => self.finish_create(),
            22..40 => self.finish_look(),
            40..46 => self.change_a_source(),
            46..48 => self.cancel(),
            48..53 => self.wait(),
            53..59 => self.finish_waiter(),
            59..64 => self.change_a_host(),
            64..70 => self.answer_sense(),
            70..76 => self.finish_push(),
            76..79 => self.relay(),
            79..81 => self.resume(),
            81..83 => self.toggle_disk(),
            83..85 => self.jump(),
            85 => self.crash(),
            _ => self.pass_time(),
        };
    }

    /// All faults end, all work finishes, and everyone collects what they are owed.
    pub fn settle(&mut self) {
        (self.is_calm, self.journal.is_full) = (true, false);
        for _ in 0..2000 {
            while self.finish_create().or_else(|| self.finish_look()).is_some() {}
            while self.answer_sense().or_else(|| self.finish_push()).is_some() {}
            while self.finish_waiter().is_some() {}
            if self.registry.store.watches().all(|watch| !watch.is_live()) {
                return self.collect_the_rest();
            }
            let is_live = |id: &WatchId| self.registry.store.live_watch(id).is_some();
            let jobs =
                self.ledger.watches.iter_mut().filter(|(id, it)| it.is_job_running && is_live(id));
            jobs.for_each(|(_, job)| (job.exit, job.is_job_running) = (Some(0), false));
            self.now = self.now + period("20s");
            self.pass_time();
        }
        panic!("a watch never ends");
    }

    fn collect_the_rest(&mut self) {
        self.now = self.now + period("1m");
        self.step(Registry::fire_timers);
        while self.answer_sense().or_else(|| self.finish_push()).is_some() {}
        for session in SESSIONS.map(caller) {
            let client = self.connect(true).unwrap();
            self.step(|it| it.take(client, &session, None));
            self.finish_waiter();
        }
        let mut clients = self.registry.clients.clone().into_iter();
        clients.try_for_each(|client| self.step(|it| it.disconnect(client)));
    }

    fn pick<K: Clone, V>(random: &mut fastrand::Rng, map: &BTreeMap<K, V>) -> Option<K> {
        random.choice(map.keys()).cloned()
    }

    /// Every request but a route's own begins so.
    fn enter(&mut self, caller: &Caller) -> Option<ClientId> {
        self.step(|it| {
            let client = it.connect();
            it.enter(client, caller, &Request::Inbox);
            client
        })
    }

    fn ask_to_create(&mut self) -> Option<()> {
        let (caller, words) = (caller(self.random.choice(SESSIONS)?), ["x"].into_iter().collect());
        let source: Source = match self.one_in(3) {
            true => Job { words, ..Job::default() }.into(),
            false => Command { words, fail_on: [2].into(), ..Command::default() }.into(),
        };
        let ttl = period(self.random.choice(["0s", "2s", "1m", "12m"])?);
        let process = Process { id: "7".parse().unwrap(), birth: None, name: None };
        let create = Create {
            ttl: Some(ttl),
            note: Some(self.random.u64(..).to_string()),
            private: self.one_in(6),
            while_pids: Vec::from_iter(self.one_in(5).then_some(process)),
            ..Create::of(source)
        };
        let client = self.enter(&caller)?;
        let draft = self.step(|it| it.admit(caller, create))?.ok()?;
        let (id, is_job) = (draft.watch.id.clone(), draft.watch.source.is_bound_to_watch());
        let (session, deadline) = (draft.watch.session.clone(), self.now + ttl);
        let mut truth = Truth::default();
        (truth.session, truth.deadline, truth.is_job) = (session, deadline, is_job);
        truth.has_passed_deadline = self.now >= deadline;
        self.ledger.watches.insert(id.clone(), truth);
        if is_job {
            let errand = draft.errand.clone();
            self.flight.starts.push(errand);
            if self.transact(|it| it.enlist(client, draft))?.is_err() {
                self.flight.starts.pop();
            }
        } else {
            self.ledger.watches.get_mut(&id)?.last_look = Some(self.now);
            let baseline = self.look(&id);
            self.flight.drafts.push((client, draft, baseline));
        }
        Some(())
    }

    fn finish_create(&mut self) -> Option<()> {
        let created = if let Some((client, draft, baseline)) = self.flight.drafts.pop() {
            self.transact(|it| it.create(client, draft, baseline))?
        } else {
            let errand = self.flight.starts.pop()?;
            // A stop gives up a job that no keeper has claimed.
            let has_started = !self.one_in(10) && self.registry.pollers.contains_key(&errand.watch);
            let truth = self.ledger.watches.get_mut(&errand.watch)?;
            truth.is_job_running = has_started;
            let stage = if has_started { Stage::Running } else { Stage::NeverStarted };
            let first = Ok(Reading::Job(Look { log: "log".into(), stage }));
            self.step(|it| it.work_started(&errand.watch, first))?
        };
        if let Ok(created) = created {
            self.ledger.watches.get_mut(&created.view.id)?.is_promised = true;
        }
        Some(())
    }

    pub fn look(&mut self, id: &WatchId) -> Result<Reading> {
        let is_failing = self.ledger.watches[id].failing_since.is_some();
        if self.one_in(8) || (is_failing && !self.is_calm && !self.one_in(8)) {
            return Err(fault());
        }
        let Truth { is_job, is_job_running, exit, .. } = self.ledger.watches[id];
        let end = |exit| End { how: Ending::ExitCode(exit), took: period("1s"), at: self.now };
        let stage = if is_job_running {
            Stage::Running
        } else {
            exit.map(end).map_or(Stage::Lost, Stage::Ended)
        };
        Ok(match is_job {
            true => Reading::Job(Look { log: "log".into(), stage }),
            false => Reading::Command(Attempt { exit: exit.or(Some(1)), ..Attempt::default() }),
        })
    }

    fn finish_look(&mut self) -> Option<()> {
        let id = Self::pick(&mut self.random, &self.flight.looks)?;
        let (reading, now) = (self.flight.looks.remove(&id)?, self.now);
        let truth = self.ledger.watches.get_mut(&id)?;
        truth.failing_since = reading.is_err().then(|| truth.failing_since.unwrap_or(now));
        truth.was_called_blind &= truth.failing_since.is_some_and(|since| since != now);
        self.step(|it| it.fetched(&id, reading))?;

        // Promise 4.
        let truth = self.ledger.watches.get_mut(&id)?;
        let mut unread = self.registry.store.unread(&id);
        truth.was_called_blind |= unread.any(|event| event.kind == EventType::WatchBlind);
        let is_due = truth.failing_since.is_some_and(|since| now >= since + period("5m"));
        let is_excused =
            now < self.registry.grace_until || self.registry.store.watch(&id).is_none();
        assert!(truth.was_called_blind || !is_due || is_excused, "{id} is blind, and silent");
        Some(())
    }

    fn change_a_source(&mut self) -> Option<()> {
        let id = Self::pick(&mut self.random, &self.ledger.watches)?;
        let (truth, errand) = (self.ledger.watches.get_mut(&id)?, self.flight.listening.get(&id));
        if let Some(process) = errand.and_then(|errand| errand.while_pids.first()).cloned() {
            truth.has_lost_its_process = true;
            return self.step(|it| it.orphan(&id, process));
        }
        if truth.exit.is_none() && (truth.is_job_running || !truth.is_job) {
            (truth.exit, truth.is_job_running) = (self.random.choice([0, 2]), false);
        }
        errand?;
        self.step(|it| it.nudge(&id))
    }

    fn cancel(&mut self) -> Option<()> {
        let id = Self::pick(&mut self.random, &self.ledger.watches)?;
        let session: SessionId = self.random.choice(SESSIONS)?.parse().ok()?;
        let (is_own, truth) = (!self.one_in(4), self.ledger.watches.get_mut(&id)?);
        let session = if is_own { truth.session.clone() } else { session };
        let (was_asked, is_own) = (truth.may_be_cancelled, session == truth.session);
        truth.may_be_cancelled |= is_own;
        let answer = self.transact(|it| it.cancel(&session, std::slice::from_ref(&id)))?;
        let is_done = answer.is_ok_and(|answer| !answer.cancelled.is_empty());
        assert!(is_own || !is_done, "cancelled by another session");
        let truth = self.ledger.watches.get_mut(&id)?;
        (truth.may_be_cancelled, truth.is_cancelled) =
            (was_asked || is_done, truth.is_cancelled || is_done);
        Some(())
    }

    fn connect(&mut self, takes: bool) -> Option<ClientId> {
        let client = self.step(Registry::connect)?;
        self.flight.waiters.insert(client, (takes, None));
        Some(client)
    }

    fn wait(&mut self) -> Option<()> {
        let id = Self::pick(&mut self.random, &self.ledger.watches)?;
        let caller = caller(self.ledger.watches[&id].session.as_str());
        let (takes, timeout) =
            (self.random.bool(), self.random.choice([None, Some(period("3s"))])?);
        let client = self.connect(takes)?;
        self.step(|it| it.enter(client, &caller, &Request::Inbox))?;
        let wait = Wait { ids: vec![id], all: self.random.bool(), timeout };
        self.step(|it| match takes {
            true => it.take(client, &caller, timeout),
            false => drop(it.wait(client, &caller, wait)),
        })
    }

    /// It leaves, having acknowledged its wake-up unless it has none or is killed.
    fn finish_waiter(&mut self) -> Option<()> {
        let client = Self::pick(&mut self.random, &self.flight.waiters)?;
        let (_, printed) = self.flight.waiters.remove(&client)?;
        if let Some(wake_up) = printed.filter(|_| !self.one_in(4)) {
            let ids: Vec<_> = wake_up.events.iter().map(|event| event.id).collect();
            self.ledger.acknowledged(&wake_up);
            self.step(|it| it.acknowledge(&wake_up.session, &ids))?;
        }
        self.step(|it| it.disconnect(client))
    }

    fn change_a_host(&mut self) -> Option<()> {
        use HostState::{Aborted, Busy, Compacting, Idle};
        let session = Self::pick(&mut self.random, &self.hosts)?;
        let state = self.random.choice([Idle, Idle, Idle, Busy, Compacting, Aborted])?;
        let host = self.hosts.get_mut(&session)?;
        host.state = state;
        host.is_stopped =
            session.is_agent() && (state == Aborted || (host.is_stopped && state != Busy));
        if host.is_sensed {
            return self.step(|it| it.alert(&session));
        }
        // It says so again until a broker has taken it.
        let (caller, was_calm) =
            (caller(session.as_str()), std::mem::replace(&mut self.is_calm, true));
        let was_full = std::mem::take(&mut self.journal.is_full);
        self.step(|it| it.report_state(&caller, state));
        (self.is_calm, self.journal.is_full) = (was_calm, was_full);
        Some(())
    }

    fn answer_sense(&mut self) -> Option<()> {
        let (session, doubt) = self.flight.senses.pop()?;
        let (is_failing, host) = (self.one_in(8), &self.hosts[&session]);
        let sensed = match doubt {
            _ if is_failing => Err(fault()),
            Some(id) if host.wake_ups.contains(&id) => Ok(Sensed::Received),
            _ => Ok(Sensed::Is(host.state)),
        };
        if sensed == Ok(Sensed::Received) {
            let unread =
                self.registry.store.inbox(&session).filter(|it| host.events.contains(&it.id));
            WakeUp::of(unread.cloned().collect(), self.now)
                .inspect(|it| self.ledger.acknowledged(it));
        }
        self.flight.just_idle =
            (sensed == Ok(Sensed::Is(HostState::Idle))).then(|| session.clone());
        self.step(|it| it.sensed(&session, sensed))
    }

    /// It arrives or not, and the route may not learn that it did.
    fn finish_push(&mut self) -> Option<()> {
        let session = Self::pick(&mut self.random, &self.flight.pushes)?;
        let wake_up = self.flight.pushes.remove(&session)?;
        let arrives = !self.one_in(5);
        let is_confirmed = arrives && !self.one_in(5);
        if arrives {
            self.receive(&session, &wake_up);
        }
        if is_confirmed {
            self.ledger.acknowledged(&wake_up);
        }
        match self.hosts[&session].relay {
            Some(relay) => {
                let taken = is_confirmed.then_some(wake_up.id);
                self.step(|it| it.relay(relay, &caller(session.as_str()), taken))
            }
            None => {
                self.step(|it| it.pushed(&session, is_confirmed.then_some(()).ok_or_else(fault)))
            }
        }
    }

    fn relay(&mut self) -> Option<()> {
        let caller = caller("pi:b");
        self.hosts[&caller.session].relay.is_none().then_some(())?;
        let client = self.enter(&caller)?;
        self.hosts.get_mut(&caller.session)?.relay = Some(client);
        self.step(|it| it.relay(client, &caller, None))
    }

    fn resume(&mut self) -> Option<()> {
        let caller = caller(self.random.choice(SESSIONS)?);
        self.step(|it| drop(it.resume(&caller)))
    }

    fn toggle_disk(&mut self) -> Option<()> {
        self.journal.is_full = !self.journal.is_full && self.random.bool();
        None
    }

    fn jump(&mut self) -> Option<()> {
        let by = period(self.random.choice(["1ms", "10s", "6m", "1h"])?);
        self.now = if self.random.bool() { self.now + by } else { self.now - by };
        self.step(Registry::fire_timers)
    }

    fn pass_time(&mut self) -> Option<()> {
        self.now = self.registry.next_timer()?.clamp(self.now, self.now + period("10m"));
        self.step(Registry::fire_timers)
    }
}
