//! One request to GitHub: waiting for its turn, and what its answer means for the quota.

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

/// GitHub itself gives up after 10 s.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(12);
/// A longer pause fails the look, so that the watch can say why it sees nothing.
const LONGEST_QUIET_HOLD: Period = Period::seconds(5);
const LARGEST_BODY: usize = 64 << 20;
const MOST_REDIRECTS: usize = 5;
const LONGEST_QUOTE: usize = 300;
const NEEDED_PERMISSIONS: &str = "x-accepted-github-permissions";
const NEEDED_SSO: &str = "x-github-sso";

pub(super) fn builder() -> ClientBuilder {
    ClientBuilder::new().timeout(REQUEST_TIMEOUT).redirect(redirect::Policy::custom(within_origin))
}

/// A renamed repository is followed, and the token goes nowhere else.
fn within_origin(attempt: redirect::Attempt) -> redirect::Action {
    match attempt.previous() {
        [first, ..] if first.origin() != attempt.url().origin() => {
            attempt.error("it redirects to another host")
        }
        previous if previous.len() > MOST_REDIRECTS => attempt.error("it redirects in circles"),
        _ => attempt.follow(),
    }
}

pub(super) struct HttpResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// The right to send one request, which is then accounted for through it.
pub(super) struct Turn<'a> {
    client: &'a Client,
    resource: Resource,
    _only_one: MutexGuard<'a, ()>,
}

impl Client {
    pub(super) async fn turn(&self, resource: Resource, priority: Priority) -> Result<Turn<'_>> {
        let (mut only_one, mut was_passed_over) = (self.turn.lock().await, false);
        loop {
            match self.pause_before(resource, priority)? {
                Period::ZERO => return Ok(Turn { client: self, resource, _only_one: only_one }),
                // A watch with a fixed interval would otherwise take every turn.
                pause if was_passed_over => sleep(pause.into()).await,
                pause => {
                    drop(only_one);
                    sleep(pause.into()).await;
                    (only_one, was_passed_over) = (self.turn.lock().await, true);
                }
            }
        }
    }

    pub(super) fn pause_before(&self, resource: Resource, priority: Priority) -> Result<Period> {
        let (quota, now) = (self.quota.borrow(), now());
        match quota.hold(resource, now) {
            Some((until, why)) if until.since(now) > LONGEST_QUIET_HOLD => Err(why),
            Some((until, _)) => Ok(until.since(now)),
            None => Ok(quota.ready_at(resource, priority, now).since(now)),
        }
    }
}

