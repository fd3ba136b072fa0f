//! The I/O half of each source.

mod command;
mod fan;
mod github;
mod run;

use std::rc::Rc;

use thatch_core::registry::Errand;
use thatch_core::source::{Reading, Source};
use thatch_core::{Code, Error, Result};

use crate::github::Clients;
use crate::opencode::{Service, Services};

/// What fetches share.
#[derive(Default)]
pub struct Fetchers {
    pub opencode: Services,
    github: Clients,
}

impl Fetchers {
    /// Looks once. Dropping the future stops the look.
    pub async fn fetch(&self, errand: &Errand) -> Result<Reading> {
        Ok(match &errand.source {
            Source::Command(command) => Reading::Command(command::attempt(command, errand).await?),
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
        let threads: Vec<_> = errand.source.runs().into_iter().map(|run| &run.thread).collect();
        if let Ok(service) = self.service(errand) {
            service.events().follow(&threads, nudge).await;
        }
    }

    pub async fn stop_work(&self, errand: &Errand) {
        for run in errand.source.runs() {
            if async { Ok::<_, Error>(self.service(errand)?.stop(&run.thread).await?) }
                .await
                .is_err()
            {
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
