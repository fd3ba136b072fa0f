//! What the registry asks the broker to do.

use std::sync::Arc;

use crate::Result;
use crate::agent::route::Route;
use crate::base::environment::Environment;
use crate::base::id::{ClientId, SessionId, WakeId, WatchId};
use crate::base::process::Process;
use crate::base::time::{Period, Time};
use crate::event::WakeUp;
use crate::protocol::reply::Progress;
use crate::source::Source;
use crate::source::namespace::Origin;

/// Something for the broker to do. What comes of it goes to the method of [`super::Registry`] that
/// is named here, in a later step.
#[derive(Debug)]
pub enum Effect {
    /// Fetch the source once, and report to `fetched`.
    Fetch(FetchTask),
    /// Call `fetch_now` whenever the source may have changed, and `process_ended` if one of the
    /// watch's `while_pids` ends.
    Subscribe(FetchTask),
    /// Drop this watch's fetch and its subscription.
    StopFetching(WatchId),
    /// Stop work that nobody is waiting for any more.
    StopWork(FetchTask),
    /// Remove what was set up for work that has ended.
    CleanUp(FetchTask),
    /// Show this client how its wait is getting on.
    Progress(ClientId, Progress),
    /// End this client's wait.
    Answer(ClientId, Result<WakeUp>),
    /// Ask the host what it is doing and whether it has this wake-up, and report to `host_checked`.
    CheckHost(Destination, Option<WakeId>),
    /// Deliver the wake-up, and report to `pushed`.
    Push(Destination, WakeUp),
    /// Give the wake-up to this relay, whose next call says what became of it.
    Relay(ClientId, WakeUp),
    /// Call `host_changed` whenever the host announces something.
    SubscribeToHost(Destination),
    UnsubscribeFromHost(SessionId),
    /// Open streams again: the machine slept, so they may be dead.
    Reconnect,
    /// Exit: there has been nothing to do for long enough.
    Exit,
}

/// All that the broker needs to fetch a watch's source.
#[derive(Clone, Debug)]
pub struct FetchTask {
    pub watch: WatchId,
    pub source: Source,
    pub while_pids: Vec<Process>,
    pub env: Arc<Environment>,
    /// The network and the files that the watch's creator saw. The fetch fails if the broker sees
    /// others.
    pub origin: Option<Arc<Origin>>,
    /// How long a first fetch may take before the watch's deadline overtakes it.
    pub time_limit: Option<Period>,
    /// The poll interval, if the user fixed it.
    pub poll: Option<Period>,
    /// When the previous fetch began, if this one may build on it.
    pub last_fetch: Option<Time>,
}

/// All that the broker needs to reach a session.
#[derive(Clone, Debug)]
pub struct Destination {
    pub session: SessionId,
    pub route: Route,
    pub env: Arc<Environment>,
}
