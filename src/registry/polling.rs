//! When a watch's source is fetched, and what is made of each fetch.

use std::sync::Arc;

use super::groups::review_members;
use super::state::budgets;
use super::{Effect, FetchTask, Poller, Registry, Timer, Watch};
use crate::Result;
use crate::base::environment::Environment;
use crate::base::id::WatchId;
use crate::base::time::Period;
use crate::event::Event;
use crate::source::{Finding, Reading, Source};

impl Registry {
    /// Fetches a source that may have changed: now, or straight after the fetch in flight.
    pub fn fetch_now(&mut self, id: &WatchId) {
        let Some((task, poller)) = self.task(id).zip(self.pollers.get_mut(id)) else { return };
        if poller.begin_fetch(self.now) {
            self.timers.set(Timer::Poll(id.clone()), None);
            self.effects.push(Effect::Fetch(task));
        }
    }

    /// Takes the result of [`Effect::Fetch`], and sets the time of the next.
    pub fn fetched(&mut self, id: &WatchId, reading: Result<Reading>) {
        let Some(mut watch) = self.store.live_watch(id).cloned() else { return };
        let Some(poller) = self.pollers.get_mut(id) else { return };
        let Some(started) = poller.fetching_since() else { return };
        if let (Some(work), Ok(reading)) = (watch.source.as_work(), &reading)
            && work.was_never_started(reading)
        {
            // Its creator was promised nothing.
            return self.remove_watch(id);
        }

        let took = reading.as_ref().map_or(Period::ZERO, Reading::took);
        let diff = reading.and_then(|reading| watch.source.diff(reading, self.now));
        let has_succeeded = diff.is_ok();
        let findings = match diff {
            Ok(mut findings) => {
                findings.extend(review_members(&mut watch, &self.store));
                poller.succeed(started, took);
                findings
            }
            Err(error) => {
                if let Some(work) = watch.source.as_delegated_mut() {
                    work.on_failed_fetch();
                }
                Vec::from_iter(poller.fail(error, &watch, self.now, self.grace_until))
            }
        };
        let is_last =
            poller.is_last_fetch(started, watch.deadline.max(self.grace_until), &watch.source)
                && !self.last_looks.contains_key(id);
        poller.recheck_deadline(started, watch.deadline, self.now);
        let has_only_moved = |earlier: &Watch| watch.source.has_only_moved(&earlier.source);
        if findings.is_empty() && self.store.watch(id).is_some_and(has_only_moved) {
            self.store.put_watch_deferred(watch);
        } else {
            self.record(watch, findings);
        }
        if is_last {
            self.after_last_fetch(id, has_succeeded);
        }
        self.store.mark_watch_dirty(id);
        self.end_fetch(id);
        self.note_look(id);
    }

    /// Takes a reading that a request fetched by itself, and keeps only what ends the watch. So
    /// work that ended unseen keeps its report, though its watch is about to be dropped.
    pub fn end_if_finished(&mut self, id: &WatchId, reading: Reading) {
        if let Some(mut watch) = self.store.live_watch(id).cloned()
            && let Ok(mut findings) = watch.source.diff(reading, self.now)
        {
            findings.retain(|finding| finding.ends_watch);
            self.record(watch, findings);
        }
    }

    /// Changes the source of a live watch.
    pub(crate) fn update_source(&mut self, id: &WatchId, change: impl FnOnce(&mut Source)) {
        if let Some(mut watch) = self.store.live_watch(id).cloned() {
            change(&mut watch.source);
            self.store.put_watch(watch);
        }
    }

    /// Drops the fetch in flight and the subscription, until [`Self::resume_polling`].
    pub(crate) fn suspend_polling(&mut self, id: &WatchId) {
        if let Some(poller) = self.pollers.get_mut(id) {
            poller.suspend(self.now);
            poller.is_subscribed = false;
            self.effects.push(Effect::StopFetching(id.clone()));
        }
    }

    /// Fetches a suspended watch at once, and subscribes to it.
    pub(crate) fn resume_polling(&mut self, id: &WatchId) {
        self.fetch_now(id);
        self.end_fetch(id);
        self.store.mark_watch_dirty(id);
    }

    /// Ends the fetch in flight, and starts the next or sets its timer.
    pub(super) fn end_fetch(&mut self, id: &WatchId) {
        let Some((watch, poller)) = self.store.live_watch(id).zip(self.pollers.get_mut(id)) else {
            return;
        };
        if poller.end_fetch() {
            // Not by a timer, which a deadline could overtake.
            return self.fetch_now(id);
        }
        let interval = watch.poll_interval(self.now, poller.took);
        match watch.budget() {
            Some(budget) => self.budgets.request(id, budget, interval),
            None => self.budgets.release(id),
        }
        let shortest = self.budgets.shortest_interval(id);
        let next = if shortest > interval {
            // At random, or watches that began together, as after a restart, would stay together and
            // hold up all others each time.
            let spread = Period::millis(self.random.u64(..=shortest.as_millis() / 2));
            (self.now + shortest - shortest / 4 + spread).next_multiple_of(budgets::STEP)
        } else {
            watch.next_poll(self.now, interval)
        };
        self.timers.set(Timer::Poll(id.clone()), Some(next));
    }

