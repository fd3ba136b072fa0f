//! What the events and the status of a GitHub watch say of CI.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::base::time::{Period, Time};
use crate::github::ci::check::{Check, Class, Origin};
use crate::github::ci::counting::LeftOut;
use crate::github::ci::tally::Tally;
use crate::github::ci::tracker::Tracker;
use crate::github::ci::verdict::{Judgement, Verdict};
use crate::github::gh;
use crate::github::names::{Label, Link, Sha, Word};
use crate::github::repo::Repo;
use crate::github::target::Target;
use crate::source::event_type::EventType;
use crate::source::{Detail, Finding};

const MAX_NAMES: usize = 5;
const PARTIAL: &str = "this token cannot read checks, so only workflow runs and statuses were \
    judged, not other apps' checks";

/// One CI result, as events give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    pub name: Label,
    pub workflow: Option<Label>,
    /// How it ended. It has none while it is queued or running.
    pub conclusion: Option<Word>,
    pub url: Link,
    /// For one that failed, the command that prints its log.
    pub log: Option<String>,
}

/// One CI result with its times, for the live view of `until`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckProgress {
    #[serde(flatten)]
    pub report: CheckReport,
    /// It is a job that has not begun.
    pub is_queued: bool,
    pub began: Option<Time>,
    pub ended: Option<Time>,
}

impl CheckProgress {
    pub(crate) fn of(repo: &Repo, check: &Check) -> Self {
        let Check { began, ended, .. } = *check;
        Self { report: CheckReport::of(repo, check), is_queued: check.is_queued(), began, ended }
    }

    pub fn state(&self) -> State {
        if self.is_queued { State::Queued } else { State::of(self.report.conclusion.as_ref()) }
    }

    /// Returns how long it ran, or has been running.
    pub fn run_time(&self, now: Time) -> Option<Period> {
        let end = match self.state() {
            State::Running => now,
            State::Queued | State::Skipped => return None,
            _ => self.ended?,
        };
        Some(end.since(self.began?))
    }
}

impl CheckReport {
    pub(crate) fn of(repo: &Repo, check: &Check) -> Self {
        let Check { workflow, name, conclusion, url, .. } = check.clone();
        let log = log_command(repo, check.origin).filter(|_| check.class() == Class::Failed);
        Self { name, workflow, conclusion, url, log }
    }

    pub fn class(&self) -> Class {
        Class::of(self.conclusion.as_ref())
    }

    /// Names it by its workflow and its own name, each quoted.
    pub fn title(&self) -> String {
        match &self.workflow {
            Some(workflow) => format!("{workflow} / {}", self.name),
            None => self.name.to_string(),
        }
    }
}

fn log_command(repo: &Repo, origin: Origin) -> Option<String> {
    let api = |path: String| gh::rest(repo, &path);
    match origin {
        // gh run view would refuse until the whole run has ended.
        Origin::Job(_, job) => Some(api(format!("actions/jobs/{job}/logs"))),
        Origin::Run(run) => Some(format!("gh run view {run} --log-failed -R {repo}")),
        Origin::App(_, check) => Some(api(format!("check-runs/{check} --jq .output"))),
        Origin::Status | Origin::Hidden => None,
    }
}

/// How a result stands, in the order in which a reader wants to hear of it. A job is mostly
/// cancelled because another has failed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Failed,
    TimedOut,
    Cancelled,
    NeedsAction,
    Running,
    Queued,
    Passed,
    Skipped,
}

impl State {
    pub fn of(conclusion: Option<&Word>) -> Self {
        match (Class::of(conclusion), conclusion.map(Word::as_str)) {
            (Class::Failed, Some("timed_out")) => Self::TimedOut,
            (Class::Failed, Some("cancelled")) => Self::Cancelled,
            (Class::Failed, _) => Self::Failed,
            (Class::NeedsAction, _) => Self::NeedsAction,
            (Class::Live, _) => Self::Running,
            (Class::Passed, _) => Self::Passed,
            (Class::Skipped, _) => Self::Skipped,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Cancelled => "cancelled",
            Self::NeedsAction => "awaiting action",
            Self::Running => "running",
            Self::Queued => "queued",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
        }
    }
}

/// Lists every result that counts for the tracked commit.
pub(crate) fn checks(target: &Target, tracker: &Tracker) -> Vec<CheckReport> {
    tracker.tally.results.iter().map(|result| CheckReport::of(&target.repo, result)).collect()
}

/// Makes the `ci_verdict` finding.
pub(crate) fn verdict(target: &Target, tracker: &Tracker, verdict: Verdict) -> Finding {
    let (sha, tally) = (tracker.sha.short(), &tracker.tally);
    let what = match verdict {
        Verdict::Red => format!("CI failed on {sha}"),
        Verdict::Conflict => format!("{sha} conflicts with the base, which holds up CI"),
        Verdict::NeedsAction => format!("CI on {sha} awaits approval or another action"),
        Verdict::NeverReported => format!("a required check never reported on {sha}"),
        Verdict::PullEnded => format!("the pull request ended before CI did on {sha}"),
        Verdict::NothingAppeared if !tally.has_appeared && tally.has(Class::Skipped) => {
            format!("CI tested nothing on {sha}")
        }
        Verdict::NothingAppeared => format!("CI did not appear on {sha}"),
        Verdict::Green => format!("CI passed on {sha}"),
    };
    let summary = [format!("{what} ({})", counts(tally))].into_iter().chain(omissions(tracker));
    let page = match target.run {
        Some(run) => format!("actions/runs/{run}"),
        None => format!("commit/{}/checks", tracker.sha),
    };
    Finding {
        outcome: Some(verdict.outcome()),
        url: Some(format!("{}/{page}", target.repo.web())).into(),
        detail: Detail::ci(Some(&tracker.sha), checks(target, tracker)),
        ..Finding::news(EventType::CiVerdict, summary.collect::<Vec<_>>().join("; "))
    }
}

