//! Asks the system about a process.

use thatch_core::base::process::{Presence, Process};
use thatch_core::{Code, Error, Result};

use crate::system::process::other;

/// Whether the process is running. It fails for one that cannot be seen from here.
pub fn is_running(process: &Process) -> Result<bool> {
    match other::presence(process) {
        Ok(Presence::Unreachable) => Err(process.unreachable_error()),
        Ok(presence) => Ok(presence == Presence::Running),
        Err(cause) => Err(Error::new(Code::CannotRun, format!("cannot see {process}: {cause}"))),
    }
}
