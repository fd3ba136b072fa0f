//! Reads workflow runs, their jobs and their pending deployments from the REST API.

use std::rc::Rc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use thatch_core::base::time::{Period, Time};
use thatch_core::github::ci::check::{Check, CheckDetails, Origin};
use thatch_core::github::ci::counting::OWN_EVENTS;
use thatch_core::github::ci::run::{Attempt, Deployment, RestFields, Run};
use thatch_core::github::names::{CheckId, Label, Link, RefName, RunId, Sha, Word, WorkflowId};
use thatch_core::{Code, Error, Result};

use super::rest::{MAX_LIST_ITEMS, Rest, empty_if_unavailable};
use super::wire::{Account, State};

/// How many earlier attempts of a run are read: all that GitHub allows.
const MAX_EARLIER_ATTEMPTS: usize = 50;

#[derive(Clone, Deserialize)]
struct WorkflowRun {
    id: RunId,
    workflow_id: WorkflowId,
    name: Option<Label>,
    display_title: Option<Label>,
    #[serde(default)]
    path: String,
    event: Word,
    #[serde(flatten)]
    state: State,
    html_url: Link,
    head_sha: Sha,
    head_branch: Option<String>,
    run_attempt: Option<u32>,
    created_at: Option<Time>,
    updated_at: Option<Time>,
    run_started_at: Option<Time>,
    actor: Option<Account>,
    triggering_actor: Option<Account>,
    repository: Option<Repository>,
    head_repository: Option<Repository>,
}

#[derive(Deserialize)]
struct Workflow {
    name: Label,
}

#[derive(Clone, PartialEq, Deserialize)]
struct Repository {
    id: u64,
}

/// A job, or a check run, which has the same fields except for the steps.
#[derive(Deserialize)]
pub(super) struct Job {
    pub id: CheckId,
    name: Label,
    #[serde(flatten)]
    state: State,
    #[serde(default)]
    html_url: Link,
    started_at: Option<Time>,
    completed_at: Option<Time>,
    steps: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct PendingDeployment {
    /// The length of the environment's wait timer, in minutes.
    #[serde(default)]
    wait_timer: u64,
    wait_timer_started_at: Option<Time>,
    #[serde(default)]
    reviewers: Vec<IgnoredAny>,
}

impl Rest<'_> {
    /// Reads every run of the commit, including those that its status check rollup does not show.
    pub async fn runs(&self, sha: &Sha) -> Result<Vec<Run>> {
        let of_commit = ("head_sha", sha.to_string());
        let mut runs = self.runs_of(std::slice::from_ref(&of_commit), None).await?;
        // The commit's own runs are the oldest, so they are the ones that a full list lacks.
        if runs.len() >= MAX_LIST_ITEMS {
            for event in OWN_EVENTS {
                let filter = [of_commit.clone(), ("event", event.to_owned())];
                runs.extend(self.runs_of(&filter, None).await?);
            }
        }
        Ok(runs)
    }

    /// Reads the branch's runs, newest first, as far back as `oldest`. Without that, it reads one
    /// page.
    pub async fn branch_runs(&self, branch: &RefName, oldest: Option<RunId>) -> Result<Vec<Run>> {
        self.runs_of(&[("branch", branch.to_string())], oldest.or(Some(RunId(u64::MAX)))).await
    }

    /// Reads the runs that match `filter`, newest first, as far back as `oldest` if that is given.
    pub(super) async fn runs_of(
        &self,
        filter: &[(&str, String)],
        oldest: Option<RunId>,
    ) -> Result<Vec<Run>> {
        let is_enough = |runs: &[WorkflowRun]| {
            runs.len() >= MAX_LIST_ITEMS || runs.iter().any(|run| Some(run.id) <= oldest)
        };
        let filter = [filter, &[("exclude_pull_requests", "true".to_owned())]].concat();
        let listed = self.list(&["actions", "runs"], &filter, WorkflowRun::clone, is_enough).await;
        let mut runs = Vec::new();
        for run in empty_if_unavailable(listed)? {
            runs.push(self.with_workflow_name(&run).await?);
        }
        Ok(runs)
    }

