//! What is kept of a session that can be woken, as the journal keeps it.

use serde::{Deserialize, Serialize};

use crate::agent::route::{HostState, Route};
use crate::base::environment::{Environment, OsText};
use crate::base::id::{EnvironmentId, EventId, SessionId, WakeId};
use crate::base::settings::{Settings, Timing};
use crate::base::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub session: SessionId,
    /// Its agent's own.
    pub(super) host: Route,
    /// By `session route`, which outranks the host and a relay.
    pub(super) chosen: Option<Route>,
    pub(super) has_had_relay: bool,
    /// The last that `session state` said.
    pub(super) state: HostState,
    /// No turn has begun since it said `aborted`.
    pub(super) is_stopped: bool,
    pub(super) project: Option<OsText>,
    /// That of the call which set its route, if the route uses one.
    pub(super) environment: Option<EnvironmentId>,
    pub(super) timing: Timing,
    /// Roughly when it last called.
    pub(super) seen: Time,
    /// Saved before the host gets it, so that after a crash the host can be asked whether it did.
    pub(super) handed: Option<Handed>,
    /// Events that a provisional push has carried. They stay in the inbox, and are not pushed again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) pushed_provisionally: Vec<EventId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Handed {
    pub id: WakeId,
    pub events: Vec<EventId>,
    /// The route's command has lost its environment, so its exit 0 may mean nothing.
    #[serde(default)]
    pub is_provisional: bool,
}

impl Recipient {
    pub(super) fn new(session: SessionId, env: &Environment, now: Time) -> Self {
        Self {
            session,
            host: Route::None,
            chosen: None,
            has_had_relay: false,
            state: HostState::Idle,
            is_stopped: false,
            project: None,
            environment: None,
            timing: Settings::read(env).map(|settings| settings.timing).unwrap_or_default(),
            seen: now,
            handed: None,
            pushed_provisionally: Vec::new(),
        }
    }

    pub(super) fn route(&self) -> &Route {
        self.chosen.as_ref().unwrap_or(&self.host)
    }

    /// Whether a push is worth trying.
    pub(super) fn is_wakeable(&self) -> bool {
        self.route().is_direct() || (self.has_had_relay && self.chosen.is_none())
    }

    /// Hosts say `idle` straight after Escape, and after a compaction that follows it.
    pub(super) fn reported(&self) -> HostState {
        match self.state {
            HostState::Idle if self.is_stopped && self.chosen.is_none() => HostState::Aborted,
            state => state,
        }
    }
}
