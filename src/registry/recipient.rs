//! What is kept of a session that can be woken, as the journal keeps it.

use serde::{Deserialize, Serialize};

use crate::environment::{Environment, OsText};
use crate::id::{EventId, SessionId, WakeId};
use crate::route::{HostState, Route};
use crate::settings::{Settings, Timing};
use crate::time::Time;

/// They say where programs and the desktop are. Without them no route would outlast its broker.
const WHEREABOUTS: [&str; 5] =
    ["PATH", "HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY"];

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
    pub(super) whereabouts: Environment,
    pub(super) timing: Timing,
    /// Roughly when it last called.
    pub(super) seen: Time,
    /// Saved before the host gets it, so that after a crash the host can be asked whether it did.
    pub(super) handed: Option<Handed>,
    pub(super) was_told_of_dormancy: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Handed {
    pub id: WakeId,
    pub events: Vec<EventId>,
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
            whereabouts: Environment::default(),
            timing: Settings::read(env).map(|settings| settings.timing).unwrap_or_default(),
            seen: now,
            handed: None,
            was_told_of_dormancy: false,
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

    pub(super) fn note_whereabouts(&mut self, env: &Environment) {
        let runs_program =
            matches!(self.route(), Route::Command { .. } | Route::Desktop | Route::Codex { .. });
        self.whereabouts = env.without(|name| !runs_program || !WHEREABOUTS.contains(&name));
    }
}
