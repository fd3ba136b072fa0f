//! What has to hold of the registry and the journal at every step.

use std::collections::BTreeSet;

use super::super::period;
use super::ledger::Kept;
use super::world::World;
use crate::base::id::{EnvironmentId, WatchId};
use crate::registry::{FetchTask, Timer, Watch};
use crate::source::event_type::EventType;

impl World {
    pub fn has_expired(&self, id: &WatchId) -> bool {
        let end = self.registry.store.watch(id).and_then(|watch| watch.end.as_ref());
        end.is_some_and(|end| end.kind == EventType::WatchExpired)
    }

    /// Promise 3: an active watch expires only after a look, or one that hangs.
    pub fn check_last_fetches(&self) {
        for id in self.registry.pollers.keys().filter(|id| self.has_expired(id)) {
            let truth = &self.ledger.watches[id];
            let hangs = self.flight.fetches.contains_key(id) || self.flight.posts.contains_key(id);
            assert!(
                hangs || self.flight.stops.contains(id) || truth.last_fetch >= Some(truth.deadline),
                "{id} expired with no last look"
            );
        }
    }

    /// Promise 7: whatever the others do, each active watch is being looked at, or soon will be.
    pub fn check_every_watch_is_tended(&self) {
        let soon = self.now + period("5m");
        for id in self.registry.pollers.keys() {
            let poll = self.registry.timers.get(&Timer::Poll(id.clone()));
            let is_tended = self.flight.fetches.contains_key(id)
                || self.flight.holds(id)
                || self
                    .registry
                    .store
                    .watch(id)
                    .is_some_and(|it| self.awaits_only_live_members(it))
                || poll.is_some_and(|poll| poll <= soon);
            assert!(is_tended, "nothing will look at {id}");
        }
    }

    /// A group needs no look, since it hears of a member's end in the same step.
    fn awaits_only_live_members(&self, watch: &Watch) -> bool {
        let is_live = |id| self.registry.store.live_watch(id).is_some();
        watch.source.as_group().is_some_and(|group| group.awaited().into_iter().all(is_live))
    }

    /// Just those are dormant that need a lost secret. They still expire, and their sessions have a
    /// notice until it is shown or no longer true.
    pub fn check_dormancy(&self) {
        let (store, dormant) = (&self.registry.store, &self.registry.dormant);
        for (session, session_index) in store.sessions() {
            let has_notice = store.inbox(session).any(|it| it.kind == EventType::WatchesDormant);
            assert!(!has_notice || !session_index.live.is_disjoint(dormant), "a notice of nothing");
            for id in &session_index.live {
                let truth = &self.ledger.watches[id];
                let is_lost = truth.env.is_lost();
                assert_eq!(dormant.contains(id), is_lost, "whether {id} is dormant");
                assert_ne!(
                    self.registry.pollers.contains_key(id),
                    is_lost,
                    "whether {id} is active"
                );
                let is_untold = is_lost && truth.is_dormancy_untold && !session.is_private();
                assert!(has_notice || !is_untold, "{id} is dormant, and silent");
                let deadline = self.registry.timers.get(&Timer::Deadline(id.clone()));
                assert!(deadline.is_some(), "{id} will never expire");
            }
        }
    }

    pub fn check_every_job_has_a_watch(&self) {
        for (id, _) in self.ledger.watches.iter().filter(|(_, truth)| truth.is_job_running()) {
            let is_watched = self.registry.store.live_watch(id).is_some();
            assert!(is_watched && self.journal.watches.contains_key(id), "{id} runs with no watch");
        }
    }

    pub fn check_environment(&self, FetchTask { watch, env, .. }: &FetchTask) {
        let own = &self.ledger.watches[watch].env;
        assert!(own.is(env) && !own.is_lost(), "{watch} is in another environment");
    }

    /// The journal holds the environment of each live watch and each route, and no other.
    pub fn check_saved_environments(&self) {
        let mut used = BTreeSet::new();
        let mut check = |id: Option<EnvironmentId>, own: &Kept| {
            let saved = id.map(|id| self.journal.environments.get(&id).expect("it is not saved"));
            assert_eq!(saved.map(|it| &*it.env), own.get(), "another environment is saved");
            assert_eq!(saved.is_some_and(|it| it.is_whole), own.is_whole());
            used.extend(id);
        };
        for watch in self.journal.watches.values().filter(|watch| watch.is_live()) {
            check(watch.environment, &self.ledger.watches[&watch.id].env);
        }
        for (session, recipient) in &self.journal.recipients {
            check(
                recipient.environment,
                self.ledger.routes.get(session).unwrap_or(&Kept::default()),
            );
        }
        assert!(self.journal.environments.keys().eq(&used), "an unused environment is saved");
    }
}
