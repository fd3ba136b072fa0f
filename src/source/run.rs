//! One piece of work on an OpenCode thread.
//!
//! A thread's history is a list of rows: prompts, the model's steps, and an idle row each time that
//! the thread stops. A run's outcome is the first idle row after its start, and nothing else: the
//! thread's own summary, the event stream and later idle rows may all speak of another run.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::needs::Needs;
use super::run_report::RunReport;
use super::work::{Delegated, Work};
use super::{Behaviour, Detail, Finding};
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::environment::OsText;
use crate::base::id::{AskId, MessageId, ThreadId};
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::opencode::ask::Ask;
use crate::opencode::locator::Locator;
use crate::opencode::message::{Body, Message, Step};
use crate::opencode::{digest, history};
use crate::source::run_report;

/// The `run` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub thread: ThreadId,
    pub title: String,
    pub service: Locator,
    /// The prompt that thatch sent. Without one, the run is whatever follows `floor`.
    pub prompt: Option<MessageId>,
    /// A time just before the run began.
    pub floor: Time,
    /// The poll interval, in case the event stream misses a change.
    pub backstop: Period,
    /// How many messages were added while it ran.
    #[serde(default)]
    pub steers: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub panes: Vec<Pane>,
    #[serde(default)]
    pub snapshot: Snapshot,
}

/// A tmux pane that shows the thread, with all that is needed to close it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub tmux: OsText,
    pub socket: OsText,
    pub number: u32,
    /// The id of the process in the pane. A later tmux server gives the number to another pane.
    pub pid: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    activity: Activity,
    /// When the thread was first seen doing nothing, with no idle row to say why.
    #[serde(skip)]
    quiet_since: Option<Time>,
    reported_asks: BTreeSet<AskId>,
    /// The report ended where somebody else's prompt began.
    #[serde(default)]
    was_followed: bool,
}

/// What the thread is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    #[default]
    Running,
    /// The prompt is in the thread's inbox, and nothing is running.
    Parked,
    /// Nothing is running, and the prompt is not in the thread's inbox.
    Quiet,
}

/// What one fetch saw of the thread.
#[derive(Debug)]
pub enum RunReading {
    Deleted,
    Seen {
        activity: Activity,
        /// The rows, newest first, back to the run's start. If there was no reason to read them,
        /// only the latest idle row of a thread that is not running.
        rows: Vec<Message>,
        /// The open asks, if they could be read.
        asks: Option<Vec<Ask>>,
    },
}

impl Run {
    pub fn new(
        caller: &Caller,
        thread: ThreadId,
        title: String,
        prompt: Option<MessageId>,
        floor: Time,
    ) -> Result<Self> {
        let (service, backstop) =
            (Locator::of(&caller.env)?, Settings::read(&caller.env)?.backstop);
        let (steers, panes, snapshot) = Default::default();
        Ok(Self { thread, title, service, prompt, floor, backstop, steers, panes, snapshot })
    }

    /// Reports all that has settled since `floor`, under the outcome of the latest run. `rows` are
    /// newest first.
    pub fn record(
        &self,
        rows: &[Message],
        is_active: bool,
        asks: Option<Vec<Ask>>,
    ) -> Option<Finding> {
        let in_flight = rows.iter().take_while(|row| is_active && !row.is_idle()).count();
        let latest = history::latest_run(&rows[in_flight..])?;
        let end = latest.first().filter(|end| end.at() > self.floor)?;
        let window: Vec<_> =
            self.rows_of(&rows[rows.iter().position(|row| row.id == end.id)?..]).cloned().collect();
        let latest: Vec<_> = latest.iter().rev().cloned().collect();
        let (outcome, error) =
            ending(end, &latest).unwrap_or((Outcome::Interrupted, last_error(&latest)));
        Some(finding(RunReport {
            answer: answer(&latest),
            ..self.report(&window, outcome, error, asks)
        }))
    }

    /// Whether its report ended where somebody else's prompt began.
    pub(crate) fn was_followed(&self) -> bool {
        self.snapshot.was_followed
    }

    /// Whether the last fetch found an ask that nobody has answered.
    pub(super) fn has_open_asks(&self) -> bool {
        !self.snapshot.reported_asks.is_empty()
    }

    /// Whether these rows, newest first, reach back to where the run starts.
    pub fn starts_within(&self, rows: &[Message]) -> bool {
        rows.iter().any(|row| self.is_boundary(row))
    }

