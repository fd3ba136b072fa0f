//! Things to look at. The broker fetches a [`Reading`]; the source turns it into findings.

pub mod branch;
pub mod ci;
pub mod command;
pub mod event_type;
pub mod fan;
pub mod file;
pub mod github;
pub mod http;
pub mod job;
mod judge;
pub mod namespace;
pub mod needs;
pub mod pid;
pub mod port;
pub mod pr;
pub mod run;
pub mod run_report;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::event_type::EventType;
use self::github::ci_report::CheckReport;
use self::run_report::{FanReport, RunReport};
use crate::agent::caller::Caller;
use crate::base::environment::OsText;
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::github::names::{Link, Sha};
use crate::github::state::{GitHubQuery, GitHubReading, GitHubState};
use crate::{Error, Result};

/// The longest pause between two looks, even at a source that announces its changes.
const BACKSTOP: Period = Period::seconds(60);

macro_rules! sources {
    ($($name:ident($spec:ty),)*) => {
        /// What to look at, with the snapshot of what was seen last.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum Source {
            $($name(Box<$spec>),)*
        }

        $(impl From<$spec> for Source {
            fn from(spec: $spec) -> Self {
                Self::$name(spec.into())
            }
        })*

        impl Deref for Source {
            type Target = dyn Behaviour;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$name(spec) => spec.as_ref(),)*
                }
            }
        }

        impl DerefMut for Source {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self {
                    $(Self::$name(spec) => spec.as_mut(),)*
                }
            }
        }
    };
}

sources! {
    Command(command::Command),
    Job(job::Job),
    Pid(pid::Pid),
    File(file::File),
    Port(port::Port),
    Http(http::Http),
    Run(run::Run),
    Fan(fan::Fan),
    Pr(pr::Pr),
    Branch(branch::Branch),
    Ci(ci::Ci),
}

/// What one fetch saw.
#[derive(Debug)]
pub enum Reading {
    Command(command::Attempt),
    Job(job::JobReading),
    Pid { is_running: bool },
    File(file::FileReading),
    Port(port::PortReading),
    Http(http::HttpReading),
    Run(run::RunReading),
    Fan(fan::Progress),
    GitHub(GitHubReading),
}

impl Source {
    /// Advances the snapshot, and says what happened since the last one.
    pub(crate) fn diff(&mut self, reading: Reading, now: Time) -> Vec<Finding> {
        match (self, reading) {
            (Self::Command(command), Reading::Command(attempt)) => command.diff(attempt),
            (Self::Job(job), Reading::Job(look)) => job.diff(look, now),
            (Self::Pid(pid), Reading::Pid { is_running }) => pid.diff(is_running),
            (Self::File(file), Reading::File(look)) => file.diff(look),
            (Self::Port(port), Reading::Port(answer)) => port.diff(answer),
            (Self::Http(http), Reading::Http(answer)) => http.diff(answer),
            (Self::Run(run), Reading::Run(look)) => run.diff(look, now),
            (Self::Fan(fan), Reading::Fan(progress)) => fan.diff(progress, now),
            (Self::Pr(pr), Reading::GitHub(look)) => named(look, |it| pr.diff(it, now)),
            (Self::Branch(branch), Reading::GitHub(look)) => named(look, |it| branch.diff(it, now)),
            (Self::Ci(ci), Reading::GitHub(look)) => named(look, |it| ci.diff(it, now)),
            _ => unreachable!("a fetcher answered for another source"),
        }
    }

    /// Refuses a watch whose first reading shows that it makes no sense. One that somebody
    /// `is_waiting` on makes sense even if its condition holds already.
    pub(crate) fn check_baseline(&self, reading: &Reading, is_waiting: bool) -> Result<()> {
        match (self, reading) {
            (Self::Command(command), Reading::Command(attempt)) => {
                command.check_baseline(attempt, is_waiting)
            }
            (_, Reading::GitHub(GitHubReading::Seen(github))) if github.commit.is_none() => {
                let is_first_look = self.github_query().is_some_and(|query| query.ci.is_none());
                if is_first_look { Err(github.target.absent()) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    pub fn log(&self) -> Option<&OsText> {
        if let Self::Job(job) = self { job.log.as_ref() } else { None }
    }

    /// Whether `reading` shows that its job was never started, and never will be.
    pub(crate) fn was_never_started(&self, reading: &Reading) -> bool {
        // A job that was once seen running has lost its record, which is not the same.
        matches!(reading, Reading::Job(job::JobReading { stage: job::Stage::NeverStarted, .. }))
            && self.log().is_none()
    }

    pub(crate) fn as_run(&self) -> Option<&run::Run> {
        if let Self::Run(run) = self { Some(run) } else { None }
    }
}

/// What `diff` finds on GitHub, under its target's name. One wake-up may hold many targets.
fn named(look: GitHubReading, diff: impl FnOnce(&GitHubState) -> Vec<Finding>) -> Vec<Finding> {
    let GitHubReading::Seen(github) = look else { return Vec::new() };
    let name =
        |it: Finding| Finding { summary: format!("{}: {}", github.target, it.summary), ..it };
    diff(&github).into_iter().map(name).collect()
}

/// All that the registry knows of a source. Every text is safe to show.
pub trait Behaviour {
    fn name(&self) -> &'static str;

    fn target(&self) -> String;

    /// What was seen last.
    fn status(&self) -> String;

    /// Labelled facts, for a person.
    fn details(&self) -> Vec<(&'static str, String)> {
        vec![("target", self.target())]
    }

    /// Checks what a client sent, and fills in the defaults of its world.
    fn prepare(&mut self, _: &Caller, _: &Settings) -> Result<()> {
        Ok(())
    }

    /// The pause before the next look, for a watch of this age whose last look took so long.
    fn poll_interval(&self, age: Period, last_look: Period) -> Period;

    /// What a receipt should add.
    fn remarks(&self) -> Vec<String> {
        Vec::new()
    }

    /// The results of CI so far.
    fn checks(&self) -> Vec<CheckReport> {
        Vec::new()
    }

    /// What it wants of GitHub, if that is where it is.
    fn github_query(&self) -> Option<GitHubQuery<'_>> {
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

    /// Whether the broker is told of changes, so that polls are only a backstop.
    fn is_pushed(&self) -> bool {
        false
    }

    /// Whether thatch started the work, which then must neither start twice nor be abandoned.
    fn owns_work(&self) -> bool {
        false
    }

    /// Whether its work starts once the watch is saved, and is stopped if the watch ends first.
    fn is_bound_to_watch(&self) -> bool {
        false
    }

    /// Whether the work is known to be going on, which earns a fresh deadline.
    fn is_working(&self) -> bool {
        false
    }

    /// Whether a moment's patience may bring a verdict, though nothing more happens.
    fn is_undecided(&self) -> bool {
        false
    }

    /// Whether someone must act before it can go on.
    fn is_blocked(&self) -> bool {
        false
    }

    /// Makes the next look report a block again, if it is still there.
    fn forget_block(&mut self) {}

    /// Notes that a look did not get through.
    fn on_failed_look(&mut self) {}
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
    pub job: Option<Box<job::JobReport>>,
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
            job: None,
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
