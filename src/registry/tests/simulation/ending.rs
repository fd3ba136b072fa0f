//! The end of a history: all faults end, all work finishes, and everyone collects what they are
//! owed.

use super::super::period;
use super::callers::SESSIONS;
use super::ledger::{JobState, RunState, Work};
use super::world::World;
use crate::agent::route::HostState;
use crate::base::outcome::Outcome;
use crate::registry::Registry;

impl World {
    pub fn settle(&mut self) {
        (self.is_calm, self.journal.is_full) = (true, false);
        while self.go_on_starting().is_some() || !self.starters.is_empty() {}
        while self.finish_create().or_else(|| self.finish_post()).is_some() {}
        for _ in 0..2000 {
            while self.finish_fetch().is_some() {}
            self.finish_deliveries();
            while self.finish_waiter().is_some() {}
            if self.registry.store.watches().all(|watch| !watch.is_live()) {
                return self.collect_the_rest();
            }
            self.finish_watched_work();
            self.now = self.now + period("20s");
            self.pass_time();
        }
        panic!("a watch never ends");
    }

    /// What has no watch goes on, so that the ledger finds it. So does a private run, which has to
    /// be interrupted now that its owner leaves.
    fn finish_watched_work(&mut self) {
        let going = self.ledger.watches.values().filter(|truth| truth.is_private_run_going());
        let owners = going.filter_map(|truth| self.registry.owners.get(&truth.session).copied());
        for owner in owners.collect::<Vec<_>>() {
            self.step(|it| it.disconnect(owner));
        }
        let watches = self.ledger.watches.iter_mut();
        for (_, truth) in watches.filter(|(id, _)| self.registry.store.live_watch(id).is_some()) {
            if truth.is_job_running() {
                (truth.exit, truth.work) = (Some(0), Work::Job(JobState::Exited));
            }
            if !truth.session.is_private() {
                truth.move_runs(RunState::Running, RunState::Ended(Outcome::Succeeded));
            }
        }
    }

    fn finish_deliveries(&mut self) {
        while self.answer_check().or_else(|| self.finish_push()).is_some() {}
    }

    fn collect_the_rest(&mut self) {
        // The group of an `until` holds its members' ends for as long as that command is there.
        let groups = self.registry.store.groups();
        let owners = groups.filter_map(|group| self.registry.owners.get(&group.session).copied());
        for owner in owners.collect::<Vec<_>>() {
            self.step(|it| it.disconnect(owner));
        }
        self.check_the_command_route_gets_everything();
        for session in SESSIONS {
            let caller = self.caller(&session.parse().unwrap());
            self.take(&caller, None);
            self.finish_waiter();
        }
        let mut clients = self.registry.clients.clone().into_iter();
        clients.try_for_each(|client| self.step(|it| it.disconnect(client)));
    }

    /// Also without its environment, when the events stay in the inbox.
    fn check_the_command_route_gets_everything(&mut self) {
        let session = "pipe".parse().unwrap();
        self.set_host(&session, HostState::Idle);
        // What a crash left in doubt goes first, and by itself.
        for _batch in 0..2 {
            self.pass("1m");
            self.finish_deliveries();
        }
        for event in self.registry.store.inbox(&session).filter(|event| !event.quiet) {
            assert!(self.hosts[&session].events.contains(&event.id), "never pushed: {event:?}");
        }
    }

    /// Two days on, the registry holds only the routes that were chosen, and has no reason to wake.
    /// With them go the last environments.
    pub fn check_nothing_is_left(&mut self) {
        for _day in 0..2 {
            self.pass("25h");
        }
        let Registry { store, pollers, waiters, inbox, owners, gates, starting, .. } =
            &self.registry;
        assert_eq!((store.watches().next(), store.events().next()), (None, None));
        assert_eq!(store.sessions().count() + pollers.len(), 0);
        assert_eq!(waiters.count() + inbox.holders() + owners.len() + starting.len(), 0);
        assert!(gates.keys().eq(self.ledger.routes.keys()));
        assert!(self.journal.watches.is_empty() && self.journal.events.is_empty());
        assert_eq!(self.registry.next_timer(), None);

        while let Some((session, _)) = self.ledger.routes.pop_first() {
            let caller = self.caller(&session);
            self.transact(|it| it.choose_route(&caller, None));
        }
        assert!(self.journal.environments.is_empty());
    }
}
