//! The end of a process. Only its parent learns how it ended, so any end is a success.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::{BACKSTOP, Behaviour, Finding};
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::time::Period;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pid {
    pub process: Process,
    #[serde(default)]
    pub was_seen: bool,
}

impl Pid {
    pub(super) fn diff(&mut self, is_running: bool) -> Vec<Finding> {
        self.was_seen |= is_running;
        let how = match (is_running, self.was_seen) {
            (true, _) => return Vec::new(),
            (false, true) => "has ended; its exit code is not known",
            (false, false) => "is not running",
        };
        let summary = format!("{} {how}", self.process);
        vec![Finding::last(EventType::ProcessEnded, summary, Outcome::Succeeded)]
    }
}

impl Behaviour for Pid {
    fn name(&self) -> &'static str {
        "pid"
    }

    fn target(&self) -> String {
        self.process.to_string()
    }

    fn status(&self) -> String {
        "running".to_owned()
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        BACKSTOP
    }

    fn is_pushed(&self) -> bool {
        true
    }
}
