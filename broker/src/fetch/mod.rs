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
use thatch_core::registry::Errand;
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
    pub async fn fetch(&self, errand: &Errand) -> Result<Reading> {
        let look = contain(self.look(errand));
        let Some(limit) = errand.time_limit else { return look.await };
        let timed_out = |_| Err(Error::new(Code::Timeout, "timed out in the first look"));
        timeout((limit + LAST_WORD).into(), look).await.unwrap_or_else(timed_out)
    }

    /// Refuses a watch that depends on a process which cannot be seen from here.
    pub fn check_while_pids(&self, errand: &Errand) -> Result<()> {
        errand.while_pids.iter().try_for_each(|process| pid::look(process).map(drop))
    }

    /// The larger futures are boxed, so that each watch holds room for its own kind only.
    async fn look(&self, errand: &Errand) -> Result<Reading> {
        #[cfg(test)]
        plant_bug(errand);
        if let Some(origin) = &errand.origin {
            Box::pin(namespace::check(origin, &errand.source)).await?;
        }
        Ok(match &errand.source {
            Source::Command(command) => Reading::Command(command::look(command, errand).await?),
            Source::Job(_) => Reading::Job(self.jobs.look(&errand.watch)?),
            Source::Pid(pid) => Reading::Pid { is_running: pid::look(&pid.process)? },
            Source::File(file) => Reading::File(file::look(file).await?),
            Source::Port(port) => Reading::Port(port::look(&port.address).await?),
            Source::Http(http) => Reading::Http(Box::pin(self.http.look(http, &errand.env)).await?),
            Source::Run(run) => {
                Reading::Run(Box::pin(run::look(&*self.service(errand)?, run)).await?)
            }
            Source::Fan(fan) => {
                Reading::Fan(Box::pin(fan::look(&*self.service(errand)?, fan)).await?)
            }
            Source::Pr(_) | Source::Branch(_) | Source::Ci(_) => {
                let interest = errand.source.interest().expect("these are on GitHub");
                Reading::GitHub(Box::pin(github::look(&self.github, &interest, errand)).await?)
            }
        })
    }

    /// Calls `nudge` whenever the source may have changed, until it is dropped.
    pub async fn listen(&self, errand: &Errand, nudge: impl Fn()) {
        match &errand.source {
            Source::Job(_) => self.jobs.end_of(&errand.watch).map(|()| nudge()).await,
            Source::Pid(pid) => other::end_of(&pid.process).map(|()| nudge()).await,
            Source::File(file) => self.changes.follow(file.path.as_path(), nudge).await,
            source => {
                let threads: Vec<_> = source.runs().into_iter().map(|run| &run.thread).collect();
                if let Ok(service) = self.service(errand) {
                    service.events().follow(&threads, nudge).await;
                }
            }
        }
    }

    pub async fn stop_work(&self, errand: &Errand) {
        if let Source::Job(_) = errand.source {
            self.jobs.ask_to_stop(&errand.watch).await;
        }
        for run in errand.source.runs() {
            let stop = async { Ok::<_, Error>(self.service(errand)?.stop(&run.thread).await?) };
            if stop.await.is_err() {
                tracing::warn!(thread = %run.thread, "could not interrupt an abandoned run");
            }
        }
    }

    /// That of the errand's runs.
    fn service(&self, errand: &Errand) -> Result<Rc<Service>> {
        let runs = errand.source.runs();
        let run = runs.first().ok_or_else(|| Error::new(Code::Other, "the source has no run"))?;
        self.opencode.get(&run.service, &errand.env)
    }

    pub fn reconnect(&self) {
        self.opencode.reconnect();
    }
}

/// The fetcher of a file named `bug` panics, after its baseline.
#[cfg(test)]
fn plant_bug(errand: &Errand) {
    let Source::File(file) = &errand.source else { return };
    assert!(file.snapshot.is_none() || !file.path.as_path().ends_with("bug"), "a planted bug");
}
