//! How often GitHub is looked at.
//!
//! Looks fall on multiples of their interval, and each interval divides the longer ones. So watches
//! come due together however they were created, and share a query.

use super::quota::Priority;
use super::state::GitHubQuery;
use crate::base::time::{Period, Time};

/// While CI runs, or a pull request is probed for activity. Most of these looks are conditional requests, which are free.
pub const LIVE: Period = Period::seconds(2);
/// While checks are expected, or settling.
pub const EXPECTANT: Period = Period::seconds(4);
/// While someone waits for a merge or an approval.
pub const AWAITED: Period = Period::seconds(12);
/// The longest time between two full reads.
pub const HEARTBEAT: Period = Period::seconds(24);
/// The same, when only the verdict matters and conditional requests will notice its coming.
pub const SLOW_HEARTBEAT: Period = Period::seconds(48);

pub const DESCRIPTION: &str = "every 2s to 24s, quickest while requests are free";

/// How a look begins.
pub enum Plan {
    Read(Priority),
    Probe { last_look: Time },
}

/// Whether conditional requests showed news. Each is None if they cannot tell.
#[derive(Clone, Copy)]
pub struct Probed {
    pub has_ci_finished: Option<bool>,
    pub has_activity: Option<bool>,
}

impl GitHubQuery<'_> {
    pub fn plan(&self, poll: Option<Period>, last_look: Option<Time>, now: Time) -> Plan {
        match last_look {
            _ if poll.is_some() => Plan::Read(Priority::Fixed),
            Some(last_look) if self.due().is_none_or(|due| due > now) => Plan::Probe { last_look },
            _ => Plan::Read(Priority::Urgent),
        }
    }

    /// How pressing a full read is. None if none is due.
    pub fn after_probes(&self, probed: Probed, last_look: Time, now: Time) -> Option<Priority> {
        if probed.has_ci_finished == Some(true) || probed.has_activity == Some(true) {
            return Some(Priority::Urgent);
        }
        let unprobed =
            self.ci.zip(self.rules.as_ref()).filter(|_| probed.has_ci_finished.is_none());
        let for_ci = unprobed.map(|(ci, rules)| ci.poll_interval(rules).max(EXPECTANT));
        let interval = for_ci.map_or(self.heartbeat, |gap| gap.min(self.heartbeat));
        has_beaten(interval, last_look, now).then_some(Priority::Routine)
    }
}

/// Whether a multiple of `interval` has passed since the last look began.
fn has_beaten(interval: Period, last_look: Time, now: Time) -> bool {
    last_look.next_multiple_of(interval) != now.next_multiple_of(interval)
}
