//! The wait for a branch, commit or pull request that the caller has yet to push or open.

use serde::{Deserialize, Serialize};

use super::names::PullNumber;
use super::pace;
use super::repo::Repo;
use crate::base::time::{Period, Time};

/// How long a target may stay away before its session is told.
pub const PATIENCE: Period = Period::minutes(10);

/// The state of a wait for a target. A client sends it empty, to allow the wait.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arrival {
    /// When the target was first found to be absent.
    #[serde(skip_serializing_if = "crate::base::is_default")]
    pub since: Option<Time>,
    /// The pull requests that had ended by then, and so are not the one that is awaited.
    #[serde(skip_serializing_if = "crate::base::is_default")]
    pub ended_pulls: EndedPulls,
    /// Whether the session has been told that the target is late.
    #[serde(skip_serializing_if = "crate::base::is_default")]
    pub is_overdue: bool,
}

/// The merged and closed pull requests that a search has found.
pub type EndedPulls = Vec<(Repo, PullNumber)>;

impl Arrival {
    /// Notes that a fetch has not found the target. Returns true once, when it has become overdue.
    pub(crate) fn note_absence(&mut self, ended_pulls: EndedPulls, now: Time) -> bool {
        if self.since.is_none() {
            self.ended_pulls = ended_pulls;
        }
        let since = *self.since.get_or_insert(now);
        let has_become_overdue = !self.is_overdue && now.since(since) >= PATIENCE;
        self.is_overdue |= has_become_overdue;
        has_become_overdue
    }

    /// Returns how often to look. A late look loses nothing, since the first read reports it all.
    pub(crate) fn poll_interval(&self) -> Period {
        if self.is_overdue { pace::SLOW_FULL_READ_INTERVAL } else { pace::WAITING_INTERVAL }
    }
}
