//! The ways in which a request to OpenCode fails, told apart by what may be done next.

use thatch_core::{Code, Error};

/// Why a request to OpenCode failed.
#[derive(Debug)]
pub enum Fault {
    /// Nothing is listening, so nothing was sent.
    Down(String),
    /// The service is still starting, so the request can be repeated.
    Starting,
    /// OpenCode said that the thread does not exist. No other 404 means that.
    ThreadGone,
    /// The request may or may not have been carried out.
    InDoubt(String),
    /// The request was not carried out, because the service refused it or cannot be used as it is
    /// set up.
    Refused(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Down(cause) => Self::new(Code::Unreachable, cause)
                .hint("start OpenCode, and check OPENCODE_URL if it is set"),
            Fault::Starting => Self::new(Code::Unreachable, "OpenCode is still starting"),
            Fault::ThreadGone => Self::new(Code::NotFound, "OpenCode has no such thread"),
            Fault::InDoubt(cause) => Self::new(Code::Unreachable, cause),
            Fault::Refused(error) => error,
        }
    }
}
