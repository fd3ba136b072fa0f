//! A branch: its pushes, the CI of its head, and its workflow runs.

use serde::{Deserialize, Serialize};

use super::event_type::EventType::{
    self, BranchCi, BranchCommit, BranchWorkflow, CiFailed, CiVerdict,
};
use super::github::ci_events::CiEvents;
use super::github::selection::Selection;
use super::github::workflows::Workflows;
use super::github::{self, OnGitHub, absence, ci_report};
use super::needs::Needs;
use super::{Behaviour, Detail, Finding};
use crate::agent::caller::Caller;
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::text;
use crate::base::time::{Period, Time};
use crate::github::ci::check::Class;
use crate::github::ci::rules::Rules;
use crate::github::ci::run::Run;
use crate::github::names::Sha;
use crate::github::pace;
use crate::github::state::{BranchRuns, GitHubQuery, GitHubReading, GitHubState, Reviews};
use crate::github::target::{Lookup, Target};
use crate::{Code, Error, Result};

/// The events that `--events` can choose from.
pub const EVENTS: [EventType; 5] = [BranchCommit, BranchCi, BranchWorkflow, CiFailed, CiVerdict];
/// How long before a fetch ends the branch that it has not found may have been pushed.
const MAX_FETCH_TIME: Period = Period::seconds(30);

/// The branch to watch, and which of its events to report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub target: Target,
    #[serde(default)]
    pub selection: Selection,
    #[serde(default)]
    pub rules: Rules,
}

/// The `branch` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(default)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    ci: CiEvents,
    workflows: Workflows,
    /// The latest head on which a run that counts was seen live.
    #[serde(rename = "under_way")]
    running_on: Option<Sha>,
}

impl Branch {
    /// Updates the snapshot from what GitHub shows, and returns what has happened.
    fn advance(&mut self, github: &GitHubState, now: Time) -> Vec<Finding> {
        let absent_since = self.spec.target.awaited().and_then(|arrival| arrival.since);
        self.spec.target = github.target.clone();
        let Some(commit) = &github.commit else {
            let summary = "the branch was deleted".to_owned();
            return vec![Finding::end(EventType::BranchDeleted, summary, Outcome::Unknown)];
        };
        let awaits_workflow = self.awaits_workflow();
        let Snapshot { ci, workflows, running_on } = &mut self.snapshot;
        let last_head = ci.tracker.as_ref().map(|tracker| tracker.sha.clone());
        let reports_pushes = !awaits_workflow || self.spec.selection.names(BranchCommit);

        let mut findings = Vec::new();
        let has_moved = match &last_head {
            Some(last) => *last != commit.sha,
            None => absent_since.is_some() && self.spec.selection.names(BranchCommit),
        };
        if reports_pushes && has_moved {
            findings.push(ci_report::pushed(BranchCommit, &self.spec.target, &commit.sha));
        }
        let rules = self.spec.selection.rules(&self.spec.rules).unwrap_or_default();
        ci.advance(github, commit, &rules, absent_since.is_some(), now);
        findings.extend(ci.results(github, BranchCi, &self.spec.selection));
        let is_news = |run: &Run| {
            let is_own = run.listed.as_ref().is_some_and(|listed| !listed.is_from_fork);
            // A branch that was deleted leaves its runs to the next one of its name.
            let is_since_arrival = absent_since.is_some_and(|since| {
                run.created().is_none_or(|at| github.clock.here(at) + MAX_FETCH_TIME >= since)
            });
            (last_head.is_some() || is_since_arrival) && is_own && self.spec.rules.counts(run)
        };
        if ci.tracker.as_ref().is_some_and(|tracker| tracker.tally.has(Class::Live)) {
            *running_on = Some(commit.sha.clone());
        }
        let head_has_none = ci.tracker.as_ref().is_some_and(|tracker| !tracker.tally.has_appeared);
        for (run, finding) in
            workflows.advance(&github.branch_runs).into_iter().filter(|(run, _)| is_news(run))
        {
            // A push that does not start the workflow must not hide the end of the run before it.
            let was_awaited = awaits_workflow && running_on.as_ref() == Some(&run.sha);
            let outcome = run.class().outcome().filter(|_| was_awaited && head_has_none);
            findings.push(if outcome.is_some() {
                let detail = Detail::ci(Some(&run.sha), Vec::new());
                Finding { kind: CiVerdict, outcome, detail, ..finding }
            } else {
                Finding { is_quiet: !calls_for_a_look(run, &self.spec.rules), ..finding }
            });
        }
        findings.extend(ci.verdict(github, &self.spec.selection));
        self.spec.selection.apply(findings)
    }

