//! What a person is shown: the overview behind a status line, and what was left behind.

use std::time::Duration;

use futures_util::future::join_all;
use thatch_core::Code;
use thatch_core::agent::caller::Caller;
use thatch_core::base::id::SessionId;
use thatch_core::base::time::Period;
use thatch_core::registry::{Destination, Registry};
use thatch_core::report::status::{LeftBehind, Overview};
use tokio::time::{sleep, timeout};

use crate::hub::Hub;
use crate::route;
use crate::system::panics::contain;

/// How long changes gather before a footer hears of them, so that a busy broker looks seldom.
const FOOTER_DEBOUNCE: Duration = Duration::from_millis(200);
/// How long a host gets to say that a conversation is closed.
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);

/// Sums up the session, or all of them, once that differs from `unlike` or the time is up.
pub async fn overview(
    hub: &Hub,
    session: Option<&SessionId>,
    unlike: Option<Overview>,
    limit: Option<Period>,
) -> Overview {
    let current = || hub.read(|registry| registry.overview(session));
    let change = async {
        while unlike.as_ref().is_some_and(|old| *old == current()) {
            hub.next_step().await;
            sleep(FOOTER_DEBOUNCE).await;
        }
    };
    let _ = timeout(limit.map_or(Duration::MAX, Into::into), change).await;
    current()
}

/// Lists what closed conversations have left in the caller's project.
pub async fn left_behind(hub: &Hub, caller: &Caller) -> Vec<LeftBehind> {
    let unattended = || hub.read(|registry| registry.unattended(caller));
    if unattended().is_empty() {
        return Vec::new();
    }
    sleep(hub.read(Registry::reconnect_grace).into()).await;
    let checks = unattended().into_iter().map(async |(left, host)| match host {
        Some(host) => is_closed(hub, &host).await.then_some(left),
        None => Some(left),
    });
    join_all(checks).await.into_iter().flatten().collect()
}

async fn is_closed(hub: &Hub, host: &Destination) -> bool {
    let check = contain(route::check(&hub.fetchers.opencode, host, None));
    matches!(timeout(CHECK_TIMEOUT, check).await, Ok(Err(error)) if error.code == Code::NotFound)
}
