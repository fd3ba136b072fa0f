//! What `--while-pid` names.

use std::str::FromStr;

use thatch_broker::{Home, JobFiles, identify};
use thatch_core::base::id::WatchId;
use thatch_core::base::process::{Process, ProcessId};
use thatch_core::{Error, Result};

/// Something whose end fails a watch.
#[derive(Clone)]
pub enum Dependency {
    Process(ProcessId),
    Job(WatchId),
}

impl Dependency {
    pub fn process(self) -> Result<Process> {
        match self {
            Self::Process(id) => Ok(identify(id)),
            Self::Job(id) => JobFiles::of(&Home::locate()?, &id).keeper(),
        }
    }
}

impl FromStr for Dependency {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(id) if text.trim().starts_with("watch_") => Ok(Self::Job(id)),
            _ => text.parse().map(Self::Process),
        }
    }
}
