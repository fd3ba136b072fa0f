//! Exit codes. Scripts gate on them, so they are chosen here and nowhere else.

use thatch_core::base::outcome::Outcome;
use thatch_core::{Code, Error};

/// The exit code of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// What was waited for failed, or was interrupted.
    Failed = 1,
    Usage = 2,
    /// thatch itself could not do what was asked.
    Unable = 3,
    /// What was waited for cannot go on until somebody acts.
    Blocked = 4,
    /// There is no verdict, as when the watch expired or was cancelled.
    Unknown = 5,
    /// Something happened that is neither a success nor a failure.
    News = 6,
    TimedOut = 124,
}

impl From<Option<Outcome>> for Exit {
    fn from(outcome: Option<Outcome>) -> Self {
        match outcome {
            Some(Outcome::Succeeded) => Self::Success,
            Some(Outcome::Failed | Outcome::Interrupted) => Self::Failed,
            Some(Outcome::Blocked) => Self::Blocked,
            Some(Outcome::Unknown) => Self::Unknown,
            None => Self::News,
        }
    }
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error.code {
            Code::Usage => Self::Usage,
            Code::Timeout => Self::TimedOut,
            _ => Self::Unable,
        }
    }
}
