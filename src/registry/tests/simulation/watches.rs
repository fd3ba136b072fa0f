//! Creating the watch of a command, and looking at, changing and cancelling any watch.

use super::super::period;
use super::ledger::{JobState, Kept, Truth, Work};
use super::world::{World, fault, pick};
use crate::Result;
use crate::base::id::{ClientId, WatchId};
use crate::base::process::Process;
use crate::protocol::request::Create;
use crate::registry::{Draft, FetchTask};
use crate::source::command::{self, Attempt};
use crate::source::event_type::EventType;
use crate::source::{Reading, Source, Spec, all};

impl World {
    /// Somebody asks for a watch, which the ledger has from then on.
    pub fn admit(&mut self, source: Spec, work: Work) -> Option<(ClientId, Draft)> {
        let caller = self.any_caller();
        let ttl = period(self.random.choice(["0s", "2s", "1m", "12m", "12m"])?);
        let process = Process { id: "7".parse().unwrap(), birth: None, name: None };
        let create = Create {
            ttl: Some(ttl),
            note: Some(self.random.u64(..).to_string()),
            private: self.one_in(6),
            while_pids: Vec::from_iter(self.one_in(5).then_some(process)),
            ..Create::of(source)
        };
        let env =
            if matches!(work, Work::Command) { Kept::of(&caller.env) } else { Kept::default() };
        let client = self.enter(&caller)?;
        let draft = self.step(|it| it.admit(caller, create))?.ok()?;
        let (session, deadline) = (draft.watch.session.clone(), self.now + ttl);
        let has_passed_deadline = self.now >= deadline;
        let truth = Truth { session, work, env, deadline, has_passed_deadline, ..Truth::default() };
        self.ledger.watches.insert(draft.watch.id.clone(), truth);
        Some((client, draft))
    }

    pub fn ask_to_create(&mut self) -> Option<()> {
        // An agent that asked for the same again would get the same watch.
        let words = [self.random.u64(..).to_string()].into_iter().collect();
        let command = command::Spec { words, fail_on: [2].into(), ..command::Spec::default() };
        let (client, draft) = self.admit(command.into(), Work::Command)?;
        let baseline = self.fetch(&draft.task);
        self.flight.drafts.push((client, draft, baseline));
        Some(())
    }

    /// The group is refused unless its caller happens to own the members.
    pub fn ask_for_group(&mut self) -> Option<()> {
        let first = pick(&mut self.random, &self.ledger.watches)?;
        let session = &self.ledger.watches[&first].session;
        let others = self.ledger.watches.iter().filter(|(_, truth)| truth.session == *session);
        let mut members: Vec<_> = others.map(|(id, _)| id.clone()).collect();
        members.retain(|id| *id == first || self.random.bool());
        // An agent that asked for the same again would renew the first.
        let is_same =
            |truth: &Truth| matches!(&truth.work, Work::Group(other) if *other == members);
        (!self.ledger.watches.values().any(is_same)).then_some(())?;
        let group = all::Spec { members: members.clone() };
        let (client, draft) = self.admit(group.into(), Work::Group(members))?;
        let baseline = self.fetch(&FetchTask { env: Default::default(), ..draft.task.clone() });
        self.flight.drafts.push((client, draft, baseline));
        Some(())
    }

    pub fn finish_create(&mut self) -> Option<()> {
        let (client, draft, baseline) = self.flight.drafts.pop()?;
        if let Ok(created) = self.transact(|it| it.create(client, draft, baseline))? {
            self.ledger.truth(&created.view.id).is_promised = true;
        }
        Some(())
    }

    pub fn fetch(&mut self, task: &FetchTask) -> Result<Reading> {
        self.check_environment(task);
        let id = &task.watch;
        self.ledger.truth(id).last_fetch = Some(self.now);
        self.may_fail(id)?;
        match &task.source {
            Source::All(_) => Ok(Reading::All(())),
            Source::Job(_) => Ok(self.fetch_job(id)),
            Source::Run(run) => Ok(Reading::Run(self.fetch_run(id, run))),
            Source::Fan(fan) => self.fetch_fan(id, fan).map(Reading::Fan),
            _ => {
                let exit = self.ledger.watches[id].exit.or(Some(1));
                Ok(Reading::Command(Attempt { exit, ..Attempt::default() }))
            }
        }
    }

    /// A look that fails is mostly followed by more.
    pub fn may_fail(&mut self, id: &WatchId) -> Result<()> {
        let is_failing = self.ledger.watches[id].failing_since.is_some();
        let fails = self.one_in(8) || (is_failing && !self.is_calm && !self.one_in(8));
        if fails { Err(fault()) } else { Ok(()) }
    }

    pub fn finish_fetch(&mut self) -> Option<()> {
        let id = pick(&mut self.random, &self.flight.fetches)?;
        let (reading, now) = (self.flight.fetches.remove(&id)?, self.now);
        let (saw_target, truth) = (reading.is_ok(), self.ledger.truth(&id));
        truth.was_called_blind &= !saw_target && truth.failing_since.is_some();
        truth.failing_since = reading.is_err().then(|| truth.failing_since.unwrap_or(now).min(now));
        self.step(|it| it.fetched(&id, reading))?;
        if saw_target {
            self.check_runs_in_sight_do_not_expire(&id);
        }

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

    pub fn change_a_source(&mut self) -> Option<()> {
        let id = pick(&mut self.random, &self.ledger.watches)?;
        let (truth, task) = (self.ledger.watches.get_mut(&id)?, self.flight.subscriptions.get(&id));
        if let Some(process) = task.and_then(|task| task.while_pids.first()).cloned() {
            truth.has_lost_its_process = true;
            return self.step(|it| it.process_ended(&id, process));
        }
        let exit = self.random.choice([0, 2]);
        match truth.work {
            Work::Command => truth.exit = truth.exit.or(exit),
            Work::Job(JobState::Running) => {
                (truth.exit, truth.work) = (exit, Work::Job(JobState::Exited));
            }
            Work::Job(_) | Work::Group(_) => {}
            Work::Runs { .. } => self.advance_runs(&id),
        }
        self.flight.subscriptions.get(&id)?;
        self.step(|it| it.fetch_now(&id))
    }

    pub fn cancel(&mut self) -> Option<()> {
        let (id, session) = (pick(&mut self.random, &self.ledger.watches)?, self.any_session());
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
}
