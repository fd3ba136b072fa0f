//! What the journal keeps of a session that can be woken.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::store::Store;
use crate::agent::route::{HostState, Route};
use crate::base::environment::{Environment, OsText};
use crate::base::id::{EnvironmentId, EventId, SessionId, WakeId};
use crate::base::settings::{Settings, Timing};
use crate::base::time::Time;
use crate::registry::Destination;

/// A session that has a route, or has had one. Its host is the program that it runs in, such as a
/// coding agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub session: SessionId,
    /// The route that its host offers.
    pub(crate) host: Route,
    /// The route that `session route` chose, which outranks the host's and a relay.
    pub(crate) chosen: Option<Route>,
    /// A `session relay` has run for it, as thatch's extensions do.
    pub(crate) has_had_relay: bool,
    /// What `session state` said last.
    pub(crate) state: HostState,
    /// No turn has begun since it said `aborted`.
    pub(crate) is_stopped: bool,
    /// The repository or directory that it works in.
    pub(crate) project: Option<OsText>,
    /// The environment of the call that set its route, if the route uses one.
    pub(crate) environment: Option<EnvironmentId>,
    pub(crate) timing: Timing,
    /// Roughly when it last called.
    pub(crate) seen: Time,
    /// The batch that its host has not yet confirmed. It is saved before it is pushed, so that
    /// after a crash the host can be asked whether it arrived.
    #[serde(rename = "handed")]
    pub(crate) unconfirmed: Option<Batch>,
    /// Events that a provisional push has carried. They stay in the inbox, and are not pushed again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) pushed_provisionally: Vec<EventId>,
}

/// The events of one push.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub id: WakeId,
    pub events: Vec<EventId>,
    /// The route's success may mean nothing, as when its command has lost its environment, so the
    /// events stay in the inbox.
    #[serde(default)]
    pub is_provisional: bool,
}

impl Recipient {
    pub(crate) fn new(session: SessionId, env: &Environment, now: Time) -> Self {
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
            unconfirmed: None,
            pushed_provisionally: Vec::new(),
        }
    }

    /// Returns the route that is in force.
    pub(crate) fn route(&self) -> &Route {
        self.chosen.as_ref().unwrap_or(&self.host)
    }

    pub(in crate::registry) fn destination(&self, store: &Store) -> Destination {
        let saved = store.environment(self.environment);
        Destination {
            session: self.session.clone(),
            route: self.route().clone(),
            env: saved.map(|saved| Arc::clone(&saved.env)).unwrap_or_default(),
        }
    }

    /// Whether its route needs an environment, of which only the public part is left.
    pub(in crate::registry) fn lacks_secrets(&self, store: &Store) -> bool {
        let saved = store.environment(self.environment);
        self.route().uses_environment() && saved.is_none_or(|saved| !saved.is_whole)
    }

    /// Whether a push of the event may have arrived, though the event is still in the inbox.
    pub(crate) fn may_have(&self, event: EventId) -> bool {
        self.pushed_provisionally.contains(&event)
            || self.unconfirmed.as_ref().is_some_and(|batch| batch.events.contains(&event))
    }

    /// Whether a push is worth trying.
    pub(crate) fn is_wakeable(&self) -> bool {
        self.route().is_direct() || (self.has_had_relay && self.chosen.is_none())
    }

    /// Returns the state that its host has reported. Hosts say `idle` straight after Escape, and
    /// after a compaction that follows it, so that still counts as `aborted`.
    pub(crate) fn reported(&self) -> HostState {
        match self.state {
            HostState::Idle if self.is_stopped && self.chosen.is_none() => HostState::Aborted,
            state => state,
        }
    }
}
