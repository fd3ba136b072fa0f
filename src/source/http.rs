//! A URL that answers as it should. Its body never reaches an event, and its user information and
//! query are never shown.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::event_type::EventType;
use super::needs::{Needs, Variables};
use super::port::Address;
use super::{Behaviour, Finding, MAX_POLL_INTERVAL};
use crate::base::environment::Login;
use crate::base::outcome::Outcome;
use crate::base::pattern::Pattern;
use crate::base::time::{Period, Time};
use crate::base::{quote, text};
use crate::{Code, Error, Result};

/// How many bytes of a body are searched.
pub const MAX_BODY_BYTES: usize = 16 << 20;
const MAX_SHOWN_CHARS: usize = 200;

/// The URL to watch, and what makes its response right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub url: WebUrl,
    /// The statuses that mean success. If there are none, any 2xx does.
    #[serde(default)]
    pub statuses: BTreeSet<Status>,
    pub pattern: Option<Pattern>,
}

/// The `http` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Http {
    #[serde(flatten)]
    pub spec: Spec,
    pub snapshot: Option<HttpReading>,
}

/// An http or https URL. It is shown without its user, password and query.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct WebUrl(Url);

/// An HTTP status code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Status(pub u16);

/// How one request ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HttpReading {
    /// The status is wanted, and the body matches if it has to.
    Right(Status),
    WrongStatus(Status),
    NoMatch(Status),
    NoMatchWithinLimit(Status),
    Refused,
    /// There was no response, for this reason.
    None(String),
}

impl Http {
    /// Whether this status means success.
    pub fn wants(&self, status: Status) -> bool {
        self.spec.statuses.contains(&status)
            || (self.spec.statuses.is_empty() && status.0 / 100 == 2)
    }
}

impl Behaviour for Http {
    type Reading = HttpReading;

    fn target(&self) -> String {
        self.spec.url.to_string()
    }

    fn status(&self) -> String {
        match &self.snapshot {
            None => String::new(),
            Some(HttpReading::Right(status) | HttpReading::WrongStatus(status)) => {
                format!("answers {status}")
            }
            Some(HttpReading::NoMatch(status)) => format!("answers {status}, but no line matches"),
            Some(HttpReading::NoMatchWithinLimit(status)) => {
                format!("answers {status}, but its first {} MiB do not match", MAX_BODY_BYTES >> 20)
            }
            Some(HttpReading::Refused) => "refuses the connection".to_owned(),
            Some(HttpReading::None(cause)) => format!("no answer: {}", quote::name(cause)),
        }
    }

    fn needs(&self) -> Needs<'_> {
        Needs { variables: Variables::Http(self.spec.url.url()), network: true, ..Needs::default() }
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        text::present([
            ("url", Some(self.target())),
            ("succeeds on", text::list(&self.spec.statuses).or(Some("any 2xx".to_owned()))),
            ("must match", self.spec.pattern.as_ref().map(ToString::to_string)),
        ])
    }

    fn take_login(&mut self) -> Option<Login> {
        self.spec.url.take_login()
    }

    fn diff(&mut self, answer: HttpReading, _: Time) -> Vec<Finding> {
        let HttpReading::Right(status) = self.snapshot.insert(answer) else { return Vec::new() };
        let body = self
            .spec
            .pattern
            .as_ref()
            .map(|pattern| format!(", with a line that matches {pattern}"));
        let summary = format!("{} answered {status}{}", self.spec.url, body.unwrap_or_default());
        vec![Finding::end(EventType::HttpReady, summary, Outcome::Succeeded)]
    }

    fn poll_interval(&self, age: Period, _: Period) -> Period {
        let is_closed = self.snapshot == Some(HttpReading::Refused);
        self.spec
            .url
            .address()
            .map_or(MAX_POLL_INTERVAL, |address| address.poll_interval(age, is_closed))
    }
}

impl WebUrl {
    pub fn url(&self) -> &Url {
        &self.0
    }

    /// Returns the URL that a `Location` header leads to. The user and password go only to their
    /// own origin.
    pub fn redirected(&self, location: &str) -> Option<Self> {
        let mut next = Self(self.0.join(location).ok().filter(is_web)?);
        if next.0.origin() == self.0.origin() {
            next.set_login(self.0.username(), self.0.password());
        }
        Some(next)
    }

    /// Returns the same URL, with `login` if there is one.
    pub fn with_login(&self, login: Option<&Login>) -> Self {
        let mut page = self.clone();
        if let Some(Login { user, password }) = login {
            page.set_login(user, password.as_deref());
        }
        page
    }

    fn take_login(&mut self) -> Option<Login> {
        let (user, password) = (self.0.username().to_owned(), self.0.password().map(Into::into));
        self.set_login("", None);
        (!user.is_empty() || password.is_some()).then_some(Login { user, password })
    }

    fn set_login(&mut self, user: &str, password: Option<&str>) {
        // Only a URL with no host refuses these.
        let _ = self.0.set_username(user).and(self.0.set_password(password));
    }

    fn address(&self) -> Option<Address> {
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

impl FromStr for Status {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let status = text.trim().parse().ok().filter(|status| (200..600).contains(status));
        status.map(Self).ok_or("a status is a number from 200 to 599")
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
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
