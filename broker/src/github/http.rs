//! Sends one request to GitHub when the quota allows it, turns a refusal into an error, and records
//! the response in the quota.

use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, DATE, HeaderMap};
use reqwest::{ClientBuilder, RequestBuilder, StatusCode, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use thatch_core::base::quote;
use thatch_core::base::time::{Period, Time};
use thatch_core::github::quota::{Priority, RateLimitHeaders, Resource};
use thatch_core::{Code, Error, Result};
use tokio::sync::MutexGuard;
use tokio::time::sleep;

use super::Client;
use crate::now;
use crate::system::http::{read_body, root_cause};

/// The timeout of one request. GitHub itself gives up after 10 s.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(12);
/// The longest backoff, after a failure or a rate limit, that a fetch waits out. A longer one fails
/// the fetch, so that the watch can say why it gets no data.
const MAX_BACKOFF_WAIT: Period = Period::seconds(5);
const MAX_BODY_BYTES: usize = 64 << 20;
const MAX_REDIRECTS: usize = 5;
const MAX_QUOTE_CHARS: usize = 300;
const PERMISSIONS_HEADER: &str = "x-accepted-github-permissions";
const SSO_HEADER: &str = "x-github-sso";

/// Returns the HTTP client's settings for GitHub.
pub(super) fn builder() -> ClientBuilder {
    ClientBuilder::new().timeout(REQUEST_TIMEOUT).redirect(redirect::Policy::custom(within_origin))
}

/// Follows a redirect only within the same origin. A renamed repository is thus found, and the
/// token goes nowhere else.
fn within_origin(attempt: redirect::Attempt) -> redirect::Action {
    match attempt.previous() {
        [first, ..] if first.origin() != attempt.url().origin() => {
            attempt.error("it redirects to another host")
        }
        previous if previous.len() > MAX_REDIRECTS => attempt.error("it redirects in circles"),
        _ => attempt.follow(),
    }
}

/// A response whose body has been read whole.
pub(super) struct HttpResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// The right to send one request. Its `record_*` methods enter the result in the quota.
pub(super) struct Permit<'a> {
    client: &'a Client,
    resource: Resource,
    _lock: MutexGuard<'a, ()>,
}

impl Client {
    /// Waits until no other request is in flight, and the quota allows one of this priority.
    pub(super) async fn permit(
        &self,
        resource: Resource,
        priority: Priority,
    ) -> Result<Permit<'_>> {
        let mut lock = self.request_lock.lock().await;
        let mut has_released_lock = false;
        loop {
            let pause = self.pause_before(resource, priority)?;
            if pause == Period::ZERO {
                return Ok(Permit { client: self, resource, _lock: lock });
            }
            if has_released_lock {
                // Keep the lock this time. Otherwise the higher-priority requests of a watch with
                // `--poll` could starve this one.
                sleep(pause.into()).await;
            } else {
                drop(lock);
                sleep(pause.into()).await;
                lock = self.request_lock.lock().await;
                has_released_lock = true;
            }
        }
    }

    /// Returns how long the next request has to wait, for a backoff or to keep within the quota. A
    /// backoff longer than [`MAX_BACKOFF_WAIT`] is returned as an error, with its reason.
    pub(super) fn pause_before(&self, resource: Resource, priority: Priority) -> Result<Period> {
        let (quota, now) = (self.quota.borrow(), now());
        match quota.paused_until(resource, now) {
            Some((until, why)) if until.since(now) > MAX_BACKOFF_WAIT => Err(why),
            Some((until, _)) => Ok(until.since(now)),
            None => Ok(quota.ready_at(resource, priority, now).since(now)),
        }
    }
}

