//! Finding OpenCode's service, and starting it if it is down. The address in its state file is used
//! only if it is a loopback address.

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

const START_TIMEOUT: Duration = Duration::from_secs(60);
const START_POLL_INTERVAL: Duration = Duration::from_millis(50);
const INSTALL_HINT: &str = "install OpenCode 2 with npm install -g @opencode/cli, \
    or set OPENCODE_URL to a service that is running";

/// The service's address and password. This is also the part of OpenCode's state file that is read.
#[derive(Deserialize)]
pub(super) struct Endpoint {
    pub url: Url,
    pub password: Option<String>,
}

impl Service {
    /// Finds the service's address and password. They are read afresh for every request, so that a
    /// restarted service is found.
    pub(super) fn endpoint(&self) -> Result<Endpoint, Fault> {
        let locator = &self.access.locator;
        let recorded = || read_state_file(locator.state_file.as_ref().map(|file| file.as_path()));
        let Some(url) = locator.url.clone() else { return recorded() };
        // The recorded password goes only to the service that it was recorded for.
        let of_this_service = || recorded().ok().filter(|found| found.url == url)?.password;
        Ok(Endpoint { password: self.access.password.clone().or_else(of_this_service), url })
    }

    /// Waits until the service answers as OpenCode 2. If it is down and `OPENCODE_URL` is not set,
    /// this starts it.
    pub async fn ensure_running(&self, env: &Environment) -> Result<()> {
        if self.is_streaming() {
            return Ok(());
        }
        let probe = || retry_while_starting(|| self.probe());
        match probe().await {
            Err(Fault::Down(_)) if self.access.locator.url.is_none() => {
                let guard = self.starting.lock().await;
                if let Err(Fault::Down(_)) = self.probe().await {
                    start(env).await?;
                }
                drop(guard);
                Ok(probe().await?)
            }
            probed => Ok(probed?),
        }
    }

    /// Checks the service's health for `thatch doctor`, without starting it.
    pub async fn examine(&self, env: &Environment) -> Result<Health> {
        match self.probe().await {
            Err(Fault::Down(_)) if self.access.locator.url.is_none() => {
                Ok(program(env).await.map_or_else(Health::Absent, |_| Health::OnDemand))
            }
            probed => Ok(probed.map(|()| Health::Working)?),
        }
    }

    /// Checks that the service answers as OpenCode 2. The body has to be parsed, since OpenCode 1,
    /// like most web servers, answers any path with a page.
    async fn probe(&self) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Info {
            #[serde(rename = "version")]
            _version: IgnoredAny,
        }
        let body = self.body(self.request(Method::GET, "info")?).await?;
        serde_json::from_slice::<Info>(&body).map(drop).map_err(|_| {
            Error::new(Code::Refused, "the service that answers is not OpenCode 2")
                .hint(INSTALL_HINT)
                .into()
        })
    }
}

/// Repeats `request` while the service says that it is starting, up to a timeout.
pub(super) async fn retry_while_starting<T, Response: Future<Output = Result<T, Fault>>>(
    request: impl Fn() -> Response,
) -> Result<T, Fault> {
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        match request().await {
            Err(Fault::Starting) if Instant::now() < deadline => sleep(START_POLL_INTERVAL).await,
            response => return response,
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
            .hint(INSTALL_HINT)
    })
}

async fn start(env: &Environment) -> Result<()> {
    let program = program(env).await?;
    tracing::info!("starting OpenCode");
    let started = process::output(
        program.as_ref(),
        &["service", "start"],
        env,
        Path::new("/"),
        START_TIMEOUT,
    )
    .await;
    started.map(drop).map_err(|cause| {
        Error::new(Code::Unreachable, format!("cannot start OpenCode's service: {cause}"))
            .hint(INSTALL_HINT)
    })
}
