//! A branch: its pushes, the CI of its head, and its workflow runs.

use serde::{Deserialize, Serialize};

use super::event_type::EventType::{
    self, BranchCi, BranchCommit, BranchWorkflow, CiFailed, CiVerdict,
};
use super::github::feed::Feed;
use super::github::selection::Selection;
use super::github::workflows::Workflows;
use super::{Behaviour, Finding};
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
use crate::github::state::{BranchRuns, GitHubQuery, GitHubState, Reviews};
use crate::github::target::{Lookup, Target};
use crate::source::github::ci_report;
use crate::{Code, Error, Result};

pub const EVENTS: [EventType; 5] = [BranchCommit, BranchCi, BranchWorkflow, CiFailed, CiVerdict];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Branch {
    pub target: Target,
    #[serde(default)]
    pub selection: Selection,
    #[serde(default)]
    pub rules: Rules,
    #[serde(default)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    ci: Feed,
    workflows: Workflows,
    /// The latest head on which a run that counts was seen live.
    under_way: Option<Sha>,
}

impl Branch {
    pub(super) fn diff(&mut self, github: &GitHubState, now: Time) -> Vec<Finding> {
        self.target = github.target.clone();
        let Some(commit) = &github.commit else {
            let summary = "the branch was deleted".to_owned();
            return vec![Finding::last(EventType::BranchDeleted, summary, Outcome::Unknown)];
        };
        let awaits_workflow = self.awaits_workflow();
        let Snapshot { ci, workflows, under_way } = &mut self.snapshot;
        let last_head = ci.tracker.as_ref().map(|tracker| tracker.sha.clone());
        let tells_pushes = !awaits_workflow || self.selection.names(BranchCommit);

        let mut findings = Vec::new();
        if tells_pushes && last_head.as_ref().is_some_and(|last| *last != commit.sha) {
            findings.push(ci_report::pushed(BranchCommit, &self.target, &commit.sha));
        }
        ci.advance(github, commit, &self.selection.rules(&self.rules).unwrap_or_default(), now);
        findings.extend(ci.results(github, BranchCi, &self.selection));
        let is_news = |run: &Run| {
            let is_own = run.listed.as_ref().is_some_and(|listed| !listed.is_from_fork);
            last_head.is_some() && is_own && self.rules.counts(run)
        };
        if ci.tracker.as_ref().is_some_and(|tracker| tracker.tally.has(Class::Live)) {
            *under_way = Some(commit.sha.clone());
        }
        let head_has_none = ci.tracker.as_ref().is_some_and(|tracker| !tracker.tally.has_appeared);
        for (run, finding) in
            workflows.advance(&github.branch_runs).into_iter().filter(|(run, _)| is_news(run))
        {
            // A push that does not start the workflow must not hide the end of the run before it.
            let was_awaited = awaits_workflow && under_way.as_ref() == Some(&run.sha);
            let outcome = run.class().outcome().filter(|_| was_awaited && head_has_none);
            findings.push(if outcome.is_some() {
                Finding { kind: CiVerdict, outcome, ..finding }
            } else {
                finding
            });
        }
        findings.extend(ci.verdict(github, &self.selection));
        self.selection.apply(findings)
    }

    /// Whoever waits once for a workflow means its end, and not the push that starts it.
    fn awaits_workflow(&self) -> bool {
        self.selection.once && !self.rules.workflows.is_empty()
    }
}

impl Behaviour for Branch {
    fn name(&self) -> &'static str {
        "branch"
    }

    fn target(&self) -> String {
        self.target.to_string()
    }

    fn status(&self) -> String {
        self.snapshot.ci.tracker.as_ref().map(ci_report::status).unwrap_or_default()
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        text::present([
            ("target", Some(self.target())),
            ("events", Some(self.selection.describe())),
            ("workflows", text::list(&self.rules.workflows)),
        ])
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        let Target { pr, commit, branch, tag, run, lookup, .. } = &self.target;
        let has_branch = branch.is_some() || *lookup == Some(Lookup::DefaultBranch);
        if !has_branch || pr.is_some() || commit.is_some() || tag.is_some() || run.is_some() {
            return Err(Error::new(Code::Usage, "name a branch, and nothing else"));
        }
        self.rules.loose_workflows = !self.rules.workflows.is_empty();
        self.selection.check(&EVENTS)?;
        self.target.prepare(&caller.env).and(self.rules.prepare(&caller.env))
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        let judged = self.snapshot.ci.tracker.as_ref().zip(self.selection.rules(&self.rules));
        judged.map_or(pace::HEARTBEAT, |(tracker, rules)| tracker.poll_interval(&rules))
    }

    fn remarks(&self) -> Vec<String> {
        self.snapshot.ci.remarks(&self.selection)
    }

    fn github_query(&self) -> Option<GitHubQuery<'_>> {
        Some(GitHubQuery {
            heartbeat: pace::HEARTBEAT,
            target: &self.target,
            ci: self.snapshot.ci.tracker.as_ref(),
            rules: self.selection.rules(&self.rules),
            reviews: Reviews::None,
            activity: None,
            branch_runs: (self.selection.wants(BranchWorkflow) || self.awaits_workflow())
                .then(|| BranchRuns { oldest: self.snapshot.workflows.oldest_needed() }),
        })
    }
}
