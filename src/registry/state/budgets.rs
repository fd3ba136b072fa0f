//! Shares each [`Budget`] of polls among the watches that draw on it.
//!
//! While they ask for no more than the budget, each is polled as it asks. Beyond that, the quickest
//! are slowed to one common interval, so a watch that asks for little is never slowed by the others.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use crate::base::id::WatchId;
use crate::base::time::Period;
use crate::source::Budget;

/// Intervals are counted in steps of this, so that few of them differ. Polls that are slowed also
/// fall on its multiples, so that the broker wakes once for several.
pub const STEP: Period = Period::millis(25);

/// The interval that each watch asks for.
#[derive(Default)]
pub struct Budgets {
    requests: HashMap<WatchId, (Budget, Period)>,
    /// How many watches ask for each interval.
    counts: HashMap<Budget, BTreeMap<Period, u32>>,
}

impl Budgets {
    /// Notes the interval that a watch asks for, in place of its last.
    pub fn request(&mut self, id: &WatchId, budget: Budget, interval: Period) {
        self.release(id);
        let interval = STEP * (interval.as_millis() / STEP.as_millis()).max(1);
        self.requests.insert(id.clone(), (budget, interval));
        *self.counts.entry(budget).or_default().entry(interval).or_default() += 1;
    }

    /// Leaves the watch's share to the others.
    pub fn release(&mut self, id: &WatchId) {
        let Some((budget, interval)) = self.requests.remove(id) else { return };
        let counts = self.counts.entry(budget).or_default();
        match counts.get_mut(&interval) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(counts.remove(&interval)),
        }
    }

    /// Returns the shortest interval that the watch's budget has room for. It is zero if there is
    /// room for all that is asked.
    pub fn shortest_interval(&self, id: &WatchId) -> Period {
        let Some((budget, _)) = self.requests.get(id) else { return Period::ZERO };
        let counts = || self.counts.get(budget).into_iter().flatten();
        let mut polls_left = budget.per_second();
        let mut watches_left: f64 = counts().map(|(_, &count)| f64::from(count)).sum();
        for (&interval, &count) in counts().rev() {
            let (asked, fair) = (Duration::from(interval).as_secs_f64(), watches_left / polls_left);
            if asked < fair {
                return Duration::from_secs_f64(fair).into();
            }
            polls_left -= f64::from(count) / asked;
            watches_left -= f64::from(count);
        }
        Period::ZERO
    }
}
