//! A command that is run once. A keeper process holds it and writes down how it ended, so neither
//! needs the broker.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::{BACKSTOP, Behaviour, Finding};
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::command_line::CommandLine;
use crate::base::environment::OsText;
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::base::{quote, text};

/// How long a log outlasts its job.
pub const KEEP_LOG: Period = Period::hours(24);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    pub words: CommandLine,
    pub dir: OsText,
    /// None until it has been started.
    pub log: Option<OsText>,
    pub has_ended: bool,
}

#[derive(Debug)]
pub struct JobReading {
    pub log: OsText,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug)]
pub enum Stage {
    Running,
    Ended(End),
    /// Its keeper was killed, and it runs on.
    Unkept,
    /// Its keeper is gone, and left no word.
    Lost,
    /// No keeper has claimed it, and none can from now on.
    NeverStarted,
}

/// What a keeper writes down. One of any earlier version may still be running.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub how: Ending,
    pub took: Period,
    pub at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    ExitCode(u8),
    Signal(Signal),
    /// The keeper was told to stop it, so however it ended says nothing of its work.
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal(pub i32);

/// For a script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobReport {
    pub log: OsText,
    pub exit_code: Option<u8>,
    pub signal: Option<Signal>,
    pub duration_ms: Option<u64>,
}

impl Job {
    pub(super) fn diff(
        &mut self,
        JobReading { log, stage }: JobReading,
        now: Time,
    ) -> Vec<Finding> {
        self.log = Some(log.clone());
        let end = match stage {
            Stage::Running => return Vec::new(),
            Stage::Ended(end) => Some(end),
            Stage::Unkept | Stage::Lost | Stage::NeverStarted => None,
        };
        self.has_ended = true;
        let how = end.map(|end| end.how);
        let (kind, outcome) = match how {
            Some(Ending::ExitCode(0)) => (EventType::JobSuccess, Outcome::Succeeded),
            Some(Ending::ExitCode(_) | Ending::Signal(_)) => {
                (EventType::JobFailure, Outcome::Failed)
            }
            Some(Ending::Stopped) | None => (EventType::JobLost, Outcome::Unknown),
        };
        let story = match end {
            None if matches!(stage, Stage::Unkept) => {
                "ran on after its keeper was killed, so its outcome is not known; watch cancel ends \
                 anything that is left of it"
                    .to_owned()
            }
            None => "was lost to a reboot, or was killed with its keeper".to_owned(),
            // No broker was running then.
            Some(End { how, took, at }) if now.since(at) > BACKSTOP => {
                format!("{how} after {}, {} ago", took.rough(), now.since(at).rough())
            }
            Some(End { how, took, .. }) => format!("{how} after {}", took.rough()),
        };
        let report = JobReport {
            log,
            exit_code: if let Some(Ending::ExitCode(code)) = how { Some(code) } else { None },
            signal: if let Some(Ending::Signal(signal)) = how { Some(signal) } else { None },
            duration_ms: end.map(|end| end.took.as_millis()),
        };
        let summary = format!("{} {story}", self.words.label());
        vec![Finding { job: Some(report.into()), ..Finding::last(kind, summary, outcome) }]
    }

    /// The log's path, as a shell takes it.
    fn shown_log(&self) -> Option<String> {
        self.log.as_ref().map(|log| quote::shell_path(log.as_path()))
    }
}

impl Behaviour for Job {
    fn name(&self) -> &'static str {
        "job"
    }

    fn target(&self) -> String {
        format!("job: {}", self.words.brief())
    }

    fn status(&self) -> String {
        "running".to_owned()
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        text::present([
            ("command", Some(quote::printable(&self.words.to_string()))),
            ("directory", Some(quote::printable(&self.dir.to_string()))),
            ("log", self.shown_log()),
        ])
    }

    fn remarks(&self) -> Vec<String> {
        self.shown_log().iter().map(|log| format!("Its output goes to {log}")).collect()
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        self.words.check()?;
        *self =
            Self { words: self.words.clone(), dir: caller.resolve(&self.dir)?, ..Self::default() };
        Ok(())
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        BACKSTOP
    }

    fn unresolved(&self, kind: EventType, summary: String, outcome: Outcome) -> Finding {
        let report = |log| JobReport { log, exit_code: None, signal: None, duration_ms: None };
        Finding {
            job: self.log.clone().map(report).map(Box::new),
            ..Finding::last(kind, summary, outcome)
        }
    }

    fn is_pushed(&self) -> bool {
        true
    }

    fn owns_work(&self) -> bool {
        true
    }

    fn is_working(&self) -> bool {
        !self.has_ended
    }

    fn is_bound_to_watch(&self) -> bool {
        !self.has_ended
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ExitCode(code) => write!(f, "exited {code}"),
            Self::Signal(signal) => write!(f, "was killed by {signal}"),
            Self::Stopped => f.write_str("was stopped from outside, as by a shutdown,"),
        }
    }
}

/// By name too, where every system has the same one.
impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.0 {
            1 => "HUP",
            2 => "INT",
            3 => "QUIT",
            4 => "ILL",
            6 => "ABRT",
            8 => "FPE",
            9 => "KILL",
            11 => "SEGV",
            13 => "PIPE",
            15 => "TERM",
            number => return write!(f, "signal {number}"),
        };
        write!(f, "signal {} (SIG{name})", self.0)
    }
}
