//! What the `oc` requests and their replies carry.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::reply::WatchDetail;
use crate::base::environment::OsText;
use crate::base::id::{FanId, ThreadId};
use crate::base::time::Time;
use crate::event::WakeUp;
use crate::opencode::brief;
use crate::opencode::thread::ThreadView;
use crate::source::fan::MemberView;
use crate::{Code, Error, Result};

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
