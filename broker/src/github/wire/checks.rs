//! A commit's checks and runs as GraphQL gives them, and their conversion to the core's types.

use serde::Deserialize;
use thatch_core::base::time::Time;
use thatch_core::github::ci::check::{Check, CheckDetails, Creator, Origin};
use thatch_core::github::ci::commit::{Commit, HiddenChecks};
use thatch_core::github::ci::run::{Attempt, RestFields, Run};
use thatch_core::github::names::{AppId, CheckId, Label, Link, RunId, Sha, Word, WorkflowId};

use super::pull::PullRequest;
use super::{Account, Nodes};

/// GraphQL's `Commit`, which a query selects as `object`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    pub oid: Sha,
    status_check_rollup: Option<Rollup>,
    check_suites: Option<Nodes<ListedSuite>>,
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

/// A legacy commit status, from either API.
#[derive(Deserialize)]
pub struct Status {
    context: Label,
    state: Word,
    #[serde(alias = "createdAt")]
    created_at: Option<Time>,
    #[serde(alias = "targetUrl", default)]
    target_url: Link,
    #[serde(alias = "avatarUrl", default)]
    avatar_url: Link,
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

/// The status and conclusion of a check, a check suite or a run, from either API.
#[derive(Clone, Deserialize)]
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

/// An entry of the commit's list of check suites, which has the fields that REST gives for its run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedSuite {
    #[serde(flatten)]
    suite: Suite,
    created_at: Time,
    updated_at: Time,
    creator: Option<Account>,
    branch: Option<Branch>,
}

#[derive(Deserialize)]
struct Branch {
    name: String,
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
    /// The path of its page, which ends in the name of its file.
    #[serde(default)]
    resource_path: String,
}

impl Object {
    /// Converts the commit. `are_checks_hidden` says that the token was refused its checks.
    pub fn commit(&self, are_checks_hidden: bool) -> Commit {
        let rollup = self.status_check_rollup.as_ref();
        let mut commit = Commit::new(self.oid.clone());
        commit.hidden = are_checks_hidden.then(|| rollup.map(Rollup::hidden).unwrap_or_default());
        for context in rollup.iter().flat_map(|rollup| rollup.contexts.nodes.iter().flatten()) {
            match context {
                Context::StatusContext(status) => commit.checks.push(status.check()),
                Context::CheckRun(check) => {
                    commit.checks.push(check.check());
                    if let Some(run) = check.check_suite.run(&self.oid) {
                        commit.add_run(Run { is_in_rollup: true, ..run });
                    }
                }
            }
        }
        for suite in self.check_suites.iter().flat_map(Nodes::iter) {
            if let Some(run) = suite.run(&self.oid) {
                commit.add_run(run);
            }
        }
        commit
    }
}

impl Rollup {
    fn hidden(&self) -> HiddenChecks {
        const BAD: [&str; 6] =
            ["failure", "cancelled", "timed_out", "startup_failure", "stale", "action_required"];
        const LIVE: [&str; 4] = ["queued", "in_progress", "waiting", "pending"];
        let count = |states: &[&str]| {
            let counts = self.contexts.check_run_counts_by_state.iter().flatten();
            counts
                .filter(|entry| states.contains(&entry.state.as_str()))
                .map(|entry| entry.count)
                .sum()
        };
        HiddenChecks { overall: self.state.clone(), bad: count(&BAD), live: count(&LIVE) }
    }
}

impl State {
    /// Returns the conclusion, if the status is `completed`. An old conclusion can outlast the
    /// start of a re-run.
    pub fn conclusion(&self) -> Option<Word> {
        self.conclusion.clone().filter(|_| self.is("completed"))
    }

    /// Returns whether the status is `status`.
    pub fn is(&self, status: &str) -> bool {
        self.status.as_ref().is_some_and(|own| own.as_str() == status)
    }
}

impl Status {
    /// Converts the status to a result.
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
            details: CheckDetails { creator: self.creator(), ..CheckDetails::default() },
        }
    }

    /// Works out who created the status from the URL of its avatar. Neither API gives a status's
    /// app in any other way.
    fn creator(&self) -> Creator {
        // The path ends in `in/ID` for a GitHub App, `u/ID` for a user or `oa/ID` for an OAuth app.
        let mut from_the_end = self.avatar_url.as_str().rsplit('/');
        match (from_the_end.next().and_then(|id| id.parse().ok()), from_the_end.next()) {
            (Some(id), Some("in")) => Creator::App(AppId(id)),
            (Some(_), Some("u" | "oa")) => Creator::NoApp,
            _ => Creator::Unknown,
        }
    }
}

impl CheckRun {
    fn check(&self) -> Check {
        let Suite { state: suite, app, workflow_run: run } = &self.check_suite;
        let is_requested_again = run.is_none() && suite.is("queued");
        let app = app.as_ref().and_then(|app| app.database_id);
        Check {
            workflow: run.as_ref().map(|run| run.workflow.name.clone()),
            name: self.name.clone(),
            origin: match run {
                Some(run) => Origin::Job(run.database_id, self.database_id),
                None => Origin::App(app, self.database_id),
            },
            conclusion: self.state.conclusion().filter(|_| !is_requested_again),
            is_running: self.state.is("in_progress"),
            url: self.permalink.clone(),
            began: self.started_at,
            ended: self.completed_at,
            details: CheckDetails {
                creator: app.map_or(Creator::Unknown, Creator::App),
                is_waiting: self.state.is("waiting"),
                never_began: false,
            },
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
            is_in_rollup: false,
            awaits_reviewer: false,
            listed: None,
        })
    }
}

impl ListedSuite {
    fn run(&self, sha: &Sha) -> Option<Run> {
        let run = self.suite.run(sha)?;
        let page = &self.suite.workflow_run.as_ref()?.workflow.resource_path;
        let actor = self.creator.as_ref().map(|creator| creator.login.clone());
        let ended = run.conclusion.as_ref().map(|_| self.updated_at);
        let listed = RestFields {
            path: format!(".github/workflows/{}", page.rsplit('/').next().unwrap_or_default()),
            git_ref: self.branch.as_ref().map(|branch| branch.name.clone()),
            created: Some(self.created_at),
            latest: Attempt { began: Some(self.created_at), ended, actor: actor.clone() },
            actor,
            ..RestFields::default()
        };
        Some(Run { listed: Some(listed), ..run })
    }
}
