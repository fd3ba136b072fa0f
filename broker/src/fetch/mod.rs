//! The I/O half of each source: fetching it, subscribing to its changes, and stopping its work.

mod command;
mod fan;
mod file;
mod github;
mod http;
mod pid;
mod port;
mod run;

use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use thatch_core::base::time::Period;
use thatch_core::github::state::GitHubReading;
use thatch_core::registry::FetchTask;
use thatch_core::source::github::OnGitHub;
use thatch_core::source::run::Run;
use thatch_core::source::{Reading, Source};
use thatch_core::{Code, Error, Result};
use tokio::time::timeout;

use crate::job::Jobs;
use crate::opencode::{Service, Services};
use crate::system::changes::Changes;
use crate::system::home::Home;
use crate::system::panics::contain;
use crate::system::process::other;
use crate::system::{namespace, pane};

/// How long past its time limit a fetch gets, so that one which keeps to the limit itself can still
/// say what it saw.
const TIME_LIMIT_MARGIN: Period = Period::millis(500);

/// The clients and subscriptions that all fetches share.
pub struct Fetchers {
    pub opencode: Services,
    pub github: crate::github::Clients,
    pub jobs: Jobs,
    http: http::Clients,
    changes: Changes,
}

impl Fetchers {
    pub fn new(home: &Home) -> Self {
        let (opencode, github, http, changes) = Default::default();
        Self { opencode, github, jobs: Jobs::new(home), http, changes }
    }

    /// Fetches the source once. Dropping the future stops the fetch.
    pub async fn fetch(&self, task: &FetchTask) -> Result<Reading> {
        let fetch = contain(self.fetch_source(task));
        let Some(limit) = task.time_limit else { return fetch.await };
        let timed_out = |_| Err(Error::new(Code::Timeout, "timed out in the first look"));
        timeout((limit + TIME_LIMIT_MARGIN).into(), fetch).await.unwrap_or_else(timed_out)
    }

    /// Refuses a watch that depends on a process which cannot be seen from here.
    pub fn check_while_pids(&self, task: &FetchTask) -> Result<()> {
        task.while_pids.iter().try_for_each(|process| pid::is_running(process).map(drop))
    }

    /// Calls `on_change` whenever the source may have changed, until the future is dropped.
    pub async fn subscribe(&self, task: &FetchTask, on_change: impl Fn()) {
        match &task.source {
            Source::Job(_) => self.jobs.wait_for_keeper(&task.watch).map(|()| on_change()).await,
            Source::Pid(pid) => other::wait_for_exit(&pid.spec.process).map(|()| on_change()).await,
            Source::File(file) => file::subscribe(file, &self.changes, on_change).await,
            Source::Run(_) | Source::Fan(_) => {
                let runs = task.source.runs();
                let threads: Vec<_> = runs.iter().map(|run| &run.thread).collect();
                if let Ok(service) = self.service(task) {
                    service.events().subscribe(&threads, on_change).await;
                }
            }
            Source::Command(_) | Source::Port(_) | Source::Http(_) => {}
            Source::Pr(_) | Source::Branch(_) | Source::Ci(_) => {}
            Source::All(_) | Source::Time(_) => {}
        }
    }

    /// Stops the source's job or runs.
    pub async fn stop_work(&self, task: &FetchTask) {
        match &task.source {
            Source::Job(_) => self.jobs.ask_to_stop(&task.watch).await,
            Source::Run(_) | Source::Fan(_) => {
                for run in task.source.runs() {
                    if self.interrupt(task, run).await.is_err() {
                        tracing::warn!(thread = %run.thread, "could not interrupt an abandoned run");
                    }
                }
            }
            Source::Command(_) | Source::Pid(_) | Source::File(_) | Source::Port(_) => {}
            Source::Http(_) | Source::Pr(_) | Source::Branch(_) | Source::Ci(_) => {}
            Source::All(_) | Source::Time(_) => {}
        }
    }

    /// Closes the tmux panes of the source's runs.
    pub async fn clean_up(&self, task: &FetchTask) {
        let panes = task.source.runs().into_iter().flat_map(|run| run.panes.clone());
        join_all(panes.map(pane::close)).await;
    }

    /// Opens the event streams again.
    pub fn reconnect(&self) {
        self.opencode.reconnect();
    }

    async fn fetch_source(&self, task: &FetchTask) -> Result<Reading> {
        #[cfg(test)]
        plant_bug(task);
        // The larger futures are boxed, so that each watch holds room for its own kind only.
        if let Some(origin) = &task.origin {
            Box::pin(namespace::check(origin, &task.source)).await?;
        }
        Ok(match &task.source {
            Source::Command(command) => Reading::Command(command::fetch(command, task).await?),
            Source::Job(_) => Reading::Job(self.jobs.fetch(&task.watch)?),
            Source::Pid(pid) => Reading::Pid(pid::is_running(&pid.spec.process)?),
            Source::File(file) => Reading::File(file::fetch(file, &self.changes).await?.into()),
            Source::All(_) => Reading::All(()),
            Source::Time(_) => Reading::Time(crate::now()),
            Source::Port(port) => Reading::Port(port::fetch(&port.spec.address).await?),
            Source::Http(http) => Reading::Http(Box::pin(self.http.fetch(http, &task.env)).await?),
            Source::Run(run) => {
                Reading::Run(Box::pin(run::fetch(&*self.service(task)?, run)).await?)
            }
            Source::Fan(fan) => {
                Reading::Fan(Box::pin(fan::fetch(&*self.service(task)?, fan, &task.env)).await?)
            }
            Source::Pr(pr) => Reading::Pr(self.fetch_github(pr.as_ref(), task).await?),
            Source::Branch(branch) => {
                Reading::Branch(self.fetch_github(branch.as_ref(), task).await?)
            }
            Source::Ci(ci) => Reading::Ci(self.fetch_github(ci.as_ref(), task).await?),
        })
    }

    async fn fetch_github(&self, source: &dyn OnGitHub, task: &FetchTask) -> Result<GitHubReading> {
        Box::pin(github::fetch(&self.github, &source.query(), task)).await
    }

    async fn interrupt(&self, task: &FetchTask, run: &Run) -> Result<bool> {
        Ok(self.service(task)?.stop(&run.thread).await?)
    }

    /// Returns the client of the OpenCode service that the task's runs are on.
    fn service(&self, task: &FetchTask) -> Result<Rc<Service>> {
        let runs = task.source.runs();
        let run = runs.first().ok_or_else(|| Error::new(Code::Other, "the source has no run"))?;
        self.opencode.get(&run.service, &task.env)
    }
}

/// Makes every fetch of a file named `bug` panic, after its baseline.
#[cfg(test)]
fn plant_bug(task: &FetchTask) {
    let Source::File(file) = &task.source else { return };
    assert!(file.snapshot.is_none() || !file.spec.path.as_path().ends_with("bug"), "a planted bug");
}
