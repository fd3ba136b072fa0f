//! Where a caller's OpenCode service is.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::environment::{Environment, OsText};
use crate::base::loopback::is_loopback;
use crate::{Code, Error, Result};

/// The variable that holds the password of the service at `OPENCODE_URL`.
pub const PASSWORD_VARIABLE: &str = "OPENCODE_PASSWORD";

/// What it takes to find a service again after it or the broker restarts. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Locator {
    /// The path of the file in which OpenCode records its address and password.
    pub state_file: Option<OsText>,
    /// The address in `OPENCODE_URL`, which overrides the one in the state file.
    pub url: Option<Url>,
    /// Whether the password is in the caller's environment, which is then needed to reach the
    /// service.
    pub password_from_caller: bool,
}

impl Locator {
    /// Reads a caller's environment. Fails if `OPENCODE_URL` is not a usable address.
    pub fn of(env: &Environment) -> Result<Self> {
        let absolute = |name| env.get(name).map(Path::new).filter(|path| path.is_absolute());
        let state_dir = absolute("XDG_STATE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(absolute("HOME")?.join(".local/state")));
        let url = env.text("OPENCODE_URL").map(|text| parse_url(&text)).transpose()?;
        Ok(Self {
            state_file: state_dir.map(|dir| dir.join("opencode/service.json").into()),
            password_from_caller: url.is_some() && env.get(PASSWORD_VARIABLE).is_some(),
            url,
        })
    }

    /// Whether the service sees the same files as thatch.
    pub fn is_local(&self) -> bool {
        self.url.as_ref().is_none_or(is_loopback)
    }
}

fn parse_url(text: &str) -> Result<Url> {
    // The text is not quoted back: it may hold a password.
    let refuse = |cause: &str| Error::new(Code::Usage, format!("OPENCODE_URL {cause}"));
    let example = "it looks like http://127.0.0.1:4096";
    let url = if text.contains("://") { text.parse() } else { format!("http://{text}").parse() };
    let mut url: Url = url.map_err(|cause| refuse(&format!("is no URL: {cause}")).hint(example))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(refuse("is not http or https").hint(example));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(refuse("holds a user or password").hint("set OPENCODE_PASSWORD instead"));
    }
    url.set_query(None);
    url.set_fragment(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_read_as_people_type_it() {
        for text in ["localhost:4096", "http://localhost:4096/", "HTTP://LocalHost:4096?key=1"] {
            assert_eq!(parse_url(text).unwrap().as_str(), "http://localhost:4096/");
        }
    }

    #[test]
    fn a_password_in_the_url_is_refused_without_being_shown() {
        let error = parse_url("http://opencode:hunter2@localhost").unwrap_err();
        assert!(!format!("{error:?}").contains("hunter2"));
    }

    #[test]
    fn only_this_machine_is_loopback() {
        let loopback = |text| is_loopback(&parse_url(text).unwrap());
        assert!(["127.0.0.1:1", "[::1]:1", "localhost"].into_iter().all(loopback));
        assert!(
            !["127.0.0.1.example.com", "localhost.example", "0.0.0.0"].into_iter().any(loopback)
        );
    }
}
