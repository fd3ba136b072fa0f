//! The end of a process. Only its parent learns how it ended, so any end is a success.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::needs::Needs;
use super::{Behaviour, Finding, MAX_POLL_INTERVAL};
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::time::{Period, Time};

/// The process to watch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub process: Process,
}

/// The `pid` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pid {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(flatten)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// Some fetch saw the process running.
    was_seen: bool,
}

impl Behaviour for Pid {
    /// Whether the process is running.
    type Reading = bool;

    fn target(&self) -> String {
        self.spec.process.to_string()
    }

    fn status(&self) -> String {
        "running".to_owned()
    }

    fn needs(&self) -> Needs<'_> {
        Needs { processes: true, ..Needs::default() }
    }

    fn diff(&mut self, is_running: bool, _: Time) -> Vec<Finding> {
        self.snapshot.was_seen |= is_running;
        let process = &self.spec.process;
        let summary = match (is_running, self.snapshot.was_seen || process.birth.is_some()) {
            (true, _) => return Vec::new(),
            (false, true) => format!("{process} has ended; its exit code is not known"),
            (false, false) => format!("there is no {process}: it has ended, or never existed"),
        };
        vec![Finding::end(EventType::ProcessEnded, summary, Outcome::Succeeded)]
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        MAX_POLL_INTERVAL
    }

    fn announces_changes(&self) -> bool {
        true
    }
}
