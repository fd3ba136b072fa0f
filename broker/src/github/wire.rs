//! GraphQL's answer about one subject, turned into a [`Sight`]. Titles and bodies end here.

use std::collections::BTreeMap;

use serde::Deserialize;
use thatch_core::github::ci::check::{Check, Origin, Run};
use thatch_core::github::names::*;
use thatch_core::github::sight::{Approval, Commit, Hidden, Pull, PullState, Sight};
use thatch_core::github::talk::Talk;
use thatch_core::github::target::Target;
use thatch_core::time::Time;
use thatch_core::{Code, Error, Result};

use super::graphql::{Problem, Reply};

#[derive(Deserialize)]
pub(super) struct Nodes<T> {
    nodes: Vec<Option<T>>,
}

impl<T> Default for Nodes<T> {
    fn default() -> Self {
        Self { nodes: Vec::new() }
    }
}

impl<T> Nodes<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.nodes.iter().flatten()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    name_with_owner: String,
    pull_request: Option<PullRequest>,
    r#ref: Option<Ref>,
    object: Option<Object>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ref {
    ref_update_rule: Option<Protection>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Protection {
    required_status_check_contexts: Option<Vec<Option<Label>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullRequest {
    number: PullNumber,
    url: Link,
    state: PullState,
    is_draft: bool,
    title: String,
    body: String,
    head_ref_oid: Sha,
    base_ref_name: RefName,
    base_ref: Option<Ref>,
    mergeable: Word,
    review_decision: Option<Approval>,
    is_in_merge_queue: bool,
    merge_commit: Option<Oid>,
    #[serde(default)]
    timeline_items: Nodes<Ejection>,
    latest_opinionated_reviews: Option<Nodes<Opinion>>,
    #[serde(default)]
    comments: Nodes<Post>,
    reviews: Option<Nodes<Post>>,
    #[serde(default)]
    review_threads: Nodes<Thread>,
}

#[derive(Deserialize)]
pub(super) struct Oid {
    pub oid: Sha,
}

#[derive(Deserialize)]
struct Ejection {
    id: NodeId,
    reason: Option<Word>,
}

#[derive(Deserialize)]
struct Opinion {
    state: Approval,
}

#[derive(Deserialize)]
struct Post {
    id: NodeId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: NodeId,
    is_resolved: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Object {
    oid: Sha,
    status_check_rollup: Option<Rollup>,
    associated_pull_requests: Option<Nodes<PullRequest>>,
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
pub(super) struct Status {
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
pub(super) struct State {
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

pub(super) fn sight(mut part: Reply, target: &Target, at: Time) -> Result<Sight> {
    let hides_checks = |problem: &mut Problem| {
        problem.code() == Code::Unauthorized && problem.is_below("statusCheckRollup")
    };
    let are_checks_hidden = part.problems.extract_if(.., hides_checks).count() > 0;
    let repository: Repository = part.take("").map_err(|error| explained(error, target))?;
    let Repository { name_with_owner, pull_request, r#ref, object } = repository;

    let of_commit = object.iter().flat_map(|object| {
        let pulls = object.associated_pull_requests.iter().flat_map(Nodes::iter);
        pulls.filter(|pull| pull.state == PullState::Open && pull.head_ref_oid == object.oid)
    });
    let pull = pull_request.as_ref().or(of_commit.last());
    let governing = pull.map_or(r#ref, |pull| pull.base_ref.clone());
    let required = governing.and_then(|of| of.ref_update_rule?.required_status_check_contexts);
    Ok(Sight {
        at,
        target: Target { repo: target.repo.sibling(&name_with_owner)?, ..target.clone() },
        pull: pull.map(PullRequest::pull),
        commit: object.as_ref().map(|object| object.commit(are_checks_hidden)),
        required: required.into_iter().flatten().flatten().collect(),
        talk: pull.map(PullRequest::talk).unwrap_or_default(),
        remarks: Vec::new(),
        branch_runs: Vec::new(),
    })
}

pub(super) fn explained(error: Error, target: &Target) -> Error {
    match error.code {
        Code::NotFound => Error { message: format!("{target} is not found: {error}"), ..error },
        _ => error,
    }
}

impl PullRequest {
    fn pull(&self) -> Pull {
        // There is no decision where the base requires no review.
        let opinions = || {
            self.latest_opinionated_reviews.iter().flat_map(Nodes::iter).map(|review| review.state)
        };
        let approval = self.review_decision.or(opinions().min());
        let approvals = opinions().filter(|&state| state == Approval::Approved).count();
        let ejection = self.timeline_items.iter().last();
        Pull {
            number: self.number,
            url: self.url.clone(),
            state: self.state,
            is_draft: self.is_draft,
            head: self.head_ref_oid.clone(),
            base: self.base_ref_name.clone(),
            merge_commit: self.merge_commit.as_ref().map(|commit| commit.oid.clone()),
            has_conflict: match self.mergeable.as_str() {
                "conflicting" => Some(true),
                "mergeable" => Some(false),
                _ => None,
            },
            approval: approval.unwrap_or(Approval::Pending),
            approvals: self.review_decision.is_none().then_some(approvals),
            description: Digest::of(&(&self.title, &self.body)),
            is_queued: self.is_in_merge_queue,
            ejection: ejection
                .map(|event| (event.id.clone(), event.reason.clone().unwrap_or("unknown".into()))),
        }
    }

    fn talk(&self) -> Talk {
        let posts = self.comments.iter().chain(self.reviews.iter().flat_map(Nodes::iter));
        let threads = |is_resolved| {
            let threads =
                self.review_threads.iter().filter(|thread| thread.is_resolved == is_resolved);
            threads.map(|thread| thread.id.clone()).collect()
        };
        let posts = posts.map(|post| post.id.clone()).collect();
        Talk { posts, resolved_threads: threads(true), open_threads: threads(false) }
    }
}

impl Object {
    fn commit(&self, are_checks_hidden: bool) -> Commit {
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
            has_all_runs: false,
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
