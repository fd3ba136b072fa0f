//! The one error type: a stable code, a line that names the cause, and what to do about it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::quote;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Codes are a public contract: add to them, never rename one.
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
    /// Also what a code from a later version reads as.
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    const LONGEST_MESSAGE: usize = 2500;

    /// Causes often quote outside text, so the message is made one safe line.
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code, message: quote::line(&message.to_string(), Self::LONGEST_MESSAGE), hint: None }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(quote::printable(&hint.to_string())), ..self }
    }
}
