//! Every reason the broker has to wake up. There is no tick.

use std::collections::{BTreeSet, HashMap};

use crate::base::id::{ClientId, SessionId, WatchId};
use crate::base::time::Time;

/// A reason to wake up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Timer {
    /// The watch's time is up, or its last fetch's is.
    Deadline(WatchId),
    /// The watch's next fetch is due.
    Poll(WatchId),
    /// An ended watch has been kept long enough.
    Forget(WatchId),
    /// A private session's client has not come back after a restart, or has left a run behind.
    Orphan(SessionId),
    /// It is time to try a push, or to give up on one.
    Gate(SessionId),
    /// A session that holds nothing has been remembered long enough.
    Recipient(SessionId),
    /// A wait has timed out.
    Waiter(ClientId),
    /// The oldest unread event has become too old.
    Stale,
    /// The broker has had nothing to do for long enough.
    Idle,
    /// A commit failed, and is to be tried again.
    Save,
}

/// The time of each timer that is set.
#[derive(Default)]
pub struct Timers {
    queue: BTreeSet<(Time, Timer)>,
    times: HashMap<Timer, Time>,
}

impl Timers {
    /// Sets the timer, or clears it if no time is given.
    pub fn set(&mut self, timer: Timer, at: Option<Time>) {
        if let Some(old) = self.times.remove(&timer) {
            self.queue.remove(&(old, timer.clone()));
        }
        if let Some(at) = at {
            self.times.insert(timer.clone(), at);
            self.queue.insert((at, timer));
        }
    }

    /// As [`Self::set`], but a timer that is running is not restarted.
    pub fn keep_or_set(&mut self, timer: Timer, at: Option<Time>) {
        let at = at.map(|at| self.get(&timer).unwrap_or(at));
        self.set(timer, at);
    }

    pub fn get(&self, timer: &Timer) -> Option<Time> {
        self.times.get(timer).copied()
    }

    /// Returns the earliest time.
    pub fn next(&self) -> Option<Time> {
        self.queue.first().map(|(at, _)| *at)
    }

    /// Removes and returns the earliest timer, if it is due.
    pub fn pop_due(&mut self, now: Time) -> Option<Timer> {
        if self.next()? > now {
            return None;
        }
        let (_, timer) = self.queue.pop_first()?;
        self.times.remove(&timer);
        Some(timer)
    }

    /// Moves the timers that measure how long a client has waited.
    pub fn shift_timeouts(&mut self, shift: impl Fn(Time) -> Time) {
        let is_timeout = |timer: &Timer| matches!(timer, Timer::Waiter(_) | Timer::Orphan(_));
        let timeouts = self.queue.iter().filter(|(_, timer)| is_timeout(timer));
        for (at, timer) in timeouts.cloned().collect::<Vec<_>>() {
            self.set(timer, Some(shift(at)));
        }
    }

    /// Makes every poll due. After the clock was set back, they would otherwise wait for it to
    /// catch up.
    pub fn pull_polls_to(&mut self, now: Time) {
        let polls = self.times.keys().filter(|timer| matches!(timer, Timer::Poll(_)));
        for poll in polls.cloned().collect::<Vec<_>>() {
            self.set(poll, Some(now));
        }
    }
}
