//! What the event of a run or of a fan-out carries.

use serde::{Deserialize, Serialize};

use crate::base::id::{FanId, ThreadId};
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::opencode::ask::Ask;
use crate::opencode::changes::Inspection;
use crate::opencode::usage::Usage;

const MAX_TITLE_CHARS: usize = 100;

/// How a run ended, or why it is blocked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunReport {
    pub thread: ThreadId,
    pub title: String,
    pub outcome: Outcome,
    pub error: Option<String>,
    pub steers: usize,
    /// The model's last text, whole and untouched.
    pub answer: Option<String>,
    /// The open asks, if they could be read.
    pub asks: Option<Vec<Ask>>,
    /// A summary of the run's tool calls.
    pub digest: Option<String>,
    pub usage: Option<Usage>,
}

/// How each run of a fan-out ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FanReport {
    pub id: FanId,
    pub title: String,
    /// The members in the caller's order, and then the judge.
    pub runs: Vec<MemberReport>,
    /// The model of a judge that never had its turn.
    pub skipped_judge: Option<String>,
}

impl FanReport {
    /// Returns the worst outcome of its runs.
    pub(super) fn outcome(&self) -> Outcome {
        self.runs.iter().map(|member| member.run.outcome).min().unwrap_or(Outcome::Unknown)
    }
}

/// The report of one run of a fan-out, with its model and worktree.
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
    /// What git saw in its worktree when the run ended.
    #[serde(flatten)]
    pub inspection: Inspection,
}

/// Names a thread by its id, and by its title if that says anything more.
pub(crate) fn name(thread: &ThreadId, title: &str) -> String {
    match quote::line(title, MAX_TITLE_CHARS) {
        title if title.is_empty() || title == thread.as_str() => thread.to_string(),
        title => format!("{thread} {title}"),
    }
}
