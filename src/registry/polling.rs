//! When to look, what to make of a look, and what happens at the deadline.

use std::sync::Arc;

use super::timers::Timer;
use super::{Effect, FetchTask, Registry, Watch};
use crate::base::environment::Environment;
use crate::base::id::{ClientId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::text::count;
use crate::base::time::{Period, Time};
use crate::source::event_type::EventType;
use crate::source::{Finding, Reading};
use crate::{Code, Error, Result};

/// How long past its deadline a watch may take over its last look.
pub(super) const LAST_LOOK: Period = Period::seconds(5);
const SHORTEST_REPRIEVE: Period = Period::seconds(1);
const BLIND_AFTER: Period = Period::minutes(5);
const KEEP_ENDED: Period = Period::hours(24);

/// The part of an active watch that is lost with the broker.
pub(super) struct Poller {
    pub env: Arc<Environment>,
    pub failure: Option<Failure>,
    /// Looks never overlap.
    pub looking_since: Option<Time>,
    look_again: bool,
    last_look_took: Period,
    /// When the last look began, if it got through.
    last_good_look: Option<Time>,
    pub is_listening: bool,
    /// Its owner has gone, and its run is being interrupted.
    pub is_abandoned: bool,
    is_overdue: bool,
    /// The process whose end dooms the watch, and whether a look has begun since.
    orphaned_by: Option<(Process, bool)>,
}

pub(super) struct Failure {
    pub error: Error,
    since: Time,
    told: Told,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Told {
    Nothing,
    Blindness,
    Refusal,
}

impl Registry {
    /// The source may have changed: look now, or straight after the look in flight.
    pub fn nudge(&mut self, id: &WatchId) {
        let Some(task) = self.task(id) else { return };
        let Some(poller) = self.pollers.get_mut(id) else { return };
        poller.look_again = poller.looking_since.is_some();
        if !poller.look_again {
            poller.looking_since = Some(self.now);
            self.timers.set(Timer::Poll(id.clone()), None);
            poller.orphaned_by.iter_mut().for_each(|(_, has_looked)| *has_looked = true);
            self.effects.push(Effect::Fetch(task));
        }
    }

    /// One of its `while_pids` has ended. That may have met the condition as it went, so one more
    /// look decides.
    pub fn orphan(&mut self, id: &WatchId, by: Process) {
        if let Some(poller) = self.pollers.get_mut(id).filter(|it| it.orphaned_by.is_none()) {
            poller.orphaned_by = Some((by, false));
            self.take_last_look(id, self.now + LAST_LOOK);
        }
    }

    pub fn fetched(&mut self, id: &WatchId, reading: Result<Reading>) {
        let Some(mut watch) = self.store.live_watch(id).cloned() else { return };
        let Some(poller) = self.pollers.get_mut(id) else { return };
        let Some(started) = poller.looking_since else { return };
        // Its creator was promised nothing.
        if reading.as_ref().is_ok_and(|reading| watch.source.was_never_started(reading)) {
            return self.discard(id);
        }
        poller.last_look_took = self.now.since(started);

        let saw_target = reading.is_ok();
        poller.last_good_look = saw_target.then_some(started);
        let findings = match reading {
            Ok(reading) => {
                poller.failure = None;
                watch.source.diff(reading, self.now)
            }
            Err(error) => {
                watch.source.on_failed_look();
                poller.fail(error, &watch, self.now, self.grace_until)
            }
        };
        // Only a look that began after the deadline can say that nothing happened before it.
        let had_last_look = started >= watch.deadline.max(self.grace_until);
        let had_last_look = poller.orphaned_by.as_ref().map_or(had_last_look, |(_, did)| *did)
            && !watch.source.is_undecided();
        // The clock may have been set back, so that the last look is not due yet, or is due again.
        if poller.orphaned_by.is_none() {
            poller.is_overdue &= self.now >= watch.deadline;
            poller.look_again |= poller.is_overdue && started < watch.deadline;
        }
        self.record(watch, findings);
        if had_last_look {
            self.run_out(id, saw_target);
        }
        self.store.touch(id);
        self.await_next_look(id);
    }

    /// Stores a new watch whose first look has been in flight since `started`.
    pub(super) fn register(
        &mut self,
        client: ClientId,
        watch: Watch,
        env: Arc<Environment>,
        started: Time,
    ) -> &mut Poller {
        if watch.session.is_private() {
            self.owners.insert(watch.session.clone(), client);
        }
        let poller = self.put_active(watch, env);
        poller.looking_since = Some(started);
        poller
    }

    /// Stores the watch with as much of `env` as a later broker will need, and activates it.
    pub(super) fn put_active(&mut self, mut watch: Watch, env: Arc<Environment>) -> &mut Poller {
        let id = watch.id.clone();
        let env = if watch.source.uses_environment() { env } else { Arc::default() };
        if watch.source.uses_environment() && watch.session.is_journalled() {
            watch.secrets = watch.source.secrets_in(&env);
            watch.environment = Some(self.store.intern(Arc::clone(&env), &mut self.random));
        }
        let environment = watch.environment;
        self.store.put_watch(watch);
        let shared = self.store.environment(environment).map(|saved| Arc::clone(&saved.env));
        self.activate(&id, shared.unwrap_or(env))
    }

    pub(super) fn activate(&mut self, id: &WatchId, env: Arc<Environment>) -> &mut Poller {
        self.store.touch(id);
        self.pollers.entry(id.clone()).or_insert_with(|| Poller {
            env,
            failure: None,
            looking_since: None,
            look_again: false,
            last_look_took: Period::ZERO,
            last_good_look: None,
            is_listening: false,
            is_abandoned: false,
            is_overdue: false,
            orphaned_by: None,
        })
    }

    /// Abandons the look in flight, and starts none until [`Self::await_next_look`].
    pub(super) fn hold(&mut self, id: &WatchId) {
        if let Some(poller) = self.pollers.get_mut(id) {
            (poller.looking_since, poller.is_listening) = (Some(self.now), false);
            self.effects.push(Effect::Release(id.clone()));
        }
    }

    /// Ends the look in flight.
    pub(super) fn await_next_look(&mut self, id: &WatchId) {
        let (Some(watch), Some(poller)) = (self.store.live_watch(id), self.pollers.get_mut(id))
        else {
            return;
        };
        poller.looking_since = None;
        // Not by a timer, which a deadline could overtake.
        if poller.look_again {
            return self.nudge(id);
        }
        let next = watch.next_look(self.now, poller.last_look_took);
        self.timers.set(Timer::Poll(id.clone()), Some(next));
    }

    pub(super) fn cadence(&self, watch: &Watch) -> Option<Period> {
        let poller = self.pollers.get(&watch.id).filter(|_| !watch.source.is_pushed())?;
        Some(watch.poll_interval(self.now, poller.last_look_took))
    }

    pub(super) fn task(&self, id: &WatchId) -> Option<FetchTask> {
        let (watch, poller) = (self.store.live_watch(id)?, self.pollers.get(id)?);
        let last_look = poller.last_good_look.filter(|_| !poller.is_overdue);
        Some(FetchTask { last_look, ..watch.task(Arc::clone(&poller.env)) })
    }

    pub(super) fn reach_deadline(&mut self, id: &WatchId) {
        match self.pollers.get_mut(id) {
            Some(poller) if self.now < self.grace_until => {
                poller.is_overdue = false;
                self.timers.set(Timer::Deadline(id.clone()), Some(self.grace_until));
            }
            Some(poller) if !poller.is_overdue => self.take_last_look(id, self.now + LAST_LOOK),
            _ => self.run_out(id, false),
        }
    }

    pub(super) fn take_last_look(&mut self, id: &WatchId, until: Time) {
        let Some(poller) = self.pollers.get_mut(id) else { return };
        poller.is_overdue = true;
        self.timers.set(Timer::Deadline(id.clone()), Some(until));
        self.nudge(id);
    }

    /// The last look is over, and did not end the watch.
    fn run_out(&mut self, id: &WatchId, saw_target: bool) {
        let Some(mut watch) = self.store.live_watch(id).cloned() else { return };
        let Some(poller) = self.pollers.get_mut(id) else { return self.expire(watch) };
        if let Some((process, _)) = &poller.orphaned_by {
            let (target, status) = (watch.source.target(), watch.source.status());
            let summary = format!("{process} ended while waiting for {target} ({status})");
            let failure =
                watch.source.unresolved(EventType::WatchOrphaned, summary, Outcome::Failed);
            self.record(watch, vec![failure]);
        // An expiry would stop bound work, so not even a look that failed brings one.
        } else if watch.source.is_bound_to_watch() || (saw_target && watch.source.is_working()) {
            watch.deadline = watch.deadline.max(self.now + watch.ttl.max(SHORTEST_REPRIEVE));
            poller.is_overdue = false;
            self.store.put_watch(watch);
            self.store.touch(id);
        } else {
            self.expire(watch);
        }
    }

    fn expire(&mut self, watch: Watch) {
        let lifetime = match watch.deadline.since(watch.created) {
            lifetime if lifetime < Period::minutes(1) => lifetime.to_string(),
            lifetime => count(lifetime.whole_minutes_up() as usize, "minute"),
        };
        let how = match self.pollers.get(&watch.id).map(|poller| &poller.failure) {
            None => format!("expired unchecked after {lifetime}, while it was dormant"),
            Some(Some(failure)) => {
                format!("expired after {lifetime}, unable to look: {}", failure.error)
            }
            Some(None) => format!("expired after {lifetime} ({})", watch.source.status()),
        };
        let summary = format!("the watch on {} {how}", watch.source.target());
        let expiry = watch.source.unresolved(EventType::WatchExpired, summary, Outcome::Unknown);
        self.record(watch, vec![expiry]);
    }

    /// Starts and stops what runs on a watch's behalf, now that its state is final.
    pub(super) fn align_with_store(&mut self, id: &WatchId) {
        let Some(watch) = self.store.live_watch(id) else { return self.wind_down(id) };
        let poller = self.pollers.get_mut(id);
        if poller.as_ref().is_none_or(|poller| !poller.is_overdue) {
            self.timers.set(Timer::Deadline(id.clone()), Some(watch.deadline));
        }
        let has_news = watch.source.is_pushed() || !watch.while_pids.is_empty();
        if let Some(poller) = poller.filter(|poller| has_news && !poller.is_listening) {
            poller.is_listening = true;
            self.effects.extend(self.task(id).map(Effect::Listen));
        }
        self.tell_progress(id);
    }

    fn wind_down(&mut self, id: &WatchId) {
        self.dormant.remove(id);
        if let Some(poller) = self.pollers.remove(id) {
            self.effects.push(Effect::Release(id.clone()));
            let panes = self.store.watch(id).map(Watch::spent_panes).unwrap_or_default();
            self.effects.extend(panes.iter().cloned().map(Effect::ClosePane));
            self.stop_bound_work(id);
            if poller.is_abandoned {
                self.forget_abandoned(id);
            }
        }
        self.timers.set(Timer::Poll(id.clone()), None);
        self.timers.set(Timer::Deadline(id.clone()), None);
        let end = self.store.watch(id).and_then(|watch| watch.end.as_ref());
        let read_end = end.filter(|_| self.store.unread(id).next().is_none());
        self.timers.set(Timer::Forget(id.clone()), read_end.map(|end| end.at + KEEP_ENDED));
    }
}

impl Poller {
    /// Says once, when it has lasted, that the target cannot be seen.
    fn fail(&mut self, error: Error, watch: &Watch, now: Time, grace_until: Time) -> Vec<Finding> {
        let (since, told) = self.failure.take().map_or((now, Told::Nothing), |f| (f.since, f.told));
        // The clock may have been set back.
        let since = since.min(now);
        // Time will not cure a wrong token, bring back a repository, or move the broker.
        let is_refusal =
            matches!(error.code, Code::Unauthorized | Code::NotFound | Code::OtherNamespace);
        let due = match is_refusal {
            true => Told::Refusal,
            false if now >= grace_until.max(since + BLIND_AFTER) => Told::Blindness,
            false => Told::Nothing,
        };
        let summary = format!("cannot see {}, and keeps trying: {error}", watch.source.target());
        let finding = (due > told).then(|| Finding {
            outcome: Some(Outcome::Unknown),
            refusal: is_refusal.then(|| error.clone()),
            ..Finding::news(EventType::WatchBlind, summary)
        });
        self.failure = Some(Failure { error, since, told: told.max(due) });
        finding.into_iter().collect()
    }
}
