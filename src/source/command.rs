//! A command that is run again and again until it exits with a watched code.
//!
//! The command is a condition, not a pipe: only its exit code counts, and its output never
//! reaches an event.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::needs::{Needs, Variables};
use super::{Behaviour, Finding, MAX_POLL_INTERVAL};
use crate::agent::caller::Caller;
use crate::base::command_line::CommandLine;
use crate::base::environment::OsText;
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::base::{quote, text};
use crate::{Code, Error, Result};

/// What a shell exits with for a command that does not exist.
pub const NOT_FOUND: u8 = 127;
/// What a shell exits with for a command that it may not execute.
const NOT_EXECUTABLE: u8 = 126;
/// Recorded for a first run that timed out, as `timeout(1)` would. It never matches.
const TIMED_OUT: u8 = 124;

/// The command to run, and what its exit codes mean.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    pub words: CommandLine,
    pub dir: OsText,
    pub exit_codes: BTreeSet<u8>,
    pub fail_on: BTreeSet<u8>,
    pub attempt_timeout: Option<Period>,
    pub ok_if_met: bool,
    /// The variables that it names and that were set. Without them it would be another command.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub variables: BTreeSet<String>,
}

/// The `command` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    #[serde(flatten)]
    pub spec: Spec,
    /// Absent until the first run.
    pub snapshot: Option<Snapshot>,
}

/// What the last run showed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub last_exit: u8,
    pub worktree: Option<Worktree>,
    /// The worktree is gone, and the last run was in the main checkout.
    pub fell_back: bool,
}

/// The linked git worktree that the directory was in. Remembered, since it may be deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    pub root: OsText,
    pub main_checkout: OsText,
}

/// One run of the command.
#[derive(Debug, Default)]
pub struct Attempt {
    /// The exit code. There is none if it was killed for taking too long, whatever it exited with
    /// while dying.
    pub exit: Option<u8>,
    pub took: Period,
    /// The end of its stderr. It is kept for the first run only, to explain a refusal.
    pub stderr_tail: String,
    pub worktree: Option<Worktree>,
    pub fell_back: bool,
}

impl Command {
    fn last_exit(&self) -> Option<u8> {
        Some(self.snapshot.as_ref()?.last_exit)
    }

    /// Says where the last run was, if that was not in the watch's own worktree.
    fn fallback(&self) -> Option<String> {
        let snapshot = self.snapshot.as_ref().filter(|snapshot| snapshot.fell_back)?;
        let main_checkout = quote::path(snapshot.worktree.as_ref()?.main_checkout.as_path());
        Some(format!(" in the main checkout {main_checkout}, because its worktree was deleted"))
    }
}

impl Behaviour for Command {
    type Reading = Attempt;

    fn target(&self) -> String {
        format!("cmd: {}", self.spec.words.brief())
    }

    fn label(&self) -> String {
        self.spec.words.brief()
    }

