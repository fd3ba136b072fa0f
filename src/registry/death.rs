//! Sessions that will not be back, whose watches would otherwise poll for nobody.

use super::gate::Failures;
use super::{Registry, Watch};
use crate::Code;
use crate::agent::route::Route;
use crate::base::id::{SessionId, WatchId};
use crate::base::quote;
use crate::base::text::{count, list};
use crate::source::Finding;
use crate::source::event_type::EventType;

const FAILURES_BEFORE_DEATH: u32 = 5;
const MOST_TARGETS_NAMED: usize = 5;

impl Registry {
    /// Ends the session if its failed deliveries show that it is gone. Time that events spent held
    /// for a busy session is no evidence.
    pub(super) fn end_if_dead(&mut self, session: &SessionId) -> Option<()> {
        let Failures { times, since, latest } = self.gates.get(session)?.failures.as_ref()?;
        let is_dead = *times >= FAILURES_BEFORE_DEATH
            && latest.code == Code::NotFound
            && self.now.since(*since) > self.store.recipient(session)?.timing.death
            && self.now >= self.grace_until
            && !self.waiters.values().any(|waiter| waiter.session == *session);
        is_dead.then(|| self.end_dead_session(session))
    }

    /// Somebody deleted the session, so all that it had going on ends with it.
    pub(super) fn end_deleted_session(&mut self, session: &SessionId) {
        // They are all its own, so none is refused.
        let _ = self.end_session(session);
        self.forget_route(session);
    }

    /// Its jobs and runs are left to finish, since it may only be closed for the night.
    fn end_dead_session(&mut self, session: &SessionId) {
        let live =
            self.store.session_index(session).live.iter().filter_map(|id| self.store.watch(id));
        let is_work = |watch: &Watch| watch.source.owns_work() || !watch.source.runs().is_empty();
        let polling: Vec<_> = live.filter(|it| !is_work(it)).map(|it| it.id.clone()).collect();
        self.tell_neighbours(session, &polling);
        let _ = self.cancel(session, &polling);
        self.forget_route(session);
        // It did not cancel them itself, so it has to hear of that if it comes back.
        for id in &polling {
            if let Some(end) = self.store.watch(id).and_then(|watch| watch.end.clone()) {
                self.store.put_event(end);
            }
        }
    }

    /// Its inbox stays, and is pushed if the session ever calls again. What it was doing and what
    /// it was handed still hold then.
    fn forget_route(&mut self, session: &SessionId) {
        self.change_recipient(session, |it| {
            (it.host, it.chosen, it.has_had_relay) = (Route::None, None, false);
            it.environment = None;
        });
    }

    /// The notice is an event in each one's inbox, so it keeps for those that are busy.
    fn tell_neighbours(&mut self, dead: &SessionId, cancelled: &[WatchId]) -> Option<()> {
        let project = self.store.recipient(dead)?.project.clone()?;
        let watches = cancelled.iter().filter_map(|id| self.store.watch(id));
        let targets = list(watches.take(MOST_TARGETS_NAMED).map(|watch| watch.source.target()))?;
        let summary = format!(
            "session {} no longer answers, so its {} CANCELLED: {targets}. If that work still \
             matters, watch it yourself with thatch watch create",
            quote::name(dead.as_str()),
            count(cancelled.len(), "watch") + if cancelled.len() == 1 { " was" } else { " were" },
        );
        let is_failing = |id| self.gates.get(id).is_some_and(|gate| gate.failures.is_some());
        let others = self.store.recipients().filter(|other| {
            other.project.as_ref() == Some(&project)
                && other.is_wakeable()
                && !is_failing(&other.session)
        });
        for session in others.map(|other| other.session.clone()).collect::<Vec<_>>() {
            let finding = Finding::news(EventType::SessionDied, summary.clone());
            let notice = self.event_for(&session, format!("session {dead}"), finding);
            self.store.put_event(notice);
        }
        Some(())
    }
}
