//! A command that is run once. A keeper process holds it and writes down how it ended, so neither
//! needs the broker.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::needs::Needs;
use super::work::Work;
use super::{Behaviour, Detail, Finding, MAX_POLL_INTERVAL, Reading};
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

/// The command to run, and where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    pub words: CommandLine,
    pub dir: OsText,
}

/// The `job` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(flatten)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The path of its log, once it has been started.
    log: Option<OsText>,
    has_ended: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_said_still_running: bool,
}

/// What the job's files showed.
#[derive(Debug)]
pub struct JobReading {
    pub log: OsText,
    pub stage: Stage,
}

/// How far a job has come.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    Running,
    Ended(End),
    /// Its keeper was killed, and it runs on.
    WithoutKeeper,
    /// Its keeper is gone, and did not record how it ended.
    Lost,
    /// No keeper has claimed it, and none can from now on.
    NeverStarted,
}

/// A job's end, as its keeper records it. A keeper of any earlier version may still be running, so
/// this format does not change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub how: Ending,
    pub took: Period,
    pub at: Time,
}

/// How a job's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    ExitCode(u8),
    Signal(Signal),
    /// The keeper was told to stop it, so however it ended says nothing of its work.
    Stopped,
}

/// The number of a Unix signal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal(pub i32);

/// What the event of a job carries for scripts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobReport {
    pub log: OsText,
    pub exit_code: Option<u8>,
    pub signal: Option<Signal>,
    pub duration_ms: Option<u64>,
}

impl Job {
    /// Returns the log's path, quoted for a shell.
    fn shown_log(&self) -> Option<String> {
        self.snapshot.log.as_ref().map(|log| quote::shell_path(log.as_path()))
    }

    /// Adds the log's path to a finding that comes before the job's end.
    fn with_log(&self, finding: Finding) -> Finding {
        let Some(log) = self.snapshot.log.clone() else { return finding };
        let report = JobReport { log, exit_code: None, signal: None, duration_ms: None };
        finding.with_detail(Detail::Job(report.into()))
    }
}

impl Behaviour for Job {
    type Reading = JobReading;

    fn target(&self) -> String {
        format!("job: {}", self.spec.words.brief())
    }

    fn label(&self) -> String {
        self.spec.words.brief()
    }

    fn status(&self) -> String {
        "running".to_owned()
    }

    fn default_ttl(&self) -> Period {
        Period::hours(1)
    }

    fn say_still_running(&mut self, age: Period) -> Option<Finding> {
        if std::mem::replace(&mut self.snapshot.has_said_still_running, true) {
            return None;
        }
        let summary = format!("{} still runs after {}", self.spec.words.label(), age.rough());
        Some(self.with_log(Finding::news(EventType::JobRunning, summary)))
    }

    fn needs(&self) -> Needs<'_> {
        Needs::default()
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        text::present([
            ("command", Some(quote::printable(&self.spec.words.to_string()))),
            ("directory", Some(quote::printable(&self.spec.dir.to_string()))),
            ("log", self.shown_log()),
        ])
    }

    fn notes(&self) -> Vec<String> {
        self.shown_log().iter().map(|log| format!("Its output goes to {log}")).collect()
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        self.spec.words.check()?;
        self.spec.dir = caller.resolve(&self.spec.dir)?;
        Ok(())
    }

    fn diff(&mut self, JobReading { log, stage }: JobReading, now: Time) -> Vec<Finding> {
        self.snapshot.log = Some(log.clone());
        let end = match stage {
            Stage::Running => return Vec::new(),
            Stage::Ended(end) => Some(end),
            Stage::WithoutKeeper | Stage::Lost | Stage::NeverStarted => None,
        };
        self.snapshot.has_ended = true;
        let how = end.map(|end| end.how);
        let (kind, outcome) = match how {
            Some(Ending::ExitCode(0)) => (EventType::JobSuccess, Outcome::Succeeded),
            Some(Ending::ExitCode(_) | Ending::Signal(_)) => {
                (EventType::JobFailure, Outcome::Failed)
            }
            Some(Ending::Stopped) | None => (EventType::JobLost, Outcome::Unknown),
        };
        let story = match end {
            None if matches!(stage, Stage::WithoutKeeper) => {
                "ran on after its keeper was killed, so its outcome is not known; watch cancel ends \
                 anything that is left of it"
                    .to_owned()
            }
            None => "was lost to a reboot, or was killed with its keeper".to_owned(),
            // No broker was running then.
            Some(End { how, took, at }) if now.since(at) > MAX_POLL_INTERVAL => {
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
        let summary = format!("{} {story}", self.spec.words.label());
        vec![Finding::end(kind, summary, outcome).with_detail(Detail::Job(report.into()))]
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        MAX_POLL_INTERVAL
    }

    fn announces_changes(&self) -> bool {
        true
    }
}

impl Work for Job {
    fn is_running(&self) -> bool {
        !self.snapshot.has_ended
    }

    fn is_bound_to_watch(&self) -> bool {
        !self.snapshot.has_ended
    }

    fn cut_short(&self, end: Finding, _: Outcome) -> Finding {
        self.with_log(end)
    }

    fn was_never_started(&self, reading: &Reading) -> bool {
        // A job that was once seen running has lost its record, which is not the same.
        self.snapshot.log.is_none()
            && matches!(reading, Reading::Job(JobReading { stage: Stage::NeverStarted, .. }))
    }

    fn log(&self) -> Option<&OsText> {
        self.snapshot.log.as_ref()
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

/// Shows the number, and the name too where every system has the same one.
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
