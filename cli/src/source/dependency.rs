//! The value of `--while-pid`: a process id, or the watch id of a job.

use std::str::FromStr;

use thatch_broker::{Home, JobFiles, identify};
use thatch_core::base::id::WatchId;
use thatch_core::base::process::{Process, ProcessId};
use thatch_core::{Error, Result};

/// A process or a job that a watch depends on. If it ends first, the watch fails.
#[derive(Clone)]
pub enum Dependency {
    Process(ProcessId),
    Job(WatchId),
}

impl Dependency {
    /// Returns the process to follow, with its start time, so that a reused id is not mistaken for
    /// it. For a job, that is its keeper.
    pub fn into_process(self) -> Result<Process> {
        match self {
            Self::Process(id) => Ok(identify(id)),
            Self::Job(id) => JobFiles::of(&Home::locate()?, &id).keeper(),
        }
    }
}

impl FromStr for Dependency {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A number also parses as a watch id, so only the prefix tells the two apart.
        match text.parse() {
            Ok(id) if text.trim().starts_with("watch_") => Ok(Self::Job(id)),
            _ => text.parse().map(Self::Process),
        }
    }
}
