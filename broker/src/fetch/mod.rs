//! The I/O half of each source.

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
use thatch_core::base::time::Period;
use thatch_core::registry::FetchTask;
use thatch_core::source::{Reading, Source};
use thatch_core::{Code, Error, Result};
use tokio::time::timeout;

use crate::job::Jobs;
use crate::opencode::{Service, Services};
use crate::system::changes::Changes;
use crate::system::home::Home;
use crate::system::namespace;
use crate::system::panics::contain;
use crate::system::process::other;

/// Past its time limit, a fetcher that keeps to it itself may still say what it saw.
const LAST_WORD: Period = Period::millis(500);

/// What fetches share.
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

    /// Looks once. Dropping the future stops the look.
    pub async fn fetch(&self, task: &FetchTask) -> Result<Reading> {
        let look = contain(self.look(task));
        let Some(limit) = task.time_limit else { return look.await };
        let timed_out = |_| Err(Error::new(Code::Timeout, "timed out in the first look"));
        timeout((limit + LAST_WORD).into(), look).await.unwrap_or_else(timed_out)
    }

    /// Refuses a watch that depends on a process which cannot be seen from here.
    pub fn check_while_pids(&self, task: &FetchTask) -> Result<()> {
        task.while_pids.iter().try_for_each(|process| pid::look(process).map(drop))
    }

    /// The larger futures are boxed, so that each watch holds room for its own kind only.
    async fn look(&self, task: &FetchTask) -> Result<Reading> {
        #[cfg(test)]
        plant_bug(task);
        if let Some(origin) = &task.origin {
            Box::pin(namespace::check(origin, &task.source)).await?;
        }
        Ok(match &task.source {
            Source::Command(command) => Reading::Command(command::look(command, task).await?),
            Source::Job(_) => Reading::Job(self.jobs.look(&task.watch)?),
            Source::Pid(pid) => Reading::Pid { is_running: pid::look(&pid.process)? },
            Source::File(file) => Reading::File(file::look(file).await?),
            Source::Port(port) => Reading::Port(port::look(&port.address).await?),
            Source::Http(http) => Reading::Http(Box::pin(self.http.look(http, &task.env)).await?),
            Source::Run(run) => {
                Reading::Run(Box::pin(run::look(&*self.service(task)?, run)).await?)
            }
            Source::Fan(fan) => {
                Reading::Fan(Box::pin(fan::look(&*self.service(task)?, fan)).await?)
            }
            Source::Pr(_) | Source::Branch(_) | Source::Ci(_) => {
                let query = task.source.github_query().expect("these are on GitHub");
                Reading::GitHub(Box::pin(github::look(&self.github, &query, task)).await?)
            }
        })
    }

    /// Calls `nudge` whenever the source may have changed, until it is dropped.
    pub async fn listen(&self, task: &FetchTask, nudge: impl Fn()) {
        match &task.source {
            Source::Job(_) => self.jobs.end_of(&task.watch).map(|()| nudge()).await,
            Source::Pid(pid) => other::end_of(&pid.process).map(|()| nudge()).await,
            Source::File(file) => self.changes.follow(file.path.as_path(), nudge).await,
            source => {
                let threads: Vec<_> = source.runs().into_iter().map(|run| &run.thread).collect();
                if let Ok(service) = self.service(task) {
                    service.events().follow(&threads, nudge).await;
                }
            }
        }
    }

    pub async fn stop_work(&self, task: &FetchTask) {
        if let Source::Job(_) = task.source {
            self.jobs.ask_to_stop(&task.watch).await;
        }
        for run in task.source.runs() {
            let stop = async { Ok::<_, Error>(self.service(task)?.stop(&run.thread).await?) };
            if stop.await.is_err() {
                tracing::warn!(thread = %run.thread, "could not interrupt an abandoned run");
            }
        }
    }

    /// That of the task's runs.
    fn service(&self, task: &FetchTask) -> Result<Rc<Service>> {
        let runs = task.source.runs();
        let run = runs.first().ok_or_else(|| Error::new(Code::Other, "the source has no run"))?;
        self.opencode.get(&run.service, &task.env)
    }

    pub fn reconnect(&self) {
        self.opencode.reconnect();
    }
}

/// The fetcher of a file named `bug` panics, after its baseline.
#[cfg(test)]
fn plant_bug(task: &FetchTask) {
    let Source::File(file) = &task.source else { return };
    assert!(file.snapshot.is_none() || !file.path.as_path().ends_with("bug"), "a planted bug");
}
