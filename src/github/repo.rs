//! Parses repositories, pull requests and workflow runs, in every way that people and git spell
//! them.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

use super::names::{PullNumber, RunId};
use crate::{Code, Error, Result};

/// A GitHub instance, identified by the host name of its web site, with the port if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Host(String);

impl TryFrom<String> for Host {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a host name")
    }
}

impl Host {
    const PUBLIC: &str = "github.com";
    const DATA_RESIDENCY_SUFFIX: &str = ".ghe.com";

    /// Returns github.com.
    pub fn public() -> Self {
        Self(Self::PUBLIC.to_owned())
    }

    /// Parses a host name, or any URL on the host.
    pub fn parse(text: &str) -> Option<Self> {
        let bare = text.split_once("://").map_or(text, |(_, rest)| rest);
        let url = Url::parse(&format!("https://{}", bare.trim())).ok()?;
        let name = url.host_str()?;
        let is_safe = |c: char| c.is_ascii_alphanumeric() || "._-[]:".contains(c);
        if name.starts_with('-') || !name.chars().all(is_safe) {
            return None;
        }
        let name = match name {
            name if name.ends_with(".github.com") => Self::PUBLIC,
            name if name.ends_with(Self::DATA_RESIDENCY_SUFFIX) => {
                name.strip_prefix("api.").unwrap_or(name)
            }
            name => name,
        };
        Some(Self(url.port().map_or_else(|| name.to_owned(), |port| format!("{name}:{port}"))))
    }

    /// Returns whether GitHub runs this instance, as opposed to an Enterprise Server.
    pub(crate) fn is_cloud(&self) -> bool {
        self.0 == Self::PUBLIC || self.0.ends_with(Self::DATA_RESIDENCY_SUFFIX)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A repository, whose parts are safe in a URL and on a command line. It is written as gh takes it:
/// `OWNER/NAME`, after the host if that is not github.com.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Repo {
    pub host: Host,
    owner: String,
    name: String,
}

impl Repo {
    /// Parses `[HOST/]OWNER/NAME`, a git remote's address, or the URL of any page of the
    /// repository.
    pub fn parse(text: &str, default_host: &Host) -> Result<Self> {
        // The text is not quoted back: a remote's address may hold a password.
        split(text, default_host).map(|(repo, _)| repo).ok_or_else(|| {
            Error::new(Code::Usage, "the repository is not OWNER/NAME, HOST/OWNER/NAME or a URL")
        })
    }

    /// Parses `OWNER/NAME` as a repository on the same host as this one.
    pub fn sibling(&self, full_name: &str) -> Result<Self> {
        Self::parse(full_name, &self.host)
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the URL of the repository's web page.
    pub fn web(&self) -> String {
        format!("https://{}/{}/{}", self.host, self.owner, self.name)
    }

    /// Compares two repositories as GitHub does, ignoring case.
    pub fn is_same(&self, other: &Self) -> bool {
        self.to_string().eq_ignore_ascii_case(&other.to_string())
    }
}

/// Splits an address into the repository and the remaining segments of its path.
fn split(text: &str, default_host: &Host) -> Option<(Repo, Vec<String>)> {
    let text = text.trim().split(['?', '#']).next()?;
    let (host, path) = if text.contains("://") {
        let url = Url::parse(text).ok()?;
        // The port of ssh says nothing of the API's.
        let is_web = url.scheme().starts_with("http");
        (Host::parse(if is_web { text } else { url.host_str()? })?, url.path().to_owned())
    } else if let Some((host, path)) = text.split_once(':')
        && is_scp_like(text)
    {
        (Host::parse(host)?, path.to_owned())
    } else {
        match text.trim_end_matches('/').split_once('/')? {
            ("", _) => return None,
            (host, path) if path.contains('/') && !is_owner(host, path) => {
                (Host::parse(host)?, path.to_owned())
            }
            _ => (default_host.clone(), text.to_owned()),
        }
    };
    let mut parts = path.split('/').filter(|part| !part.is_empty());
    let (owner, name) = (parts.next()?, parts.next()?);
    let name = name.trim_end_matches(".git");
    let is_safe = |part: &str| {
        part.bytes().any(|byte| byte != b'.')
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    if !is_safe(owner) || !is_safe(name) {
        return None;
    }
    let repo = Repo { host, owner: owner.to_owned(), name: name.to_owned() };
    Some((repo, parts.map(str::to_owned).collect()))
}

/// Tells `git@host:owner/name` from `host:8443/owner/name`.
fn is_scp_like(text: &str) -> bool {
    text.contains('@') || text.trim_end_matches('/').matches('/').count() == 1
}

/// Returns whether the first segment of a path is an owner and not a host, as in
/// `owner/name/pull/1`.
fn is_owner(first: &str, rest: &str) -> bool {
    !first.contains(['.', ':']) && rest.matches('/').count() > 1
}

/// Parses `42`, `#42`, `OWNER/NAME#42`, or the URL of any page of a pull request. Returns the
/// repository too, if the text names one.
pub fn parse_pull(text: &str, default_host: &Host) -> Result<(Option<Repo>, PullNumber)> {
    let text = text.trim();
    // The number must also fit GraphQL's 32-bit signed `Int`.
    let number = |digits: &str| digits.parse::<i32>().and(digits.parse()).ok().map(PullNumber);
    let parsed = match split(text, default_host) {
        None => number(text.trim_start_matches('#')).map(|number| (None, number)),
        Some((repo, rest)) => match &rest[..] {
            [] => text.split_once('#').and_then(|(_, digits)| number(digits)),
            [pull, digits, ..] if pull == "pull" => number(digits),
            _ => None,
        }
        .map(|number| (Some(repo), number)),
    };
    parsed.ok_or_else(|| {
        Error::new(Code::Usage, "the pull request is not a number such as 42, or its URL")
    })
}

/// Parses the id of a workflow run, or the URL of any of its pages, such as a job's. Returns the
/// repository too, if the text names one.
pub fn parse_run(text: &str, default_host: &Host) -> Result<(Option<Repo>, RunId)> {
    let id = |digits: &str| digits.parse().ok().map(RunId);
    let parsed = match split(text, default_host) {
        None => id(text.trim()).map(|id| (None, id)),
        Some((repo, rest)) => match &rest[..] {
            [actions, runs, digits, ..] if actions == "actions" && runs == "runs" => {
                id(digits).map(|id| (Some(repo), id))
            }
            _ => None,
        },
    };
    parsed.ok_or_else(|| {
        Error::new(Code::Usage, "the run is not an id such as 20000000001, or its URL")
            .hint("gh run list shows the ids")
    })
}

impl fmt::Display for Repo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host != Host::public() {
            write!(f, "{}/", self.host)?;
        }
        write!(f, "{}/{}", self.owner, self.name)
    }
}

impl From<Repo> for String {
    fn from(repo: Repo) -> Self {
        repo.to_string()
    }
}

impl TryFrom<String> for Repo {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text, &Host::public())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repo(text: &str) -> Option<String> {
        Repo::parse(text, &Host::public()).ok().map(String::from)
    }

