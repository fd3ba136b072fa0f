//! Finding the service, and starting it if it is down.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Method, Url};
use serde::Deserialize;
use serde::de::IgnoredAny;
use thatch_core::base::environment::Environment;
use thatch_core::base::loopback::is_loopback;
use thatch_core::base::quote;
use thatch_core::protocol::health::Health;
use thatch_core::{Code, Error, Result};
use tokio::time::{Instant, sleep};

use super::{Fault, Service};
use crate::system::process;

const START_LIMIT: Duration = Duration::from_secs(60);
const START_POLL: Duration = Duration::from_millis(50);
const HOW_TO_GET_IT: &str = "install OpenCode 2 with npm install -g @opencode/cli, \
    or set OPENCODE_URL to a service that is running";

/// Also the part of OpenCode's state file that is read.
#[derive(Deserialize)]
pub(super) struct Endpoint {
    pub url: Url,
    pub password: Option<String>,
}

impl Service {
    /// Read afresh for every request, so that a restarted service is simply found.
    pub(super) fn endpoint(&self) -> Result<Endpoint, Fault> {
        let locator = &self.access.locator;
        let recorded = || read_state_file(locator.state_file.as_ref().map(|file| file.as_path()));
        let Some(url) = locator.url.clone() else { return recorded() };
        // The recorded password goes only to the service that it was recorded for.
        let of_this_service = || recorded().ok().filter(|found| found.url == url)?.password;
        Ok(Endpoint { password: self.access.password.clone().or_else(of_this_service), url })
    }

    /// Returns once the service answers as OpenCode 2.
    pub async fn ensure_running(&self, env: &Environment) -> Result<()> {
        if self.is_streaming() {
            return Ok(());
        }
        let greet = || once_started(|| self.greet());
        match greet().await {
            Err(Fault::Down(_)) if self.access.locator.url.is_none() => {
                let only_starter = self.starting.lock().await;
                if let Err(Fault::Down(_)) = self.greet().await {
                    start(env).await?;
                }
                drop(only_starter);
                Ok(greet().await?)
            }
            greeted => Ok(greeted?),
        }
    }

    /// Starts nothing.
    pub async fn examine(&self, env: &Environment) -> Result<Health> {
        match self.greet().await {
            Err(Fault::Down(_)) if self.access.locator.url.is_none() => {
                Ok(program(env).await.map_or_else(Health::Absent, |_| Health::OnDemand))
            }
            greeted => Ok(greeted.map(|()| Health::Working)?),
        }
    }

    /// OpenCode 1, like most web servers, answers any path with a page.
    async fn greet(&self) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Info {
            #[serde(rename = "version")]
            _version: IgnoredAny,
        }
        let body = self.body(self.request(Method::GET, "info")?).await?;
        serde_json::from_slice::<Info>(&body).map(drop).map_err(|_| {
            Error::new(Code::Refused, "the service that answers is not OpenCode 2")
                .hint(HOW_TO_GET_IT)
                .into()
        })
    }
}

/// Asks again for as long as the service says that it is starting.
pub(super) async fn once_started<T, Asked: Future<Output = Result<T, Fault>>>(
    ask: impl Fn() -> Asked,
) -> Result<T, Fault> {
    let deadline = Instant::now() + START_LIMIT;
    loop {
        match ask().await {
            Err(Fault::Starting) if Instant::now() < deadline => sleep(START_POLL).await,
            answer => return answer,
        }
    }
}

fn read_state_file(path: Option<&Path>) -> Result<Endpoint, Fault> {
    let down = || Fault::Down("OpenCode is not running".to_owned());
    let path = path.ok_or_else(down)?;
    let unusable = |cause: &str| {
        Error::new(Code::Refused, format!("OpenCode's state file {} {cause}", quote::path(path)))
    };
    let text = std::fs::read(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => down(),
        _ => unusable(&format!("cannot be read: {cause}")).into(),
    })?;
    // The parser's message is left out, since it could quote the password.
    let endpoint: Endpoint = serde_json::from_slice(&text)
        .map_err(|_| unusable("makes no sense").hint("opencode service restart writes it again"))?;
    if !is_loopback(&endpoint.url) {
        let error = unusable("names an address that is not loopback");
        return Err(error.hint("to use it anyway, set OPENCODE_URL to that address").into());
    }
    Ok(endpoint)
}

async fn program(env: &Environment) -> Result<PathBuf> {
    process::installed("opencode", env).await.ok_or_else(|| {
        Error::new(Code::Unreachable, "OpenCode is not running, and opencode is not on PATH")
            .hint(HOW_TO_GET_IT)
    })
}

async fn start(env: &Environment) -> Result<()> {
    let (program, words) = (program(env).await?, ["service", "start"]);
    tracing::info!("starting OpenCode");
    let started = process::output(program.as_ref(), &words, env, Path::new("/"), START_LIMIT).await;
    started.map(drop).map_err(|cause| {
        Error::new(Code::Unreachable, format!("cannot start OpenCode's service: {cause}"))
            .hint(HOW_TO_GET_IT)
    })
}
