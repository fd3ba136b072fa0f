//! A watch, as replies describe it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::environment::OsText;
use crate::base::id::{SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::process::Process;
use crate::base::text::relative;
use crate::base::time::{Period, Time};
use crate::source::{PresentState, Source, Spec};
use crate::{Code, Error, Result};

/// Whether a watch is being polled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WatchState {
    Active,
    /// It needs a secret that was lost, and is not checked until its session brings that.
    Dormant,
    /// Its latest fetch failed.
    Failing,
    Ended,
}

impl fmt::Display for WatchState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A watch, as `watch list` shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatchView {
    pub id: WatchId,
    pub session: SessionId,
    pub source: String,
    pub target: String,
    pub state: WatchState,
    /// What it saw last, why it is failing, or how it ended.
    pub status: String,
    pub note: Option<String>,
    pub created: Time,
    /// When it expires, if it ever does.
    pub deadline: Option<Time>,
    /// When it will fire, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<Time>,
    /// Its job or run is at work, and for so long the deadline moves on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub working: bool,
    /// How it ended, if it has and that was a verdict.
    pub outcome: Option<Outcome>,
    /// When it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<Time>,
    /// The file that a job's output goes to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<OsText>,
}

impl WatchView {
    /// Returns when it expires, unless it has no expiry or is at work.
    pub fn expiry(&self) -> Option<Time> {
        self.deadline.filter(|_| !self.working)
    }

    /// Returns its status, or how long it has to go if that is known.
    pub fn status_at(&self, now: Time) -> String {
        self.due.map_or_else(|| self.status.clone(), |due| format!("due {}", relative(due, now)))
    }
}

/// A watch, as `watch create` and `watch show` get it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatchDetail {
    #[serde(flatten)]
    pub view: WatchView,
    pub next_poll: Option<Time>,
    /// The fixed interval, if there is one.
    pub poll: Option<Period>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub while_pids: Vec<Process>,
    /// How many of its events are unread.
    pub pending: usize,
    /// The source with its defaults filled in, unless it is a run or a fan-out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec: Option<Spec>,
    pub description: Description,
    /// What it takes to create the watch again, if no journal holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Checkpoint>,
}

impl WatchDetail {
    /// Returns the fields that `--json` prints. The others are for the CLI, and may hold a URL's
    /// password.
    pub fn public(&self) -> serde_json::Value {
        let mut json = serde_json::json!(self);
        if let Some(fields) = json.as_object_mut() {
            fields
                .retain(|name, _| !["spec", "description", "checkpoint"].contains(&name.as_str()));
        }
        json
    }
}

/// What the CLI shows of a source beyond its target and status.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// Labelled facts, for `watch show`.
    pub details: Vec<(String, String)>,
    /// Sentences for the receipt.
    pub notes: Vec<String>,
    /// Its changes are noticed by polls only.
    pub is_polled: bool,
    pub present_state: Option<PresentState>,
}

impl Description {
    pub(crate) fn of(source: &Source) -> Self {
        let details = source.details().into_iter();
        Self {
            details: details.map(|(label, fact)| (label.to_owned(), fact)).collect(),
            notes: source.notes(),
            is_polled: !source.announces_changes(),
            present_state: source.present_state(),
        }
    }
}

/// A source with its baseline, in a form that only a broker reads. `until` keeps it, and hands it to
/// the next broker if this one goes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint(String);

impl Checkpoint {
    pub(crate) fn of(source: &Source) -> Self {
        Self(serde_json::json!(source).to_string())
    }

    pub(crate) fn restore(&self) -> Result<Source> {
        let source = serde_json::from_str::<Source>(&self.0).ok();
        source.filter(|source| source.as_work().is_none()).ok_or_else(|| {
            Error::new(Code::BadRequest, "the checkpoint is not one that a broker gave")
        })
    }
}

/// Shows nothing of it, since it may hold a URL's password.
impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Checkpoint")
    }
}
