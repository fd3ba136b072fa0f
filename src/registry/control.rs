//! Taking a hand in runs that are under way: steering, stopping, and showing them in a pane.

use super::{Effect, FetchTask, Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::id::{Delegation, MessageId, SessionId, ThreadId, WatchId};
use crate::base::outcome::Outcome;
use crate::event::WakeUp;
use crate::protocol::oc::Stopped;
use crate::source::Source;
use crate::source::run::{Pane, Run};
use crate::{Code, Error, Result};

impl Registry {
    pub fn new_steer(&mut self) -> MessageId {
        MessageId::random_steer(&mut self.random)
    }

    /// Whether the session will hear of the run's end.
    pub fn count_steer(&mut self, session: &SessionId, thread: &ThreadId) -> bool {
        self.change_run(session, thread, |run| run.steers += 1);
        self.is_watching(session, thread)
    }

    pub fn is_watching(&self, session: &SessionId, thread: &ThreadId) -> bool {
        self.watches_on(session, &thread.into()).any(Watch::is_live)
    }

    pub fn has_runs_in_flight(&self, session: &SessionId) -> bool {
        let session_index = self.store.session_index(session);
        !session_index.live.is_disjoint(&session_index.runs)
    }

    /// The pane is closed when the run settles, which it may have done already.
    pub fn give_pane(&mut self, session: &SessionId, thread: &ThreadId, pane: Pane) {
        self.change_run(session, thread, |run| run.panes.push(pane.clone()));
        if !self.is_watching(session, thread) {
            self.effects.push(Effect::ClosePane(pane));
        }
    }

    /// Stops looking, so that the interrupt which follows is not reported. Returns the threads to
    /// interrupt. It must be followed by [`Self::stop`] or [`Self::stop_failed`].
    pub fn begin_stop(
        &mut self,
        session: &SessionId,
        target: &Delegation,
    ) -> Result<Vec<ThreadId>> {
        let watches = self.stoppable(session, target);
        watches.iter().for_each(|id| self.hold(id));
        match target {
            Delegation::Thread(thread) => Ok(vec![thread.clone()]),
            Delegation::Fan(_) => {
                let fan = self.known_fan(session, target)?;
                let runs = fan.source.unfinished_runs().into_iter().filter(|_| fan.is_live());
                Ok(runs.map(|run| run.thread.clone()).collect())
            }
        }
    }

    /// For a stop that found nothing to interrupt. A fan-out's look could start its judge.
    pub fn last_looks_at(&self, thread: &ThreadId, caller: &Caller) -> Vec<FetchTask> {
        self.last_looks(self.stoppable(&caller.session, &thread.into()), caller)
    }

    pub fn stop_failed(&mut self, session: &SessionId, target: &Delegation) {
        for id in self.stoppable(session, target) {
            self.nudge(&id);
            self.await_next_look(&id);
            self.store.touch(&id);
        }
    }

    /// Drops the watch, with no wake-up. Can be undone.
    pub fn stop(&mut self, session: &SessionId, target: &Delegation, interrupted: bool) -> Stopped {
        let watches = self.stoppable(session, target);
        let (how, outcome) = if interrupted {
            ("stopped", Outcome::Interrupted)
        } else {
            ("dropped", Outcome::Unknown)
        };
        watches.iter().for_each(|id| self.retire(id, how, outcome));
        let ended = self.watches_on(session, target).filter(|watch| !watch.is_live());
        let mut unread: Vec<_> =
            ended.flat_map(|watch| self.store.unread(&watch.id)).cloned().collect();
        unread.sort_by_key(|event| event.id);
        Stopped {
            interrupted,
            was_watched: !watches.is_empty(),
            unread: WakeUp::of(unread, self.now),
        }
    }

    /// A rewind under any session's watch would take away the rows that it is waiting for.
    pub fn check_unwatched(&self, thread: &ThreadId) -> Result<()> {
        let target = thread.into();
        let mut watches =
            self.store.sessions().flat_map(|(session, _)| self.watches_on(session, &target));
        let is_on_it = |watch: &&Watch| {
            watch.is_live()
                && watch.source.unfinished_runs().iter().any(|run| run.thread == *thread)
        };
        watches.find(is_on_it).map_or(Ok(()), |watch| {
            let left = watch.deadline.since(self.now).rough();
            Err(Error::new(
                Code::Refused,
                format!("a watch is armed on {thread}, for another {left}"),
            )
            .hint(format!(
                "wait for the run, or end it with {}",
                watch.session.command(format!("oc stop {thread}"))
            )))
        })
    }

    /// Stopping one member leaves its fan-out to report that.
    fn stoppable(&self, session: &SessionId, target: &Delegation) -> Vec<WatchId> {
        let is_all_of_it = |watch: &&Watch| {
            matches!(target, Delegation::Fan(_)) || watch.source.as_run().is_some()
        };
        let watches = self.watches_on(session, target).filter(|watch| watch.is_live());
        watches.filter(is_all_of_it).map(|watch| watch.id.clone()).collect()
    }

    fn change_run(&mut self, session: &SessionId, thread: &ThreadId, change: impl Fn(&mut Run)) {
        for id in self.stoppable(session, &thread.into()) {
            let Some(mut watch) = self.store.watch(&id).cloned() else { continue };
            if let Source::Run(run) = &mut watch.source {
                change(run);
            }
            self.store.put_watch(watch);
        }
    }
}
