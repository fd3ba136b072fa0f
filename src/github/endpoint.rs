//! Works out where a repository's API is, and which token may be sent there.

use serde::{Deserialize, Serialize};
use url::Url;

use super::repo::Host;
use crate::base::environment::Environment;
use crate::base::loopback::is_loopback;
use crate::{Code, Error, Result};

const API_URL_VARIABLE: &str = "GITHUB_API_URL";
const CLOUD_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// The base URL of a REST API. It is https, or http on loopback, and holds no credentials.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Api(Url);

/// Where the token for an API is looked for, in order.
#[derive(Debug, PartialEq)]
pub struct TokenSearch {
    /// The environment variables that are tried first.
    pub variables: Vec<&'static str>,
    /// The host whose token gh is asked for, if none of the variables is set.
    pub login: Host,
}

impl Api {
    /// Returns the API of `host`. `GITHUB_API_URL` overrides it, unless that is the standard
    /// address of another host.
    pub fn of(host: &Host, env: &Environment) -> Result<Self> {
        match Self::named_in(env)? {
            // GitHub Actions always sets the variable, also for a job that asks about another host.
            Some(named) if named.standard_host().is_none_or(|own| own == *host) => Ok(named),
            _ => Self::standard(host),
        }
    }

    /// Returns the API that `GITHUB_API_URL` names, if that is set.
    pub(crate) fn named_in(env: &Environment) -> Result<Option<Self>> {
        env.text(API_URL_VARIABLE).map(Self::try_from).transpose()
    }

    fn standard(host: &Host) -> Result<Self> {
        let url = if host.is_cloud() {
            format!("https://api.{host}")
        } else {
            format!("https://{host}/api/v3")
        };
        url.try_into()
    }

    /// Returns the host whose standard API address is exactly this one.
    pub(crate) fn standard_host(&self) -> Option<Host> {
        self.remote_host()
            .filter(|host| Self::standard(host).is_ok_and(|standard| standard == *self))
    }

    /// Returns the host in the address, unless that is loopback.
    fn remote_host(&self) -> Option<Host> {
        if self.is_loopback() { None } else { Host::parse(self.0.as_str()) }
    }

    fn is_loopback(&self) -> bool {
        is_loopback(&self.0)
    }

    /// Returns the scheme, host and port.
    pub fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// Builds the URL of a REST request, escaping the segments and parameters.
    pub fn rest(&self, segments: &[&str], parameters: &[(&str, String)]) -> Url {
        let mut url = self.0.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url.query_pairs_mut().extend_pairs(parameters);
        url
    }

    /// Returns the URL of the GraphQL API that goes with this REST API.
    pub fn graphql(&self) -> Url {
        let mut url = self.0.clone();
        let base = self.0.path().trim_end_matches('/');
        url.set_path(&format!("{}/graphql", base.strip_suffix("/v3").unwrap_or(base)));
        url
    }

    /// Returns where to look for a token, in gh's order. That depends on where the token would be
    /// sent, and not on the host in the repository's name.
    pub fn token_search(&self, repo_host: &Host, env: &Environment) -> TokenSearch {
        let login = self.remote_host().unwrap_or_else(|| repo_host.clone());
        let named = env.text("GH_HOST").and_then(|name| Host::parse(&name));
        let mut variables = Vec::new();
        if login.is_cloud() || self.is_loopback() {
            variables.extend(CLOUD_TOKENS);
        }
        if !login.is_cloud() && named.is_none_or(|named| named == login) {
            variables.extend(SERVER_TOKENS);
        }
        TokenSearch { variables, login }
    }
}

impl TokenSearch {
    /// Returns whether `name` is a variable that holds a token. These must be hidden from gh, which
    /// would print one for a host that it does not belong to.
    pub fn is_token_variable(name: &str) -> bool {
        CLOUD_TOKENS.contains(&name) || SERVER_TOKENS.contains(&name)
    }

