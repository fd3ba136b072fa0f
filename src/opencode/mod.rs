//! What OpenCode 2 says, as far as thatch reads it. Fields that are not named here are ignored.

pub mod ask;
pub mod brief;
pub mod json;
pub mod locator;
pub mod message;
pub mod model;
#[cfg(test)]
pub(crate) mod rows;

use serde::Deserialize;

use crate::id::ThreadId;
use crate::time::Time;

/// A session row. Its `outcome` is left out, because during a run it is the previous run's.
#[derive(Debug, Deserialize)]
pub struct Thread {
    pub id: ThreadId,
    #[serde(default)]
    pub title: String,
    time: Times,
}

#[derive(Debug, Deserialize)]
struct Times {
    busy: Option<u64>,
    idle: Option<u64>,
}

impl Thread {
    /// Whether it has a later run than the one that was reported at this time.
    pub fn has_run_since(&self, report: Time, is_active: bool) -> bool {
        let Times { busy, idle } = self.time;
        (is_active && busy > idle) || busy.max(idle) > Some(report.unix_millis())
    }

    /// A time just before the latest run, or None if there has been none.
    pub fn floor(&self, is_active: bool) -> Option<Time> {
        let idle = self.time.idle.unwrap_or(0);
        let floor = match self.time.busy {
            _ if is_active => idle,
            Some(busy) if busy > idle => idle,
            busy => busy?.saturating_sub(1),
        };
        Some(Time::from_unix_millis(floor))
    }
}
