//! Tries each part that `doctor` asks about, as a watch would.

use thatch_core::Result;
use thatch_core::github::endpoint::Api;
use thatch_core::github::repo::{Host, Repo};
use thatch_core::opencode::locator::Locator;
use thatch_core::protocol::health::{Health, Part};

use super::dispatch::Dispatch;
use crate::github::Freshness;
use crate::now;

impl Dispatch<'_> {
    /// Tries the part, and fails with its problem if it has one.
    pub async fn examine(&self, part: Part) -> Result<Health> {
        let env = &self.caller.env;
        match part {
            Part::Journal => self.hub.examine_journal().map(|()| Health::Working),
            Part::Github { host, repo } => self.examine_github(&host, repo.as_ref()).await,
            Part::Opencode => {
                self.hub.fetchers.opencode.get(&Locator::of(env)?, env)?.examine(env).await
            }
            Part::Route => self.verify_route().await.map(|()| Health::Working),
        }
    }

    async fn examine_github(&self, host: &Host, repo: Option<&Repo>) -> Result<Health> {
        let env = &self.caller.env;
        let api = Api::of(host, env)?;
        let search = api.token_search(host, env);
        let has_variable = search.variables.iter().any(|name| env.text(name).is_some());
        match self.hub.fetchers.github.get(api, host, env, Freshness::Since(now())).await {
            Err(error) if error.code == thatch_core::Code::Unauthorized && !has_variable => {
                Ok(Health::Absent(error))
            }
            client => {
                client?.examine(repo).await.map(Health::Token).map_err(|error| search.advise(error))
            }
        }
    }
}