    fn status(&self) -> String {
        let fallback = self.fallback().unwrap_or_default();
        self.last_exit().map(|exit| format!("last exit {exit}{fallback}")).unwrap_or_default()
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            variables: Variables::All(&self.spec.variables),
            network: true,
            processes: true,
            path: None,
        }
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let codes = |codes: &BTreeSet<u8>| text::list(codes).map(|codes| format!("exit {codes}"));
        text::present([
            ("command", Some(quote::printable(&self.spec.words.to_string()))),
            ("directory", Some(quote::printable(&self.spec.dir.to_string()))),
            ("succeeds on", codes(&self.spec.exit_codes)),
            ("fails on", codes(&self.spec.fail_on)),
            ("killed after", self.spec.attempt_timeout.map(|timeout| timeout.to_string())),
        ])
    }

    fn prepare(&mut self, caller: &Caller, settings: &Settings) -> Result<()> {
        let refuse = |cause: &str| Err(Error::new(Code::Usage, cause));
        self.spec.words.check()?;
        if self.spec.attempt_timeout == Some(Period::ZERO) {
            return refuse("the attempt timeout must be more than zero");
        }
        if self.spec.exit_codes.is_empty() {
            self.spec.exit_codes.insert(0);
        }
        if let Some(both) = self.spec.exit_codes.intersection(&self.spec.fail_on).next() {
            return refuse(&format!("exit code {both} cannot mean both success and failure"));
        }
        self.spec.dir = caller.resolve(&self.spec.dir)?;
        let text = self.spec.words.to_string();
        let names = text.split('$').skip(1).filter_map(|rest| {
            rest.trim_start_matches('{')
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .next()
        });
        self.spec.variables =
            names.filter(|name| caller.env.get(name).is_some()).map(Into::into).collect();
        self.spec.attempt_timeout.get_or_insert(settings.command_timeout);
        Ok(())
    }

    fn check_baseline(&self, attempt: &Attempt, is_awaited: bool) -> Result<()> {
        let refuse = |code, exit: u8, meaning: &str| {
            let tail = Some(attempt.stderr_tail.trim()).filter(|tail| !tail.is_empty());
            let cause = tail.map(|tail| format!(": {tail}")).unwrap_or_default();
            Error::new(code, format!("{} exited {exit}, {meaning}{cause}", self.spec.words.label()))
        };
        let is_watched =
            |exit| self.spec.exit_codes.contains(&exit) || self.spec.fail_on.contains(&exit);
        match attempt.exit {
            _ if self.snapshot.is_some() => Ok(()),
            Some(NOT_FOUND) => Err(refuse(Code::CommandNotFound, NOT_FOUND, "command not found")
                .hint("check its spelling, PATH and directory")),
            Some(NOT_EXECUTABLE) if !is_watched(NOT_EXECUTABLE) => {
                Err(refuse(Code::CannotRun, NOT_EXECUTABLE, "not executable")
                    .hint("a script needs chmod +x"))
            }
            Some(exit)
                if self.spec.exit_codes.contains(&exit) && !self.spec.ok_if_met && !is_awaited =>
            {
                let message = format!(
                    "the condition is already met: {} exited {exit}",
                    self.spec.words.label()
                );
                Err(Error::new(Code::AlreadyMet, message)
                    .hint("go ahead now, or pass --ok-if-met to get the wake-up anyway"))
            }
            _ => Ok(()),
        }
    }

    fn diff(&mut self, attempt: Attempt, _: Time) -> Vec<Finding> {
        let Attempt { exit, took, worktree, fell_back, .. } = attempt;
        let last_exit = exit.or(self.last_exit()).unwrap_or(TIMED_OUT);
        self.snapshot = Some(Snapshot { last_exit, worktree, fell_back });

        let (kind, outcome, meaning) = match exit {
            Some(exit) if self.spec.exit_codes.contains(&exit) => {
                (EventType::CommandSuccess, Outcome::Succeeded, "")
            }
            Some(exit) if self.spec.fail_on.contains(&exit) => {
                (EventType::CommandFailure, Outcome::Failed, ", which means failure")
            }
            _ => return Vec::new(),
        };
        let seconds = Duration::from(took).as_secs_f64();
        let summary = format!("{} exited {last_exit} after {seconds:.1}s", self.spec.words.label());
        vec![match self.fallback() {
            Some(fallback) => {
                let summary = format!("{summary}{fallback}, so that proves nothing");
                Finding::end(EventType::CommandUnverified, summary, Outcome::Unknown)
            }
            None => Finding::end(kind, summary + meaning, outcome),
        }]
    }

    fn poll_interval(&self, age: Period, took: Period) -> Period {
        (age / 10).max(took * 10).clamp(Period::seconds(1), MAX_POLL_INTERVAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watching(exit_codes: &[u8], fail_on: &[u8]) -> Command {
        let spec = Spec {
            words: ["test", "-f", "a b"].into_iter().collect(),
            exit_codes: exit_codes.iter().copied().collect(),
            fail_on: fail_on.iter().copied().collect(),
            ..Spec::default()
        };
        Command { spec, snapshot: None }
    }

    fn exited(exit: u8) -> Attempt {
        Attempt { exit: Some(exit), took: Period::millis(1240), ..Attempt::default() }
    }

    fn outcome(command: &mut Command, attempt: Attempt) -> Option<Outcome> {
        command.diff(attempt, Time::default()).pop()?.outcome
    }

    #[test]
    fn only_watched_codes_end_the_wait() {
        let mut command = watching(&[0, 2], &[3]);
        assert_eq!(outcome(&mut command, exited(1)), None);
        assert_eq!(outcome(&mut command, exited(2)), Some(Outcome::Succeeded));
        assert_eq!(outcome(&mut command, exited(3)), Some(Outcome::Failed));
    }

    #[test]
    fn the_summary_gives_the_code_and_the_time() {
        let findings = watching(&[0], &[]).diff(exited(0), Time::default());
        assert_eq!(findings[0].summary, "\"test -f 'a b'\" exited 0 after 1.2s");
    }

    #[test]
    fn a_timeout_is_never_a_match_and_keeps_the_last_exit() {
        let mut command = watching(&[124], &[]);
        assert_eq!(outcome(&mut command, Attempt::default()), None);
        assert_eq!(command.status(), "last exit 124");
        command.diff(exited(1), Time::default());
        command.diff(Attempt::default(), Time::default());
        assert_eq!(command.status(), "last exit 1");
        assert_eq!(outcome(&mut command, exited(124)), Some(Outcome::Succeeded));
    }

    #[test]
    fn a_missing_command_is_refused_even_if_127_is_watched() {
        let mut command = watching(&[127], &[]);
        command.spec.ok_if_met = true;
        assert_eq!(
            command.check_baseline(&exited(127), false).unwrap_err().code,
            Code::CommandNotFound
        );
    }

    #[test]
    fn a_watch_that_resumes_is_past_its_baseline() {
        let mut command = watching(&[0], &[]);
        assert_eq!(command.check_baseline(&exited(0), false).unwrap_err().code, Code::AlreadyMet);
        command.diff(exited(1), Time::default());
        assert_eq!(command.check_baseline(&exited(127), false), Ok(()));
    }

    #[test]
    fn the_gap_grows_with_age_and_cost_up_to_a_minute() {
        let gap = |age, took| {
            watching(&[0], &[]).poll_interval(Period::seconds(age), Period::millis(took))
        };
        let gaps = [gap(0, 5), gap(50, 5), gap(0, 700), gap(3600, 5)];
        assert_eq!(gaps, [1, 5, 7, 60].map(Period::seconds));
    }
}
