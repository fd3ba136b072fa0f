//! The I/O half of each source.

mod command;
mod github;
mod run;
mod worktree;

use thatch_core::Result;
use thatch_core::registry::Errand;
use thatch_core::source::{Reading, Source};

use crate::github::Clients;
use crate::opencode::Services;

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
                let service = self.opencode.get(&run.service, &errand.env)?;
                Reading::Run(Box::pin(run::look(&service, run)).await?)
            }
            Source::Pr(_) | Source::Branch(_) | Source::Ci(_) => {
                let interest = errand.source.interest().expect("these are on GitHub");
                Reading::GitHub(Box::pin(github::look(&self.github, &interest, errand)).await?)
            }
        })
    }

    /// Calls `nudge` whenever the source may have changed, until it is dropped.
    pub async fn listen(&self, errand: &Errand, nudge: impl Fn()) {
        if let Source::Run(run) = &errand.source
            && let Ok(service) = self.opencode.get(&run.service, &errand.env)
        {
            service.events().follow(&run.thread, nudge).await;
        }
    }

    pub async fn stop_work(&self, errand: &Errand) {
        if let Source::Run(run) = &errand.source
            && let Ok(service) = self.opencode.get(&run.service, &errand.env)
            && service.interrupt(&run.thread).await.is_err()
        {
            tracing::warn!(thread = %run.thread, "could not interrupt an abandoned run");
        }
    }

    pub fn reconnect(&self) {
        self.opencode.reconnect();
    }
}
