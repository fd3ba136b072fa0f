//! What the `oc` requests and their replies carry.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reply::WatchDetail;
use crate::environment::OsText;
use crate::event::WakeUp;
use crate::id::{FanId, MessageId, ThreadId};
use crate::opencode::usage::Usage;
use crate::opencode::{Thread, brief};
use crate::report::quote;
use crate::time::Time;
use crate::{Code, Error, Result};

const LONGEST_TITLE: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Open {
    pub brief: Option<String>,
    pub title: Option<String>,
    pub model: Option<String>,
    pub variant: Option<String>,
    pub dir: OsText,
    pub permissions: Option<Value>,
    pub note: Option<String>,
    /// Show it in a pane of the caller's tmux.
    pub pane: bool,
    /// As for a watch. The end of the connection also interrupts the run.
    pub private: bool,
}

impl Open {
    /// Checks what can be checked without the service, and gives the thread's title.
    pub fn checked_title(&self) -> Result<Option<String>> {
        self.brief.as_deref().map(brief::check).transpose()?;
        if self.variant.is_some() && self.model.is_none() {
            return Err(Error::new(Code::Usage, "a variant needs a model"));
        }
        let given = self.title.clone().filter(|title| !title.trim().is_empty());
        Ok(given.or_else(|| self.brief.as_deref().map(brief::title)))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Delegated {
    pub id: ThreadId,
    /// Reports of the thread's earlier runs, which a wait returns first.
    pub unread_reports: usize,
    /// None for a thread opened with no brief.
    pub watch: Option<WatchDetail>,
    /// What went wrong beside the request, which stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ThreadView {
    pub id: ThreadId,
    pub title: String,
    pub model: Option<String>,
    pub variant: Option<String>,
    pub running: bool,
    pub updated: Time,
    #[serde(flatten)]
    pub usage: Usage,
}

impl ThreadView {
    pub fn of(thread: &Thread, active: &BTreeSet<ThreadId>) -> Self {
        Self {
            id: thread.id.clone(),
            title: quote::line(&thread.title, LONGEST_TITLE),
            model: thread.model.as_ref().map(ToString::to_string),
            variant: thread.model.as_ref().and_then(|model| model.variant()),
            running: active.contains(&thread.id),
            updated: thread.updated(),
            usage: thread.usage(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Attached {
    #[serde(flatten)]
    pub thread: ThreadView,
    pub watched: bool,
    /// None if they could not be read.
    pub open_asks: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Steered {
    pub thread: ThreadId,
    pub watched: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Stopped {
    pub interrupted: bool,
    pub was_watched: bool,
    /// Reports that nobody had collected. They stay in the inbox until they are acknowledged.
    pub unread: Option<WakeUp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fanout {
    pub brief: String,
    pub models: Vec<String>,
    pub variant: Option<String>,
    pub judge: Option<String>,
    pub dir: OsText,
    pub permissions: Option<Value>,
    pub note: Option<String>,
    pub in_place: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FannedOut {
    pub id: FanId,
    pub members: Vec<MemberView>,
    pub judge: Option<String>,
    /// The checkout has uncommitted changes, which the members' worktrees lack.
    pub changes_left_behind: bool,
    pub deadline: Time,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MemberView {
    pub thread: ThreadId,
    pub model: String,
    pub variant: Option<String>,
    pub branch: Option<String>,
    pub worktree: Option<String>,
    /// Why it did not start.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rewind {
    pub thread: ThreadId,
    pub action: RewindAction,
    /// Rewind only the conversation.
    #[serde(default)]
    pub keep_files: bool,
    /// Without it, whatever changes files or cannot be undone is only described.
    #[serde(default)]
    pub confirmed: bool,
    /// The message that the description named.
    pub to: Option<MessageId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RewindAction {
    Stage,
    Commit,
    Clear,
    Branch,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rewound {
    pub thread: ThreadId,
    pub action: RewindAction,
    /// False if it has to be confirmed first.
    pub done: bool,
    pub to: MessageId,
    /// Those that were restored, or before that those that the run changed. None if they are kept.
    pub files: Option<Vec<String>>,
    /// The run edited files that OpenCode has no history of.
    pub has_untracked_edits: bool,
    pub digest: String,
    /// The new thread.
    pub branch: Option<ThreadId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Threads {
    /// Those that run or are owed first, and then the latest.
    pub threads: Vec<ListedThread>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ListedThread {
    #[serde(flatten)]
    pub thread: ThreadView,
    /// The caller's session has yet to collect a report of it.
    pub watched: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Cleaned {
    pub dry_run: bool,
    pub threads: Vec<CleanedThread>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CleanedThread {
    #[serde(flatten)]
    pub thread: ThreadView,
    pub worktree: Option<String>,
    /// Why it stays.
    pub kept: Option<String>,
}

impl Threads {
    /// The current ones first, and then the latest.
    pub fn of(mut threads: Vec<ListedThread>) -> Self {
        threads.sort_by_key(|it| std::cmp::Reverse((it.is_current(), it.thread.updated)));
        Self { threads }
    }

    /// Keeps only so many of those that are not current.
    pub fn shorten(&mut self, most_at_rest: usize) {
        self.threads
            .truncate(self.threads.iter().filter(|it| it.is_current()).count() + most_at_rest);
    }
}

impl ListedThread {
    fn is_current(&self) -> bool {
        self.watched || self.thread.running
    }
}
