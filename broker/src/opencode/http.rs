//! Sending one request to OpenCode's service, and turning each way that it can fail into a
//! [`Fault`].

use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use thatch_core::base::quote;
use thatch_core::opencode::json;
use thatch_core::opencode::locator::Locator;
use thatch_core::{Code, Error, Result};

use super::{Fault, Service};
use crate::system::http::{Network, read_body, root_cause};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a connection may be silent. The event stream has a heartbeat every 15 s.
const READ_TIMEOUT: Duration = Duration::from_secs(90);
/// How long an idle connection is kept. The service closes one after 5 s, and would drop a request
/// sent just then.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_BODY_SIZE: usize = 256 << 20;
const MAX_QUOTE_LENGTH: usize = 300;

/// Builds a client that uses no proxy and follows no redirect, so that neither gets the password.
pub fn client(locator: &Locator) -> Result<Client> {
    let client = Client::builder()
        .no_gzip()
        .redirect(redirect::Policy::none())
        .read_timeout(READ_TIMEOUT)
        .pool_idle_timeout(POOL_IDLE_TIMEOUT);
    Network::direct(locator.url.as_ref().is_some_and(|url| url.scheme() == "https")).client(client)
}

impl Service {
    /// Builds a request with the service's password. `path` is below `/api`, and must hold only
    /// checked ids.
    pub(super) fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Fault> {
        let endpoint = self.endpoint()?;
        let url = format!("{}/api/{path}", endpoint.url.as_str().trim_end_matches('/'));
        let request = self.client.request(method, url);
        Ok(match endpoint.password {
            Some(password) => request.basic_auth("opencode", Some(password)),
            None => request,
        })
    }

    /// Sends the request, and returns the response if its status is a success.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let response = request.send().await.map_err(unanswered)?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status => Err(refusal(status, &read(response).await?)),
        }
    }

    /// Sends the request with a timeout, and reads the whole body.
    pub(super) async fn body(&self, request: RequestBuilder) -> Result<Vec<u8>, Fault> {
        read(self.send(request.timeout(REQUEST_TIMEOUT)).await?).await
    }

    /// Sends the request with a timeout, and parses the body.
    pub(super) async fn json<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, Fault> {
        // The parser's message is left out, since it could quote an API key.
        json::parse(self.body(request).await?).map_err(|cause| {
            Fault::InDoubt(format!("OpenCode's answer makes no sense at column {}", cause.column()))
        })
    }
}

async fn read(response: Response) -> Result<Vec<u8>, Fault> {
    let body = read_body(response, MAX_BODY_SIZE).await;
    body.map_err(|cause| Fault::InDoubt(format!("cannot read OpenCode: {cause}")))
}

fn unanswered(error: reqwest::Error) -> Fault {
    let origin = error.url().map(|url| format!(" at {}", url.origin().ascii_serialization()));
    let cause =
        format!("OpenCode{} does not answer: {}", origin.unwrap_or_default(), root_cause(&error));
    if error.is_connect() { Fault::Down(cause) } else { Fault::InDoubt(cause) }
}

fn refusal(status: StatusCode, body: &[u8]) -> Fault {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Refusal {
        #[serde(rename = "_tag")]
        tag: String,
        code: String,
        service: String,
        message: String,
    }
    let Refusal { tag, code, service, message } = serde_json::from_slice(body).unwrap_or_default();
    let refused = |code| {
        let quoted = Some(message.trim()).filter(|message| !message.is_empty());
        let quoted = quoted.map(|message| format!(": {}", quote::line(message, MAX_QUOTE_LENGTH)));
        Error::new(code, format!("OpenCode answered {status}{}", quoted.unwrap_or_default()))
    };
    match status {
        _ if tag == "SessionNotFoundError" => Fault::ThreadGone,
        _ if code == "service_starting" => Fault::Starting,
        // The service waits only 5 s for a directory's plugins, which may have to be installed.
        StatusCode::SERVICE_UNAVAILABLE if service == "plugin" => Fault::Starting,
        StatusCode::UNAUTHORIZED => refused(Code::Unauthorized)
            .hint("with OPENCODE_URL, set OPENCODE_PASSWORD to that service's password")
            .into(),
        StatusCode::NOT_FOUND if !tag.is_empty() => refused(Code::NotFound).into(),
        _ if status.is_server_error() => Fault::InDoubt(refused(Code::Unreachable).message),
        _ => refused(Code::Refused).into(),
    }
}
