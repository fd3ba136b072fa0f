//! Runs and fan-outs, from the side of those who order them.

use serde_json::json;

use super::ledger::{Kept, Run, RunState, Truth, Work};
use super::world::{World, fault, pick};
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, DelegationId, FanId, SessionId, ThreadId, WatchId};
use crate::base::time::{Period, Time};
use crate::delegation::control;
use crate::delegation::fan::{self, ArmedFan, Plan};
use crate::delegation::run::{self, ArmedRun, RunOptions};
use crate::opencode::Thread;
use crate::opencode::model::ModelChoice;
use crate::protocol::oc::Fanout;
use crate::registry::Registry;
use crate::source::{Reading, Source};

pub struct Post {
    caller: Caller,
    armed: Armed,
    /// The watch is saved, so the prompts are on their way.
    pub is_sent: bool,
}

enum Armed {
    Run(ArmedRun),
    Fan(ArmedFan),
}

impl World {
    pub fn open_run(&mut self) -> Option<()> {
        let (caller, thread) = (self.any_caller(), ThreadId::random(&mut self.random));
        let private = self.one_in(3);
        self.send(caller, thread, private)
    }

    /// To a thread whose runs have all ended, which their watches may not have seen.
    pub fn send_again(&mut self) -> Option<()> {
        let (_, session, DelegationId::Thread(thread)) = self.any_delegation()? else {
            return None;
        };
        let earlier = self.watches_on(&(&thread).into());
        let has_ended = |id| matches!(self.ledger.watches[id].runs()[0].state, RunState::Ended(_));
        (earlier.iter().all(has_ended) && !session.is_private()).then_some(())?;
        let Work::Runs { creator, .. } = &self.ledger.watches[&earlier[0]].work else {
            return None;
        };
        let env = creator.clone();
        let caller = Caller { env, ..self.caller(&session) };
        self.send(caller, thread, false)
    }

    fn send(&mut self, caller: Caller, thread: ThreadId, private: bool) -> Option<()> {
        let found: Thread = serde_json::from_value(json!({"id": thread, "time": {}})).unwrap();
        let request = RunOptions { private, note: None };
        self.arm(caller, (&thread).into(), |registry, client, caller| {
            run::arm(registry, client, caller, &found, request).map(Armed::Run)
        })
    }

    pub fn fan_out(&mut self) -> Option<()> {
        let model = |n| serde_json::from_value(json!({"id": format!("m{n}"), "providerID": "p"}));
        let models: Vec<ModelChoice> =
            (0..self.random.u8(1..4)).map(|n| model(n).unwrap()).collect();
        let judge = self.random.bool().then(|| model(9).unwrap());
        let fanout = Fanout {
            brief: "go".to_owned(),
            models: models.iter().map(ModelChoice::to_string).collect(),
            judge: judge.as_ref().map(ModelChoice::to_string),
            ..Fanout::default()
        };
        let id = self.transact(|it| fan::number(it, &models, FanId::default()))?.ok()?;
        assert!(self.watches_on(&DelegationId::Fan(id)).is_empty(), "{id} is used twice");
        let members = models.into_iter().map(|model| (model, None)).collect();
        let (plan, caller) =
            (Plan { id, directory: "/".to_owned(), members, judge }, self.any_caller());
        self.arm(caller, DelegationId::Fan(id), |registry, client, caller| {
            fan::arm(registry, client, caller, &fanout, plan).map(Armed::Fan)
        })
    }

    fn arm(
        &mut self,
        caller: Caller,
        target: DelegationId,
        input: impl FnOnce(&mut Registry, ClientId, &Caller) -> Result<Armed>,
    ) -> Option<()> {
        let (client, mut watch_id) = (self.enter(&caller)?, None);
        let saved = self.run(true, |registry, ledger, flight| {
            let armed = input(registry, client, &caller)?;
            let id = match &armed {
                Armed::Run(run) => run.watch().clone(),
                Armed::Fan(fan) => fan.watch().clone(),
            };
            let watch = registry.store.watch(&id).unwrap();
            let truth = truth_of(&caller, target, &watch.session, &watch.source, registry.now);
            ledger.watches.insert(id.clone(), truth);
            flight.posts.insert(id.clone(), Post { caller, armed, is_sent: false });
            watch_id = Some(id);
            Ok(())
        })?;
        match saved {
            Ok(()) => self.flight.posts.get_mut(&watch_id?)?.is_sent = true,
            Err(_) => drop(self.flight.posts.remove(&watch_id?)),
        }
        Some(())
    }