    /// Whether these rows, newest first, hold the whole of a finished run.
    pub fn settles_within(&self, rows: &[Message]) -> bool {
        self.starts_within(rows) && self.rows_of(rows).any(Message::is_idle)
    }

    /// Says what the thread is doing, given the prompts that wait in its inbox.
    pub fn activity(&self, inbox: &[MessageId], is_active: bool) -> Activity {
        match &self.prompt {
            _ if is_active => Activity::Running,
            Some(prompt) if inbox.contains(prompt) => Activity::Parked,
            _ => Activity::Quiet,
        }
    }

    /// Whether it is worth paging through a run that may be thousands of rows long.
    pub fn needs_rows(
        &self,
        activity: Activity,
        asks: &[Ask],
        last_idle: Option<&Message>,
    ) -> bool {
        match activity {
            Activity::Quiet => true,
            Activity::Parked => false,
            // The thread may already be busy with somebody else's prompt.
            Activity::Running => {
                self.has_new(asks) || last_idle.is_some_and(|idle| idle.at() > self.floor)
            }
        }
    }

    fn is_boundary(&self, row: &Message) -> bool {
        self.prompt.as_ref().map_or(row.at() <= self.floor, |prompt| row.id == *prompt)
    }

    fn has_new(&self, asks: &[Ask]) -> bool {
        asks.iter().any(|ask| !self.snapshot.reported_asks.contains(&ask.id))
    }

    /// Returns the rows that follow the run's start, oldest first.
    fn rows_of<'a>(&self, rows: &'a [Message]) -> impl Iterator<Item = &'a Message> + use<'a> {
        let no_boundary = if self.prompt.is_some() { 0 } else { rows.len() };
        let boundary = rows.iter().position(|row| self.is_boundary(row));
        rows[..boundary.unwrap_or(no_boundary)].iter().rev()
    }

    /// Finds where another prompt's run begins, and how this one had ended by then.
    fn start_of_another(&self, run: &[Message]) -> Option<(usize, Outcome)> {
        let last_steer = run.iter().rposition(|row| row.id.is_steer()).unwrap_or(0);
        (0..run.len()).find_map(|place| {
            let previous = run[..place].iter().rfind(|row| !matches!(row.body, Body::Other))?;
            let outcome = history::ending_before(&run[place], previous)?;
            // With no prompt of its own, or with a later steer, it is all of the execution.
            let is_answered = self.prompt.is_some() && place > last_steer;
            (outcome == Outcome::Interrupted || is_answered).then_some((place, outcome))
        })
    }

    fn report(
        &self,
        run: &[Message],
        outcome: Outcome,
        error: Option<String>,
        asks: Option<Vec<Ask>>,
    ) -> RunReport {
        RunReport {
            error,
            answer: answer(run),
            digest: Some(digest::render(run, asks.as_ref().map_or(0, Vec::len))),
            usage: Some(run.iter().filter_map(Message::step).map(Step::usage).sum()),
            asks,
            ..self.empty_report(outcome)
        }
    }

    pub(super) fn empty_report(&self, outcome: Outcome) -> RunReport {
        RunReport {
            thread: self.thread.clone(),
            title: self.title.clone(),
            outcome,
            error: None,
            steers: self.steers,
            answer: None,
            asks: None,
            digest: None,
            usage: None,
        }
    }
}

/// Returns the outcome and the error, if `last` is an idle row.
fn ending(last: &Message, run: &[Message]) -> Option<(Outcome, Option<String>)> {
    let Body::Idle { outcome, error } = &last.body else { return None };
    let outcome = outcome.verdict();
    // A step that was retried or resumed does not blemish a success.
    let fallback = || last_error(run).filter(|_| outcome != Outcome::Succeeded);
    Some((outcome, error.as_ref().map(ToString::to_string).or_else(fallback)))
}

fn last_error(run: &[Message]) -> Option<String> {
    run.iter().rev().find_map(|row| row.step()?.error.as_ref()).map(ToString::to_string)
}

fn answer(run: &[Message]) -> Option<String> {
    run.iter().rev().find_map(Message::step).map(Step::text).filter(|text| !text.trim().is_empty())
}

