//! The URL of an `http` watch.

use std::fmt;
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::environment::Login;
use crate::base::quote;
use crate::source::port::Address;
use crate::{Code, Error, Result};

const MAX_SHOWN_CHARS: usize = 200;

/// An http or https URL. It is shown without its user, password and query.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct WebUrl(Url);

impl WebUrl {
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// Returns the URL that a `Location` header leads to. The user and password go only to their
    /// own origin.
    pub fn redirected(&self, location: &str) -> Option<Self> {
        let mut next = Self(self.0.join(location).ok().filter(is_web)?);
        if next.has_origin_of(self) {
            next.set_login(self.0.username(), self.0.password());
        }
        Some(next)
    }

    /// Whether both have the same scheme, host and port.
    pub fn has_origin_of(&self, other: &Self) -> bool {
        self.0.origin() == other.0.origin()
    }

    /// Returns the same URL, with `login` if there is one.
    pub fn with_login(&self, login: Option<&Login>) -> Self {
        let mut page = self.clone();
        if let Some(Login { user, password, .. }) = login {
            page.set_login(user, password.as_deref());
        }
        page
    }

    /// Removes and returns its user and password.
    pub(super) fn take_login(&mut self) -> Login {
        let (user, password) = (self.0.username().to_owned(), self.0.password().map(Into::into));
        self.set_login("", None);
        Login { user, password, headers: Vec::new() }
    }

    fn set_login(&mut self, user: &str, password: Option<&str>) {
        // Only a URL with no host refuses these.
        let _ = self.0.set_username(user).and(self.0.set_password(password));
    }

    pub(super) fn address(&self) -> Option<Address> {
        let port = NonZeroU16::new(self.0.port_or_known_default()?)?;
        Some(Address { host: self.0.host()?.to_owned(), port })
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

impl FromStr for WebUrl {
    type Err = Error;

    /// Reads a URL. With no scheme it is http, as for curl.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let has_scheme = text.split_once('/').is_some_and(|(start, _)| start.ends_with(':'));
        let url = match text {
            _ if has_scheme => Url::parse(text),
            _ if text.parse::<u16>().is_ok() => Url::parse(&format!("http://localhost:{text}")),
            _ if text.starts_with(':') => Url::parse(&format!("http://localhost{text}")),
            _ => Url::parse(&format!("http://{text}")),
        };
        // The text is not quoted back: it may hold a password.
        match url {
            Ok(url) if is_web(&url) => Ok(Self(url)),
            Ok(_) => Err(Error::new(Code::Usage, "the URL is not http or https")),
            Err(cause) => Err(Error::new(Code::Usage, format!("the URL is not valid: {cause}"))),
        }
    }
}

impl TryFrom<String> for WebUrl {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let public = self.0.origin().ascii_serialization() + self.0.path();
        f.write_str(&quote::line(&public, MAX_SHOWN_CHARS))
    }
}

impl fmt::Debug for WebUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str) -> WebUrl {
        text.parse().unwrap()
    }

    #[test]
    fn a_url_needs_no_scheme_and_shows_no_secret() {
        for text in ["localhost:3000/up", ":3000/up", "http://me:pw@localhost:3000/up?key=1#top"] {
            assert_eq!(page(text).to_string(), "http://localhost:3000/up");
        }
        assert_eq!(page("app.test/?next=https://b").to_string(), "http://app.test/");
        for text in ["", "ftp://host", "file:///etc/passwd", "http://"] {
            assert_eq!(text.parse::<WebUrl>().unwrap_err().code, Code::Usage, "{text}");
        }
    }

    #[test]
    fn a_redirect_takes_the_password_to_no_other_origin() {
        let next = |to| Some(page("https://me:pw@a.test/x").redirected(to)?.0.to_string());
        assert_eq!(next("https://a.test/y").unwrap(), "https://me:pw@a.test/y");
        assert_eq!(next("//b.test/y").unwrap(), "https://b.test/y");
        assert_eq!(next("http://a.test/y").unwrap(), "http://a.test/y");
        assert_eq!(next("file:///etc/passwd"), None);
    }
}
