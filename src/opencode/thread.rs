//! A thread as OpenCode describes it, and the mark that thatch leaves in the metadata of those that
//! it makes.

use std::collections::BTreeSet;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::message::Tokens;
use super::model::ModelChoice;
use super::usage::Usage;
use crate::base::id::{FanId, MessageId, SessionId, ThreadId};
use crate::base::quote;
use crate::base::time::Time;
use crate::github::names::Sha;
use crate::{Code, Error, Result};

/// A thread, without its rows. OpenCode's `outcome` field is left out, because during a run it is
/// the previous run's.
#[derive(Clone, Debug, Deserialize)]
pub struct Thread {
    pub id: ThreadId,
    #[serde(default)]
    pub title: String,
    /// The thread that started this one as a subagent.
    #[serde(rename = "parentID")]
    pub parent: Option<ThreadId>,
    #[serde(default)]
    pub location: Location,
    pub model: Option<ModelChoice>,
    /// The rewind that is staged, if any.
    pub revert: Option<Revert>,
    /// Present if the thread is a copy of another.
    fork: Option<IgnoredAny>,
    #[serde(default)]
    metadata: Value,
    #[serde(default)]
    tokens: Tokens,
    #[serde(default)]
    cost: f64,
    time: Times,
}

/// Where a thread works.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub directory: String,
}

/// A staged rewind: the message that it goes back to, and the files that it has restored.
#[derive(Clone, Debug, Deserialize)]
pub struct Revert {
    #[serde(rename = "messageID")]
    pub message: MessageId,
    #[serde(default)]
    pub files: Vec<RevertedFile>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct RevertedFile {
    pub file: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Times {
    created: u64,
    updated: u64,
    busy: Option<u64>,
    idle: Option<u64>,
}

/// The body of a request to create a thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewThread {
    /// An id of thatch's choosing. Creating a thread with the same id again changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<ThreadId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelChoice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permissions: Option<Value>,
    pub location: Location,
    pub metadata: Metadata,
}

/// The metadata that thatch gives a new thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    pub thatch: Mark,
}

/// The record that thatch made a thread, and for which session. It is stored with the thread, and
/// so outlasts any watch and any journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub session: SessionId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<Worktree>,
    /// The fan-out of which the thread is a member or the judge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fan: Option<FanId>,
}

/// The checkout of its own that a member of a fan-out works in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    pub dir: String,
    pub branch: String,
    /// Git's common directory, which outlasts `origin`.
    pub repository: String,
    /// The directory that the fan-out was made in.
    pub origin: String,
    /// The commit that it was made from. Version 0.1.0 did not record it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<Sha>,
}

impl Worktree {
    /// What the name of every member's branch begins with.
    pub const BRANCH_PREFIX: &str = "thatch/";

    /// Returns the fan-out and the member's number in it, which are in the branch's name.
    pub(crate) fn place(&self) -> Option<(FanId, u32)> {
        let (fan, member) = self.branch.strip_prefix(Self::BRANCH_PREFIX)?.split_once('/')?;
        Some((fan.to_owned().try_into().ok()?, member.split('-').next()?.parse().ok()?))
    }
}

impl Thread {
    /// Returns the mark, if thatch made this thread. A fork or a subagent inherits one, but is not
    /// thatch's.
    pub fn mark(&self) -> Option<Mark> {
        self.inherited_mark().filter(|_| self.fork.is_none() && self.parent.is_none())
    }

    /// Returns the thread's own worktree. Fails if it is not a member of a fan-out that has them.
    pub fn worktree(&self) -> Result<Worktree> {
        let cause = match self.mark() {
            Some(Mark { worktree: Some(worktree), .. }) => return Ok(worktree),
            Some(Mark { fan: Some(_), .. }) => "has no worktree of its own",
            _ => "is not a member of a fan-out",
        };
        let dir = quote::path(self.location.directory.as_ref());
        Err(Error::new(Code::Refused, format!("thread {} {cause}", self.id))
            .hint(format!("it works directly in {dir}, so any edits that it made are there")))
    }

    /// Returns the directory that the thread belongs to. For one in a fan-out's worktree, that is
    /// the directory that the fan-out was made in.
    pub fn project_dir(&self) -> String {
        let worktree = self.inherited_mark().and_then(|mark| mark.worktree);
        let around = worktree.filter(|worktree| self.works_in(&worktree.dir));
        around.map_or_else(|| self.location.directory.clone(), |worktree| worktree.origin)
    }

    /// Whether the thread's directory is `dir` or below it.
    pub fn works_in(&self, dir: &str) -> bool {
        Path::new(&self.location.directory).starts_with(dir)
    }

    pub fn usage(&self) -> Usage {
        Usage::of(&self.tokens, self.cost)
    }

    pub fn created(&self) -> Time {
        Time::from_unix_millis(self.time.created)
    }

    pub fn updated(&self) -> Time {
        Time::from_unix_millis(self.time.updated)
    }

    /// Returns when the thread last went idle, which is just before any run in flight. The `busy`
    /// time would not do, since a restart of OpenCode resets it.
    pub fn last_idle(&self) -> Time {
        Time::from_unix_millis(self.time.idle.unwrap_or(0))
    }

    /// Whether the thread has a later run than the one that was reported at the time `report`.
    pub fn has_run_since(&self, report: Time, is_active: bool) -> bool {
        let Times { busy, idle, .. } = self.time;
        (is_active && busy > idle) || busy.max(idle) > Some(report.unix_millis())
    }

    fn inherited_mark(&self) -> Option<Mark> {
        Mark::deserialize(&self.metadata["thatch"]).ok()
    }
}

/// Picks the threads of a fan-out. Members with worktrees come first, in the order of their models.
pub fn of_fan(all: &[Thread], fan: FanId) -> Vec<&Thread> {
    let place = |thread: &Thread| thread.mark()?.worktree?.place();
    // Version 0.1.0 named the fan-out only in a member's branch.
    let fan_of = |thread: &Thread| thread.mark()?.fan.or_else(|| Some(place(thread)?.0));
    let mut threads: Vec<_> = all.iter().filter(|thread| fan_of(thread) == Some(fan)).collect();
    threads.sort_by_cached_key(|thread| place(thread).map_or(u32::MAX, |(_, number)| number));
    threads
}

/// Lists `thread` and every subagent below it.
pub(crate) fn family<'a>(thread: &'a Thread, all: &'a [Thread]) -> Vec<&'a Thread> {
    let mut family = vec![thread];
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|parent| &parent.id) {
        let is_child =
            |other: &&Thread| other.parent.as_ref() == Some(parent) && other.id != thread.id;
        family.extend(all.iter().filter(is_child));
        next += 1;
    }
    family
}

/// A thread as replies show it.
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
    const MAX_TITLE_LENGTH: usize = 100;

    pub fn of(thread: &Thread, active: &BTreeSet<ThreadId>) -> Self {
        Self {
            id: thread.id.clone(),
            title: quote::line(&thread.title, Self::MAX_TITLE_LENGTH),
            model: thread.model.as_ref().map(ToString::to_string),
            variant: thread.model.as_ref().and_then(|model| model.variant()),
            running: active.contains(&thread.id),
            updated: thread.updated(),
            usage: thread.usage(),
        }
    }
}