    /// Whether it waits once for a workflow. That means the workflow's end, and not the push that
    /// starts it.
    fn awaits_workflow(&self) -> bool {
        self.spec.selection.once && !self.spec.rules.workflows.is_empty()
    }
}

/// Whether a run has failed, waits for somebody, or has ended and is one that `--workflow` picks.
fn calls_for_a_look(run: &Run, rules: &Rules) -> bool {
    let is_picked = run.conclusion.is_some() && !rules.workflows.is_empty();
    run.class().is_bad() || run.status.as_str() == "waiting" || is_picked
}

impl Behaviour for Branch {
    type Reading = GitHubReading;

    fn target(&self) -> String {
        self.spec.target.to_string()
    }

    fn status(&self) -> String {
        let of_ci = self.snapshot.ci.tracker.as_ref().map(ci_report::status);
        of_ci.or_else(|| absence::status(&self.spec.target)).unwrap_or_default()
    }

    fn can_succeed(&self) -> bool {
        self.spec.selection.once
    }

    fn needs(&self) -> Needs<'_> {
        Needs::github(&self.spec.target)
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        text::present([
            ("target", Some(self.target())),
            ("events", Some(self.spec.selection.describe())),
            ("workflows", text::list(&self.spec.rules.workflows)),
        ])
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        let Target { pr, commit, branch, tag, run, lookup, .. } = &self.spec.target;
        let has_branch = branch.is_some() || *lookup == Some(Lookup::DefaultBranch);
        if !has_branch || pr.is_some() || commit.is_some() || tag.is_some() || run.is_some() {
            return Err(Error::new(Code::Usage, "name a branch, and nothing else"));
        }
        self.spec.rules.loose_workflows = !self.spec.rules.workflows.is_empty();
        self.spec.selection.check(&EVENTS)?;
        self.spec.target.prepare(&caller.env).and(self.spec.rules.prepare(&caller.env))
    }

    fn check_baseline(&self, reading: &GitHubReading, _: bool) -> Result<()> {
        github::check_target_exists(self, reading)
    }

    fn diff(&mut self, reading: GitHubReading, now: Time) -> Vec<Finding> {
        github::diff_named(self, reading, now, Self::advance)
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        if let Some(arrival) = self.spec.target.awaited() {
            return arrival.poll_interval();
        }
        let judged =
            self.snapshot.ci.tracker.as_ref().zip(self.spec.selection.rules(&self.spec.rules));
        judged.map_or(pace::FULL_READ_INTERVAL, |(tracker, rules)| tracker.poll_interval(&rules))
    }

    fn notes(&self) -> Vec<String> {
        if let Some(note) = absence::note(&self.spec.target) {
            return vec![note];
        }
        self.snapshot.ci.notes(&self.spec.target, &self.spec.selection)
    }
}

impl OnGitHub for Branch {
    fn query(&self) -> GitHubQuery<'_> {
        GitHubQuery {
            full_read_interval: pace::FULL_READ_INTERVAL,
            target: &self.spec.target,
            ci: self.snapshot.ci.tracker.as_ref(),
            rules: self.spec.selection.rules(&self.spec.rules),
            reviews: Reviews::None,
            activity: None,
            changes: None,
            branch_runs: (self.spec.selection.wants(BranchWorkflow) || self.awaits_workflow())
                .then(|| BranchRuns { oldest: self.snapshot.workflows.oldest_needed() }),
        }
    }

    fn target_mut(&mut self) -> &mut Target {
        &mut self.spec.target
    }
}
