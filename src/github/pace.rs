//! How often GitHub is looked at.
//!
//! Looks fall on multiples of their interval, and each interval divides the longer ones. So watches
//! come due together however they were created, and share a query.

use crate::time::{Period, Time};

/// While CI runs. Most of these looks are conditional requests, which are free.
pub const LIVE: Period = Period::seconds(2);
/// While checks are expected, or settling.
pub const EXPECTANT: Period = Period::seconds(4);
/// While someone waits for a merge or an approval.
pub const AWAITED: Period = Period::seconds(12);
/// The longest time between two full reads.
pub const HEARTBEAT: Period = Period::seconds(24);
/// The same, when only the verdict matters and conditional requests will notice its coming.
pub const SLOW_HEARTBEAT: Period = Period::seconds(48);
/// From one query to the next, so that a burst of new watches shares a few.
pub const BETWEEN_QUERIES: Period = Period::millis(250);

pub const DESCRIPTION: &str = "every 2s to 24s, quickest while CI runs";

/// Whether a multiple of `interval` has passed since the last look began.
pub fn has_beaten(interval: Period, last_look: Time, now: Time) -> bool {
    last_look.next_multiple_of(interval) != now.next_multiple_of(interval)
}