/// Says what a verdict left out or gave up on.
fn omissions(tracker: &Tracker) -> impl Iterator<Item = String> {
    let Tracker { tally, late, left_out, .. } = tracker;
    let is_green = tracker.verdict() == Some(Verdict::Green);
    [
        names(late)
            .filter(|_| is_green)
            .map(|late| format!("gave up on {late}, which usually reports")),
        names(&tally.stuck)
            .map(|stuck| format!("{stuck} never ended, so the run's conclusion stands")),
        (is_green && tracker.has_failed_to_read_earlier_commits())
            .then(|| "could not read what usually reports".to_owned()),
        left_out_runs(left_out),
        tally.is_partial.then(|| PARTIAL.to_owned()),
    ]
    .into_iter()
    .flatten()
}

fn left_out_runs(LeftOut { count, failed }: &LeftOut) -> Option<String> {
    let failed = names(failed).map(|failed| format!(" ({failed} failed)")).unwrap_or_default();
    let runs = text::count(*count, "run");
    (*count > 0).then(|| format!("left out {runs} that the commit did not start{failed}"))
}

/// Makes the finding for one result that has finished.
pub(crate) fn finished(kind: EventType, target: &Target, sha: &Sha, result: &Check) -> Finding {
    let check = CheckReport::of(&target.repo, result);
    let conclusion = result.conclusion.clone().unwrap_or_default();
    let is_waiting_job = matches!(result.origin, Origin::Job(..))
        && result.class() == Class::NeedsAction
        && result.ended.is_none();
    let how = if is_waiting_job { "waits for a reviewer" } else { "finished" };
    let summary = format!("{} {how} on {}: {conclusion}", check.title(), sha.short());
    let url = result.url.clone();
    let (is_quiet, detail) = (!result.class().is_bad(), Detail::ci(Some(sha), vec![check]));
    Finding { url, is_quiet, detail, ..Finding::news(kind, summary) }
}

/// Makes the finding for a new head.
pub(crate) fn pushed(kind: EventType, target: &Target, head: &Sha) -> Finding {
    let url = Some(format!("{}/commit/{head}", target.repo.web())).into();
    let summary = format!("the head moved to {}", head.short());
    Finding { url, detail: Detail::commit(head), ..Finding::news(kind, summary) }
}

/// Says in one line how CI stands.
pub(crate) fn status(tracker: &Tracker) -> String {
    format!("{}: {}", tracker.sha.short(), counts(&tracker.tally))
}

/// Says why green is not final yet, if that is all that is left.
pub(crate) fn settling(tracker: &Tracker) -> Option<String> {
    let late =
        names(&tracker.late).map(|late| format!("waiting for {late}, which usually reports"));
    let is_settling = matches!(tracker.judgement, Judgement::Settling(_));
    is_settling.then(|| late.unwrap_or_else(|| "making sure that is all".to_owned()))
}

/// Says, for a receipt, that CI had finished before the watch was created.
pub(crate) fn already_finished(tracker: &Tracker) -> String {
    let mut by_conclusion = BTreeMap::<_, usize>::new();
    for conclusion in tracker.tally.results.iter().flat_map(|result| &result.conclusion) {
        *by_conclusion.entry(conclusion).or_default() += 1;
    }
    let parts: Vec<_> =
        by_conclusion.iter().map(|(word, count)| format!("{count} {word}")).collect();
    format!("CI had already finished on {}: {}.", tracker.sha.short(), parts.join(", "))
}

/// Names, for a receipt, the first few results that failed or await action, and how to see why.
pub(crate) fn troubles(target: &Target, tracker: &Tracker) -> Vec<String> {
    let mut bad = checks(target, tracker);
    bad.retain(|check| check.class().is_bad());
    bad.sort_by_key(|check| State::of(check.conclusion.as_ref()));
    let line = |check: &CheckReport| {
        let what = format!("{} {}", check.title(), State::of(check.conclusion.as_ref()).words());
        match &check.log {
            Some(log) => format!("{what}; log: {log}"),
            None => format!("{what} {}", check.url).trim_end().to_owned(),
        }
    };
    text::capped(bad.iter().map(line), MAX_NAMES)
}

/// Warns, for a receipt, that the token cannot read every result.
pub(crate) fn caveat(tracker: &Tracker) -> Option<String> {
    tracker.tally.is_partial.then(|| {
        "This token cannot read checks, so thatch sees workflow runs and statuses, but not other \
         apps' checks."
            .to_owned()
    })
}

fn counts(tally: &Tally) -> String {
    let mut by_state = BTreeMap::<_, usize>::new();
    for result in &tally.results {
        let state =
            if result.is_queued() { State::Queued } else { State::of(result.conclusion.as_ref()) };
        *by_state.entry(state).or_default() += 1;
    }
    let counted = by_state.into_iter().map(|(state, count)| format!("{count} {}", state.words()));
    let is_taken = |name: &&Label| tally.results.iter().any(|result| result.is_named(name));
    let (taken, missing): (Vec<_>, Vec<_>) = tally.missing.iter().partition(is_taken);
    let absent = [
        names(missing).map(|names| format!("no result for {names}")),
        names(taken).map(|names| format!("no result from the required app for {names}")),
        names(&tally.not_run).map(|names| format!("no run of {names}")),
    ];
    text::list(counted.chain(absent.into_iter().flatten()))
        .unwrap_or_else(|| "no checks".to_owned())
}

/// Lists the first few names, if there are any.
fn names<'a>(all: impl IntoIterator<Item = &'a Label>) -> Option<String> {
    text::list(text::capped(all, MAX_NAMES))
}