fn finding(report: RunReport) -> Finding {
    let (kind, summary) = match report.outcome {
        Outcome::Blocked => (EventType::RunBlocked, "the run needs an answer".to_owned()),
        outcome => (EventType::RunSettled, format!("the run settled: {outcome}")),
    };
    let (outcome, ends_watch) = (Some(report.outcome), kind == EventType::RunSettled);
    Finding {
        outcome,
        ends_watch,
        detail: Detail::Run(Arc::new(report)),
        ..Finding::news(kind, summary)
    }
}

impl Behaviour for Run {
    type Reading = RunReading;

    fn target(&self) -> String {
        run_report::name(&self.thread, &self.title)
    }

    fn label(&self) -> String {
        format!("run {}", crate::base::quote::name(&self.title))
    }

    fn status(&self) -> String {
        let status = match self.snapshot.activity {
            _ if self.has_open_asks() => "needs an answer",
            Activity::Running => "running",
            Activity::Parked => "not started",
            Activity::Quiet => "not running",
        };
        status.to_owned()
    }

    fn needs(&self) -> Needs<'_> {
        Needs::opencode(&self.service)
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        vec![("thread", self.target())]
    }

    fn diff(&mut self, reading: RunReading, now: Time) -> Vec<Finding> {
        let RunReading::Seen { activity, rows, asks } = reading else {
            let error = Some("the thread was deleted".to_owned());
            return vec![finding(RunReport { error, ..self.empty_report(Outcome::Unknown) })];
        };
        let mut run: Vec<_> = self.rows_of(&rows).cloned().collect();
        run.truncate(run.iter().position(Message::is_idle).map_or(run.len(), |idle| idle + 1));
        if let Some((theirs, outcome)) = self.start_of_another(&run) {
            self.snapshot.was_followed = true;
            let error = last_error(&run[..theirs]).filter(|_| outcome != Outcome::Succeeded);
            return vec![finding(self.report(&run[..theirs], outcome, error, asks))];
        }

        self.snapshot.activity = activity;
        self.snapshot.quiet_since =
            (activity != Activity::Running).then(|| self.snapshot.quiet_since.unwrap_or(now));
        // One quiet fetch cannot tell a run that stopped from one that is about to start or resume.
        let stopped = self.snapshot.quiet_since.is_some_and(|at| now.since(at) >= self.backstop);
        let has_new_ask = self.has_new(asks.as_deref().unwrap_or_default());
        if let Some(asks) = &asks {
            self.snapshot.reported_asks = asks.iter().map(|ask| ask.id.clone()).collect();
        }

        let (outcome, error) = match run.last().and_then(|last| ending(last, &run)) {
            Some(ending) => ending,
            _ if activity == Activity::Parked => {
                let last_idle = rows.first().filter(|idle| stopped && idle.at() > self.floor);
                let Some((outcome, error)) = last_idle.and_then(|idle| ending(idle, &[])) else {
                    return Vec::new();
                };
                let outcome =
                    if outcome == Outcome::Failed { outcome } else { Outcome::Interrupted };
                let parked = "the prompt was not started, and will join the thread's next run";
                (outcome, error.or(Some(parked.to_owned())))
            }
            _ if stopped && self.prompt.is_some() && !self.starts_within(&rows) => {
                (Outcome::Interrupted, Some("the thread does not hold the prompt".to_owned()))
            }
            _ if stopped => (Outcome::Interrupted, last_error(&run)),
            _ if has_new_ask => (Outcome::Blocked, None),
            _ => return Vec::new(),
        };
        vec![finding(self.report(&run, outcome, error, asks))]
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        self.backstop
    }

    fn announces_changes(&self) -> bool {
        true
    }
}

impl Work for Run {
    fn is_running(&self) -> bool {
        self.snapshot.activity == Activity::Running
    }

    fn is_bound_to_watch(&self) -> bool {
        false
    }

    fn cut_short(&self, end: Finding, outcome: Outcome) -> Finding {
        end.with_detail(Detail::Run(Arc::new(self.empty_report(outcome))))
    }
}

impl Delegated for Run {
    fn runs(&self) -> Vec<&Run> {
        vec![self]
    }

    fn unfinished_runs(&self) -> Vec<&Run> {
        vec![self]
    }

    fn forget_asks(&mut self) {
        self.snapshot.reported_asks.clear();
    }

    fn on_failed_fetch(&mut self) {
        // A service that restarts is quiet both before and after, and then resumes the run.
        self.snapshot.quiet_since = None;
    }
}
