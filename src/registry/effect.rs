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

/// Something for the broker to do. The broker reports any result, in a later step, to the method of
/// [`super::Registry`] that the variant names.
#[derive(Debug)]
pub enum Effect {
    /// Fetch the source once, and report to `fetched`.
    Fetch(FetchTask),
    /// Call `fetch_now` whenever the source may have changed, and `process_ended` if one of the
    /// watch's `while_pids` ends.
    Subscribe(FetchTask),
    /// Drop this watch's fetch and its subscription.
    StopFetching(WatchId),
    /// Stop a job or an OpenCode run that nobody is waiting for any more.
    StopWork(FetchTask),
    /// Close the tmux panes of a run that has ended.
    CleanUp(FetchTask),
    /// Show this client how its wait is getting on.
    Progress(ClientId, Progress),
    /// End this client's wait.
    Answer(ClientId, Result<WakeUp>),
    /// Ask the host what it is doing, and whether the unconfirmed wake-up arrived if there is one.
    /// Report to `host_checked`.
    CheckHost(Destination, Option<WakeId>),
    /// Deliver the wake-up, and report to `pushed`.
    Push(Destination, WakeUp),
    /// Give the wake-up to this relay, whose next call says whether its host accepted it.
    Relay(ClientId, WakeUp),
    /// Call `host_changed` whenever the host reports a change to the session.
    SubscribeToHost(Destination),
    UnsubscribeFromHost(SessionId),
    /// Open OpenCode's event streams again: the machine slept, so they may be dead.
    Reconnect,
    /// Exit: there has been nothing to do for long enough.
    Exit,
}

/// All that the broker needs to fetch a watch's source, to subscribe to it or to stop its work.
#[derive(Clone, Debug)]
pub struct FetchTask {
    pub watch: WatchId,
    pub source: Source,
    /// The processes whose exit fails the watch (`--while-pid`).
    pub while_pids: Vec<Process>,
    pub env: Arc<Environment>,
    /// The network and mount namespaces of the watch's creator. The fetch fails if the broker's
    /// differ.
    pub origin: Option<Arc<Origin>>,
    /// The timeout of the baseline, which follows from the watch's deadline. Later fetches have
    /// none.
    pub time_limit: Option<Period>,
    /// The poll interval, if the user fixed it.
    pub poll: Option<Period>,
    /// When the previous fetch began. It is absent if that one failed, or if this one is the
    /// watch's last, so that all is read afresh.
    pub previous_fetch: Option<Time>,
}

/// All that the broker needs to reach a session.
#[derive(Clone, Debug)]
pub struct Destination {
    pub session: SessionId,
    pub route: Route,
    pub env: Arc<Environment>,
}
