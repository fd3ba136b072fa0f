//! Checks, legacy statuses and workflow runs.

use serde::{Deserialize, Serialize};

use crate::event::Outcome;
use crate::github::names::{AppId, CheckId, Label, Link, RunId, Sha, Word, WorkflowId};
use crate::time::Time;

/// One result of CI, finished or not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Check {
    pub workflow: Option<Label>,
    pub name: Label,
    pub origin: Origin,
    /// None while it is live.
    pub conclusion: Option<Word>,
    /// Live, and past the queue.
    pub is_running: bool,
    pub url: Link,
    pub began: Option<Time>,
    pub ended: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Job(RunId, CheckId),
    /// A run that its jobs do not speak for: it has none yet, or never will.
    Run(RunId),
    App(Option<AppId>, CheckId),
    Status,
    /// Stands for those that the token cannot read.
    Hidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Failed,
    NeedsAction,
    Live,
    Passed,
}

impl Class {
    pub(crate) fn outcome(self) -> Option<Outcome> {
        match self {
            Self::Failed => Some(Outcome::Failed),
            Self::NeedsAction => Some(Outcome::Blocked),
            Self::Live => None,
            Self::Passed => Some(Outcome::Succeeded),
        }
    }

    /// A conclusion that thatch has never heard of is no pass.
    pub fn of(conclusion: Option<&Word>) -> Self {
        match conclusion.map(Word::as_str) {
            None => Self::Live,
            Some("success" | "neutral" | "skipped") => Self::Passed,
            Some("action_required") => Self::NeedsAction,
            Some(_) => Self::Failed,
        }
    }
}

impl Check {
    pub fn class(&self) -> Class {
        Class::of(self.conclusion.as_ref())
    }

    pub fn run(&self) -> Option<RunId> {
        match self.origin {
            Origin::Job(run, _) | Origin::Run(run) => Some(run),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Run {
    pub id: RunId,
    pub workflow: WorkflowId,
    pub name: Label,
    pub event: Word,
    pub status: Word,
    /// None while it is live.
    pub conclusion: Option<Word>,
    pub url: Link,
    pub sha: Sha,
    /// Only the list of runs gives this.
    pub listed: Option<Listed>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Listed {
    /// The workflow's file.
    pub path: String,
    /// The branch or tag that it ran for.
    pub git_ref: Option<String>,
    /// A fork's branch may have the same name as one of the repository's own.
    pub is_from_fork: bool,
    pub attempt: u32,
    /// Of the latest attempt.
    pub began: Option<Time>,
}

impl Run {
    pub fn class(&self) -> Class {
        Class::of(self.conclusion.as_ref())
    }

    /// Whether `job` is left from an earlier attempt of a run that is being tried again.
    pub(crate) fn is_redoing(&self, job: &Check) -> bool {
        let Some(Listed { attempt, began: Some(began), .. }) = self.listed else { return false };
        // Times are in whole seconds, and the attempt's number can lag.
        let is_earlier = |ended| ended < began || (ended == began && attempt > 1);
        self.conclusion.is_none() && job.ended.is_some_and(is_earlier)
    }

    pub(crate) fn as_check(&self) -> Check {
        Check {
            workflow: None,
            name: self.name.clone(),
            origin: Origin::Run(self.id),
            conclusion: self.conclusion.clone(),
            is_running: self.status.as_str() == "in_progress",
            url: self.url.clone(),
            began: self.listed.as_ref().and_then(|listed| listed.began),
            ended: None,
        }
    }
}
