//! What can be wrong with a journal, told apart by what can be done about it.

use std::path::Path;

use rusqlite::ErrorCode;
use thatch_core::base::quote;
use thatch_core::{Code, Error};

use super::database::FORMAT;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// Only a new journal will do.
    #[error("{0}")]
    Damaged(String),
    #[error("it has format {0}, and this version of thatch reads up to {FORMAT}")]
    Newer(u32),
    /// The disk's fault, which may pass.
    #[error("{0}")]
    Unusable(String),
}

impl Fault {
    pub fn damaged(cause: &str) -> Self {
        Self::Damaged(cause.to_owned())
    }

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

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // `Unknown` is also a table that is missing, and None a value of the wrong kind.
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown)
            | None => Self::Damaged(error.to_string()),
            Some(_) => Self::Unusable(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        // Its message could quote a command line into the log.
        Self::Damaged(format!("a row is unreadable at column {}", error.column()))
    }
}