    pub fn finish_post(&mut self) -> Option<()> {
        let id = pick(&mut self.random, &self.flight.posts)?;
        let is_fan = self.ledger.watches[&id].target().is_some_and(|it| it.thread().is_none());
        let states = self.land_prompts(&id, is_fan);
        let is_posted = !is_fan && states[0] != RunState::Missed && !self.one_in(5);
        if is_posted {
            self.last_fetches_before(&id)?;
        }
        let is_answered = match self.flight.posts.remove(&id)?.armed {
            Armed::Fan(fan) => {
                let start = |state| if state == RunState::Refused { Err(fault()) } else { Ok(()) };
                let starts: Vec<_> = states.into_iter().map(start).collect();
                self.step(|it| fan.posted(it, &starts))?.is_ok()
            }
            Armed::Run(run) if is_posted => self.step(|it| run.posted(it))?.is_ok(),
            Armed::Run(run) if states[0] == RunState::Missed && self.random.bool() => {
                return self.step(|it| run.refused(it));
            }
            Armed::Run(run) => self.step(|it| run.maybe_posted(it))?.is_ok(),
        };
        self.ledger.truth(&id).is_promised |= is_answered;
        Some(())
    }

    /// A send may replace an earlier watch only if that one's end could not be read.
    fn last_fetches_before(&mut self, id: &WatchId) -> Option<()> {
        let Post { caller, armed: Armed::Run(armed), .. } = &self.flight.posts[id] else {
            unreachable!()
        };
        for task in armed.last_fetches(&self.registry, caller) {
            let Source::Run(run) = &task.source else { unreachable!() };
            let has_ended = self.ledger.watches[&task.watch].runs()[0].state != RunState::Running;
            if !has_ended || self.may_fail(&task.watch).is_err() {
                self.ledger.truth(&task.watch).may_be_cancelled = true;
                continue;
            }
            let fetch = Reading::Run(self.fetch_run(&task.watch, run));
            self.step(|it| it.end_if_finished(&task.watch, fetch))?;
        }
        Some(())
    }

    /// Its session drops the watch, and the runs go on.
    pub fn detach(&mut self) -> Option<()> {
        let (_, session, target) = self.any_delegation()?;
        let watches = self.watches_on(&target);
        let asked: Vec<_> =
            watches.iter().map(|id| self.ledger.watches[id].may_be_cancelled).collect();
        self.flight.stops = watches.clone();
        let begun = self.step(|it| control::begin_stop(it, &session, &target))?;
        watches.iter().for_each(|id| self.ledger.truth(id).may_be_cancelled = true);
        let is_done = begun.is_ok()
            && self.transact(|it| Ok(control::finish_stop(it, &session, &target, false)))?.is_ok();
        self.flight.stops.clear();
        if !is_done {
            for (id, was_asked) in watches.iter().zip(asked) {
                self.ledger.truth(id).may_be_cancelled = was_asked;
            }
            self.step(|it| control::abort_stop(it, &session, &target))?;
        }
        Some(())
    }

    /// The command that waited for a private run leaves it to a session.
    pub fn hand_run_over(&mut self) -> Option<()> {
        let ((id, from, _), to) = (self.any_delegation()?, self.any_session());
        let is_in_hand = self.registry.pollers.contains_key(&id) && self.flight.waiters.is_empty();
        (from.is_private() && is_in_hand).then_some(())?;
        self.ledger.truth(&id).session = to.clone();
        self.calmly(|world| world.transact(|it| it.hand_over(&from, &id, to)))?.unwrap();
        Some(())
    }

    /// A run or a fan-out that somebody was told of, and that nobody is sending to.
    fn any_delegation(&mut self) -> Option<(WatchId, SessionId, DelegationId)> {
        let known = self.ledger.watches.iter().filter(|(_, truth)| truth.is_promised);
        let known: Vec<_> = known.filter_map(|(id, it)| Some((id, it, it.target()?))).collect();
        let (id, truth, target) = self.random.choice(known)?;
        let is_at_rest = !self.watches_on(target).iter().any(|id| self.flight.holds(id));
        is_at_rest.then(|| (id.clone(), truth.session.clone(), target.clone()))
    }

    fn watches_on(&self, target: &DelegationId) -> Vec<WatchId> {
        let on_it = self.ledger.watches.iter().filter(|(_, truth)| truth.target() == Some(target));
        on_it.map(|(id, _)| id.clone()).collect()
    }
}

/// Only the ids are the registry's, since it chooses them.
fn truth_of(
    Caller { env, .. }: &Caller,
    target: DelegationId,
    session: &SessionId,
    source: &Source,
    now: Time,
) -> Truth {
    let members = if let Source::Fan(fan) = source { fan.members.len() } else { 1 };
    let runs = source.runs().into_iter().enumerate().map(|(place, run)| Run {
        thread: run.thread.clone(),
        prompt: run.prompt.clone().unwrap(),
        is_judge: place == members,
        state: RunState::Unsent,
    });
    Truth {
        session: session.clone(),
        work: Work::Runs { target, creator: env.clone(), runs: runs.collect() },
        env: Kept::for_run(env),
        deadline: now + Period::seconds(env.text("OC_WATCH_TTL_S").unwrap().parse().unwrap()),
        ..Truth::default()
    }
}
