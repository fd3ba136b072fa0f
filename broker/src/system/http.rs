//! What the broker's HTTP clients share: the caller's proxy and certificates, a limit on the size
//! of a body, and error texts that leave out the URL.

use std::error::Error as _;
use std::path::PathBuf;

use reqwest::{Certificate, Client, ClientBuilder, NoProxy, Proxy, Response, Url};
use thatch_core::base::environment::Environment;
use thatch_core::base::loopback::{proxy_for, proxy_setting};
use thatch_core::{Code, Error, Result};
use tokio::sync::OnceCell;

use super::blocking::run_unless_stuck;

/// The proxy and TLS settings with which a caller reaches an address.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Network {
    /// The name of the variable that sets the proxy, and its value.
    proxy: Option<(&'static str, String)>,
    no_proxy: Option<String>,
    is_secure: bool,
    certificates: Option<PathBuf>,
    /// Any certificate is accepted.
    pub is_insecure: bool,
    /// The socket to connect to, in place of the host.
    pub unix_socket: Option<PathBuf>,
}

impl Network {
    /// Reads the settings that apply to `url` from a caller's environment.
    pub fn to(url: &Url, env: &Environment) -> Self {
        let is_secure = url.scheme() == "https";
        Self {
            proxy: proxy_for(url, env),
            no_proxy: proxy_setting("NO_PROXY", env),
            certificates: env.get("SSL_CERT_FILE").filter(|_| is_secure).map(Into::into),
            ..Self::direct(is_secure)
        }
    }

    /// Returns settings with no proxy and no certificates of the caller's.
    pub fn direct(is_secure: bool) -> Self {
        Self {
            proxy: None,
            no_proxy: None,
            is_secure,
            certificates: None,
            is_insecure: false,
            unix_socket: None,
        }
    }

    /// Builds a client with these settings. This blocks while it reads the certificates.
    pub fn client(&self, client: ClientBuilder) -> Result<Client> {
        let unusable = |name: &str, cause: String| {
            Error::new(Code::Usage, format!("{name} cannot be used: {cause}"))
        };
        let mut client =
            client.user_agent(concat!("thatch/", env!("CARGO_PKG_VERSION"))).no_proxy();
        if let Some((variable, proxy)) = &self.proxy {
            let proxy =
                Proxy::all(proxy).map_err(|cause| unusable(variable, root_cause(&cause)))?;
            client = client
                .proxy(proxy.no_proxy(self.no_proxy.as_deref().and_then(NoProxy::from_string)));
        }
        if let Some(socket) = &self.unix_socket {
            client = client.unix_socket(socket.as_path());
        }
        if self.is_insecure {
            client = client.tls_danger_accept_invalid_certs(true);
        } else if let Some(path) = &self.certificates {
            let unusable = |cause| unusable("SSL_CERT_FILE", cause);
            let bundle = std::fs::read(path).map_err(|cause| unusable(cause.to_string()))?;
            let roots = Certificate::from_pem_bundle(&bundle)
                .map_err(|cause| unusable(root_cause(&cause)))?;
            client = client.tls_certs_only(roots);
        } else if !self.is_secure {
            // Loading the system's roots is slow, and fails where there are none.
            client = client.tls_certs_only([]);
        }
        let failure = |cause| format!("cannot set up HTTP: {}", root_cause(&cause));
        client.build().map_err(|cause| Error::new(Code::Unreachable, failure(cause)))
    }
}

/// A client that is built at its first use, and off the broker's thread, since that reads the
/// caller's certificates.
pub struct LazyClient {
    network: Network,
    builder: fn() -> ClientBuilder,
    client: OnceCell<Client>,
}

impl LazyClient {
    pub fn new(network: Network, builder: fn() -> ClientBuilder) -> Self {
        Self { network, builder, client: OnceCell::new() }
    }

    pub async fn get(&self) -> Result<&Client> {
        let build = async || {
            let network = self.network.clone();
            let builder = self.builder;
            let client =
                run_unless_stuck(&self.network.certificates, move || network.client(builder()))
                    .await;
            client.map_err(|cause| {
                Error::new(Code::CannotRun, format!("cannot read the certificates: {cause}"))
            })?
        };
        self.client.get_or_try_init(build).await
    }
}

/// Why the body of a response could not be read.
#[derive(Debug, thiserror::Error)]
pub enum BodyFault {
    #[error("its answer is over {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("{}", root_cause(.0))]
    Broken(#[from] reqwest::Error),
}

/// Reads the whole body, and fails as soon as it is over `max_size` bytes.
pub async fn read_body(mut response: Response, max_size: usize) -> Result<Vec<u8>, BodyFault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_size {
            return Err(BodyFault::TooLarge(max_size));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// Describes the innermost cause of `error`. Its own text would give the whole URL, and not the
/// cause.
pub fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}
