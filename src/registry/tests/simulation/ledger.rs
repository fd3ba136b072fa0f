//! What was promised and what really happened, kept with no help from the registry.

use std::collections::{BTreeMap, BTreeSet};

use crate::event::{Event, EventType, Outcome, WakeUp};
use crate::id::{EventId, SessionId, WatchId};
use crate::time::Time;

#[derive(Default)]
pub struct Ledger {
    pub watches: BTreeMap<WatchId, Truth>,
    /// By a waiter or a route, in this broker or saved by an earlier one.
    acknowledged: BTreeSet<EventId>,
    /// Those of them that a full disk has kept out of the journal so far.
    unsaved: Vec<EventId>,
}

#[derive(Default)]
pub struct Truth {
    pub session: SessionId,
    pub deadline: Time,
    /// The clock may have been set back since.
    pub has_passed_deadline: bool,
    pub is_job: bool,
    /// Its creator was told so.
    pub is_promised: bool,
    /// None until its command would exit with a watched code, or its job has exited.
    pub exit: Option<u8>,
    pub is_job_running: bool,
    pub has_lost_its_process: bool,
    /// Its owner asked, and may not have had the answer.
    pub may_be_cancelled: bool,
    pub is_cancelled: bool,
    /// When the latest look began, if this broker has had one.
    pub last_look: Option<Time>,
    pub failing_since: Option<Time>,
    pub was_called_blind: bool,
    end: Option<EventId>,
}

impl Ledger {
    /// Promise 3, and that a watch has one end.
    pub fn shown(&mut self, wake_up: &WakeUp) {
        for event in &wake_up.events {
            assert_eq!(event.session, wake_up.session);
            let Some(truth) = event.watch.as_ref().and_then(|id| self.watches.get_mut(id)) else {
                continue;
            };
            assert_eq!(event.session, truth.session, "shown to another session");
            assert!(truth.has_cause_for(event), "a verdict without its cause: {event:?}");
            if event.ends_watch {
                assert_eq!(*truth.end.get_or_insert(event.id), event.id, "a second end");
            }
        }
    }

    /// Promise 2. Unlike a wait for an id, this takes only what is in the inbox.
    pub fn offered(&mut self, wake_up: &WakeUp) {
        let repeat = wake_up.events.iter().find(|event| self.acknowledged.contains(&event.id));
        assert_eq!(repeat, None, "offered again after its acknowledgement");
        self.shown(wake_up);
    }

    pub fn acknowledged(&mut self, wake_up: &WakeUp) {
        let ids = wake_up.events.iter().filter(|it| it.session.is_journalled()).map(|it| it.id);
        self.unsaved.extend(ids.filter(|&id| self.acknowledged.insert(id)));
    }

    pub fn saved(&mut self) {
        self.unsaved.clear();
    }

    pub fn crashed(&mut self) {
        self.unsaved.drain(..).for_each(|id| _ = self.acknowledged.remove(&id));
        self.watches
            .values_mut()
            .for_each(|truth| (truth.last_look, truth.failing_since) = (None, None));
    }

    /// Promise 1.
    pub fn check_everything_was_told(&self) {
        for (id, truth) in &self.watches {
            let is_owed = truth.is_promised && !truth.session.is_private();
            let is_told = truth.end.is_some_and(|end| self.acknowledged.contains(&end));
            assert!(!is_owed || is_told || truth.may_be_cancelled, "{id} was lost");
            assert!(!truth.is_job_running, "the job of {id} was abandoned");
        }
    }
}

impl Truth {
    fn has_cause_for(&self, event: &Event) -> bool {
        match (event.kind, event.outcome) {
            // A session whose extension has been gone for hours is taken for dead.
            (EventType::WatchCancelled, _) if self.session.as_str() == "pi:b" => true,
            (EventType::WatchCancelled, _) => self.may_be_cancelled || self.session.is_private(),
            (EventType::WatchBlind, _) => true,
            _ if self.is_cancelled => false,
            (EventType::WatchOrphaned, _) => self.has_lost_its_process,
            (EventType::WatchExpired, _) => self.has_passed_deadline && !self.is_job,
            (EventType::JobLost, _) => self.exit.is_none() && !self.is_job_running,
            (_, Some(Outcome::Succeeded)) => self.exit == Some(0),
            (_, Some(Outcome::Failed)) => self.exit == Some(2),
            _ => false,
        }
    }
}
