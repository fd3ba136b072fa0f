//! How often GitHub is looked at.
//!
//! Looks fall on multiples of their interval, and each interval divides [`HEARTBEAT`]. So watches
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

pub const DESCRIPTION: &str = "every 2s to 24s, quickest while CI runs";

/// Whether a full read is due, given when the last look began.
pub fn is_heartbeat(last_look: Time, now: Time) -> bool {
    last_look.next_multiple_of(HEARTBEAT) != now.next_multiple_of(HEARTBEAT)
}
