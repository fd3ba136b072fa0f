//! Exit codes. Scripts gate on them, so they are chosen here and nowhere else.

use thatch_core::base::outcome::Outcome;
use thatch_core::{Code, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    Unable = 3,
    Blocked = 4,
    Unknown = 5,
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
