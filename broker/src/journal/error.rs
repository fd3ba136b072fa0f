//! What can be wrong with a journal, told apart by what can be done about it.

use std::path::Path;

use rusqlite::ErrorCode;
use thatch_core::base::quote;
use thatch_core::{Code, Error};

use super::database::FORMAT;

/// Why a journal could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    /// The journal is damaged, and must be replaced.
    #[error("{0}")]
    Damaged(String),
    /// A later version of thatch wrote the journal, in this format.
    #[error("it has format {0}, and this version of thatch reads up to {FORMAT}")]
    Newer(u32),
    /// The journal cannot be used for now, as when the disk is full.
    #[error("{0}")]
    Unusable(String),
}

impl JournalError {
    /// Returns a [`Self::Damaged`] with this cause.
    pub fn damaged(cause: &str) -> Self {
        Self::Damaged(cause.to_owned())
    }

    /// Returns the error to show the user, with a hint. `action` is a verb, such as "open".
    pub fn explain(&self, action: &str, path: &Path) -> Error {
        let message = format!("cannot {action} the journal {}: {self}", quote::path(path));
        Error::new(Code::Journal, message).hint(match self {
            Self::Damaged(_) => "run thatch broker stop; the next broker saves what can be read",
            Self::Newer(_) => "upgrade thatch, or set THATCH_HOME to another directory",
            Self::Unusable(_) => {
                "check the disk's free space and the file's permissions, then try again"
            }
        })
    }
}

impl From<rusqlite::Error> for JournalError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // A missing table gives `Unknown`, and a value of the wrong type gives no code.
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown)
            | None => Self::Damaged(error.to_string()),
            Some(_) => Self::Unusable(error.to_string()),
        }
    }
}

impl From<std::io::Error> for JournalError {
    fn from(error: std::io::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<serde_json::Error> for JournalError {
    fn from(error: serde_json::Error) -> Self {
        // serde's message is left out, since it could put a command line in the log.
        Self::Damaged(format!("a row is unreadable at column {}", error.column()))
    }
}
