//! Asks the system about a process.

use thatch_core::base::process::{Presence, Process};
use thatch_core::{Code, Error, Result};

use crate::system::process::other;

/// Whether it is running.
pub fn look(process: &Process) -> Result<bool> {
    match other::presence(process) {
        Ok(Presence::OutOfSight) => Err(process.out_of_sight()),
        Ok(presence) => Ok(presence == Presence::Running),
        Err(cause) => Err(Error::new(Code::CannotRun, format!("cannot see {process}: {cause}"))),
    }
}