    #[test]
    fn every_usual_spelling_names_the_same_repository() {
        for text in [
            " acme/app ",
            "acme/app/",
            "github.com/acme/app",
            "https://github.com/acme/app.git",
            "https://user:secret@www.GitHub.com/acme/app/tree/main?tab=readme#top",
            "git@github.com:acme/app.git",
            "git@github.com:/acme/app",
            "github.com:acme/app",
            "ssh://git@ssh.github.com:443/acme/app.git/",
            "git+ssh://git@github.com/acme/app",
            "git://github.com/acme/app",
        ] {
            assert_eq!(repo(text).as_deref(), Some("acme/app"), "{text}");
        }
    }

    #[test]
    fn another_host_is_kept_with_its_web_port_only() {
        for (text, name) in [
            ("https://git.corp:8443/acme/app", "git.corp:8443/acme/app"),
            ("git.corp:8443/acme/app", "git.corp:8443/acme/app"),
            ("ssh://git@git.corp:2222/acme/app", "git.corp/acme/app"),
            ("ghe/acme/app", "ghe/acme/app"),
        ] {
            assert_eq!(repo(text).as_deref(), Some(name));
        }
    }

    #[test]
    fn what_could_be_syntax_is_no_repository() {
        for text in ["", "app", "/srv/app", "../app", "acme/..", "acme/a b", "a$(x)/b", "x;y/a/b"] {
            assert_eq!(repo(text), None, "{text}");
        }
    }

    #[test]
    fn a_run_is_an_id_or_any_of_its_pages() {
        let run = |text| {
            let (repo, id) = parse_run(text, &Host::public()).ok()?;
            Some(format!("{} {id}", repo.map(String::from).unwrap_or_default()))
        };
        assert_eq!(run(" 20000000001\n").as_deref(), Some(" 20000000001"));
        for text in [
            "https://github.com/acme/app/actions/runs/123",
            "github.com/acme/app/actions/runs/123/",
            "https://github.com/acme/app/actions/runs/123/job/456?pr=7#step:2:1",
            "https://github.com/acme/app/actions/runs/123/attempts/2",
        ] {
            assert_eq!(run(text).as_deref(), Some("acme/app 123"), "{text}");
        }
        // The last is the page of a check, whose id is no run's.
        for text in ["", "-1", "deploy", "acme/app", "https://github.com/acme/app/runs/123"] {
            assert_eq!(run(text), None, "{text}");
        }
    }

    #[test]
    fn a_pull_request_is_a_number_or_any_of_its_pages() {
        let pull = |text| {
            let (repo, number) = parse_pull(text, &Host::public()).ok()?;
            Some(format!("{}#{number}", repo.map(String::from).unwrap_or_default()))
        };
        for text in ["42", " #42 "] {
            assert_eq!(pull(text).as_deref(), Some("#42"));
        }
        for text in [
            "acme/app#42",
            "acme/app/pull/42",
            "github.com/acme/app/pull/42/",
            "https://github.com/acme/app/pull/42/files?w=1#diff-1",
            "https://github.com/acme/app/pull/42#issuecomment-7",
        ] {
            assert_eq!(pull(text).as_deref(), Some("acme/app#42"), "{text}");
        }
        for text in ["0", "-1", "main", "3000000000", "https://github.com/acme/app/issues/42"] {
            assert_eq!(pull(text), None, "{text}");
        }
    }
}
