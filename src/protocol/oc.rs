//! What the `oc` requests and their replies carry.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reply::WatchDetail;
use crate::base::environment::OsText;
use crate::base::id::{FanId, ThreadId};
use crate::base::time::Time;
use crate::event::WakeUp;
use crate::opencode::brief;
use crate::opencode::changes::{Changes, Inspection, Saved};
use crate::opencode::thread::ThreadView;
use crate::source::fan::MemberView;
use crate::{Code, Error, Result};

/// The fields of an `oc_open` request.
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
    /// The run's watch gets a session of its own. The end of the connection interrupts the run.
    pub private: bool,
    /// Follow the thread as `oc_follow` does, from before its brief is sent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follow: bool,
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

/// A thread that was opened or sent a prompt.
#[derive(Debug, Serialize, Deserialize)]
pub struct Delegated {
    pub id: ThreadId,
    /// Reports of the thread's earlier runs, which a wait returns first.
    pub unread_reports: usize,
    /// The run's watch. A thread that was opened with no brief has none.
    pub watch: Option<WatchDetail>,
    /// What went wrong beside the request, which stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

/// A thread that the caller's session has attached to.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attached {
    #[serde(flatten)]
    pub thread: ThreadView,
    pub watched: bool,
    /// How many asks are open, if they could be read.
    pub open_asks: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

/// A thread whose run was steered.
#[derive(Debug, Serialize, Deserialize)]
pub struct Steered {
    pub thread: ThreadId,
    pub watched: bool,
}

/// What came of an `oc_stop`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stopped {
    pub interrupted: bool,
    pub was_watched: bool,
    /// Reports that nobody had collected. They stay in the inbox until they are acknowledged.
    pub unread: Option<WakeUp>,
}

/// The fields of an `oc_fanout` request.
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
    /// The members share the directory, and get no worktrees.
    pub in_place: bool,
}

/// A fan-out that has started.
#[derive(Debug, Serialize, Deserialize)]
pub struct FannedOut {
    pub id: FanId,
    pub members: Vec<MemberView>,
    pub judge: Option<String>,
    /// The checkout has uncommitted changes, which the members' worktrees lack.
    pub changes_left_behind: bool,
    pub deadline: Time,
}

/// The reply to `oc_list`.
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

/// The reply to `oc_clean`.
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
    /// In a discard: whether its worktree holds work that is not merged, and so is saved first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unmerged: bool,
    /// Where that work was saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<Saved>,
    /// In a discard: the files and directories in its worktree that git ignores. They are not saved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<OsText>,
}

/// What git sees of one member's work, in the reply to `oc_diff`.
#[derive(Debug, Serialize, Deserialize)]
pub struct MemberDiff {
    pub thread: ThreadId,
    pub model: Option<String>,
    pub running: bool,
    pub worktree: String,
    #[serde(flatten)]
    pub inspection: Inspection,
    /// Its patch, if this one member was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<OsText>,
}

/// The reply to `oc_pick`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Picked {
    pub thread: ThreadId,
    /// What changed in the caller's checkout.
    pub changes: Changes,
    /// The files that conflict. If there are any, nothing has changed.
    pub conflicts: Vec<OsText>,
}

impl Threads {
    /// Sorts the threads that run or are watched first, and then the latest.
    pub fn of(mut threads: Vec<ListedThread>) -> Self {
        threads
            .sort_by_key(|listed| std::cmp::Reverse((listed.is_current(), listed.thread.updated)));
        Self { threads }
    }

    /// Keeps only so many of the threads that neither run nor are watched.
    pub fn shorten(&mut self, max_idle: usize) {
        let current = self.threads.iter().filter(|listed| listed.is_current()).count();
        self.threads.truncate(current + max_idle);
    }
}

impl ListedThread {
    fn is_current(&self) -> bool {
        self.watched || self.thread.running
    }
}