    /// Adds [`Self::login_hint`] to an authorisation error that has no hint yet.
    pub fn advise(&self, error: Error) -> Error {
        match (error.code, &error.hint) {
            (Code::Unauthorized, None) => error.hint(self.login_hint()),
            _ => error,
        }
    }

    /// Tells the user how to provide a token.
    pub fn login_hint(&self) -> String {
        let login = format!("gh auth login --hostname {}", self.login);
        match self.variables.first() {
            Some(variable) => format!("set {variable} to a valid token, or run {login}"),
            None => format!("run {login}"),
        }
    }
}

impl TryFrom<String> for Api {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        // The text is not quoted back: it may hold a password.
        let refuse = |cause: &str| {
            Error::new(Code::Usage, format!("{API_URL_VARIABLE} {cause}"))
                .hint("it looks like https://github.example.com/api/v3")
        };
        let mut url = Url::parse(&text).map_err(|cause| refuse(&format!("is no URL: {cause}")))?;
        url.set_path(url.clone().path().trim_end_matches('/'));
        match url.scheme() {
            _ if !url.username().is_empty() || url.password().is_some() => {
                Err(refuse("holds a user or password"))
            }
            _ if url.query().or(url.fragment()).is_some() => Err(refuse("has a query or anchor")),
            "https" => Ok(Self(url)),
            "http" if is_loopback(&url) => Ok(Self(url)),
            _ => Err(refuse("must be https, or the token would cross the network in the clear")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The GraphQL address, the first variable that is tried, and whose login comes after.
    fn reach(host: &str, env: &[(&str, &str)]) -> Result<String> {
        let (host, env) = (Host::parse(host).unwrap(), env.iter().copied().collect());
        let api = Api::of(&host, &env)?;
        let TokenSearch { variables, login } = api.token_search(&host, &env);
        Ok(format!("{} {} {login}", api.graphql(), variables.first().unwrap_or(&"-")))
    }

    #[test]
    fn each_kind_of_host_has_its_address_and_its_token() {
        for (host, reached) in [
            ("github.com", "https://api.github.com/graphql GH_TOKEN github.com"),
            ("eu.ghe.com", "https://api.eu.ghe.com/graphql GH_TOKEN eu.ghe.com"),
            ("git.corp", "https://git.corp/api/graphql GH_ENTERPRISE_TOKEN git.corp"),
        ] {
            assert_eq!(reach(host, &[]).unwrap(), reached);
            assert_eq!(
                reach(host, &[(API_URL_VARIABLE, "https://api.github.com/")]).unwrap(),
                reached
            );
        }
    }

    #[test]
    fn a_token_goes_only_to_the_host_that_it_belongs_to() {
        assert_eq!(
            reach("github.com", &[(API_URL_VARIABLE, "https://proxy.corp/gh")]).unwrap(),
            "https://proxy.corp/gh/graphql GH_ENTERPRISE_TOKEN proxy.corp"
        );
        assert_eq!(
            reach("other.example", &[("GH_HOST", "git.corp")]).unwrap(),
            "https://other.example/api/graphql - other.example"
        );
    }

    #[test]
    fn plain_http_is_for_loopback_only() {
        assert_eq!(
            reach("github.com", &[(API_URL_VARIABLE, "http://127.0.0.1:9/api/v3")]).unwrap(),
            "http://127.0.0.1:9/api/graphql GH_TOKEN github.com"
        );
        let refusal =
            reach("github.com", &[(API_URL_VARIABLE, "http://git.corp/api/v3")]).unwrap_err();
        assert!(refusal.message.contains("must be https"));
    }

    #[test]
    fn a_branch_stays_one_segment() {
        let api = Api::standard(&Host::public()).unwrap();
        assert_eq!(
            api.rest(&["branches", "a/b#c"], &[("branch", "a&b".into())]).as_str(),
            "https://api.github.com/branches/a%2Fb%23c?branch=a%26b"
        );
    }
}
