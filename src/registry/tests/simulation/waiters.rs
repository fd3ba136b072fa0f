//! Clients that wait for a watch, or take what is in an inbox.

use super::super::period;
use super::world::{World, pick};
use crate::agent::caller::Caller;
use crate::base::id::ClientId;
use crate::base::outcome::Outcome;
use crate::base::time::Period;
use crate::event::WakeUp;
use crate::protocol::request::Wait;
use crate::{Code, Result};

pub struct Waiter {
    /// From the inbox, and not by a watch's id.
    takes: bool,
    /// By [`World::uptime`].
    patient_until: Option<Period>,
    printed: Option<WakeUp>,
}

impl World {
    pub fn wait(&mut self) -> Option<()> {
        let id = pick(&mut self.random, &self.ledger.watches)?;
        let session = self.ledger.watches[&id].session.clone();
        // Nobody knows of a private run until its post is answered.
        (!session.is_private() || !self.flight.posts.contains_key(&id)).then_some(())?;
        let (caller, timeout) = (self.caller(&session), self.random.bool().then(|| period("3s")));
        if self.random.bool() {
            return self.take(&caller, timeout);
        }
        let client = self.add_waiter(&caller, false, timeout)?;
        let wait = Wait { ids: vec![id.clone()], all: self.random.bool(), timeout };
        self.step(|it| drop(it.wait(client, &caller, wait)))?;
        if self.ledger.watches[&id].env.is_lost() && self.registry.store.live_watch(&id).is_some() {
            let outcome = self.flight.waiters[&client].printed.as_ref().and_then(|it| it.outcome);
            assert_eq!(outcome, Some(Outcome::Unknown), "a wait for the dormant {id}");
        }
        Some(())
    }

    pub fn take(&mut self, caller: &Caller, timeout: Option<Period>) -> Option<()> {
        let client = self.add_waiter(caller, true, timeout)?;
        self.step(|it| it.take(client, caller, timeout))
    }

    fn add_waiter(&mut self, who: &Caller, takes: bool, limit: Option<Period>) -> Option<ClientId> {
        let client = self.enter(who)?;
        let patient_until = limit.map(|limit| self.uptime + limit);
        self.flight.waiters.insert(client, Waiter { takes, patient_until, printed: None });
        Some(client)
    }

    pub fn answer(&mut self, client: ClientId, answer: Result<WakeUp>) {
        let Some(waiter) = self.flight.waiters.get_mut(&client) else { return };
        match &answer {
            Ok(wake_up) if waiter.takes => self.ledger.offered(wake_up),
            Ok(wake_up) => self.ledger.shown(wake_up),
            // A jump of under a second moves no timeout.
            Err(error) if error.code == Code::Timeout => {
                let is_due = |until| self.uptime + period("1s") >= until;
                assert!(waiter.patient_until.is_some_and(is_due), "timed out early");
            }
            Err(_) => {}
        }
        waiter.printed = answer.ok();
    }

    /// It leaves, having acknowledged its wake-up unless it has none or is killed.
    pub fn finish_waiter(&mut self) -> Option<()> {
        let client = pick(&mut self.random, &self.flight.waiters)?;
        let Waiter { printed, .. } = self.flight.waiters.remove(&client)?;
        if let Some(wake_up) = printed.filter(|_| !self.one_in(4)) {
            let ids: Vec<_> = wake_up.events.iter().map(|event| event.id).collect();
            self.ledger.acknowledged(&wake_up);
            self.step(|it| it.acknowledge(&wake_up.session, &ids))?;
        }
        self.step(|it| it.disconnect(client))
    }
}
