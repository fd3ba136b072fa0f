//! How something that was waited for ended.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The outcome of a verdict. The variants are ordered worst first, so the minimum of several
/// outcomes stands for them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Failed,
    Interrupted,
    Blocked,
    Unknown,
    Succeeded,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
