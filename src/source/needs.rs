//! What each source needs of its creator's world: variables, secrets, files and the network.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Source;
use super::run::Run;
use crate::base::environment::{self, Environment, Login, OsText};
use crate::base::loopback::{is_loopback, proxy_for};
use crate::github::endpoint::TokenSearch;
use crate::github::target::Target;
use crate::opencode::locator::{Locator, PASSWORD_VARIABLE};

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
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Environment => f.write_str("its environment"),
            Self::GithubToken => f.write_str("its GitHub token"),
            Self::OpencodePassword => write!(f, "${PASSWORD_VARIABLE}"),
            Self::Proxy => f.write_str("its proxy"),
            Self::UrlLogin => f.write_str("its URL's password"),
        }
    }
}

/// The variables that a dormant watch may borrow from a later call: the secrets, and those that
/// say which server each is for.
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

impl Source {
    /// Whether a look depends on the creator's variables, which then have to be kept.
    pub(crate) fn uses_environment(&self) -> bool {
        match self {
            Self::Command(_) | Self::Http(_) | Self::Pr(_) | Self::Branch(_) | Self::Ci(_) => true,
            Self::Run(_) | Self::Fan(_) => self.has_callers_password(),
            Self::Job(_) | Self::Pid(_) | Self::File(_) | Self::Port(_) => false,
        }
    }

    /// The secrets that it would take from `env`.
    pub(crate) fn secrets_in(&self, env: &Environment) -> BTreeSet<Secret> {
        let secrets = match self {
            Self::Command(_) => vec![Some(Secret::Environment)],
            Self::Http(http) => vec![
                env.login.as_ref().map(|_| Secret::UrlLogin),
                proxy_for(http.url.url(), env).map(|_| Secret::Proxy),
            ],
            Self::Pr(pr) => github_secrets(&pr.target, env),
            Self::Branch(branch) => github_secrets(&branch.target, env),
            Self::Ci(ci) => github_secrets(&ci.target, env),
            Self::Run(_) | Self::Fan(_) => {
                self.runs().into_iter().map(|run| opencode_password(run, env)).collect()
            }
            Self::Job(_) | Self::Pid(_) | Self::File(_) | Self::Port(_) => Vec::new(),
        };
        secrets.into_iter().flatten().collect()
    }

    /// The secret that it needs whatever its creator's variables were.
    pub(crate) fn essential_secret(&self) -> Option<Secret> {
        if self.runs_program() {
            return Some(Secret::Environment);
        }
        self.has_callers_password().then_some(Secret::OpencodePassword)
    }

    /// Whether it has a run on a service whose password came from its creator.
    fn has_callers_password(&self) -> bool {
        self.runs().iter().any(|run| run.service.password_from_caller)
    }

    /// A variable that its command names, which was set and is not in `env`.
    pub(crate) fn missing_variable(&self, env: &Environment) -> Option<&str> {
        let Self::Command(command) = self else { return None };
        command.variables.iter().map(String::as_str).find(|name| env.get(name).is_none())
    }

    /// Removes the user and password from its URL, so that it can be saved in the clear.
    pub(crate) fn take_login(&mut self) -> Option<Box<Login>> {
        if let Self::Http(http) = self { http.url.take_login().map(Box::new) } else { None }
    }

    /// Whether it is about this machine, and the broker itself looks at it.
    pub fn is_local(&self) -> bool {
        self.uses_network() || self.path().is_some() || matches!(self, Self::Pid(_))
    }

    /// Whether the broker runs a program of the creator's for it.
    pub(crate) fn runs_program(&self) -> bool {
        matches!(self, Self::Command(_))
    }

    /// Whether its verdict depends on the network that it is looked at from. GitHub is the same
    /// from any.
    pub(crate) fn uses_network(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Port(_) | Self::Http(_))
    }

    /// The file that it is about.
    pub fn path(&self) -> Option<&OsText> {
        if let Self::File(file) = self { Some(&file.path) } else { None }
    }

    /// Whether it is a URL that no proxy or certificate can matter to.
    pub(crate) fn is_plain_loopback(&self) -> bool {
        let Self::Http(http) = self else { return false };
        http.url.url().scheme() == "http" && is_loopback(http.url.url())
    }
}

/// A token that gh holds is none of them, since gh can be asked again.
fn github_secrets(target: &Target, env: &Environment) -> Vec<Option<Secret>> {
    let Ok(api) = target.api(env) else { return Vec::new() };
    let variables = api.token_search(&target.repo.host, env).variables;
    vec![
        variables.iter().find_map(|name| env.text(name)).map(|_| Secret::GithubToken),
        proxy_for(&api.graphql(), env).map(|_| Secret::Proxy),
    ]
}

/// The password of another service does not count.
fn opencode_password(run: &Run, env: &Environment) -> Option<Secret> {
    let service = Locator::of(env).ok()?;
    let is_its_own = service.password_from_caller && service.url == run.service.url;
    is_its_own.then_some(Secret::OpencodePassword)
}
