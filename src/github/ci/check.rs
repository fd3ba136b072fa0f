//! One result of CI, and what its conclusion means for the verdict.

use serde::{Deserialize, Serialize};

use crate::base::outcome::Outcome;
use crate::base::time::Time;
use crate::github::names::{AppId, CheckId, Label, Link, RunId, Word};

/// One result of CI, finished or not: a job, an app's check run, or a legacy commit status.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Check {
    /// The name of the workflow, if this is a job.
    pub workflow: Option<Label>,
    pub name: Label,
    pub origin: Origin,
    /// GitHub's conclusion, or `None` while the check has not finished.
    pub conclusion: Option<Word>,
    /// Whether it has left the queue, and has not finished.
    pub is_running: bool,
    pub url: Link,
    pub began: Option<Time>,
    pub ended: Option<Time>,
    #[serde(skip)]
    pub details: CheckDetails,
}

/// Facts about a check that are needed only to tally it, and that are not saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CheckDetails {
    pub creator: Creator,
    /// Whether it is a job that a deployment environment holds back.
    pub is_waiting: bool,
    /// Whether it is a job that is known to have run no step, or a run that has no jobs.
    pub never_began: bool,
}

/// Who reported a check. A branch's rules can demand that it be a particular app.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Creator {
    #[default]
    Unknown,
    App(AppId),
    /// A user, or an OAuth app, which no rule can name.
    NoApp,
}

/// The thing on GitHub that a [`Check`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A job of a workflow run.
    Job(RunId, CheckId),
    /// A workflow run whose jobs do not show its state, for example because it has none.
    Run(RunId),
    /// A check run of an app other than GitHub Actions.
    App(Option<AppId>, CheckId),
    /// A legacy commit status.
    Status,
    /// All the checks that the token cannot read.
    Hidden,
}

/// What a conclusion means for the verdict, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Failed,
    NeedsAction,
    /// The check has not finished.
    Live,
    Passed,
    Skipped,
}

impl Class {
    /// Returns the outcome that a result of this class reports, if it has one.
    pub(crate) fn outcome(self) -> Option<Outcome> {
        match self {
            Self::Failed => Some(Outcome::Failed),
            Self::NeedsAction => Some(Outcome::Blocked),
            Self::Live | Self::Skipped => None,
            Self::Passed => Some(Outcome::Succeeded),
        }
    }

    /// Classifies a conclusion. One that thatch does not know counts as a failure.
    pub fn of(conclusion: Option<&Word>) -> Self {
        match conclusion.map(Word::as_str) {
            None => Self::Live,
            Some("success" | "neutral") => Self::Passed,
            Some("skipped") => Self::Skipped,
            Some("action_required") => Self::NeedsAction,
            Some(_) => Self::Failed,
        }
    }

    /// Returns whether a result of this class keeps the commit from being green until somebody
    /// acts.
    pub fn is_bad(self) -> bool {
        self < Self::Live
    }
}

impl Check {
    pub fn class(&self) -> Class {
        Class::of(self.conclusion.as_ref())
    }

    /// Returns whether it is a job or an app's check that has yet to begin.
    pub(crate) fn is_queued(&self) -> bool {
        let is_one_check = matches!(self.origin, Origin::Job(..) | Origin::App(..));
        is_one_check && self.class() == Class::Live && !self.is_running
    }

    /// Returns the workflow run that the check belongs to, if any.
    pub fn run(&self) -> Option<RunId> {
        match self.origin {
            Origin::Job(run, _) | Origin::Run(run) => Some(run),
            _ => None,
        }
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.conclusion.as_ref().is_some_and(|conclusion| conclusion.as_str() == "cancelled")
    }

    /// Returns whether the check stands for a whole run, under the workflow's name.
    pub(super) fn is_whole_run(&self) -> bool {
        matches!(self.origin, Origin::Run(_)) && self.workflow.is_none()
    }

    /// Returns whether `name` is the check's name, alone or as `WORKFLOW / NAME`.
    pub(crate) fn is_named(&self, name: &Label) -> bool {
        let in_full =
            |of: &Label| name.as_str() == format!("{} / {}", of.as_str(), self.name.as_str());
        let is_a_check = !self.is_whole_run() && self.origin != Origin::Hidden;
        is_a_check && (self.name == *name || self.workflow.as_ref().is_some_and(in_full))
    }

    /// Turns a finished job into a live result of `run`, because a re-run may still overrule it.
    pub(super) fn into_live(self, run: RunId) -> Self {
        Self { conclusion: None, origin: Origin::Run(run), ..self }
    }
}
