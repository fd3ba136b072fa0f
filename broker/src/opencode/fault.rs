//! The ways in which a request to OpenCode fails, told apart by what may be done next.

use thatch_core::{Code, Error};

#[derive(Debug)]
pub enum Fault {
    /// Nothing is listening, so nothing was sent.
    Down(String),
    Starting,
    /// The one answer that means a thread does not exist. Other 404s do not.
    ThreadGone,
    /// It may or may not have been carried out.
    InDoubt(String),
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
