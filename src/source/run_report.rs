//! What the event of a run or of a fan-out carries.

use serde::{Deserialize, Serialize};

use crate::base::id::{FanId, ThreadId};
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::opencode::ask::Ask;
use crate::opencode::usage::Usage;

const LONGEST_TITLE: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunReport {
    pub thread: ThreadId,
    pub title: String,
    pub outcome: Outcome,
    pub error: Option<String>,
    pub steers: usize,
    /// Whole and untouched.
    pub answer: Option<String>,
    /// None if they could not be read.
    pub asks: Option<Vec<Ask>>,
    pub digest: Option<String>,
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FanReport {
    pub id: FanId,
    pub title: String,
    /// The members in the caller's order, and then the judge.
    pub runs: Vec<MemberReport>,
    pub skipped_judge: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberReport {
    #[serde(flatten)]
    pub run: RunReport,
    pub fan: FanId,
    pub model: String,
    pub variant: Option<String>,
    pub branch: Option<String>,
    pub worktree: Option<String>,
    pub judge: bool,
}

/// The id, and the title if it says anything more.
pub(crate) fn name(thread: &ThreadId, title: &str) -> String {
    match quote::line(title, LONGEST_TITLE) {
        title if title.is_empty() || title == thread.as_str() => thread.to_string(),
        title => format!("{thread} {title}"),
    }
}
