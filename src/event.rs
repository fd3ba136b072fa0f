//! What happened, and the batch in which a session hears of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::base::id::{EventId, SessionId, WakeId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::{Period, Time};
use crate::github::ci::check::Class;
use crate::github::names::{Link, Sha};
use crate::source::event_type::EventType;
use crate::source::github::ci_report::CheckReport;
use crate::source::job::JobReport;
use crate::source::run_report::{FanReport, RunReport};

/// One thing that happened. It explains itself without its watch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: EventId,
    pub session: SessionId,
    pub watch: Option<WatchId>,
    #[serde(rename = "type")]
    pub kind: EventType,
    pub target: String,
    pub summary: String,
    /// Empty where the source has none.
    pub url: Link,
    /// None for news that is no verdict.
    pub outcome: Option<Outcome>,
    pub at: Time,
    pub ends_watch: bool,
    pub note: Option<String>,
    /// How often the watch was looking.
    pub cadence: Option<Period>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Arc<RunReport>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fan: Option<Arc<FanReport>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<Box<JobReport>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha: Option<Sha>,
    /// All that a verdict rests on, or the one result that this is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checks: Option<Vec<CheckReport>>,
    /// Why the target cannot be seen, if time will not cure it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<Error>,
}

impl Event {
    /// Whether it carries the report of a run or of a fan-out.
    pub fn is_report(&self) -> bool {
        self.run.is_some() || self.fan.is_some()
    }

    /// Whether it can wait: it is no verdict, no failure, and not the last of its watch.
    pub(crate) fn is_news(&self) -> bool {
        !self.ends_watch && self.is_plain_news()
    }

    /// Whether it may be counted in place of being shown. Verdicts and failures may not.
    pub(crate) fn is_plain_news(&self) -> bool {
        let mut checks = self.checks.iter().flatten();
        self.outcome.is_none() && checks.all(|check| check.class() >= Class::Live)
    }
}

/// The events owed to one session, batched and rendered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeUp {
    pub id: WakeId,
    pub session: SessionId,
    pub outcome: Option<Outcome>,
    pub text: String,
    pub events: Vec<Event>,
}

/// The outcome of a batch: the worst of those that nothing later has overtaken.
pub(crate) fn outcome_of(events: &[Event]) -> Option<Outcome> {
    let is_overtaken = |event: &Event| {
        let mut later =
            events.iter().filter(|other| other.watch == event.watch && other.id > event.id);
        match (event.kind, event.outcome) {
            // A spell of blindness says nothing against a verdict that came after it.
            (EventType::WatchBlind, _) => {
                later.any(|other| other.outcome.is_some() || other.ends_watch)
            }
            // Once a pull request has ended, nobody has to act on it.
            (_, Some(Outcome::Blocked)) => {
                later.any(|other| other.ends_watch && other.kind == EventType::PrStatus)
            }
            // Green says nothing for a commit that was pushed since.
            (EventType::CiVerdict, Some(Outcome::Succeeded)) => later
                .any(|other| matches!(other.kind, EventType::PrCommit | EventType::BranchCommit)),
            _ => false,
        }
    };
    events.iter().filter(|event| !is_overtaken(event)).filter_map(|event| event.outcome).min()
}
