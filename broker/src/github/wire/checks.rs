//! A commit's checks as GraphQL has them.

use std::collections::BTreeMap;

use serde::Deserialize;
use thatch_core::github::ci::check::{Check, Origin, Run};
use thatch_core::github::names::{AppId, CheckId, Label, Link, RunId, Sha, Word, WorkflowId};
use thatch_core::github::sight::{Commit, Hidden};
use thatch_core::time::Time;

use super::Nodes;
use super::pull::PullRequest;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    pub oid: Sha,
    status_check_rollup: Option<Rollup>,
    pub associated_pull_requests: Option<Nodes<PullRequest>>,
}

#[derive(Deserialize)]
struct Rollup {
    state: Word,
    contexts: Contexts,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contexts {
    nodes: Vec<Option<Context>>,
    check_run_counts_by_state: Option<Vec<Count>>,
}

#[derive(Deserialize)]
struct Count {
    state: Word,
    count: usize,
}

#[derive(Deserialize)]
#[serde(tag = "__typename")]
enum Context {
    StatusContext(Status),
    CheckRun(CheckRun),
}

/// Also as REST has it.
#[derive(Deserialize)]
pub struct Status {
    context: Label,
    state: Word,
    #[serde(alias = "createdAt")]
    created_at: Option<Time>,
    #[serde(alias = "targetUrl", default)]
    target_url: Link,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CheckRun {
    database_id: CheckId,
    name: Label,
    #[serde(flatten)]
    state: State,
    started_at: Option<Time>,
    completed_at: Option<Time>,
    permalink: Link,
    check_suite: Suite,
}

/// Of a check, a suite or a run, in either API.
#[derive(Deserialize)]
pub struct State {
    pub status: Option<Word>,
    conclusion: Option<Word>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    #[serde(flatten)]
    state: State,
    app: Option<App>,
    workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct App {
    database_id: Option<AppId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorkflowRun {
    database_id: RunId,
    event: Word,
    url: Link,
    workflow: Workflow,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Workflow {
    database_id: WorkflowId,
    name: Label,
}

impl Object {
    pub fn commit(&self, are_checks_hidden: bool) -> Commit {
        let rollup = self.status_check_rollup.as_ref();
        let (mut checks, mut runs) = (Vec::new(), BTreeMap::new());
        for context in rollup.iter().flat_map(|rollup| rollup.contexts.nodes.iter().flatten()) {
            match context {
                Context::StatusContext(status) => checks.push(status.check()),
                Context::CheckRun(check) => {
                    checks.push(check.check());
                    runs.extend(check.check_suite.run(&self.oid).map(|run| (run.id, run)));
                }
            }
        }
        Commit {
            sha: self.oid.clone(),
            checks,
            runs: runs.into_values().collect(),
            hidden: are_checks_hidden.then(|| rollup.map(Rollup::hidden).unwrap_or_default()),
        }
    }
}

impl Rollup {
    fn hidden(&self) -> Hidden {
        const BAD: [&str; 6] =
            ["failure", "cancelled", "timed_out", "startup_failure", "stale", "action_required"];
        let counts = self.contexts.check_run_counts_by_state.iter().flatten();
        let bad = counts.filter(|of| BAD.contains(&of.state.as_str())).map(|of| of.count).sum();
        Hidden { overall: self.state.clone(), bad }
    }
}

impl State {
    /// A conclusion can outlast the start of a re-run.
    pub fn conclusion(&self) -> Option<Word> {
        self.conclusion.clone().filter(|_| self.is("completed"))
    }

    pub fn is(&self, status: &str) -> bool {
        self.status.as_ref().is_some_and(|own| own.as_str() == status)
    }
}

impl Status {
    pub fn check(&self) -> Check {
        let is_live = matches!(self.state.as_str(), "pending" | "expected");
        Check {
            workflow: None,
            name: self.context.clone(),
            origin: Origin::Status,
            conclusion: (!is_live).then(|| self.state.clone()),
            is_running: is_live,
            url: self.target_url.clone(),
            began: self.created_at,
            ended: None,
        }
    }
}

impl CheckRun {
    fn check(&self) -> Check {
        let Suite { state: suite, app, workflow_run: run } = &self.check_suite;
        let is_requested_again = run.is_none() && suite.is("queued");
        Check {
            workflow: run.as_ref().map(|run| run.workflow.name.clone()),
            name: self.name.clone(),
            origin: match run {
                Some(run) => Origin::Job(run.database_id, self.database_id),
                None => Origin::App(app.as_ref().and_then(|app| app.database_id), self.database_id),
            },
            conclusion: self.state.conclusion().filter(|_| !is_requested_again),
            is_running: self.state.is("in_progress"),
            url: self.permalink.clone(),
            began: self.started_at,
            ended: self.completed_at,
        }
    }
}

impl Suite {
    fn run(&self, sha: &Sha) -> Option<Run> {
        let run = self.workflow_run.as_ref()?;
        Some(Run {
            id: run.database_id,
            workflow: run.workflow.database_id,
            name: run.workflow.name.clone(),
            event: run.event.clone(),
            status: self.state.status.clone().unwrap_or_default(),
            conclusion: self.state.conclusion(),
            url: run.url.clone(),
            sha: sha.clone(),
            listed: None,
        })
    }
}
