//! The one error type: a stable code, a line that names the cause, and what to do about it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::quote;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an error. Codes are a public contract: add to them, and never rename one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Usage,
    BadRequest,
    NotFound,
    NothingToWaitFor,
    AlreadyMet,
    CommandNotFound,
    CannotRun,
    Limit,
    Unreachable,
    Unauthorized,
    Refused,
    Timeout,
    Journal,
    BrokerUnavailable,
    BrokerStopped,
    Sandboxed,
    Incompatible,
    OtherNamespace,
    /// Any other error. A code from a later version is also read as this.
    #[serde(other)]
    Other,
}

/// An error as it is sent over the socket and shown to the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// What the user can do about it.
    pub hint: Option<String>,
}

impl Error {
    const MAX_MESSAGE_CHARS: usize = 2500;

    /// Makes an error with no hint. The message is reduced to one safe line, since causes often
    /// quote outside text.
    pub fn new(code: Code, message: impl Display) -> Self {
        Self {
            code,
            message: quote::line(&message.to_string(), Self::MAX_MESSAGE_CHARS),
            hint: None,
        }
    }

    /// Sets the hint, without its control characters.
    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(quote::printable(&hint.to_string())), ..self }
    }
}
