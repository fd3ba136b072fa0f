//! Gets a URL, and reads no more of it than the answer needs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error as _;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use reqwest::header::LOCATION;
use reqwest::{Client, Response, redirect};
use thatch_core::Result;
use thatch_core::base::environment::Environment;
use thatch_core::base::pattern::{LinePosition, Pattern};
use thatch_core::source::http::{Http, HttpReading, MAX_BODY_BYTES, Status};

use crate::system::http::{LazyClient, Network, root_cause};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 10;
const MAX_CLIENTS: usize = 16;

/// An HTTP client for each set of proxies and certificates. They are kept, because making one loads
/// the system's certificates.
#[derive(Default)]
pub struct Clients(RefCell<HashMap<Network, Rc<LazyClient>>>);

impl Clients {
    /// Gets the URL. Redirects are followed by hand, since each hop may need another proxy, or
    /// certificates.
    pub async fn fetch(&self, http: &Http, env: &Environment) -> Result<HttpReading> {
        let (mut page, began) = (http.spec.url.with_login(env.login.as_deref()), Instant::now());
        for _ in 0..=MAX_REDIRECTS {
            let client = self.client(Network::to(page.url(), env));
            let request = client.get().await?.get(page.url().clone());
            let response =
                match request.timeout(TIMEOUT.saturating_sub(began.elapsed())).send().await {
                    Ok(response) => response,
                    Err(fault) => return Ok(no_answer(&fault)),
                };
            let status = Status(response.status().as_u16());
            let location = response.headers().get(LOCATION).filter(|_| status.0 / 100 == 3);
            let next =
                location.and_then(|to| page.redirected(&String::from_utf8_lossy(to.as_bytes())));
            match (http.wants(status), &http.spec.pattern, next) {
                (true, None, _) => return Ok(HttpReading::Right(status)),
                (true, Some(pattern), _) => {
                    let answer = search(response, pattern, status).await;
                    return Ok(answer.unwrap_or_else(|fault| no_answer(&fault)));
                }
                (false, _, None) => return Ok(HttpReading::WrongStatus(status)),
                (false, _, Some(next)) => page = next,
            }
        }
        Ok(HttpReading::None("it redirects in circles".to_owned()))
    }

    fn client(&self, network: Network) -> Rc<LazyClient> {
        let mut clients = self.0.borrow_mut();
        if clients.len() == MAX_CLIENTS && !clients.contains_key(&network) {
            clients.clear();
        }
        // A server that is shutting down may still answer on an old connection.
        let fresh = || {
            Client::builder().no_gzip().pool_max_idle_per_host(0).redirect(redirect::Policy::none())
        };
        let new = |network: &Network| Rc::new(LazyClient::new(network.clone(), fresh));
        Rc::clone(clients.entry(network).or_insert_with_key(new))
    }
}

async fn search(
    mut body: Response,
    pattern: &Pattern,
    status: Status,
) -> reqwest::Result<HttpReading> {
    let (mut scanner, mut size) = (pattern.scanner(LinePosition::LineStart), 0);
    while let Some(chunk) = body.chunk().await? {
        size += chunk.len();
        if scanner.feed(&chunk) || scanner.unfinished_line_must_match() {
            return Ok(HttpReading::Right(status));
        }
        if size > MAX_BODY_BYTES {
            return Ok(HttpReading::NoMatchWithinLimit(status));
        }
    }
    Ok(if scanner.unfinished_line_matches() {
        HttpReading::Right(status)
    } else {
        HttpReading::NoMatch(status)
    })
}

fn no_answer(fault: &reqwest::Error) -> HttpReading {
    let causes = std::iter::successors(fault.source(), |&cause| cause.source());
    let mut kinds = causes.filter_map(|cause| Some(cause.downcast_ref::<io::Error>()?.kind()));
    match kinds.any(|kind| kind == io::ErrorKind::ConnectionRefused) {
        true => HttpReading::Refused,
        false if fault.is_timeout() => HttpReading::None("it timed out".to_owned()),
        false => HttpReading::None(root_cause(fault)),
    }
}
