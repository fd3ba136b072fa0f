//! A URL that answers as it should, or stops doing so. Its body never reaches an event, and its
//! user information, query and headers are never shown.

mod field;
mod url;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::field::Field;
pub use self::url::WebUrl;
use super::event_type::EventType;
use super::needs::{Needs, Variables};
use super::port::Endpoint;
use super::{Behaviour, Budget, Finding, MAX_POLL_INTERVAL};
use crate::agent::caller::Caller;
use crate::base::environment::{Login, OsText};
use crate::base::header::Header;
use crate::base::outcome::Outcome;
use crate::base::pattern::Pattern;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::base::{is_default, quote, text};
use crate::{Code, Error, Result};

/// How many bytes of a body are searched.
pub const MAX_BODY_BYTES: usize = 16 << 20;
const DEFAULT_TIMEOUT: Period = Period::seconds(10);

/// The URL to watch, how to ask for it, and what makes its response right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub url: WebUrl,
    /// The statuses that mean success. If there are none, any 2xx does.
    #[serde(default)]
    pub statuses: BTreeSet<Status>,
    pub pattern: Option<Pattern>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Vec<Field>,
    /// A watch that the journal holds has these in its sealed environment instead.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: Vec<Header>,
    /// Any certificate is accepted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub insecure: bool,
    /// The socket to connect to, in place of the URL's host.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unix_socket: Option<OsText>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempt_timeout: Option<Period>,
    /// It waits for the response not to be right.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gone: bool,
}

/// The `http` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Http {
    #[serde(flatten)]
    pub spec: Spec,
    pub snapshot: Option<HttpReading>,
}

/// An HTTP status code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Status(pub u16);

/// How one request ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HttpReading {
    /// The status is wanted, and the body is right if it has to be.
    Right(Status),
    WrongStatus(Status),
    NoMatch(Status),
    NoMatchWithinLimit(Status),
    NotJson(Status),
    /// The body does not have this one of the wanted fields.
    WrongField(Status, Field),
    Refused,
    UntrustedCertificate,
    /// The URL is https, and the server does not speak TLS.
    NotTls,
    /// There was no response, for this reason.
    None(String),
}

impl Spec {
    /// Asks for any 2xx status from this URL.
    pub fn of(url: WebUrl) -> Self {
        Self {
            url,
            statuses: BTreeSet::new(),
            pattern: None,
            fields: Vec::new(),
            headers: Vec::new(),
            insecure: false,
            unix_socket: None,
            attempt_timeout: None,
            gone: false,
        }
    }

    /// Whether this status means success.
    pub fn wants(&self, status: Status) -> bool {
        self.statuses.contains(&status) || (self.statuses.is_empty() && status.0 / 100 == 2)
    }

    /// Returns how long one fetch may take, with all its redirects.
    pub fn timeout(&self) -> Period {
        self.attempt_timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Judges a whole body by the wanted fields.
    pub fn check_fields(&self, status: Status, body: &[u8]) -> HttpReading {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let Ok(body) = serde_json::from_slice::<Value>(body) else {
            return HttpReading::NotJson(status);
        };
        match self.fields.iter().find(|field| !field.holds_in(&body)) {
            Some(field) => HttpReading::WrongField(status, field.clone()),
            None => HttpReading::Right(status),
        }
    }

    pub(super) fn endpoint(&self) -> Option<Endpoint> {
        self.unix_socket.clone().map(Endpoint::Unix).or(self.url.address().map(Endpoint::Tcp))
    }
}

impl HttpReading {
    /// Whether it shows that the URL no longer answers as wanted. Silence does not: the server may
    /// only be busy, or the network down.
    fn shows_gone(&self) -> bool {
        match self {
            Self::Refused | Self::WrongStatus(_) | Self::NoMatch(_) => true,
            Self::NotJson(_) | Self::WrongField(..) => true,
            Self::Right(_) | Self::NoMatchWithinLimit(_) => false,
            Self::UntrustedCertificate | Self::NotTls | Self::None(_) => false,
        }
    }
}

impl Behaviour for Http {
    type Reading = HttpReading;

