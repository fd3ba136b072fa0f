//! What the broker says. Each request gets one reply, in order.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Build;
use super::health::Health;
use super::oc::{Attached, Cleaned, Delegated, FannedOut, Steered, Stopped, Threads};
use super::request::Leaving;
use crate::Error;
use crate::agent::route::HostState;
use crate::base::environment::OsText;
use crate::base::id::{FanId, SessionId, ThreadId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::time::{Period, Time};
use crate::event::WakeUp;
use crate::opencode::budget::Budget;
use crate::opencode::model::Offer;
use crate::opencode::rewind::Rewound;
use crate::report::transcript::Transcript;
use crate::source::Source;
use crate::source::github::ci_report::CheckReport;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// Frozen.
    Hello(Hello),
    /// Frozen. The last line of every connection that the broker ends by leaving.
    Bye {
        reason: Leaving,
    },
    /// Not a reply: it comes while the client waits for its private watch.
    Progress(Progress),
    /// Not a reply: it comes before the reply to a request that leaves a watch, if the session
    /// has a route or is an agent's.
    Reach(Reach),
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
    /// None if nothing has settled since, and a run is in flight.
    Record(Option<WakeUp>),
    FannedOut(FannedOut),
    Rewound(Rewound),
    Models(Vec<Offer>),
    Threads(Threads),
    Budget(Budget),
    Cleaned(Cleaned),
}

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

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub started: Time,
    pub active: usize,
    pub dormant: usize,
    pub pending: usize,
    pub waiters: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WatchState {
    Active,
    /// It needs a secret that was lost, and is not checked until its session brings that.
    Dormant,
    /// Its latest look did not get through.
    Failing,
    Ended,
}

impl fmt::Display for WatchState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatchView {
    pub id: WatchId,
    pub session: SessionId,
    pub source: String,
    pub target: String,
    pub state: WatchState,
    /// What it saw last, why it is failing, or how it ended.
    pub status: String,
    pub note: Option<String>,
    pub created: Time,
    pub deadline: Time,
    /// Its job or run is at work, and for so long the deadline moves on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub working: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatchDetail {
    #[serde(flatten)]
    pub view: WatchView,
    pub outcome: Option<Outcome>,
    pub next_poll: Option<Time>,
    /// The fixed interval, if there is one.
    pub poll: Option<Period>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub while_pids: Vec<Process>,
    pub pending: usize,
    /// The source with its defaults filled in, and its latest snapshot.
    pub spec: Source,
}

impl WatchDetail {
    /// Without its `spec`, where a URL still has its password.
    pub fn public(&self) -> serde_json::Value {
        let mut fields = serde_json::json!(self);
        fields.as_object_mut().map(|fields| fields.remove("spec"));
        fields
    }
}

/// What a session can name, each with a line about it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ids {
    /// Those that are live or have something unread.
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
    pub checks: Vec<CheckReport>,
    /// Why its latest look did not get through.
    pub trouble: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    /// Newest first.
    pub watches: Vec<WatchView>,
    pub pending: usize,
    pub pending_by_target: Vec<Pending>,
}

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
    /// By a route that the user chose, which may wake no agent.
    Push(String),
    Blocked(Error),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SessionView {
    pub id: SessionId,
    pub active: usize,
    pub dormant: usize,
    pub pending: usize,
    /// How it is woken.
    pub route: Option<String>,
    /// The last that it said, if its route goes by that.
    pub state: Option<HostState>,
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

#[derive(Debug, Serialize, Deserialize)]
pub struct Cancelled {
    pub cancelled: Vec<WatchId>,
    pub already_ended: Vec<WatchId>,
    /// Events that are still in the session's inbox.
    pub pending: usize,
}
