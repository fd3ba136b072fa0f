//! What a client says.

use std::path::PathBuf;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::environment::{Environment, OsText, Umask};
use crate::event::WakeUp;
use crate::id::{AskId, EventId, SessionId, ThreadId, WatchId};
use crate::opencode::ask::Answer;
use crate::opencode::brief;
use crate::report::transcript::Paging;
use crate::source::Source;
use crate::time::{Period, Time};
use crate::{Code, Error, Result};

/// One line from a client.
#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub struct Call<C = Caller, R = Request> {
    #[serde(flatten)]
    pub request: R,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<C>,
}

/// Who is asking, and from what world.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    pub session: SessionId,
    pub dir: Option<OsText>,
    pub env: Environment,
    pub umask: Umask,
}

impl Caller {
    /// A watch keeps the environment, and with it all that its commands inherit.
    pub fn with_umask_in_env(mut self) -> Self {
        self.env.umask = self.umask;
        self
    }

    /// `dir` as the caller means it; their own directory if it is empty.
    pub fn resolve(&self, dir: &OsText) -> Result<OsText> {
        let base = self.dir.as_ref().map(OsText::as_path);
        let resolved: PathBuf = base.into_iter().chain([dir.as_path()]).collect();
        if resolved.is_absolute() {
            return Ok(resolved.components().as_path().into());
        }
        Err(Error::new(Code::CannotRun, "the caller's directory is not known, or was deleted")
            .hint("change to a directory that exists"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request {
    /// Frozen: every version of thatch must be able to greet every other.
    Hello {
        protocol: u32,
        version: Version,
    },
    /// Frozen: every version of thatch must be able to stop every other.
    Shutdown {
        reason: Leaving,
    },
    /// Keeps a broker that was started in passing from leaving when it is idle.
    Stay,
    Status,
    Create(Create),
    List {
        #[serde(default)]
        all: bool,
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
    SessionList,
    SessionResume,
    SessionEnd,
    OcOpen(Open),
    OcSend {
        thread: ThreadId,
        text: String,
    },
    OcWait(Wait<ThreadId>),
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
    pub fn acknowledging(wake_up: &WakeUp) -> Self {
        Self::Ack { events: wake_up.events.iter().map(|event| event.id).collect() }
    }

    /// Whether it may be sent again when the broker died without answering.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Self::Create(create) => create.private,
            Self::OcOpen(_) | Self::OcSend { .. } | Self::OcReply { .. } => false,
            _ => true,
        }
    }
}

/// Why a broker leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Leaving {
    /// Someone asked it to. Waiters give up; after any other reason they reconnect.
    Stop,
    Upgrade,
    Idle,
    /// Its state directory was deleted.
    Homeless,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Create {
    pub source: Source,
    pub note: Option<String>,
    pub ttl: Option<Period>,
    pub poll: Option<Period>,
    /// The watch gets a session of its own, which ends with this connection.
    #[serde(default)]
    pub private: bool,
    /// For a private watch that an earlier broker held: when it was first created.
    pub created: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "Id: Serialize + for<'a> Deserialize<'a>")]
pub struct Wait<Id> {
    #[serde(default)]
    pub ids: Vec<Id>,
    #[serde(default)]
    pub all: bool,
    pub timeout: Option<Period>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Open {
    pub brief: Option<String>,
    pub title: Option<String>,
    pub model: Option<String>,
    pub variant: Option<String>,
    pub dir: OsText,
    pub permissions: Option<serde_json::Value>,
    pub note: Option<String>,
    /// As in [`Create`]. The end of the connection also interrupts the run.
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
