//! One result of CI: a job, an app's check, or a legacy status.

use serde::{Deserialize, Serialize};

use crate::base::outcome::Outcome;
use crate::base::time::Time;
use crate::github::names::{AppId, CheckId, Label, Link, RunId, Word};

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
    #[serde(skip)]
    pub evidence: Evidence,
}

/// What GitHub says of a check that the rules weigh, and that is not kept afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Evidence {
    pub poster: Poster,
    /// It is a job that an environment holds back.
    pub is_waiting: bool,
    /// It is a job that is known to have run no step.
    pub never_began: bool,
}

/// Who reported a check. A rule can demand that it be one app.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Poster {
    #[default]
    Unknown,
    App(AppId),
    /// A user, or an OAuth app, which no rule can name.
    NoApp,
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

/// What a conclusion means for the verdict, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Failed,
    NeedsAction,
    Live,
    Passed,
    Skipped,
}

impl Class {
    pub(crate) fn outcome(self) -> Option<Outcome> {
        match self {
            Self::Failed => Some(Outcome::Failed),
            Self::NeedsAction => Some(Outcome::Blocked),
            Self::Live | Self::Skipped => None,
            Self::Passed => Some(Outcome::Succeeded),
        }
    }

    /// A conclusion that thatch has never heard of is no pass.
    pub fn of(conclusion: Option<&Word>) -> Self {
        match conclusion.map(Word::as_str) {
            None => Self::Live,
            Some("success" | "neutral") => Self::Passed,
            Some("skipped") => Self::Skipped,
            Some("action_required") => Self::NeedsAction,
            Some(_) => Self::Failed,
        }
    }

    /// Whether it keeps the commit from being green until somebody acts.
    pub fn is_bad(self) -> bool {
        self < Self::Live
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

    pub(super) fn is_cancelled(&self) -> bool {
        self.conclusion.as_ref().is_some_and(|how| how.as_str() == "cancelled")
    }

    /// Whether it stands for a whole run, under the workflow's name.
    pub(super) fn is_whole_run(&self) -> bool {
        matches!(self.origin, Origin::Run(_)) && self.workflow.is_none()
    }

    /// Whether `name` is its own, alone or as `WORKFLOW / NAME`.
    pub(crate) fn is_named(&self, name: &Label) -> bool {
        let in_full =
            |of: &Label| name.as_str() == format!("{} / {}", of.as_str(), self.name.as_str());
        let is_a_check = !self.is_whole_run() && self.origin != Origin::Hidden;
        is_a_check && (self.name == *name || self.workflow.as_ref().is_some_and(in_full))
    }

    /// This job as it counts while something may still overrule it: live, until its run says more.
    pub(super) fn reopened(self, run: RunId) -> Self {
        Self { conclusion: None, origin: Origin::Run(run), ..self }
    }
}
