//! Being told the time, by a clock that can be set and that jumps when the machine has slept.
//!
//! A watch's deadline is a time of day, and stays one. A command's timeout is a length of time, so
//! it moves with the clock.

use super::{Effect, Registry, Timer, Watch};
use crate::base::time::{Period, Time};

/// A clock that is this far from where it should be has jumped.
const CLOCK_JUMP: Period = Period::seconds(30);
/// The two clocks are not read in the same instant, so they always differ a little.
const MIN_SHIFT: Period = Period::seconds(1);
/// How long the network gets to come back after a sleep.
const WAKING_GRACE: Period = Period::minutes(2);

impl Registry {
    /// Begins a step. `elapsed` is the time since the last one, by a clock that never jumps.
    pub fn set_clock(&mut self, now: Time, elapsed: Period) {
        let steady = self.now + elapsed;
        if now.since(steady).max(steady.since(now)) > MIN_SHIFT {
            self.shift_timeouts(jump(steady, now));
        }
        if self.expected_by.take().is_some_and(|expected| now > expected + CLOCK_JUMP) {
            self.grace_until = now + WAKING_GRACE;
            self.effects.push(Effect::Reconnect);
        }
        if now + CLOCK_JUMP < self.now {
            self.timers.pull_polls_to(now);
        }
        self.now = now;
    }

    /// Moves every command's timeout with a clock that has jumped.
    fn shift_timeouts(&mut self, shift: impl Fn(Time) -> Time) {
        self.timers.shift_timeouts(&shift);
        self.clock_mark = shift(self.clock_mark);
        // The deadline of such a watch is the timeout of an `until`.
        let transient = self.store.watches().filter(|watch| !watch.session.is_journalled());
        for watch in transient.cloned().collect::<Vec<_>>() {
            let (created, deadline) = (shift(watch.created), shift(watch.deadline));
            if watch.is_live() && self.now < watch.deadline {
                // Otherwise a fetch that began before the jump would pass for the last.
                if let Some(poller) = self.pollers.get_mut(&watch.id) {
                    poller.shift(&shift);
                }
                self.store.put_watch(Watch { created, deadline, ..watch.clone() });
                self.timers.set(Timer::Deadline(watch.id), Some(deadline));
            }
        }
        self.store.keep_changes();
    }
}

/// Returns a function that moves a time as far as a clock that jumped `from` one time `to` another.
pub(super) fn jump(from: Time, to: Time) -> impl Fn(Time) -> Time {
    move |time| time + to.since(from) - from.since(to)
}
