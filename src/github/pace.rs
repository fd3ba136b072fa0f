//! Decides how often GitHub is polled, and whether a fetch needs a full read or only probes, which
//! are conditional requests that cost no quota while nothing changes.
//!
//! Fetches fall on multiples of their interval, and each interval divides the longer ones. So
//! watches come due together however they were created, and share a query.

use super::quota::Priority;
use super::state::GitHubQuery;
use crate::base::time::{Period, Time};

/// The poll interval while CI runs, or a pull request is probed for activity. Most of these fetches
/// are only probes.
pub const PROBE_INTERVAL: Period = Period::seconds(2);
/// The poll interval while more checks are expected, or green is not yet final.
pub const SETTLING_INTERVAL: Period = Period::seconds(4);
/// The poll interval while someone waits for a merge or an approval.
pub const WAITING_INTERVAL: Period = Period::seconds(12);
/// The maximum time between two full reads.
pub const FULL_READ_INTERVAL: Period = Period::seconds(24);
/// The maximum time between two full reads when only the CI verdict matters, and probes will notice
/// it.
pub const SLOW_FULL_READ_INTERVAL: Period = Period::seconds(48);

/// How a fetch begins.
pub enum Plan {
    /// Make a full read at once.
    Read(Priority),
    /// Probe first, and let [`GitHubQuery::after_probes`] decide on a full read.
    Probe { previous_fetch: Time },
}

/// Whether the probes showed a change. A field is `None` if they could not tell.
#[derive(Clone, Copy)]
pub struct Probed {
    pub has_ci_finished: Option<bool>,
    pub has_activity: Option<bool>,
}

impl GitHubQuery<'_> {
    /// Decides how a fetch begins. `poll` is the interval that the user fixed, if any.
    pub fn plan(&self, poll: Option<Period>, previous_fetch: Option<Time>, now: Time) -> Plan {
        match previous_fetch {
            _ if poll.is_some() => Plan::Read(Priority::Fixed),
            Some(_) if self.target.awaited().is_some() => Plan::Read(Priority::Routine),
            Some(previous_fetch) if self.due().is_none_or(|due| due > now) => {
                Plan::Probe { previous_fetch }
            }
            _ => Plan::Read(Priority::Urgent),
        }
    }

    /// Returns the priority of the full read that is due after the probes, or `None` if none is.
    pub fn after_probes(
        &self,
        probed: Probed,
        previous_fetch: Time,
        now: Time,
    ) -> Option<Priority> {
        if probed.has_ci_finished == Some(true) || probed.has_activity == Some(true) {
            return Some(Priority::Urgent);
        }
        let mut interval = self.full_read_interval;
        // Where no probe covers CI, full reads have to take the probes' place.
        if let (Some(ci), Some(rules), None) = (self.ci, &self.rules, probed.has_ci_finished) {
            interval = interval.min(ci.poll_interval(rules).max(SETTLING_INTERVAL));
        }
        has_interval_elapsed(interval, previous_fetch, now).then_some(Priority::Routine)
    }
}

/// Returns whether a multiple of `interval` has passed since the previous fetch began.
fn has_interval_elapsed(interval: Period, previous_fetch: Time, now: Time) -> bool {
    previous_fetch.next_multiple_of(interval) != now.next_multiple_of(interval)
}
