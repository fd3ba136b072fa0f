//! The REST lists that thatch reads: what GraphQL lacks, and what is cheap to keep asking.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use thatch_core::github::ci::check::{Check, Listed, Origin, Run};
use thatch_core::github::ci::tracker::{Finished, Probe};
use thatch_core::github::names::{CheckId, Label, Link, RefName, RunId, Sha, Word, WorkflowId};
use thatch_core::github::pace;
use thatch_core::github::repo::Repo;
use thatch_core::time::Time;
use thatch_core::{Code, Error, Result};

use super::Client;
use super::cache::Terms;
use super::wire::{State, Status};
use crate::now;

const PAGE: usize = 100;
/// GitHub gives no more than this many runs of a filtered list.
const MOST_ITEMS: usize = 1000;
/// Beyond this many, probes would crowd GitHub's limit on requests, and a shared query is cheaper.
const MOST_PROBES: usize = 8;

/// When each probe was last wanted.
#[derive(Default)]
pub(super) struct Probes(RefCell<HashMap<(Sha, Probe), Time>>);

/// One repository's lists, on one look's terms.
pub struct Rest<'a> {
    pub client: &'a Client,
    pub repo: &'a Repo,
    pub terms: Terms,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum List<T> {
    Bare(Vec<T>),
    Named {
        #[serde(alias = "workflow_runs", alias = "check_runs", alias = "jobs", alias = "statuses")]
        items: Vec<T>,
    },
}

impl<T> List<T> {
    fn items(&self) -> &[T] {
        let (Self::Bare(items) | Self::Named { items }) = self;
        items
    }
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: RunId,
    workflow_id: WorkflowId,
    name: Option<Label>,
    path: String,
    event: Word,
    #[serde(flatten)]
    state: State,
    html_url: Link,
    head_sha: Sha,
    head_branch: Option<String>,
    run_attempt: Option<u32>,
    run_started_at: Option<Time>,
    repository: Option<Repository>,
    head_repository: Option<Repository>,
}

#[derive(PartialEq, Deserialize)]
struct Repository {
    id: u64,
}

#[derive(Deserialize)]
struct Job {
    id: CheckId,
    name: Label,
    #[serde(flatten)]
    state: State,
    #[serde(default)]
    html_url: Link,
    started_at: Option<Time>,
    completed_at: Option<Time>,
}

impl Client {
    /// Notes that these are wanted, and says whether there are few enough in all to make them.
    pub fn has_room_for(&self, sha: &Sha, probes: &[Probe]) -> bool {
        let (mut wanted, now) = (self.probes.0.borrow_mut(), now());
        wanted.retain(|_, last| now.since(*last) < pace::HEARTBEAT);
        wanted.extend(probes.iter().map(|&probe| ((sha.clone(), probe), now)));
        wanted.len() <= MOST_PROBES
    }
}

impl Rest<'_> {
    /// Also those that have no jobs, which GraphQL does not show.
    pub async fn runs(&self, sha: &Sha) -> Result<Vec<Run>> {
        self.runs_of(("head_sha", sha.to_string()), None).await
    }

    /// Newest first, back to `oldest`, or else one page.
    pub async fn branch_runs(&self, branch: &RefName, oldest: Option<RunId>) -> Result<Vec<Run>> {
        self.runs_of(("branch", branch.to_string()), oldest.or(Some(RunId(u64::MAX)))).await
    }

    async fn runs_of(&self, filter: (&str, String), oldest: Option<RunId>) -> Result<Vec<Run>> {
        let is_enough = |runs: &[Run]| {
            runs.len() >= MOST_ITEMS || runs.iter().any(|run| Some(run.id) <= oldest)
        };
        or_none(self.list(&["actions", "runs"], &[filter], WorkflowRun::run, is_enough).await)
    }

    pub async fn jobs(&self, run: &Run) -> Result<Vec<Check>> {
        let check = |job: &Job| Check {
            workflow: Some(run.name.clone()),
            name: job.name.clone(),
            origin: Origin::Job(run.id, job.id),
            conclusion: job.state.conclusion(),
            is_running: job.state.is("in_progress"),
            url: job.html_url.clone(),
            began: job.started_at,
            ended: job.completed_at,
        };
        self.list(&["actions", "runs", &run.id.to_string(), "jobs"], &[], check, |_| false).await
    }

    pub async fn statuses(&self, sha: &Sha) -> Result<Vec<Check>> {
        self.list(&["commits", sha.as_str(), "status"], &[], Status::check, |_| false).await
    }

    pub(super) fn url(&self, path: &[&str], parameters: &[(&str, String)]) -> Url {
        let path = [&["repos", self.repo.owner(), self.repo.name()], path].concat();
        self.client.access.api.rest(&path, parameters)
    }

    /// Only what has finished is listed, so that a job's start does not change the answer.
    pub async fn probe(&self, sha: &Sha, probe: Probe) -> Result<Vec<Finished>> {
        let completed = ("status", "completed".to_owned());
        match probe {
            Probe::Runs => {
                let filter = [("head_sha", sha.to_string()), completed];
                self.list(
                    &["actions", "runs"],
                    &filter,
                    |run: &WorkflowRun| Finished::Run(run.id),
                    |_| false,
                )
                .await
            }
            Probe::Checks(app) => {
                let filter: Vec<_> = app
                    .map(|app| ("app_id", app.to_string()))
                    .into_iter()
                    .chain([completed])
                    .collect();
                let path = ["commits", sha.as_str(), "check-runs"];
                self.list(&path, &filter, |check: &Job| Finished::Check(check.id), |_| false).await
            }
            Probe::Statuses => {
                let done = self
                    .statuses(sha)
                    .await?
                    .into_iter()
                    .filter(|status| status.conclusion.is_some());
                Ok(done.map(|status| Finished::Status(status.name)).collect())
            }
        }
    }

    /// Pages are counted here, so that no address from an answer is ever followed.
    pub(super) async fn list<T: DeserializeOwned + 'static, Item>(
        &self,
        path: &[&str],
        filter: &[(&str, String)],
        convert: impl Fn(&T) -> Item,
        is_enough: impl Fn(&[Item]) -> bool,
    ) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for page in 1..=MOST_ITEMS / PAGE {
            let paging = [("per_page", PAGE.to_string()), ("page", page.to_string())];
            let url = self.url(path, &[filter, &paging].concat());
            let list: Rc<List<T>> = self.client.get(url, self.terms).await?;
            items.extend(list.items().iter().map(&convert));
            if list.items().len() < PAGE || is_enough(&items) {
                return Ok(items);
            }
        }
        Err(Error::new(Code::Limit, "a list on GitHub has 1,000 items or more"))
    }
}

/// A server may lack rulesets or Actions, and a free plan refuses to speak of rules.
pub(super) fn is_absence(error: &Error) -> bool {
    error.code == Code::NotFound || error.message.contains("Upgrade to")
}

pub(super) fn or_none<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    list.or_else(|error| if is_absence(&error) { Ok(Vec::new()) } else { Err(error) })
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
            listed: Some(Listed {
                path: self.path.clone(),
                git_ref: self.head_branch.clone(),
                is_from_fork: self.head_repository != self.repository,
                attempt: self.run_attempt.unwrap_or(1),
                began: self.run_started_at,
            }),
        }
    }
}
