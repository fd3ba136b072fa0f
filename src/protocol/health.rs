//! What `doctor` asks the broker to try, and what comes of it. A problem is an error.

use serde::{Deserialize, Serialize};

use crate::base::time::Time;
use crate::github::repo::{Host, Repo};

/// Something that `doctor` can have tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Journal,
    /// GitHub, with the caller's token, and their repository if they are in one.
    Github {
        host: Host,
        repo: Option<Repo>,
    },
    Opencode,
    /// The caller's route. The answer is the `reach` line that comes before the reply.
    Route,
}

/// How a part is, unless it has a problem.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Working,
    /// It is not running, and starts when it is needed.
    OnDemand,
    /// It is not set up, and the user may have no need of it.
    Absent(crate::Error),
    /// GitHub accepts the token. A server may have no rate limit.
    Token(Option<RateLimit>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RateLimit {
    pub limit: u64,
    pub remaining: u64,
    #[serde(alias = "resetAt")]
    pub reset: Time,
}
