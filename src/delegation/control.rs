//! Acting on runs that are under way: steering, stopping, and showing them in a tmux pane.

use super::query::{find_fan, is_watching, run_of, unfinished_runs, watches_on};
use super::run;
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::id::{DelegationId, MessageId, SessionId, ThreadId, WatchId};
use crate::base::outcome::Outcome;
use crate::event::WakeUp;
use crate::protocol::oc::Stopped;
use crate::registry::{FetchTask, Registry};
use crate::source::Source;
use crate::source::run::{Pane, Run};

/// Returns the id for a message that steers a run.
pub fn new_steer_id(registry: &mut Registry) -> MessageId {
    MessageId::random_steer(registry.random())
}

/// Counts a steer in the run's report, and returns whether the session will get that report.
pub fn count_steer(registry: &mut Registry, session: &SessionId, thread: &ThreadId) -> bool {
    update_run(registry, session, thread, |run| run.steers += 1);
    is_watching(registry, session, thread)
}

/// Has the pane closed when the run settles. Returns false if it has settled already.
pub fn add_pane(
    registry: &mut Registry,
    session: &SessionId,
    thread: &ThreadId,
    pane: &Pane,
) -> bool {
    update_run(registry, session, thread, |run| run.panes.push(pane.clone()));
    is_watching(registry, session, thread)
}

/// Fetches every watch on the thread, after a change that OpenCode will not announce.
pub fn fetch_now(registry: &mut Registry, thread: &ThreadId) {
    let watches = registry.all_delegated_watches();
    let watches =
        watches.filter(|watch| watch.source.runs().iter().any(|run| run.thread == *thread));
    for id in watches.map(|watch| watch.id.clone()).collect::<Vec<_>>() {
        registry.fetch_now(&id);
    }
}

/// Suspends the target's watches, so that the interrupt which follows is not reported. Returns the
/// threads to interrupt. It must be followed by [`finish_stop`] or [`abort_stop`].
pub fn begin_stop(
    registry: &mut Registry,
    session: &SessionId,
    target: &DelegationId,
) -> Result<Vec<ThreadId>> {
    for id in own_watches(registry, session, target) {
        registry.suspend_polling(&id);
    }
    match target {
        DelegationId::Thread(thread) => Ok(vec![thread.clone()]),
        DelegationId::Fan(_) => {
            let runs = unfinished_runs(find_fan(registry, session, target)?);
            Ok(runs.into_iter().map(|run| run.thread.clone()).collect())
        }
    }
}

/// Lists a last fetch for each of the thread's watches, for a stop that found nothing to interrupt.
/// A fan-out gets none, since its fetch could start its judge.
pub fn last_fetches(registry: &Registry, thread: &ThreadId, caller: &Caller) -> Vec<FetchTask> {
    run::last_fetches(registry, &own_watches(registry, &caller.session, &thread.into()), caller)
}

/// Polls the target's watches again, after a stop that failed.
pub fn abort_stop(registry: &mut Registry, session: &SessionId, target: &DelegationId) {
    for id in own_watches(registry, session, target) {
        registry.resume_polling(&id);
    }
}

/// Ends the target's watches with no wake-up, and returns the reports that were still unread.
pub fn finish_stop(
    registry: &mut Registry,
    session: &SessionId,
    target: &DelegationId,
    interrupted: bool,
) -> Stopped {
    let (how, outcome) =
        if interrupted { ("stopped", Outcome::Interrupted) } else { ("dropped", Outcome::Unknown) };
    let watches = own_watches(registry, session, target);
    for id in &watches {
        registry.end_early(id, how, outcome);
    }
    let ended = watches_on(registry, session, target).filter(|watch| !watch.is_live());
    let mut unread: Vec<_> = ended.flat_map(|watch| registry.unread(&watch.id)).cloned().collect();
    unread.sort_by_key(|event| event.id);
    Stopped {
        interrupted,
        was_watched: !watches.is_empty(),
        unread: WakeUp::of(unread, registry.now()),
    }
}

/// Lists the session's live watches on just this target. A member's fan-out is not among them: if
/// the member is stopped, the fan-out goes on and reports that.
fn own_watches(registry: &Registry, session: &SessionId, target: &DelegationId) -> Vec<WatchId> {
    let is_fan = matches!(target, DelegationId::Fan(_));
    let watches = watches_on(registry, session, target);
    let own = watches.filter(|watch| watch.is_live() && (is_fan || run_of(watch).is_some()));
    own.map(|watch| watch.id.clone()).collect()
}

fn update_run(
    registry: &mut Registry,
    session: &SessionId,
    thread: &ThreadId,
    change: impl Fn(&mut Run),
) {
    for id in own_watches(registry, session, &thread.into()) {
        registry.update_source(&id, |source| {
            if let Source::Run(run) = source {
                change(run);
            }
        });
    }
}
