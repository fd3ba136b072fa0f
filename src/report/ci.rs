//! What is said of CI.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::event::EventType;
use crate::github::ci::check::{Check, Class, Origin};
use crate::github::ci::tally::Tally;
use crate::github::ci::tracker::Tracker;
use crate::github::ci::verdict::Verdict;
use crate::github::names::{Label, Link, Sha, Word};
use crate::github::repo::{Host, Repo};
use crate::github::target::Target;
use crate::source::Finding;

const MOST_NAMES: usize = 5;
const PARTIAL: &str = "this token cannot read checks, so only workflow runs and statuses were \
    judged, not other apps' checks";

/// A result, as events and the live view give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    pub name: Label,
    pub workflow: Option<Label>,
    /// None while it is live.
    pub conclusion: Option<Word>,
    pub url: Link,
    /// For one that failed, the command that prints its log.
    pub log: Option<String>,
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

    /// Quoted, behind its workflow.
    pub fn title(&self) -> String {
        match &self.workflow {
            Some(workflow) => format!("{workflow} / {}", self.name),
            None => self.name.to_string(),
        }
    }
}

fn log_command(repo: &Repo, origin: Origin) -> Option<String> {
    match origin {
        Origin::Job(run, job) => {
            Some(format!("gh run view {run} --job {job} --log-failed -R {repo}"))
        }
        Origin::Run(run) => Some(format!("gh run view {run} --log-failed -R {repo}")),
        Origin::App(_, check) => {
            let host = (repo.host != Host::public()).then(|| format!(" --hostname {}", repo.host));
            let path = format!("repos/{}/{}/check-runs/{check}", repo.owner(), repo.name());
            Some(format!("gh api {path} --jq .output{}", host.unwrap_or_default()))
        }
        Origin::Status | Origin::Hidden => None,
    }
}

/// Under a verdict, the lines that name each result which is not well, and how to see why.
pub fn troubles(checks: &[CheckReport]) -> Vec<String> {
    let lines = |check: &CheckReport| {
        let conclusion = check.conclusion.clone().unwrap_or_default();
        let head = format!("  {conclusion}: {} {}", check.title(), check.url).trim_end().to_owned();
        [head].into_iter().chain(check.log.as_ref().map(|log| format!("    log: {log}")))
    };
    checks.iter().filter(|check| check.class() < Class::Live).flat_map(lines).collect()
}

pub(crate) fn checks(target: &Target, tracker: &Tracker) -> Vec<CheckReport> {
    tracker.tally.results.iter().map(|result| CheckReport::of(&target.repo, result)).collect()
}

pub(crate) fn verdict(target: &Target, tracker: &Tracker, verdict: Verdict) -> Finding {
    let (sha, tally) = (tracker.sha.short(), &tracker.tally);
    let what = match verdict {
        Verdict::Red => format!("CI failed on {sha}"),
        Verdict::Conflict => format!("{sha} conflicts with the base, which holds up CI"),
        Verdict::NeedsAction => format!("CI on {sha} awaits approval or another action"),
        Verdict::PullEnded => format!("the pull request ended before CI did on {sha}"),
        Verdict::NothingAppeared => format!("CI did not appear on {sha}"),
        Verdict::Green => format!("CI passed on {sha}"),
    };
    let caveat = if tracker.tally.is_partial { format!("; {PARTIAL}") } else { String::new() };
    Finding {
        outcome: Some(verdict.outcome()),
        url: Some(format!("{}/commit/{}/checks", web(&target.repo), tracker.sha)).into(),
        sha: Some(tracker.sha.clone()),
        checks: checks(target, tracker),
        ..Finding::news(EventType::CiVerdict, format!("{what} ({}){caveat}", counts(tally)))
    }
}

pub(crate) fn finished(kind: EventType, target: &Target, sha: &Sha, result: &Check) -> Finding {
    let check = CheckReport::of(&target.repo, result);
    let conclusion = result.conclusion.clone().unwrap_or_default();
    let summary = format!("{} finished on {}: {conclusion}", check.title(), sha.short());
    let url = result.url.clone();
    Finding { url, sha: Some(sha.clone()), checks: vec![check], ..Finding::news(kind, summary) }
}

pub(crate) fn pushed(kind: EventType, target: &Target, head: &Sha) -> Finding {
    let url = Some(format!("{}/commit/{head}", web(&target.repo))).into();
    let summary = format!("the head moved to {}", head.short());
    Finding { url, sha: Some(head.clone()), ..Finding::news(kind, summary) }
}

pub(crate) fn web(repo: &Repo) -> String {
    format!("https://{}/{}/{}", repo.host, repo.owner(), repo.name())
}

/// One line on how things stand.
pub(crate) fn status(tracker: &Tracker) -> String {
    format!("{}: {}", tracker.sha.short(), counts(&tracker.tally))
}

pub(crate) fn already_finished(tracker: &Tracker) -> String {
    let mut by_conclusion = BTreeMap::<_, usize>::new();
    for conclusion in tracker.tally.results.iter().flat_map(|result| &result.conclusion) {
        *by_conclusion.entry(conclusion).or_default() += 1;
    }
    let parts: Vec<_> =
        by_conclusion.iter().map(|(word, count)| format!("{count} {word}")).collect();
    format!("CI had already finished on {}: {}.", tracker.sha.short(), parts.join(", "))
}

pub(crate) fn caveat(tracker: &Tracker) -> Option<String> {
    tracker.tally.is_partial.then(|| {
        "This token cannot read checks, so thatch sees workflow runs and statuses, but not other \
         apps' checks."
            .to_owned()
    })
}

fn counts(tally: &Tally) -> String {
    let classes = [
        (Class::Failed, "failed"),
        (Class::NeedsAction, "awaiting action"),
        (Class::Live, "running"),
        (Class::Passed, "passed"),
    ];
    let counted = classes.into_iter().filter_map(|(class, word)| {
        let count = tally.results.iter().filter(|result| result.class() == class).count();
        (count > 0).then(|| format!("{count} {word}"))
    });
    let absent = [(&tally.missing, "no result for"), (&tally.not_run, "no run of")];
    let absent = absent.into_iter().filter(|(all, _)| !all.is_empty());
    let parts: Vec<_> =
        counted.chain(absent.map(|(all, what)| format!("{what} {}", names(all)))).collect();
    if parts.is_empty() { "no checks".to_owned() } else { parts.join(", ") }
}

fn names(all: &BTreeSet<Label>) -> String {
    super::capped(all, MOST_NAMES).join(", ")
}
