//! What happened, and the batch in which a session hears of it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::github::ci::check::Class;
use crate::github::names::{Link, Sha};
use crate::id::{EventId, SessionId, WakeId, WatchId};
use crate::report::ci::CheckReport;
use crate::report::fan::FanReport;
use crate::report::run::RunReport;
use crate::report::wake_up::{self, Circumstances};
use crate::source::job::JobReport;
use crate::time::{Period, Time};

/// A verdict. Of several, the least one stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Failed,
    Interrupted,
    Blocked,
    Unknown,
    Succeeded,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    CommandSuccess,
    CommandFailure,
    /// A watched exit code, seen in a directory that stands in for the real one.
    CommandUnverified,
    JobSuccess,
    JobFailure,
    /// How its work would have ended is not known.
    JobLost,
    ProcessEnded,
    FileExists,
    FileChanged,
    FileGone,
    FileMatched,
    PortOpen,
    PortClosed,
    HttpReady,
    PrComment,
    PrReview,
    PrReviewComment,
    PrReviewReply,
    PrReviewResolved,
    PrCommit,
    PrStatus,
    PrDescription,
    PrConflict,
    PrDequeued,
    PrCi,
    BranchCommit,
    BranchCi,
    BranchWorkflow,
    BranchDeleted,
    /// A red result, for a watch that asked for those by name.
    CiFailed,
    CiVerdict,
    RunSettled,
    RunBlocked,
    FanSettled,
    WatchExpired,
    WatchCancelled,
    /// A process that the watch depended on has ended.
    WatchOrphaned,
    /// The watch cannot see its target, and keeps trying.
    WatchBlind,
    /// Stands for events that went unread for too long.
    EventsDropped,
    /// Watches need a secret that was lost, as in a reboot, and are not being checked.
    WatchesDormant,
    /// Another session of the project is gone, and its watches with it.
    SessionDied,
}

impl fmt::Display for EventType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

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

impl WakeUp {
    /// None for no events.
    pub(crate) fn of(events: Vec<Event>, now: Time) -> Option<Self> {
        Self::with_text(events, |_, events, outcome| wake_up::render(events, outcome, false, now))
    }

    /// One that arrives unasked.
    pub(crate) fn pushed(events: Vec<Event>, how: &Circumstances, now: Time) -> Option<Self> {
        Self::with_text(events, |id, events, outcome| how.render(id, events, outcome, now))
    }

    fn with_text(
        events: Vec<Event>,
        render: impl FnOnce(&WakeId, &[Event], Option<Outcome>) -> String,
    ) -> Option<Self> {
        let newest = events.last()?;
        let (id, outcome) = (newest.id.batch_name(events.len()), outcome_of(&events));
        let text = render(&id, &events, outcome);
        Some(Self { id, session: newest.session.clone(), outcome, text, events })
    }
}

fn outcome_of(events: &[Event]) -> Option<Outcome> {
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
