//! Gets a URL, and reads no more of it than the answer needs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error as StdError;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use reqwest::header::LOCATION;
use reqwest::{Client, ClientBuilder, Response, redirect};
use thatch_core::base::encoding::Encoding;
use thatch_core::base::environment::Environment;
use thatch_core::base::scanner::{LinePosition, Scanner};
use thatch_core::source::http::{Http, HttpReading, MAX_BODY_BYTES, Spec, Status};
use thatch_core::{Code, Error, Result};

use super::port::socket_exists;
use crate::system::http::{LazyClient, Network, root_cause};

const MAX_REDIRECTS: usize = 10;
const MAX_CLIENTS: usize = 16;

/// An HTTP client for each set of proxies and certificates. They are kept, because making one loads
/// the system's certificates.
#[derive(Default)]
pub struct Clients(RefCell<HashMap<Network, Rc<LazyClient>>>);

impl Clients {
    /// Gets the URL. Redirects are followed by hand, since each hop may need another proxy, or
    /// certificates.
    pub async fn fetch(&self, Http { spec, .. }: &Http, env: &Environment) -> Result<HttpReading> {
        if let Some(socket) = &spec.unix_socket {
            let unusable =
                |cause| Error::new(Code::CannotRun, format!("cannot try the socket: {cause}"));
            if !socket_exists(socket.as_path()).await.map_err(unusable)? {
                return Ok(HttpReading::Refused);
            }
        }
        let login = env.login.as_deref();
        let headers = login.map_or(&spec.headers, |login| &login.headers);
        let (mut page, began) = (spec.url.with_login(login), Instant::now());
        for _ in 0..=MAX_REDIRECTS {
            let is_own_origin = page.has_origin_of(&spec.url);
            let mut network = Network::to(page.url(), env);
            network.is_insecure = spec.insecure;
            network.unix_socket = spec
                .unix_socket
                .as_ref()
                .filter(|_| is_own_origin)
                .map(|path| path.as_path().into());
            let client = self.client(network);
            let mut request = client.get().await?.get(page.url().clone());
            if is_own_origin {
                // These replace any of the same name, such as the one for the URL's password.
                request = request.headers(
                    headers
                        .iter()
                        .map(|header| (header.name.clone(), header.value.clone()))
                        .collect(),
                );
            }
            let time_left = Duration::from(spec.timeout()).saturating_sub(began.elapsed());
            let response = match request.timeout(time_left).send().await {
                Ok(response) => response,
                Err(fault) => return Ok(no_answer(&fault)),
            };
            let status = Status(response.status().as_u16());
            if spec.wants(status) {
                return Ok(check_body(response, spec, status)
                    .await
                    .unwrap_or_else(|fault| no_answer(&fault)));
            }
            let location = response.headers().get(LOCATION).filter(|_| status.0 / 100 == 3);
            match location.and_then(|to| page.redirected(&String::from_utf8_lossy(to.as_bytes()))) {
                Some(next) => page = next,
                None => return Ok(HttpReading::WrongStatus(status)),
            }
        }
        Ok(HttpReading::None("it redirects in circles".to_owned()))
    }

    fn client(&self, network: Network) -> Rc<LazyClient> {
        let mut clients = self.0.borrow_mut();
        if clients.len() == MAX_CLIENTS && !clients.contains_key(&network) {
            clients.clear();
        }
        let new = |network: &Network| Rc::new(LazyClient::new(network.clone(), builder));
        Rc::clone(clients.entry(network).or_insert_with_key(new))
    }
}

fn builder() -> ClientBuilder {
    // Servers bind either, whatever /etc/hosts says. The last failure is the one that is reported,
    // and IPv6 may be off.
    let localhost: [SocketAddr; 2] =
        [(Ipv6Addr::LOCALHOST, 0).into(), (Ipv4Addr::LOCALHOST, 0).into()];
    Client::builder()
        .no_gzip()
        .redirect(redirect::Policy::none())
        .resolve_to_addrs("localhost", &localhost)
        // A server that is shutting down may still answer on an old connection.
        .pool_max_idle_per_host(0)
}

/// Reads the body until the pattern has matched, or whole if it has to be parsed for its fields.
async fn check_body(
    mut response: Response,
    spec: &Spec,
    status: Status,
) -> reqwest::Result<HttpReading> {
    let scanner = |start: &[u8]| {
        Some(Scanner::new(spec.pattern.as_ref()?, Encoding::of(start), LinePosition::LineStart))
    };
    let mut search = scanner(b"");
    let has_fields = !spec.fields.is_empty();
    let (mut body, mut size) = (Vec::new(), 0);
    while (search.is_some() || has_fields)
        && let Some(chunk) = response.chunk().await?
    {
        if size == 0 {
            search = scanner(&chunk);
        }
        size += chunk.len();
        search.take_if(|scanner| scanner.feed(&chunk) || scanner.unfinished_line_must_match());
        if size > MAX_BODY_BYTES && (search.is_some() || has_fields) {
            return Ok(HttpReading::NoMatchWithinLimit(status));
        }
        if has_fields {
            body.extend_from_slice(&chunk);
        }
    }
    if search.is_some_and(|mut scanner| !scanner.unfinished_line_matches()) {
        return Ok(HttpReading::NoMatch(status));
    }
    Ok(if has_fields { spec.check_fields(status, &body) } else { HttpReading::Right(status) })
}

fn no_answer(fault: &reqwest::Error) -> HttpReading {
    // The `source` of an I/O error skips the error that it wraps.
    let causes =
        std::iter::successors(fault.source(), |&cause| match cause.downcast_ref::<io::Error>() {
            Some(error) => error.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
            None => cause.source(),
        });
    for cause in causes {
        if cause
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
        {
            return HttpReading::Refused;
        }
        match cause.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(_)) => return HttpReading::UntrustedCertificate,
            Some(rustls::Error::InvalidMessage(_)) => return HttpReading::NotTls,
            _ => {}
        }
    }
    HttpReading::None(if fault.is_timeout() {
        "it timed out".to_owned()
    } else {
        root_cause(fault)
    })
}
