//! Finding the watches on a thread or a fan-out. Nothing here changes the registry.

use std::collections::BTreeSet;

use crate::agent::caller::Caller;
use crate::base::id::{DelegationId, SessionId, ThreadId};
use crate::base::settings::Settings;
use crate::protocol::reply::Ids;
use crate::registry::{NOT_FOUND_HINT, Registry, Watch};
use crate::source::Source;
use crate::source::fan::Fan;
use crate::source::run::Run;
use crate::{Code, Error, Result};

/// Whether the session has a live watch on the thread.
pub fn is_watching(registry: &Registry, session: &SessionId, thread: &ThreadId) -> bool {
    watches_on(registry, session, &thread.into()).any(Watch::is_live)
}

/// Whether the session has a live watch on any run or fan-out.
pub fn has_runs_in_flight(registry: &Registry, session: &SessionId) -> bool {
    registry.delegated_watches(session).any(Watch::is_live)
}

/// Lists the threads of which a report is still to be collected: by one session, or by any if none
/// is given.
pub fn owed_threads(registry: &Registry, session: Option<&SessionId>) -> BTreeSet<ThreadId> {
    let watches = registry.all_delegated_watches().filter(|watch| {
        session.is_none_or(|only| *only == watch.session) && registry.is_owed(&watch.id)
    });
    watches.flat_map(|watch| watch.source.runs()).map(|run| run.thread.clone()).collect()
}

/// Lists the threads that the session has lately prompted or steered.
pub fn sent_to(registry: &Registry, session: &SessionId) -> BTreeSet<ThreadId> {
    let runs = registry.delegated_watches(session).flat_map(|watch| watch.source.runs());
    runs.filter(|run| run.prompt.is_some() || run.steers > 0)
        .map(|run| run.thread.clone())
        .collect()
}

/// Lists the watches, threads and fan-outs that the session can name.
pub fn ids(registry: &Registry, session: &SessionId) -> Ids {
    let mut ids = Ids::default();
    for watch in registry.watches_of(session) {
        if registry.is_owed(&watch.id) {
            ids.watches.insert(watch.id.clone(), watch.source.target());
        }
        for run in watch.source.runs() {
            ids.threads.insert(run.thread.clone(), run.title.clone());
        }
        if let Some(fan) = fan_of(watch) {
            ids.fans.insert(fan.id, watch.source.target());
        }
    }
    ids
}

/// Whether any session's watch is waiting for a run on the thread. OpenCode does not list a run as
/// active before it starts, nor while it is being resumed.
pub fn is_awaited(registry: &Registry, thread: &ThreadId) -> bool {
    watch_awaiting(registry, thread).is_some()
}

fn watch_awaiting<'a>(registry: &'a Registry, thread: &ThreadId) -> Option<&'a Watch> {
    let is_on_it = |watch: &&Watch| unfinished_runs(watch).iter().any(|run| run.thread == *thread);
    registry.all_delegated_watches().find(is_on_it)
}

/// Refuses a rewind of a thread that any session is watching. It would take away the rows that the
/// watch is waiting for.
pub fn check_unwatched(registry: &Registry, thread: &ThreadId) -> Result<()> {
    let Some(watch) = watch_awaiting(registry, thread) else { return Ok(()) };
    let left = watch.deadline.since(registry.now()).rough();
    let stop = watch.session.command(format!("oc stop {thread}"));
    Err(Error::new(Code::Refused, format!("a watch is armed on {thread}, for another {left}"))
        .hint(format!("wait for the run, or end it with {stop}")))
}

/// Refuses `more` runs if the caller's session would then have too many in flight. A run on the
/// thread that the caller is `replacing` does not count.
pub(super) fn check_room(
    registry: &Registry,
    caller: &Caller,
    replacing: Option<&ThreadId>,
    more: usize,
) -> Result<()> {
    let limit = Settings::read(&caller.env)?.max_threads;
    let runs = registry.delegated_watches(&caller.session).flat_map(unfinished_runs);
    let in_flight = runs.filter(|run| Some(&run.thread) != replacing).count();
    let message = match limit.saturating_sub(in_flight) {
        room if room >= more => return Ok(()),
        0 => format!("{limit} threads in flight; wait for one to settle with thatch oc wait."),
        room => format!("it takes {more} threads, and there is room for {room} of {limit}"),
    };
    Err(Error::new(Code::Limit, message).hint("OC_MAX_THREADS raises the ceiling"))
}

/// Lists the session's watches on the target, live or ended. Those on a thread include the fan-out
/// that it is a member of.
pub(super) fn watches_on<'a, 'b>(
    registry: &'a Registry,
    session: &SessionId,
    target: &'b DelegationId,
) -> impl Iterator<Item = &'a Watch> + use<'a, 'b> {
    registry.delegated_watches(session).filter(move |watch| match target {
        DelegationId::Fan(id) => fan_of(watch).is_some_and(|fan| fan.id == *id),
        DelegationId::Thread(thread) => watch.source.runs().iter().any(|run| run.thread == *thread),
    })
}

/// Finds the session's newest watch on the target.
pub(super) fn latest_on<'a>(
    registry: &'a Registry,
    session: &SessionId,
    target: &DelegationId,
) -> Option<&'a Watch> {
    let end = |watch: &Watch| watch.end.as_ref().map(|end| end.id);
    watches_on(registry, session, target).max_by_key(|watch| (watch.created, end(watch)))
}

/// Finds the watch of one of the session's fan-outs, or says that there is none.
pub(super) fn find_fan<'a>(
    registry: &'a Registry,
    session: &SessionId,
    fan: &DelegationId,
) -> Result<&'a Watch> {
    latest_on(registry, session, fan).ok_or_else(|| {
        Error::new(Code::NotFound, format!("session {session} has no fan-out {fan}"))
            .hint(NOT_FOUND_HINT)
    })
}

/// Lists the runs that a watch is still waiting for.
pub(super) fn unfinished_runs(watch: &Watch) -> Vec<&Run> {
    let work = watch.source.as_delegated().filter(|_| watch.is_live());
    work.map(|work| work.unfinished_runs()).unwrap_or_default()
}

/// Returns the run, if the watch is on a single one.
pub(super) fn run_of(watch: &Watch) -> Option<&Run> {
    if let Source::Run(run) = &watch.source { Some(run) } else { None }
}

pub(super) fn fan_of(watch: &Watch) -> Option<&Fan> {
    if let Source::Fan(fan) = &watch.source { Some(fan) } else { None }
}
