//! A watch, as the journal keeps it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::FetchTask;
use crate::base::digest::Digest;
use crate::base::environment::Environment;
use crate::base::id::{EnvironmentId, SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::time::{Period, Time};
use crate::event::Event;
use crate::source::Source;
use crate::source::event_type::EventType;
use crate::source::namespace::Origin;
use crate::source::needs::Secret;
use crate::source::run::Pane;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub id: WatchId,
    pub session: SessionId,
    pub source: Source,
    pub note: Option<String>,
    pub created: Time,
    pub deadline: Time,
    pub ttl: Period,
    /// A fixed interval, in place of the source's own.
    pub poll: Option<Period>,
    /// The watch fails if one of these ends first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub while_pids: Vec<Process>,
    /// What an agent asked for, by which a repeat is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<Digest>,
    /// Its creator's, if its source uses one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<EnvironmentId>,
    /// What it takes from the sealed part of that.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<Secret>,
    /// Set while it is dormant and its session has been told, and kept if it ends so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_dormant: bool,
    /// Where it was asked for, if its source is local, until it ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Arc<Origin>>,
    /// Kept after it is acknowledged, so that a late waiter gets the outcome too.
    pub end: Option<Event>,
}

impl Watch {
    pub(super) fn is_live(&self) -> bool {
        self.end.is_none()
    }

    pub(super) fn was_cancelled(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.kind == EventType::WatchCancelled)
    }

    pub(super) fn outcome(&self) -> Option<Outcome> {
        self.end.as_ref()?.outcome
    }

    /// After an expiry or a detach the run may still work, so its panes stay.
    pub(super) fn spent_panes(&self) -> &[Pane] {
        let is_over = |end: &Event| {
            end.kind == EventType::RunSettled || end.outcome == Some(Outcome::Interrupted)
        };
        let run = self.source.as_run().filter(|_| self.end.as_ref().is_some_and(is_over));
        run.map_or(&[], |run| &run.panes)
    }

    pub(super) fn task(&self, env: Arc<Environment>) -> FetchTask {
        FetchTask {
            watch: self.id.clone(),
            source: self.source.clone(),
            while_pids: self.while_pids.clone(),
            env,
            origin: self.origin.clone(),
            time_limit: None,
            poll: self.poll,
            last_look: None,
        }
    }

    pub(super) fn poll_interval(&self, now: Time, last_look: Period) -> Period {
        let fixed = self.poll.filter(|_| !self.source.is_undecided());
        fixed.unwrap_or_else(|| self.source.poll_interval(now.since(self.created), last_look))
    }

    pub(super) fn next_look(&self, now: Time, last_look: Period) -> Time {
        let gap = self.poll_interval(now, last_look);
        let Some(query) = self.source.github_query() else { return now + gap };
        // Watches that come due together share a query.
        let on_the_beat = now.next_multiple_of(gap);
        query.due().filter(|&due| due > now).map_or(on_the_beat, |due| due.min(on_the_beat))
    }
}