    fn target(&self) -> String {
        match &self.spec.unix_socket {
            Some(socket) => format!("{} on {}", self.spec.url, quote::path(socket.as_path())),
            None => self.spec.url.to_string(),
        }
    }

    fn status(&self) -> String {
        self.snapshot.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            variables: Variables::Http(self.spec.url.url()),
            network: true,
            path: self.spec.unix_socket.as_ref(),
            ..Needs::default()
        }
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let Spec { statuses, pattern, fields, insecure, attempt_timeout, gone, .. } = &self.spec;
        let wanted = text::list(statuses).unwrap_or("any 2xx".to_owned());
        text::present([
            ("url", Some(self.target())),
            (if *gone { "waits while" } else { "succeeds on" }, Some(wanted)),
            ("must match", pattern.as_ref().map(ToString::to_string)),
            ("must have", text::list(fields)),
            ("certificate", insecure.then(|| "not checked".to_owned())),
            ("gives up after", attempt_timeout.map(|timeout| timeout.to_string())),
        ])
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        let Spec { pattern, fields, attempt_timeout, unix_socket, .. } = &mut self.spec;
        pattern.iter().try_for_each(Pattern::check)?;
        if *attempt_timeout == Some(Period::ZERO) {
            return Err(Error::new(Code::Usage, "the attempt timeout must be more than zero"));
        }
        for field in fields.iter() {
            if let Some(other) = fields.iter().find(|other| other.contradicts(field)) {
                return Err(Error::new(
                    Code::Usage,
                    format!("no body has both {field} and {other}"),
                ));
            }
        }
        if let Some(socket) = unix_socket {
            *socket = Endpoint::resolve_socket(socket, caller)?;
        }
        Ok(())
    }

    fn take_login(&mut self) -> Option<Login> {
        let login =
            Login { headers: std::mem::take(&mut self.spec.headers), ..self.spec.url.take_login() };
        (login != Login::default()).then_some(login)
    }

    fn diff(&mut self, reading: HttpReading, _: Time) -> Vec<Finding> {
        self.snapshot = Some(reading.clone());
        let Spec { pattern, fields, gone, .. } = &self.spec;
        let (kind, what) = match reading {
            _ if *gone && reading.shows_gone() => {
                (EventType::HttpGone, format!("is gone: it {reading}"))
            }
            HttpReading::Right(status) if !gone => {
                let line = pattern.iter().map(|pattern| format!("a line that matches {pattern}"));
                let body = text::list(line.chain(fields.iter().map(Field::to_string)));
                let body = body.map(|body| format!(", with {body}")).unwrap_or_default();
                (EventType::HttpReady, format!("answered {status}{body}"))
            }
            _ => return Vec::new(),
        };
        vec![Finding::end(kind, format!("{} {what}", self.target()), Outcome::Succeeded)]
    }

    fn poll_interval(&self, age: Period, _: Period) -> Period {
        let is_closed = self.snapshot == Some(HttpReading::Refused);
        self.spec
            .endpoint()
            .map_or(MAX_POLL_INTERVAL, |endpoint| endpoint.poll_interval(age, is_closed))
    }

    fn budget(&self) -> Option<Budget> {
        Some(Budget::Probes)
    }
}

impl fmt::Display for HttpReading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Right(status) | Self::WrongStatus(status) => write!(f, "answers {status}"),
            Self::NoMatch(status) => write!(f, "answers {status}, but no line matches"),
            Self::NoMatchWithinLimit(status) => {
                write!(
                    f,
                    "answers {status}, but its first {} MiB do not match",
                    MAX_BODY_BYTES >> 20
                )
            }
            Self::NotJson(status) => write!(f, "answers {status}, but not with JSON"),
            Self::WrongField(status, field) => write!(f, "answers {status}, but not with {field}"),
            Self::Refused => f.write_str("refuses the connection"),
            Self::UntrustedCertificate => {
                f.write_str("has a certificate that is not trusted, which --insecure would accept")
            }
            Self::NotTls => f.write_str("does not speak TLS, so its URL may be http://"),
            Self::None(cause) => write!(f, "no answer: {}", quote::name(cause)),
        }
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
