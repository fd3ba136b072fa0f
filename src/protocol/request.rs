//! What a client says.

use serde::{Deserialize, Serialize};

use super::Build;
use super::health::Part;
use super::oc::{Fanout, Open};
use super::watch::Checkpoint;
use crate::agent::caller::Caller;
use crate::agent::route::{HostState, Route};
use crate::base::environment::OsText;
use crate::base::id::{AskId, DelegationId, EventId, FanId, SessionId, ThreadId, WakeId, WatchId};
use crate::base::process::Process;
use crate::base::text::list;
use crate::base::time::{Period, Time};
use crate::event::WakeUp;
use crate::opencode::ask::Answer;
use crate::opencode::rewind::Rewind;
use crate::report::status::Overview;
use crate::report::transcript::Paging;
use crate::source::Spec;
use crate::source::namespace::{Anchor, Namespaces};
use crate::source::needs::lendable;

/// One line from a client.
#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub struct Call<C = Caller, R = Request> {
    #[serde(flatten)]
    pub request: R,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<C>,
}

/// What a client asks for. `docs/protocol.md` gives each one's reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request {
    /// Greets the broker. Its form never changes, so that every version can greet every other.
    Hello {
        protocol: u32,
        #[serde(flatten)]
        build: Build,
    },
    /// Stops the broker. Its form never changes, so that every version can stop every other.
    Shutdown {
        reason: ExitReason,
        /// For an upgrade: the program that a broker in the foreground is to become.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        program: Option<OsText>,
    },
    /// Keeps a broker that was started in passing from exiting when it is idle.
    Stay,
    Status,
    /// Tries one part for `doctor`.
    Examine {
        part: Part,
    },
    /// Lists ids for shell completion.
    Ids {
        session: SessionId,
    },
    Create(Box<Create>),
    /// Follows [`super::reply::Reply::StartJob`], whether or not the job did start.
    JobStarted {
        watch: WatchId,
    },
    List {
        #[serde(default)]
        all: bool,
        /// It lists the watches that have ended, in place of the live ones.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        ended: bool,
    },
    Show {
        watch: WatchId,
    },
    Cancel {
        watches: Vec<WatchId>,
    },
    Wait(Wait<WatchId>),
    /// Waits for anything at all to reach the inbox.
    Take {
        timeout: Option<Period>,
    },
    Ack {
        events: Vec<EventId>,
    },
    Inbox,
    /// Gives a private session's watch to a session that outlives the connection.
    HandOver {
        watch: WatchId,
        to: SessionId,
    },
    /// Sums up one session, or all if none is given.
    Overview {
        session: Option<SessionId>,
        /// The answer waits until it would differ from this one, or for the timeout.
        unlike: Option<Overview>,
        timeout: Option<Period>,
    },
    /// Takes over the watches and inbox of the session whose name begins so.
    SessionAdopt {
        from: SessionId,
    },
    SessionList,
    SessionResume,
    SessionEnd,
    SessionShow,
    SessionRoute {
        /// The route to choose. With none, it goes back to the agent's own.
        route: Option<Route>,
    },
    /// Sends a test wake-up by the session's route.
    SessionRouteTest,
    SessionState {
        state: HostState,
    },
    /// Waits until the gate lets a wake-up through.
    Relay {
        /// The last wake-up, if the host took it.
        taken: Option<WakeId>,
    },
    OcOpen(Open),
    OcSend {
        thread: ThreadId,
        text: String,
    },
    OcSteer {
        thread: ThreadId,
        text: String,
    },
    OcAttach {
        thread: ThreadId,
        #[serde(default)]
        pane: bool,
    },
    OcStop {
        id: DelegationId,
        #[serde(default)]
        detach: bool,
    },
    OcWait(Wait<DelegationId>),
    /// Reports what has settled since then. It neither blocks nor collects anything.
    OcRecord {
        thread: ThreadId,
        since: Time,
    },
    OcFanout(Fanout),
    OcRewind(Rewind),
    OcModels,
    OcList,
    OcBudget,
    OcClean {
        #[serde(default)]
        force: bool,
        /// Cleans only this fan-out, and also removes work that is not merged.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        discard: Option<FanId>,
    },
    OcDiff {
        id: DelegationId,
        /// The patch holds the contents of binary files too, so that it can be applied.
        #[serde(default)]
        binary: bool,
    },
    OcPick {
        thread: ThreadId,
    },
    /// Has the thread's updates sent during this connection's waits, until the thread stops.
    OcFollow {
        thread: ThreadId,
    },
    OcRead {
        thread: ThreadId,
        #[serde(flatten)]
        paging: Paging,
    },
    OcReply {
        thread: ThreadId,
        ask: AskId,
        answer: Answer,
    },
}

impl Request {
    /// Makes the request that acknowledges this wake-up.
    pub fn acknowledging(wake_up: &WakeUp) -> Self {
        Self::Ack { events: wake_up.events.iter().map(|event| event.id).collect() }
    }

