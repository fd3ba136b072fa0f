//! Waiting for the reports of threads and fan-outs.

use std::collections::{BTreeMap, BTreeSet};

use super::query::{find_fan, latest_on, run_of, watches_on};
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, DelegationId, SessionId, ThreadId, WatchId};
use crate::base::time::Time;
use crate::protocol::request::Wait;
use crate::registry::{Registry, WaitMode};

/// Makes the client wait, as [`Registry::wait`] does. Of each target it gets the reports that are
/// unread and the run in flight, or else the latest report again.
pub fn wait(
    registry: &mut Registry,
    client: ClientId,
    caller: &Caller,
    wait: Wait<DelegationId>,
) -> Result<()> {
    let session = &caller.session;
    let mut watches = BTreeSet::new();
    if wait.ids.is_empty() {
        watches = registry.all_owed(session, "oc wait THREAD")?;
        watches.retain(|id| {
            registry.watch(id).is_some_and(|watch| watch.source.as_delegated().is_some())
        });
    }
    for target in &wait.ids {
        if let DelegationId::Fan(_) = target {
            find_fan(registry, session, target)?;
        }
        let owed = owed_watches(registry, session, target);
        if owed.is_empty() {
            watches.extend(latest_on(registry, session, target).map(|watch| watch.id.clone()));
        }
        watches.extend(owed);
    }
    let mode = if wait.all { WaitMode::Every } else { WaitMode::Next };
    registry.add_waiter(client, caller, watches, mode, wait.timeout);
    Ok(())
}

/// Picks the threads of which the session awaits no report and has none unread. With each comes the
/// time of the last report that the session did collect.
pub fn unwatched(
    registry: &Registry,
    session: &SessionId,
    targets: &[DelegationId],
) -> BTreeMap<ThreadId, Option<Time>> {
    let mut threads = BTreeMap::new();
    for target in targets {
        if let DelegationId::Thread(thread) = target
            && owed_watches(registry, session, target).is_empty()
        {
            threads.insert(thread.clone(), last_report(registry, session, target));
        }
    }
    threads
}

/// Returns when the thread's latest watch reported on it. A fan-out's report does not count, so a
/// member can be asked for by itself afterwards. Nor does one that somebody else's prompt cut off.
fn last_report(registry: &Registry, session: &SessionId, thread: &DelegationId) -> Option<Time> {
    let watch = latest_on(registry, session, thread)?;
    if watch.was_cancelled() || run_of(watch)?.was_followed() {
        return None;
    }
    Some(watch.end.as_ref()?.at)
}

/// Lists the session's watches on the target that are live or have something unread.
fn owed_watches(registry: &Registry, session: &SessionId, target: &DelegationId) -> Vec<WatchId> {
    let ids = watches_on(registry, session, target).map(|watch| &watch.id);
    ids.filter(|id| registry.is_owed(id)).cloned().collect()
}
