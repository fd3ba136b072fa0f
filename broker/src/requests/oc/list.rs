//! Listing models, threads and the tokens that were spent.

use thatch_core::Result;
use thatch_core::base::environment::OsText;
use thatch_core::base::settings::Settings;
use thatch_core::base::time::Time;
use thatch_core::delegation::query;
use thatch_core::opencode::budget::{self, Budget};
use thatch_core::opencode::model::{Model, ModelView};
use thatch_core::opencode::thread::ThreadView;
use thatch_core::protocol::oc::{ListedThread, Threads};

use super::Root;
use crate::now;
use crate::opencode::Service;
use crate::requests::dispatch::Dispatch;

impl Dispatch<'_> {
    pub async fn models(&self) -> Result<Vec<ModelView>> {
        let here = self.caller.resolve(&OsText::default())?;
        let models = self.service().await?.models(&here.to_string()).await?;
        Ok(models.iter().map(Model::offer).collect())
    }

    pub async fn list_threads(&self) -> Result<Threads> {
        let (root, service) = (Root::of(&self.caller).await?, self.service().await?);
        let (all, active) = tokio::try_join!(service.threads(Time::default()), service.active())?;
        let owed =
            self.hub.read(|registry| query::owed_threads(registry, Some(&self.caller.session)));
        let threads = root.select(all.iter().filter(|thread| thread.parent.is_none())).await;
        let listed = threads.into_iter().map(|thread| ListedThread {
            thread: ThreadView::of(thread, &active),
            watched: owed.contains(&thread.id),
        });
        Ok(Threads::of(listed.collect()))
    }

    pub async fn budget(&self) -> Result<Budget> {
        self.read_budget(&*self.service().await?).await
    }

    /// Refuses new work if the caller has a budget of tokens and it is spent.
    pub(super) async fn check_budget(&self, service: &Service) -> Result<()> {
        match Settings::read(&self.caller.env)?.token_budget {
            Some(_) => self.read_budget(service).await?.check(),
            None => Ok(()),
        }
    }

    async fn read_budget(&self, service: &Service) -> Result<Budget> {
        let (session, limit) =
            (&self.caller.session, Settings::read(&self.caller.env)?.token_budget);
        let (recent, active) =
            tokio::try_join!(service.threads(now() - budget::WINDOW), service.active())?;
        let sent_to = self.hub.read(|registry| query::sent_to(registry, session));
        Ok(Budget::of(&recent, &active, (session, &sent_to), limit))
    }
}
