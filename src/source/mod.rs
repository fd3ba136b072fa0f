//! Things to look at. The broker fetches a [`Reading`]; the source turns it into findings.
//!
//! To add one: write a file here that implements [`Behaviour`] and has a `diff`, give it an arm
//! in the two enums below, and write its fetcher in the broker.

pub mod branch;
pub mod ci;
pub mod command;
pub mod fan;
pub mod pr;
pub mod run;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::environment::Environment;
use crate::event::{EventType, Outcome};
use crate::github::names::{Link, Sha};
use crate::github::sight::{Interest, Look};
use crate::protocol::request::Caller;
use crate::report::ci::CheckReport;
use crate::report::fan::FanReport;
use crate::report::run::RunReport;
use crate::settings::Settings;
use crate::time::{Period, Time};
use crate::{Error, Result};

/// What to look at, with the snapshot of what was seen last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Source {
    Command(command::Command),
    Run(run::Run),
    Fan(Box<fan::Fan>),
    Pr(Box<pr::Pr>),
    Branch(Box<branch::Branch>),
    Ci(Box<ci::Ci>),
}

/// What one fetch saw.
#[derive(Debug)]
pub enum Reading {
    Command(command::Attempt),
    Run(run::Look),
    Fan(fan::Progress),
    GitHub(Look),
}

impl Source {
    /// Advances the snapshot, and says what happened since the last one.
    pub(crate) fn diff(&mut self, reading: Reading, now: Time) -> Vec<Finding> {
        let sight = match (&mut *self, reading) {
            (Self::Command(command), Reading::Command(attempt)) => return command.diff(attempt),
            (Self::Run(run), Reading::Run(look)) => return run.diff(look, now),
            (Self::Fan(fan), Reading::Fan(progress)) => return fan.diff(progress, now),
            (_, Reading::GitHub(Look::Unchanged)) => return Vec::new(),
            (_, Reading::GitHub(Look::Seen(sight))) => sight,
            _ => unreachable!("a fetcher answered for another source"),
        };
        let findings = match self {
            Self::Pr(pr) => pr.diff(&sight, now),
            Self::Branch(branch) => branch.diff(&sight, now),
            Self::Ci(ci) => ci.diff(&sight, now),
            _ => unreachable!("GitHub answered for another source"),
        };
        // One wake-up may hold the events of many targets.
        let named = |finding: Finding| Finding {
            summary: format!("{}: {}", sight.target, finding.summary),
            ..finding
        };
        findings.into_iter().map(named).collect()
    }

    /// Refuses a watch whose first reading shows that it makes no sense. One that somebody
    /// `is_waiting` on makes sense even if its condition holds already.
    pub(crate) fn check_baseline(&self, reading: &Reading, is_waiting: bool) -> Result<()> {
        match (self, reading) {
            (Self::Command(command), Reading::Command(attempt)) => {
                command.check_baseline(attempt, is_waiting)
            }
            (_, Reading::GitHub(Look::Seen(sight))) if sight.commit.is_none() => {
                let is_first_look = self.interest().is_some_and(|interest| interest.ci.is_none());
                if is_first_look { Err(sight.target.absent()) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    pub fn as_run(&self) -> Option<&run::Run> {
        if let Self::Run(run) = self { Some(run) } else { None }
    }
}

impl Deref for Source {
    type Target = dyn Behaviour;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Command(command) => command,
            Self::Run(run) => run,
            Self::Fan(fan) => fan.as_ref(),
            Self::Pr(pr) => pr.as_ref(),
            Self::Branch(branch) => branch.as_ref(),
            Self::Ci(ci) => ci.as_ref(),
        }
    }
}

impl DerefMut for Source {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Command(command) => command,
            Self::Run(run) => run,
            Self::Fan(fan) => fan.as_mut(),
            Self::Pr(pr) => pr.as_mut(),
            Self::Branch(branch) => branch.as_mut(),
            Self::Ci(ci) => ci.as_mut(),
        }
    }
}

/// All that the registry knows of a source. Every text is safe to show.
pub trait Behaviour {
    fn name(&self) -> &'static str;

    fn target(&self) -> String;

    /// What was seen last.
    fn status(&self) -> String;

    /// Labelled facts, for a person.
    fn details(&self) -> Vec<(&'static str, String)>;

    /// Checks what a client sent, and fills in the defaults of its world.
    fn prepare(&mut self, caller: &Caller, settings: &Settings) -> Result<()>;

    /// The pause before the next look, for a watch of this age whose last look took so long.
    fn gap(&self, age: Period, last_look: Period) -> Period;

    /// What a receipt should add.
    fn remarks(&self) -> Vec<String> {
        Vec::new()
    }

    /// The results of CI so far.
    fn checks(&self) -> Vec<CheckReport> {
        Vec::new()
    }

    /// What it wants of GitHub, if that is where it is.
    fn interest(&self) -> Option<Interest<'_>> {
        None
    }

    /// The runs on OpenCode that it is about.
    fn runs(&self) -> Vec<&run::Run> {
        Vec::new()
    }

    /// Of a live watch, those that have not ended or are still to start.
    fn unfinished_runs(&self) -> Vec<&run::Run> {
        self.runs()
    }

    /// The end of a watch that expired, or was cancelled or stopped.
    fn unresolved(&self, kind: EventType, summary: String, outcome: Outcome) -> Finding {
        Finding::last(kind, summary, outcome)
    }

    /// Whether it can be looked at only with the caller's environment, which is never saved.
    fn needs_caller(&self) -> bool {
        true
    }

    /// A variable without which it cannot be re-armed in `env`.
    fn lacks(&self, _env: &Environment) -> Option<&str> {
        None
    }

    /// Whether the broker is told of changes, so that polls are only a backstop.
    fn is_pushed(&self) -> bool {
        false
    }

    /// Whether thatch started the work, which then must neither start twice nor be abandoned.
    fn owns_work(&self) -> bool {
        false
    }

    /// Whether the work is known to be going on, which earns a fresh deadline.
    fn is_working(&self) -> bool {
        false
    }

    /// Whether someone must act before it can go on.
    fn is_blocked(&self) -> bool {
        false
    }

    /// Makes the next look report a block again, if it is still there.
    fn forget_block(&mut self) {}

    /// A look did not get through.
    fn lose_sight(&mut self) {}
}

/// An event, before the registry says whose it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: EventType,
    pub summary: String,
    pub outcome: Option<Outcome>,
    pub ends_watch: bool,
    pub url: Link,
    pub run: Option<Arc<RunReport>>,
    pub fan: Option<Arc<FanReport>>,
    pub sha: Option<Sha>,
    pub checks: Vec<CheckReport>,
    pub refusal: Option<Error>,
}

impl Finding {
    /// One that is no verdict.
    pub(crate) fn news(kind: EventType, summary: String) -> Self {
        Self {
            kind,
            summary,
            outcome: None,
            ends_watch: false,
            url: Link::default(),
            run: None,
            fan: None,
            sha: None,
            checks: Vec::new(),
            refusal: None,
        }
    }

    /// One that ends its watch.
    pub(crate) fn last(kind: EventType, summary: String, outcome: Outcome) -> Self {
        Self { outcome: Some(outcome), ends_watch: true, ..Self::news(kind, summary) }
    }
}
