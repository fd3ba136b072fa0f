//! Sessions that will not be back, whose watches would otherwise poll for nobody.

use super::{Gate, Registry};
use crate::agent::route::Route;
use crate::base::id::{SessionId, WatchId};
use crate::base::quote;
use crate::base::text::{count, list};
use crate::source::event_type::EventType;
use crate::source::{Finding, Source};

const MAX_TARGETS_NAMED: usize = 5;

impl Registry {
    /// Cancels all the watches of a session that somebody has deleted.
    pub(super) fn end_deleted_session(&mut self, session: &SessionId) {
        // They are all its own, so none is refused.
        let _ = self.end_session(session);
        self.forget_route(session);
    }

    /// Cancels the watches of a session that nobody has had open for a long time. It may only be
    /// closed for the night, so its work is left to finish, and a review of days is still followed.
    pub(super) fn end_dead_session(&mut self, session: &SessionId) {
        let goes_on = |source: &Source| source.as_work().is_some() || source.on_github().is_some();
        let polling = self.live_watches(session).filter(|watch| !goes_on(&watch.source));
        let polling: Vec<_> = polling.map(|watch| watch.id.clone()).collect();
        self.notify_project(session, &polling);
        let _ = self.cancel(session, &polling);
        self.forget_route(session);
        // It did not cancel them itself, so it has to hear of that if it comes back.
        for id in &polling {
            if let Some(end) = self.store.watch(id).and_then(|watch| watch.end.clone()) {
                self.store.put_event(end);
            }
        }
    }

    /// Stops pushes to the session. Its inbox stays, and is pushed if the session ever calls again.
    /// Its last state and its unconfirmed batch stay too, since they still hold then.
    fn forget_route(&mut self, session: &SessionId) {
        self.store.update_recipient(session, |recipient| {
            recipient.host = Route::None;
            recipient.chosen = None;
            recipient.has_had_relay = false;
            recipient.environment = None;
        });
        self.withdraw_unpushable(session);
    }

    /// Tells the project's other sessions which watches a dead one has lost. The notice is a quiet
    /// event, since most will have no use for it.
    fn notify_project(&mut self, dead: &SessionId, cancelled: &[WatchId]) {
        let project = self.store.recipient(dead).and_then(|recipient| recipient.project.as_ref());
        let watches = cancelled.iter().filter_map(|id| self.store.watch(id));
        let targets = list(watches.take(MAX_TARGETS_NAMED).map(|watch| watch.source.target()));
        let (Some(project), Some(targets)) = (project, targets) else { return };
        let summary = format!(
            "session {} no longer answers, so its {} CANCELLED: {targets}. If that work still \
             matters, watch it yourself with thatch watch create",
            quote::name(dead.as_str()),
            count(cancelled.len(), "watch") + if cancelled.len() == 1 { " was" } else { " were" },
        );
        let others = self.store.recipients().filter(|other| {
            other.project.as_ref() == Some(project)
                && other.is_wakeable()
                && !self.gates.get(&other.session).is_some_and(Gate::is_failing)
        });
        for session in others.map(|other| other.session.clone()).collect::<Vec<_>>() {
            let finding = Finding {
                is_quiet: true,
                ..Finding::news(EventType::SessionDied, summary.clone())
            };
            let notice =
                self.store.new_event(&session, format!("session {dead}"), finding, self.now);
            self.inbox.add(&mut self.store, notice);
        }
    }
}