    /// Converts a run, making sure that it is named after its workflow. With `run-name`, GitHub
    /// gives a run's title as its name, and a stranger may have written that.
    async fn with_workflow_name(&self, run: &WorkflowRun) -> Result<Run> {
        if run.name.is_none() || run.name != run.display_title {
            return Ok(run.run());
        }
        let path = ["actions", "workflows", &run.workflow_id.to_string()];
        let name = match self.for_settings().get::<Workflow>(&path).await {
            Ok(workflow) => workflow.name.clone(),
            // The workflow is another repository's, or has been deleted.
            Err(error) if error.code == Code::NotFound => (&run.path).into(),
            Err(error) => return Err(error),
        };
        Ok(Run { name, ..run.run() })
    }

    /// Reads one run by its id, which is up to date even when the lists are not.
    pub async fn run(&self, id: RunId) -> Result<Run> {
        match self.get::<WorkflowRun>(&["actions", "runs", &id.to_string()]).await {
            Ok(run) => self.with_workflow_name(&run).await,
            Err(error) if error.code == Code::NotFound => {
                Err(Error::new(Code::NotFound, format!("{} has no run {id}: {error}", self.repo))
                    .hint("check the id, --repo, and that the token can see the repository"))
            }
            Err(error) => Err(error),
        }
    }

    /// Reads the attempts before the run's latest, oldest first.
    pub async fn earlier_attempts(&self, run: &Run) -> Result<Vec<Attempt>> {
        let latest = run.listed.as_ref().map_or(1, |listed| listed.attempt);
        let mut attempts = Vec::new();
        for number in (1..latest).take(MAX_EARLIER_ATTEMPTS) {
            let path = ["actions", "runs", &run.id.to_string(), "attempts", &number.to_string()];
            let attempt: Rc<WorkflowRun> = self.get(&path).await?;
            attempts.push(attempt.attempt());
        }
        Ok(attempts)
    }

    /// Reads the jobs of the run's latest attempt.
    pub async fn jobs(&self, run: &Run) -> Result<Vec<Check>> {
        let path = ["actions", "runs", &run.id.to_string(), "jobs"];
        self.list(&path, &[], |job: &Job| job.check(run), |_| false).await
    }

    /// Reads the deployments of the run that an environment holds back.
    pub async fn pending_deployments(&self, run: RunId) -> Result<Vec<Deployment>> {
        let path = ["actions", "runs", &run.to_string(), "pending_deployments"];
        let pending = self.get::<Vec<PendingDeployment>>(&path).await;
        empty_if_unavailable(
            pending.map(|all| all.iter().map(PendingDeployment::deployment).collect()),
        )
    }
}

impl WorkflowRun {
    fn run(&self) -> Run {
        Run {
            id: self.id,
            workflow: self.workflow_id,
            name: self.name.clone().unwrap_or_else(|| (&self.path).into()),
            event: self.event.clone(),
            status: self.state.status.clone().unwrap_or_default(),
            conclusion: self.state.conclusion(),
            url: self.html_url.clone(),
            sha: self.head_sha.clone(),
            is_in_rollup: false,
            awaits_reviewer: false,
            listed: Some(RestFields {
                path: self.path.clone(),
                git_ref: self.head_branch.clone(),
                is_from_fork: self.head_repository != self.repository,
                created: self.created_at,
                actor: self.actor.as_ref().map(|actor| actor.login.clone()),
                attempt: self.run_attempt.unwrap_or(1),
                latest: self.attempt(),
                earlier: Vec::new(),
            }),
        }
    }

    fn attempt(&self) -> Attempt {
        Attempt {
            began: self.run_started_at,
            ended: self.state.conclusion().and(self.updated_at),
            actor: self.triggering_actor.as_ref().map(|actor| actor.login.clone()),
        }
    }
}

impl Job {
    fn check(&self, run: &Run) -> Check {
        Check {
            workflow: Some(run.name.clone()),
            name: self.name.clone(),
            origin: Origin::Job(run.id, self.id),
            conclusion: self.state.conclusion(),
            is_running: self.state.is("in_progress"),
            url: self.html_url.clone(),
            began: self.started_at,
            ended: self.completed_at,
            details: CheckDetails {
                is_waiting: self.state.is("waiting"),
                never_began: self.steps.as_ref().is_some_and(Vec::is_empty),
                ..CheckDetails::default()
            },
        }
    }
}

impl PendingDeployment {
    fn deployment(&self) -> Deployment {
        let timer = Period::minutes(self.wait_timer);
        Deployment {
            has_reviewers: !self.reviewers.is_empty(),
            timer_ends: self.wait_timer_started_at.map(|started| started + timer),
        }
    }
}