    /// Whether it may be sent again when the broker died without answering.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Self::Create(create) if create.caller_starts_job => true,
            Self::Create(create) if !create.private => false,
            // The second time, the same prefix could mean another session.
            Self::SessionAdopt { .. } => false,
            _ => !self.must_finish(),
        }
    }

    /// Returns the watch ids in it, which may have been typed in part.
    pub fn watch_ids(&mut self) -> &mut [WatchId] {
        match self {
            Self::Show { watch } => std::slice::from_mut(watch),
            Self::Cancel { watches: ids } | Self::Wait(Wait { ids, .. }) => ids,
            _ => &mut [],
        }
    }

    /// Returns the thread ids in it, which may have been typed in part.
    pub fn thread_ids(&mut self) -> Vec<&mut ThreadId> {
        use Request::*;
        match self {
            OcSend { thread, .. }
            | OcSteer { thread, .. }
            | OcAttach { thread, .. }
            | OcRecord { thread, .. }
            | OcRead { thread, .. }
            | OcReply { thread, .. }
            | OcPick { thread }
            | OcFollow { thread }
            | OcRewind(Rewind { thread, .. }) => vec![thread],
            OcStop { id, .. } | OcDiff { id, .. } => id.thread_mut().into_iter().collect(),
            OcWait(wait) => wait.ids.iter_mut().filter_map(DelegationId::thread_mut).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether the caller is told how they will be woken.
    pub fn asks_reach(&self) -> bool {
        self.leaves_watch() || matches!(self, Self::Examine { part: Part::Route })
    }

    /// Whether it leaves a watch that the caller may go to sleep on.
    pub(crate) fn leaves_watch(&self) -> bool {
        match self {
            Self::Create(create) => !create.private,
            Self::OcOpen(open) => !open.private,
            Self::SessionAdopt { .. } => true,
            Self::OcSend { .. } | Self::OcAttach { .. } | Self::OcFanout(_) => true,
            _ => false,
        }
    }

    /// Whether it is carried out to the end even if its client leaves. Dropped half-way, it would
    /// leave the world and the registry at odds.
    pub fn must_finish(&self) -> bool {
        use Request::*;
        if let Create(create) = self {
            return create.source.as_job().is_some() && !create.caller_starts_job;
        }
        matches!(
            self,
            OcOpen(_)
                | OcSend { .. }
                | OcSteer { .. }
                | OcStop { .. }
                | OcReply { .. }
                | OcFanout(_)
                | OcRewind(_)
                | OcPick { .. }
                | OcClean { force: true, .. }
        )
    }
}

/// Why a broker exits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitReason {
    /// Someone asked it to. Waiters give up; after any other reason they reconnect.
    Stop,
    Upgrade,
    Idle,
    /// Its state directory was deleted.
    Homeless,
    #[serde(other)]
    Other,
}

/// The fields of a `create` request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Create {
    pub source: Spec,
    /// For a group: the watches to create with it, as more members. They end when it does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Spec>,
    pub note: Option<String>,
    pub ttl: Option<Period>,
    pub poll: Option<Period>,
    /// The watch gets a session of its own, which ends with this connection.
    #[serde(default)]
    pub private: bool,
    /// For a private watch that an earlier broker held: when it was first created.
    pub created: Option<Time>,
    /// For such a watch: what that broker had seen. It takes the place of `source`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Checkpoint>,
    /// The watch fails if one of these ends first.
    #[serde(default)]
    pub while_pids: Vec<Process>,
    /// What the caller sees. Without it, that is taken to be what the broker sees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<Namespaces>,
    /// What the caller finds at each path that the broker has asked about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<(OsText, Anchor)>,
    /// The caller starts the job's keeper, so that the job inherits from it and not from the broker.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub caller_starts_job: bool,
}

impl Create {
    /// Asks for a watch on this source, with every default.
    pub fn of(source: Spec) -> Self {
        Self {
            source,
            members: Vec::new(),
            note: None,
            ttl: None,
            poll: None,
            private: false,
            created: None,
            checkpoint: None,
            while_pids: Vec::new(),
            namespaces: None,
            anchors: Vec::new(),
            caller_starts_job: false,
        }
    }

    /// Names what is to be watched.
    pub fn target(&self) -> String {
        list(self.members.iter().map(Spec::target)).unwrap_or_else(|| self.source.target())
    }
}

/// The fields of a `wait` or an `oc_wait` request.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "Id: Serialize + for<'a> Deserialize<'a>")]
pub struct Wait<Id> {
    #[serde(default)]
    pub ids: Vec<Id>,
    #[serde(default)]
    pub all: bool,
    pub timeout: Option<Period>,
}

impl Caller {
    /// Returns the little that the broker needs of the caller for this request, if it needs less
    /// than all. That still has the secrets, since any call may bring one that a dormant watch
    /// needs.
    pub fn reduced_for(&self, request: &Request) -> Option<Self> {
        use Request::*;
        let takes_nothing =
            matches!(request, List { .. } | Show { .. } | Cancel { .. } | Ack { .. } | Inbox);
        let reduced = || Self { env: lendable(&self.env), umask: self.umask, ..Self::default() };
        (takes_nothing && self.session.is_default()).then(reduced)
    }
}
