//! What the broker says. Each request gets one reply, in order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Build;
use super::health::Health;
use super::oc::{
    Attached, Cleaned, Delegated, FannedOut, MemberDiff, Picked, Steered, Stopped, Threads,
};
use super::request::ExitReason;
pub use super::watch::{Checkpoint, Description, WatchDetail, WatchState, WatchView};
use crate::Error;
use crate::agent::route::HostState;
use crate::base::environment::OsText;
use crate::base::id::{FanId, SessionId, ThreadId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Time;
use crate::event::WakeUp;
use crate::opencode::budget::Budget;
use crate::opencode::model::ModelView;
use crate::opencode::rewind::Rewound;
use crate::opencode::update::Update;
use crate::report::status::{LeftBehind, Overview};
use crate::report::transcript::Transcript;
use crate::source::github::ci_report::CheckProgress;

/// One line from the broker.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The greeting. Its form never changes, so that every version can read it.
    Hello(Hello),
    /// The last line of every connection that the broker ends by exiting. Its form never changes.
    Bye {
        reason: ExitReason,
    },
    /// Not a reply: it comes while the client waits for its private watch.
    Progress(Progress),
    /// Not a reply: it comes during a wait, if the connection follows a thread.
    Update(Update),
    /// Not a reply: it comes before the reply to a request that leaves a watch, if the session
    /// has a route or is an agent's.
    Reach(Reach),
    /// Not a reply: it comes first, if closed conversations have left something in the project of
    /// an agent that is new or is listing its watches.
    LeftBehind(Vec<LeftBehind>),
    Overview(Overview),
    Adopted(Adopted),
    RouteTested(Reach),
    Resumed(Resumed),
    Error(Error),
    Done {},
    Status(Status),
    Health(Health),
    Ids(Ids),
    Watch(Box<WatchDetail>),
    /// Nothing was created, since the caller has other mounts than the broker. The create is to be
    /// sent again, with the caller's anchor for this path.
    AnchorNeeded(OsText),
    /// The watch is saved, and the caller is to start its keeper.
    StartJob(Box<WatchDetail>),
    Listing(Listing),
    WakeUp(WakeUp),
    Inbox(Option<WakeUp>),
    Session(SessionView),
    Sessions(Vec<SessionView>),
    Cancelled(Cancelled),
    Thread(Box<Delegated>),
    Transcript(Transcript),
    Steered(Steered),
    Attached(Attached),
    Stopped(Stopped),
    /// The report of what has settled since a time. There is none while the first run is in flight.
    Record(Option<WakeUp>),
    FannedOut(FannedOut),
    Rewound(Rewound),
    Models(Vec<ModelView>),
    Threads(Threads),
    Budget(Budget),
    Cleaned(Cleaned),
    Diffs(Vec<MemberDiff>),
    Picked(Picked),
}

/// Which broker this is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    #[serde(flatten)]
    pub build: Build,
    pub pid: u32,
    /// It runs in the foreground, and so turns into the later build itself in an upgrade.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub foreground: bool,
}

/// The broker's counts, over all sessions.
#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub started: Time,
    pub active: usize,
    pub dormant: usize,
    pub pending: usize,
    pub waiters: usize,
}

/// What a session can name, each with a line about it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ids {
    /// The watches that are live or have something unread.
    pub watches: BTreeMap<WatchId, String>,
    pub threads: BTreeMap<ThreadId, String>,
    pub fans: BTreeMap<FanId, String>,
}

/// How a watch is getting on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub target: String,
    /// What it saw last.
    pub status: String,
    pub checks: Vec<CheckProgress>,
    /// For a group, each of its members.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberProgress>,
    /// Why its latest fetch failed.
    pub trouble: Option<String>,
}

/// How a member of a group is getting on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberProgress {
    pub watch: WatchId,
    pub target: String,
    /// What it saw last, or how it ended.
    pub status: String,
    pub outcome: Option<Outcome>,
}

/// Watches, and unread events.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    /// The live watches, or else the ended ones. The newest is first.
    pub watches: Vec<WatchView>,
    pub pending: usize,
    pub pending_by_target: Vec<Pending>,
}

/// The unread events about one target.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    pub target: String,
    pub events: usize,
    /// Why they have not been delivered.
    pub reason: String,
}

/// Whether a session will be woken.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// An agent gets a new turn, by this route.
    Turn(String),
    /// The wake-up is pushed by this route, which the user chose and which may wake no agent.
    Push(String),
    /// It cannot be woken, for this reason.
    Blocked(Error),
}

/// A session, as `session list` shows it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SessionView {
    pub id: SessionId,
    pub active: usize,
    pub dormant: usize,
    pub pending: usize,
    /// How it is woken.
    pub route: Option<String>,
    /// Why its route fails, unless that is only because the session is closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route_error: Option<String>,
    /// The state that it last reported, if its route goes by that.
    pub state: Option<HostState>,
    /// Where its newest watch was created, or else its project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<OsText>,
}

/// What became of a session's dormant watches.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Resumed {
    pub rearmed: Vec<WatchView>,
    pub expired_unchecked: Vec<WatchView>,
    /// The caller lacks something, which the status names.
    pub left_dormant: Vec<WatchView>,
}

impl Resumed {
    pub fn is_empty(&self) -> bool {
        self.rearmed.is_empty() && self.expired_unchecked.is_empty() && self.left_dormant.is_empty()
    }
}

/// What a session has taken over.
#[derive(Debug, Serialize, Deserialize)]
pub struct Adopted {
    pub from: SessionId,
    /// The live watches, oldest first.
    pub watches: Vec<WatchView>,
    /// How many unread events came with them.
    pub pending: usize,
}

/// What came of a cancel.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cancelled {
    pub cancelled: Vec<WatchId>,
    pub already_ended: Vec<WatchId>,
    /// Events that are still in the session's inbox.
    pub pending: usize,
}
