//! How a watch ends with no verdict from its source, and what follows any end.
//!
//! A watch that reaches its deadline, or loses one of its `while_pids`, is fetched once more first,
//! since its condition may have been met just then.

use super::{Effect, Recipient, Registry, Timer, Watch};
use crate::base::id::WatchId;
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::time::{Period, Time};
use crate::event::Event;
use crate::source::event_type::EventType;

/// How long past its deadline a watch may take over its last fetch.
pub(super) const LAST_FETCH_TIMEOUT: Period = Period::seconds(5);
/// Work that is still running gets its `ttl` again, or at least this.
const MIN_EXTENSION: Period = Period::seconds(1);
/// How long a watch is remembered after it has ended, once its events have been read.
const KEEP_ENDED: Period = Period::hours(24);

impl Registry {
    /// Notes that one of the watch's `while_pids` has ended. The watch fails, unless its last fetch
    /// ends it otherwise.
    pub fn process_ended(&mut self, id: &WatchId, process: Process) {
        if self.pollers.get_mut(id).is_some_and(|poller| poller.note_ended_process(process)) {
            self.begin_last_fetch(id, self.now + LAST_FETCH_TIMEOUT);
        }
    }

    /// Ends a watch at its owner's wish. Waiters are told that it "was `how`", but nothing enters
    /// the inbox.
    pub(crate) fn end_early(&mut self, id: &WatchId, how: &str, outcome: Outcome) {
        self.end_unannounced(id, how, outcome);
        self.tell_groups(id);
    }

    /// As [`Self::end_early`], but leaves it to the caller to tell the watch's groups.
    pub(super) fn end_unannounced(&mut self, id: &WatchId, how: &str, outcome: Outcome) {
        let Some(mut watch) = self.store.live_watch(id).cloned() else { return };
        let summary = format!("the watch on {} was {how}", watch.source.target());
        let end = watch.source.cut_short(EventType::WatchCancelled, summary, outcome);
        self.withdraw_outdated(&watch, std::slice::from_ref(&end));
        watch.end = Some(self.event_of(&watch, end));
        self.put_back(watch);
    }

    /// Ends the watch `old` early, and makes its waiters wait for `new`.
    pub(crate) fn replace(&mut self, old: &WatchId, new: &WatchId, how: &str) {
        self.waiters.redirect(old, new);
        self.end_early(old, how, Outcome::Unknown);
    }

    /// Removes a watch with its unread events, as if it had never been.
    pub(super) fn remove_watch(&mut self, id: &WatchId) {
        let Some(watch) = self.store.watch(id).cloned() else { return };
        self.store.remove_unread(id, |_| true);
        self.store.remove_watch(id);
        self.end_own_members(&watch);
        self.tell_groups(id);
    }

    /// Stores a watch that may have ended.
    pub(super) fn put_back(&mut self, mut watch: Watch) {
        if watch.is_live() {
            return self.store.put_watch(watch);
        }
        self.store.remove_unread(&watch.id, Event::is_for_routes);
        // Only a fetch needs this.
        watch.origin = None;
        self.store.put_watch(watch.clone());
        self.end_own_members(&watch);
        if watch.is_dormant {
            self.update_dormancy_notice(&watch.session);
        }
    }

    pub(super) fn reach_deadline(&mut self, id: &WatchId) {
        match self.pollers.get_mut(id) {
            Some(poller) if self.now < self.grace_until => {
                poller.is_overdue = false;
                self.timers.set(Timer::Deadline(id.clone()), Some(self.grace_until));
            }
            Some(poller) if !poller.is_overdue => {
                self.begin_last_fetch(id, self.now + LAST_FETCH_TIMEOUT)
            }
            // It is dormant, or its last fetch has timed out.
            _ => self.after_last_fetch(id, false),
        }
    }

    /// Fetches the watch once more, and gives that `until` then.
    pub(super) fn begin_last_fetch(&mut self, id: &WatchId, until: Time) {
        let Some(poller) = self.pollers.get_mut(id) else { return };
        poller.is_overdue = true;
        self.timers.set(Timer::Deadline(id.clone()), Some(until));
        if !self.begin_last_looks(id) {
            self.fetch_now(id);
        }
    }

    /// Ends a watch that its last fetch did not end, unless its work is still running.
    pub(super) fn after_last_fetch(&mut self, id: &WatchId, has_succeeded: bool) {
        let Some(mut watch) = self.store.live_watch(id).cloned() else { return };
        let Some(poller) = self.pollers.get_mut(id) else { return self.expire(watch) };
        // An expiry would stop bound work, so not even a fetch that failed brings one.
        let goes_on =
            watch.source.is_bound_to_watch() || (has_succeeded && watch.source.is_running());
        if let Some(process) = poller.ended_process() {
            let process = process.clone();
            let summary = format!("{process} ended while waiting for {}", self.late([id]));
            let failure =
                watch.source.cut_short(EventType::WatchOrphaned, summary, Outcome::Failed);
            self.record(watch, vec![failure]);
        } else if goes_on {
            watch.deadline = watch.deadline.max(self.now + watch.ttl.max(MIN_EXTENSION));
            poller.is_overdue = false;
            let has_route =
                self.store.recipient(&watch.session).is_some_and(Recipient::is_wakeable);
            let age = self.now.since(watch.created);
            let news = (has_succeeded && has_route).then(|| watch.source.say_still_running(age));
            self.record(watch, Vec::from_iter(news.flatten()));
            self.store.mark_watch_dirty(id);
        } else {
            self.expire(watch);
        }
    }

    fn expire(&mut self, watch: Watch) {
        let (lifetime, target) = (watch.deadline.since(watch.created), watch.source.target());
        let expired = format!("the watch on {target} expired");
        let summary = match self.pollers.get(&watch.id).map(|poller| poller.error()) {
            _ if watch.session.is_private() => {
                format!("timed out after {lifetime:#} waiting for {}", self.late([&watch.id]))
            }
            None => format!("{expired} unchecked after {lifetime:#}, while it was dormant"),
            Some(Some(error)) => format!("{expired} after {lifetime:#}, unable to look: {error}"),
            Some(None) if watch.source.as_group().is_some() => {
                format!("{expired} after {lifetime:#}, waiting for {}", self.late([&watch.id]))
            }
            Some(None) => format!("{expired} after {lifetime:#} ({})", watch.source.status()),
        };
        let expiry = watch.source.cut_short(EventType::WatchExpired, summary, Outcome::Unknown);
        self.record(watch, vec![expiry]);
    }

    /// Stops all that ran on behalf of a watch which has ended or was removed.
    pub(super) fn wind_down(&mut self, id: &WatchId) {
        self.dormant.remove(id);
        self.last_looks.remove(id);
        if let Some(poller) = self.pollers.remove(id) {
            self.effects.push(Effect::StopFetching(id.clone()));
            self.clean_up_work(id);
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

    /// Stops the work of a watch that has ended before the work did, if the two are bound.
    pub(super) fn stop_bound_work(&mut self, id: &WatchId) {
        if let Some(watch) = self.store.watch(id).filter(|watch| watch.source.is_bound_to_watch()) {
            self.effects.push(Effect::StopWork(watch.task(Default::default())));
        }
    }

    fn clean_up_work(&mut self, id: &WatchId) {
        if let Some(watch) = self.store.watch(id)
            && let (Some(work), Some(end)) = (watch.source.as_delegated(), &watch.end)
            && work.needs_clean_up(end.kind, end.outcome)
        {
            self.effects.push(Effect::CleanUp(watch.task(Default::default())));
        }
    }
}