    /// Stores the watch's new snapshot together with what it found.
    pub(super) fn record(&mut self, mut watch: Watch, findings: Vec<Finding>) {
        self.withdraw_outdated(&watch, &findings);
        for finding in findings {
            let finding = self.merge_with_unread(&watch, finding);
            let event = self.event_of(&watch, finding);
            if event.ends_watch {
                watch.end = Some(event.clone());
            }
            if !watch.session.is_private() {
                self.remove_repeated_ends(&event.detail);
            }
            if let Some(poller) = self.pollers.get_mut(&watch.id) {
                poller.last_event = Some(event.id);
            }
            self.inbox.add(&mut self.store, event);
        }
        let ended = (!watch.is_live()).then(|| watch.id.clone());
        self.put_back(watch);
        if let Some(id) = ended {
            self.tell_groups(&id);
        }
    }

    /// Takes the watch's latest event out of the inbox and into `finding`, if its source can merge
    /// them. An event that may have reached somebody, as one of an earlier broker may, is left alone.
    fn merge_with_unread(&mut self, watch: &Watch, finding: Finding) -> Finding {
        let latest = self.pollers.get(&watch.id).and_then(|poller| poller.last_event);
        let recipient = self.store.recipient(&watch.session);
        if let Some(earlier) = latest.and_then(|id| self.store.event(id))
            && self.inbox.is_free(earlier)
            && !recipient.is_some_and(|recipient| recipient.may_have(earlier.id))
            && let Some(merged) = watch.source.merge(&earlier.detail, &finding.detail)
        {
            self.store.remove_event(earlier.id);
            return merged;
        }
        finding
    }

    /// Removes the unread events that `new` makes untrue, such as an ask that has been answered.
    pub(super) fn withdraw_outdated(&mut self, watch: &Watch, new: &[Finding]) {
        if let Some(work) = watch.source.as_delegated() {
            self.store
                .remove_unread(&watch.id, |event| work.is_outdated(event.kind, &event.detail, new));
        }
    }

    /// Makes an event of the watch, which is in no inbox yet.
    pub(super) fn event_of(&mut self, watch: &Watch, finding: Finding) -> Event {
        let poller = self.pollers.get(&watch.id).filter(|_| !watch.source.announces_changes());
        let shortest = self.budgets.shortest_interval(&watch.id);
        Event {
            watch: Some(watch.id.clone()),
            note: watch.note.clone(),
            cadence: poller.map(|poller| watch.poll_interval(self.now, poller.took).max(shortest)),
            ..self.store.new_event(&watch.session, watch.source.target(), finding, self.now)
        }
    }

    /// Stores the watch with as much of `env` as a later broker will need, and activates it.
    pub(super) fn put_active(&mut self, mut watch: Watch, env: Arc<Environment>) -> &mut Poller {
        let needs = watch.source.needs();
        let env = if needs.uses_environment() { env } else { Arc::default() };
        if needs.uses_environment() && watch.session.is_journalled() {
            watch.secrets = needs.secrets_in(&env);
            watch.environment = Some(self.store.intern(Arc::clone(&env), &mut self.random));
        }
        let (id, environment) = (watch.id.clone(), watch.environment);
        self.store.put_watch(watch);
        let shared = self.store.environment(environment).map(|saved| Arc::clone(&saved.env));
        self.activate(&id, shared.unwrap_or(env))
    }

    /// Gives a stored watch its poller.
    pub(super) fn activate(&mut self, id: &WatchId, env: Arc<Environment>) -> &mut Poller {
        self.store.mark_watch_dirty(id);
        self.pollers.entry(id.clone()).or_insert_with(|| Poller::new(env))
    }

    /// Returns what it takes to fetch the watch, if it is active.
    pub(super) fn task(&self, id: &WatchId) -> Option<FetchTask> {
        let (watch, poller) = (self.store.live_watch(id)?, self.pollers.get(id)?);
        Some(FetchTask {
            previous_fetch: poller.previous_fetch(),
            ..watch.task(Arc::clone(&poller.env))
        })
    }

    /// Brings the watch's timers and subscription in line with the store, once a step is final.
    pub(super) fn sync_watch(&mut self, id: &WatchId) {
        self.show_progress(id);
        let Some(watch) = self.store.live_watch(id) else {
            self.budgets.release(id);
            return self.wind_down(id);
        };
        let poller = self.pollers.get_mut(id);
        if poller.as_ref().is_none_or(|poller| !poller.is_overdue) {
            self.timers.set(Timer::Deadline(id.clone()), Some(watch.deadline));
        }
        let has_announcements = watch.source.announces_changes() || !watch.while_pids.is_empty();
        // Work that is yet to start would be announced as ended.
        let can_subscribe = has_announcements && !self.starting.contains_key(id);
        if let Some(poller) = poller.filter(|poller| can_subscribe && !poller.is_subscribed) {
            poller.is_subscribed = true;
            self.effects.extend(self.task(id).map(Effect::Subscribe));
        }
    }
}
