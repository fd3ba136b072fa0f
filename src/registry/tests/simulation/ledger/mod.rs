//! What was promised and what really happened, kept with no help from the registry.

mod environments;
mod truth;

use std::collections::{BTreeMap, BTreeSet};

pub use self::environments::Kept;
pub use self::truth::{JobState, Run, RunState, Truth, Work};
use crate::base::id::{EventId, SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Time;
use crate::event::{Event, WakeUp};
use crate::source::event_type::EventType;

#[derive(Default)]
pub struct Ledger {
    pub watches: BTreeMap<WatchId, Truth>,
    /// The environment of each route that was chosen.
    pub routes: BTreeMap<SessionId, Kept>,
    /// Sessions whose hosts were gone when there was something to deliver.
    pub missing: BTreeSet<SessionId>,
    /// By a waiter or a route.
    acknowledged: Receipts,
    /// By a command that had lost its environment, which acknowledges nothing.
    pushed_provisionally: Receipts,
    dormancy_notices: BTreeSet<EventId>,
    /// The watches whose ends were acknowledged as part of a group's.
    told_by_group: BTreeSet<WatchId>,
}

/// Events that were taken, in this broker or saved by an earlier one.
#[derive(Default)]
struct Receipts {
    all: BTreeSet<EventId>,
    /// Those that a full disk has kept out of the journal so far.
    unsaved: Vec<EventId>,
}

impl Ledger {
    pub fn truth(&mut self, id: &WatchId) -> &mut Truth {
        self.watches.get_mut(id).unwrap()
    }

    /// Promise 3, and that a watch has one end.
    pub fn shown(&mut self, wake_up: &WakeUp) {
        for event in &wake_up.events {
            assert_eq!(event.session, wake_up.session);
            for end in event.detail.members().iter().filter(|it| it.outcome == Outcome::Succeeded) {
                let Truth { work, exit, .. } = &self.watches[&end.watch];
                let has_exit = matches!(work, Work::Command | Work::Job(_));
                assert!(!has_exit || *exit == Some(0), "a member's false success: {event:?}");
            }
            let Some(truth) = event.watch.as_ref().and_then(|id| self.watches.get_mut(id)) else {
                self.shown_notice(event);
                continue;
            };
            assert_eq!(event.session, truth.session, "shown to another session");
            let may_be_dead = self.missing.contains(&truth.session);
            assert!(
                truth.has_cause_for(event, may_be_dead),
                "a verdict without its cause: {event:?}"
            );
            if event.ends_watch {
                assert_eq!(*truth.end.get_or_insert(event.id), event.id, "a second end");
            }
        }
    }

    /// A session hears once of each dormancy, and of none after a plain crash.
    fn shown_notice(&mut self, event: &Event) {
        if event.kind == EventType::WatchesDormant && self.dormancy_notices.insert(event.id) {
            let own = self.watches.values_mut().filter(|it| it.session == event.session);
            let untold = own.map(|it| std::mem::take(&mut it.is_dormancy_untold));
            assert!(untold.filter(|&it| it).count() > 0, "told of no new dormancy: {event:?}");
        }
    }

    /// Promise 2. Unlike a wait for an id, this takes only what is in the inbox.
    pub fn offered(&mut self, wake_up: &WakeUp) {
        let repeat = self.acknowledged.first_of(wake_up);
        assert_eq!(repeat, None, "offered again after its acknowledgement");
        self.shown(wake_up);
    }

    pub fn pushed(&mut self, wake_up: &WakeUp) {
        let repeat = self.pushed_provisionally.first_of(wake_up);
        assert_eq!(repeat, None, "pushed again after a provisional push");
        self.offered(wake_up);
    }

    pub fn acknowledged(&mut self, wake_up: &WakeUp) {
        self.acknowledged.add(wake_up);
        let members = wake_up.events.iter().flat_map(|event| event.detail.members());
        self.told_by_group.extend(members.map(|end| end.watch.clone()));
    }

    pub fn taken_provisionally(&mut self, wake_up: &WakeUp) {
        self.pushed_provisionally.add(wake_up);
    }

    pub fn saved(&mut self) {
        self.acknowledged.unsaved.clear();
        self.pushed_provisionally.unsaved.clear();
        self.environments().for_each(Kept::save);
    }

    pub fn crashed(&mut self) {
        self.acknowledged.forget_unsaved();
        self.pushed_provisionally.forget_unsaved();
        self.environments().for_each(Kept::forget_unsaved);
        for truth in self.watches.values_mut() {
            (truth.last_fetch, truth.failing_since) = (None, None);
        }
    }

    /// Follows [`Self::crashed`]. Only a watch that `was_live` can go dormant.
    pub fn rebooted(&mut self, was_live: impl Fn(&WatchId) -> bool) {
        for (id, truth) in &mut self.watches {
            truth.is_dormancy_untold |= was_live(id) && truth.env.is_whole();
            truth.lose_processes();
        }
        self.environments().for_each(Kept::lose_key);
    }

    /// A timeout is a length of time, so it moves with a clock that is set from `steady` to `now`.
    pub fn clock_was_set(&mut self, last_step: Time, steady: Time, now: Time) {
        // Less than a second is taken for two clocks that were read apart.
        let ahead = Some(now.since(steady)).filter(|it| it.as_millis() > 1000).unwrap_or_default();
        for truth in self.watches.values_mut().filter(|it| !it.session.is_journalled()) {
            if last_step < truth.deadline {
                truth.deadline = truth.deadline + ahead;
                truth.last_fetch = truth.last_fetch.map(|began| began + ahead);
            }
            truth.deadline = truth.deadline - steady.since(now);
        }
    }

    /// Promise 1.
    pub fn check_everything_was_told(&self) {
        for (id, truth) in &self.watches {
            let is_owed = truth.is_promised && !truth.session.is_private();
            let is_told = truth.end.is_some_and(|end| self.acknowledged.all.contains(&end))
                || self.told_by_group.contains(id);
            assert!(!is_owed || is_told || truth.may_be_cancelled, "{id} was lost");
            assert!(!truth.is_job_running(), "the job of {id} was abandoned");
            assert!(!truth.is_private_run_going() || truth.is_let_go, "{id} was abandoned");
        }
    }
}

impl Receipts {
    fn add(&mut self, wake_up: &WakeUp) {
        // What a waiter hears of a dormant watch was never in an inbox.
        let is_kept = |event: &&Event| {
            event.session.is_journalled()
                && (event.kind != EventType::WatchesDormant || event.watch.is_none())
        };
        let ids = wake_up.events.iter().filter(is_kept).map(|event| event.id);
        self.unsaved.extend(ids.filter(|&id| self.all.insert(id)));
    }

    fn first_of<'a>(&self, wake_up: &'a WakeUp) -> Option<&'a Event> {
        wake_up.events.iter().find(|event| self.all.contains(&event.id))
    }

    fn forget_unsaved(&mut self) {
        self.unsaved.drain(..).for_each(|id| _ = self.all.remove(&id));
    }
}