impl Permit<'_> {
    /// Sends the request with the token. A failure is recorded here, while a success or a 304 is
    /// left for the caller to record, since only the caller knows its cost.
    pub async fn send(&self, request: RequestBuilder) -> Result<HttpResponse> {
        let request = request
            .header(AUTHORIZATION, self.client.access.token.header.clone())
            .header(ACCEPT, "application/vnd.github+json")
            .header("X-GitHub-Api-Version", "2022-11-28");
        let raw = request.send().await.map_err(|cause| self.record_failure(root_cause(&cause)))?;
        let (status, headers) = (raw.status(), raw.headers().clone());
        if let Some(date) = headers.get(DATE).and_then(|date| date.to_str().ok()) {
            // Times in responses are by GitHub's clock, so its offset from ours is tracked.
            let mut clock = self.client.clock.get();
            clock.observe(date, now());
            self.client.clock.set(clock);
        }
        let body =
            read_body(raw, MAX_BODY_BYTES).await.map_err(|cause| self.record_failure(cause))?;
        let response = HttpResponse { status, headers, body };
        if status.is_success() || status == StatusCode::NOT_MODIFIED {
            return Ok(response);
        }
        Err(self.record_error_status(&response))
    }

    /// Parses the body as JSON, and records a failure if that is not possible.
    pub fn parse<T: DeserializeOwned>(&self, response: &HttpResponse) -> Result<T> {
        // The parser's message is left out, since it could contain untrusted text from the body.
        serde_json::from_slice(&response.body).map_err(|cause| {
            self.record_failure(format!("its answer makes no sense at column {}", cause.column()))
        })
    }

    /// Records a response that cost `cost` rate-limit points.
    pub fn record_response(&self, response: &HttpResponse, cost: u64) {
        self.client.quota.borrow_mut().record_response(
            self.resource,
            cost,
            response.rate_limit(),
            now(),
        );
    }

    /// Records that a rate limit refused the request, and returns the error to report.
    pub fn record_rate_limit(&self, response: &HttpResponse) -> Error {
        tracing::warn!("GitHub's rate limit is reached");
        self.client.quota.borrow_mut().record_rate_limit(
            self.resource,
            response.rate_limit(),
            now(),
        )
    }

    /// Records that the request got no usable response, and returns the error to report.
    pub fn record_failure(&self, cause: impl std::fmt::Display) -> Error {
        let origin = self.client.access.api.origin();
        let error =
            Error::new(Code::Unreachable, format!("cannot read GitHub at {origin}: {cause}"));
        self.client.quota.borrow_mut().record_failure(self.resource, &error, now());
        error
    }

    /// Records a response with an error status, and returns the error to report.
    fn record_error_status(&self, response: &HttpResponse) -> Error {
        #[derive(Default, Deserialize)]
        struct ErrorBody {
            message: String,
        }
        let status = response.status;
        let ErrorBody { message } = serde_json::from_slice(&response.body).unwrap_or_default();
        let RateLimitHeaders { remaining, retry_after, .. } = response.rate_limit();
        let is_limit =
            retry_after.is_some() || remaining == Some(0) || mentions_rate_limit(&message);
        let code = match status {
            StatusCode::TOO_MANY_REQUESTS => return self.record_rate_limit(response),
            StatusCode::FORBIDDEN if is_limit => return self.record_rate_limit(response),
            StatusCode::FORBIDDEN if self.is_from_a_proxy(response, &message) => {
                return self.record_proxy_block(response, &message);
            }
            // Without a message, the response is from a proxy and not from GitHub.
            _ if message.is_empty() && status != StatusCode::UNAUTHORIZED => {
                return self.record_failure(format!("it answered {status}"));
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Code::Unauthorized,
            StatusCode::NOT_FOUND => Code::NotFound,
            _ if status.is_client_error() => Code::Refused,
            _ => return self.record_failure(format!("it answered {status}")),
        };
        self.record_response(response, 1);
        let error =
            Error::new(code, format!("GitHub answered {status}: {}", quote_message(&message)));
        if status == StatusCode::FORBIDDEN && response.header(SSO_HEADER).is_some() {
            return error.hint("authorize the token for the organization's single sign-on");
        }
        match response.header(PERMISSIONS_HEADER).filter(|_| code == Code::Unauthorized) {
            Some(needed) => {
                error.hint(format!("give the token the permission {}", quote_message(needed)))
            }
            // The token is valid, so logging in again will not help.
            None if status == StatusCode::FORBIDDEN => error.hint(
                "check the token's permissions, and the organization's rules for tokens and addresses",
            ),
            None => error,
        }
    }

    /// Returns whether a 403 comes from a proxy.
    fn is_from_a_proxy(&self, response: &HttpResponse, message: &str) -> bool {
        let github_headers = ["x-github-request-id", PERMISSIONS_HEADER, SSO_HEADER];
        let has_github_header = github_headers.iter().any(|name| response.header(name).is_some());
        // REST denies access with a 403 and a message. GraphQL does so with a 200, so its 403 is suspect.
        let looks_like_rest_denial = matches!(self.resource, Resource::Rest) && !message.is_empty();
        !has_github_header && !looks_like_rest_denial
    }

    /// Records a proxy's 403, and returns an error that refuses a new watch at once. An existing
    /// watch keeps trying, since its token is not at fault.
    fn record_proxy_block(&self, response: &HttpResponse, message: &str) -> Error {
        let api = &self.client.access.api;
        let (kind, address) = match self.resource {
            Resource::Graphql => ("GraphQL", api.graphql().to_string()),
            Resource::Rest => ("REST", api.origin()),
        };
        let reason = if message.is_empty() { response.headline() } else { Some(message) };
        let reason =
            reason.map(|reason| format!(": {}", quote_message(reason))).unwrap_or_default();
        let cause = format!(
            "a proxy or firewall seems to block GitHub's {kind} API with {}{reason}",
            response.status
        );
        let error = Error::new(Code::Refused, cause)
            .hint(format!("have it allow {address}, or check HTTPS_PROXY and GITHUB_API_URL"));
        self.client.quota.borrow_mut().record_failure(self.resource, &error, now());
        error
    }
}

impl HttpResponse {
    /// Returns the value of a header, if it is present and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Returns the title of a web page, or the first line of plain text.
    fn headline(&self) -> Option<&str> {
        let text = str::from_utf8(&self.body).ok()?.trim();
        let headline = match text.split_once("<title>") {
            Some((_, rest)) => rest.split('<').next(),
            None => text.lines().next().filter(|line| !line.starts_with(['<', '{'])),
        };
        headline.map(str::trim).filter(|headline| !headline.is_empty())
    }

    /// Reads the rate limit headers. An Enterprise Server may send none of them.
    fn rate_limit(&self) -> RateLimitHeaders {
        let number = |name| self.header(name)?.parse::<u32>().ok().map(u64::from);
        RateLimitHeaders {
            limit: number("x-ratelimit-limit"),
            remaining: number("x-ratelimit-remaining"),
            reset: number("x-ratelimit-reset")
                .map(|seconds| Time::default() + Period::seconds(seconds)),
            retry_after: number("retry-after").map(Period::seconds),
        }
    }
}

/// Returns whether an error message from GitHub is about a rate limit.
pub(super) fn mentions_rate_limit(message: &str) -> bool {
    message.to_lowercase().contains("rate limit")
}

/// Quotes a message from GitHub, so that it is safe to show.
pub(super) fn quote_message(message: &str) -> String {
    quote::capped_name(message, MAX_QUOTE_CHARS)
}
