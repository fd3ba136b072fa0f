//! What each source needs of its creator's world: variables, secrets, files and the network.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::environment::{self, Environment, OsText};
use crate::base::loopback::{is_loopback, proxy_for};
use crate::github::endpoint::TokenSearch;
use crate::github::target::Target;
use crate::opencode::locator::{Locator, PASSWORD_VARIABLE};

/// What the fetches of a source depend on. The default is nothing.
#[derive(Default)]
pub struct Needs<'a> {
    pub variables: Variables<'a>,
    /// The verdict depends on the network that it is fetched from. GitHub is the same from any.
    pub network: bool,
    /// The verdict depends on which processes can be seen.
    pub processes: bool,
    /// The file that it is about.
    pub path: Option<&'a OsText>,
}

/// Which of its creator's environment variables a source uses.
#[derive(Clone, Copy, Default)]
pub enum Variables<'a> {
    #[default]
    None,
    /// It runs a program, which may read any of them. The command line names these.
    All(&'a BTreeSet<String>),
    /// The proxy and the certificates for this URL.
    Http(&'a Url),
    /// The token and the proxy for this target's host.
    GitHub(&'a Target),
    /// The password of this service.
    OpenCode(&'a Locator),
    /// Those by which git and its settings are found. None of them is a secret.
    Git,
}

/// Something that a watch cannot do without, and that is lost with the journal's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Secret {
    /// A command may read any variable.
    Environment,
    GithubToken,
    OpencodePassword,
    /// Its address may hold a password.
    Proxy,
    UrlLogin,
    Headers,
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Environment => f.write_str("its environment"),
            Self::GithubToken => f.write_str("its GitHub token"),
            Self::OpencodePassword => write!(f, "${PASSWORD_VARIABLE}"),
            Self::Proxy => f.write_str("its proxy"),
            Self::UrlLogin => f.write_str("its URL's password"),
            Self::Headers => f.write_str("its headers"),
        }
    }
}

/// Picks the variables that a dormant watch may borrow from a later call: the secrets, and those
/// that say which server each is for.
pub fn lendable(env: &Environment) -> Environment {
    const OTHERS: [&str; 6] =
        ["GH_HOST", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "OPENCODE_URL", PASSWORD_VARIABLE];
    let is_lendable = |name: &str| {
        environment::is_public(name)
            || TokenSearch::is_token_variable(name)
            || OTHERS.iter().any(|other| other.eq_ignore_ascii_case(name))
    };
    env.without(|name| !is_lendable(name))
}

impl<'a> Needs<'a> {
    pub(super) fn github(target: &'a Target) -> Self {
        Self { variables: Variables::GitHub(target), ..Self::default() }
    }

    pub(super) fn opencode(service: &'a Locator) -> Self {
        let variables = if service.password_from_caller {
            Variables::OpenCode(service)
        } else {
            Variables::None
        };
        Self { variables, ..Self::default() }
    }

    /// Whether the source is about this machine, so that the broker must see what its creator saw.
    pub fn is_local(&self) -> bool {
        self.network || self.processes || self.path.is_some()
    }

    /// Whether the creator's environment has to be kept for it.
    pub(crate) fn uses_environment(&self) -> bool {
        !matches!(self.variables, Variables::None)
    }

    /// Whether the broker runs a program of the creator's for it.
    pub(crate) fn runs_program(&self) -> bool {
        matches!(self.variables, Variables::All(_))
    }

    /// Whether it is a URL that no proxy or certificate can matter to.
    pub(crate) fn is_plain_loopback(&self) -> bool {
        matches!(self.variables, Variables::Http(url) if url.scheme() == "http" && is_loopback(url))
    }

    /// Lists the secrets that it would take from `env`.
    pub(crate) fn secrets_in(&self, env: &Environment) -> BTreeSet<Secret> {
        let secrets = match self.variables {
            Variables::None | Variables::Git => Vec::new(),
            Variables::All(_) => vec![Some(Secret::Environment)],
            Variables::Http(url) => vec![
                env.login.as_ref().filter(|login| login.is_in_url()).map(|_| Secret::UrlLogin),
                env.login
                    .as_ref()
                    .filter(|login| !login.headers.is_empty())
                    .map(|_| Secret::Headers),
                proxy_for(url, env).map(|_| Secret::Proxy),
            ],
            Variables::GitHub(target) => github_secrets(target, env),
            Variables::OpenCode(service) => vec![opencode_password(service, env)],
        };
        secrets.into_iter().flatten().collect()
    }

    /// Returns the secret that it needs whatever its creator's variables were.
    pub(crate) fn essential_secret(&self) -> Option<Secret> {
        match self.variables {
            Variables::All(_) => Some(Secret::Environment),
            Variables::OpenCode(_) => Some(Secret::OpencodePassword),
            Variables::None | Variables::Git | Variables::Http(_) | Variables::GitHub(_) => None,
        }
    }

    /// Finds a variable that its command line names and that `env` lacks.
    pub(crate) fn missing_variable(&self, env: &Environment) -> Option<&'a str> {
        let Variables::All(named) = self.variables else { return None };
        named.iter().map(String::as_str).find(|name| env.get(name).is_none())
    }
}

/// Finds the token and the proxy in `env`. A token that gh holds is not lost, since gh can be asked
/// again.
fn github_secrets(target: &Target, env: &Environment) -> Vec<Option<Secret>> {
    let Ok(api) = target.api(env) else { return Vec::new() };
    let variables = api.token_search(&target.repo.host, env).variables;
    vec![
        variables.iter().find_map(|name| env.text(name)).map(|_| Secret::GithubToken),
        proxy_for(&api.graphql(), env).map(|_| Secret::Proxy),
    ]
}

/// Finds the service's password in `env`. The password of another service does not count.
fn opencode_password(service: &Locator, env: &Environment) -> Option<Secret> {
    let offered = Locator::of(env).ok()?;
    (offered.password_from_caller && offered.url == service.url).then_some(Secret::OpencodePassword)
}
