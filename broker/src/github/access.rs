//! Tests a token, for `thatch doctor`.

use serde_json::json;
use thatch_core::Result;
use thatch_core::github::quota::Priority;
use thatch_core::github::repo::Repo;
use thatch_core::protocol::health::RateLimit;

use super::Client;

const ACCESS: &str = "query($owner: String!, $name: String!, $isNamed: Boolean!) {
    rateLimit { cost limit remaining resetAt }
    repository(owner: $owner, name: $name) @include(if: $isNamed) { nameWithOwner } }";

impl Client {
    /// Checks that the token works and can see `repo`, and returns its rate limit.
    pub async fn examine(&self, repo: Option<&Repo>) -> Result<Option<RateLimit>> {
        let variables = json!({
            "owner": repo.map_or("", Repo::owner),
            "name": repo.map_or("", Repo::name),
            "isNamed": repo.is_some(),
        });
        self.query(ACCESS, variables, Priority::Urgent).await?.take("/rateLimit")
    }
}