impl Turn<'_> {
    /// A success or a 304, which the caller has yet to account for.
    pub async fn send(&self, request: RequestBuilder) -> Result<HttpResponse> {
        let request = request
            .header(AUTHORIZATION, self.client.access.token.0.clone())
            .header(ACCEPT, "application/vnd.github+json")
            .header("X-GitHub-Api-Version", "2022-11-28");
        let response = request.send().await.map_err(|cause| self.failed(root_cause(&cause)))?;
        let (status, headers) = (response.status(), response.headers().clone());
        if let Some(date) = headers.get(DATE).and_then(|date| date.to_str().ok()) {
            let mut clock = self.client.clock.get();
            clock.observe(date, now());
            self.client.clock.set(clock);
        }
        let body = read_body(response, LARGEST_BODY).await.map_err(|cause| self.failed(cause))?;
        let answer = HttpResponse { status, headers, body };
        if status.is_success() || status == StatusCode::NOT_MODIFIED {
            return Ok(answer);
        }
        Err(self.refused(&answer))
    }

    pub fn parse<T: DeserializeOwned>(&self, answer: &HttpResponse) -> Result<T> {
        // The parser's message is left out, since it could quote a stranger.
        serde_json::from_slice(&answer.body).map_err(|cause| {
            self.failed(format!("its answer makes no sense at column {}", cause.column()))
        })
    }

    pub fn answered(&self, answer: &HttpResponse, cost: u64) {
        self.client.quota.borrow_mut().answered(self.resource, cost, answer.rate_limit(), now());
    }

    pub fn limited(&self, answer: &HttpResponse) -> Error {
        tracing::warn!("GitHub's rate limit is reached");
        self.client.quota.borrow_mut().limited(self.resource, answer.rate_limit(), now())
    }

    pub fn failed(&self, cause: impl std::fmt::Display) -> Error {
        let origin = self.client.access.api.origin();
        let error =
            Error::new(Code::Unreachable, format!("cannot read GitHub at {origin}: {cause}"));
        self.client.quota.borrow_mut().failed(self.resource, &error, now());
        error
    }

    fn refused(&self, answer: &HttpResponse) -> Error {
        #[derive(Default, Deserialize)]
        struct Refusal {
            message: String,
        }
        let status = answer.status;
        let Refusal { message } = serde_json::from_slice(&answer.body).unwrap_or_default();
        let RateLimitHeaders { remaining, retry_after, .. } = answer.rate_limit();
        let is_limit = retry_after.is_some() || remaining == Some(0) || speaks_of_a_limit(&message);
        let code = match status {
            StatusCode::TOO_MANY_REQUESTS => return self.limited(answer),
            StatusCode::FORBIDDEN if is_limit => return self.limited(answer),
            StatusCode::FORBIDDEN if self.is_from_a_proxy(answer, &message) => {
                return self.blocked(answer, &message);
            }
            // Without a message, it is not GitHub that refuses, but something on the way.
            _ if message.is_empty() && status != StatusCode::UNAUTHORIZED => {
                return self.failed(format!("it answered {status}"));
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Code::Unauthorized,
            StatusCode::NOT_FOUND => Code::NotFound,
            _ if status.is_client_error() => Code::Refused,
            _ => return self.failed(format!("it answered {status}")),
        };
        self.answered(answer, 1);
        let error = Error::new(code, format!("GitHub answered {status}: {}", said(&message)));
        match answer.header(NEEDED_PERMISSIONS).filter(|_| code == Code::Unauthorized) {
            _ if status == StatusCode::FORBIDDEN && answer.header(NEEDED_SSO).is_some() => {
                error.hint("authorize the token for the organization's single sign-on")
            }
            Some(needed) => error.hint(format!("give the token the permission {}", said(needed))),
            // The token was recognized, so another that is merely valid would not help.
            None if status == StatusCode::FORBIDDEN => error.hint(
                "check the token's permissions, and the organization's rules for tokens and addresses",
            ),
            None => error,
        }
    }

    /// Whether a 403 comes from something on the way to GitHub.
    fn is_from_a_proxy(&self, answer: &HttpResponse, message: &str) -> bool {
        let marks = ["x-github-request-id", NEEDED_PERMISSIONS, NEEDED_SSO];
        let is_marked = marks.iter().any(|name| answer.header(name).is_some());
        // REST explains a lack of access with a 403, while GraphQL does so with a 200.
        let is_usual = matches!(self.resource, Resource::Rest) && !message.is_empty();
        !is_marked && !is_usual
    }

    /// Refuses a new watch at once. One that exists keeps trying, since its token is not at fault.
    fn blocked(&self, answer: &HttpResponse, message: &str) -> Error {
        let api = &self.client.access.api;
        let (kind, address) = match self.resource {
            Resource::Graphql => ("GraphQL", api.graphql().to_string()),
            Resource::Rest => ("REST", api.origin()),
        };
        let reason = if message.is_empty() { answer.headline() } else { Some(message) };
        let reason = reason.map(|reason| format!(": {}", said(reason))).unwrap_or_default();
        let cause = format!(
            "a proxy or firewall seems to block GitHub's {kind} API with {}{reason}",
            answer.status
        );
        let error = Error::new(Code::Refused, cause)
            .hint(format!("have it allow {address}, or check HTTPS_PROXY and GITHUB_API_URL"));
        self.client.quota.borrow_mut().failed(self.resource, &error, now());
        error
    }
}

impl HttpResponse {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The title of a web page, or the first line of plain text.
    fn headline(&self) -> Option<&str> {
        let text = str::from_utf8(&self.body).ok()?.trim();
        let headline = match text.split_once("<title>") {
            Some((_, rest)) => rest.split('<').next(),
            None => text.lines().next().filter(|line| !line.starts_with(['<', '{'])),
        };
        headline.map(str::trim).filter(|headline| !headline.is_empty())
    }

    /// An Enterprise Server may send none of these.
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

pub(super) fn speaks_of_a_limit(message: &str) -> bool {
    message.to_lowercase().contains("rate limit")
}

/// GitHub's own words.
pub(super) fn said(message: &str) -> String {
    quote::capped_name(message, LONGEST_QUOTE)
}
