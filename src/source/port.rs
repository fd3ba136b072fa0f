//! A TCP port that opens or closes.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::event_type::EventType;
use super::{BACKSTOP, Behaviour, Finding};
use crate::base::outcome::Outcome;
use crate::base::time::Period;
use crate::{Code, Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Port {
    pub address: Address,
    #[serde(default)]
    pub gone: bool,
    pub snapshot: Option<PortReading>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    pub host: Host,
    pub port: NonZeroU16,
}

/// Of a host's several addresses, the least answer stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PortReading {
    Open,
    /// A server that is too busy gives none either, so this does not show that it has gone.
    Silent,
    Refused,
    NoRoute,
    NoSuchHost,
}

impl Address {
    /// None for a name that has to be looked up.
    pub fn numbers(&self) -> Option<Vec<IpAddr>> {
        match &self.host {
            Host::Ipv4(address) => Some(vec![(*address).into()]),
            Host::Ipv6(address) => Some(vec![(*address).into()]),
            // Servers bind either, whatever /etc/hosts says.
            Host::Domain(name) => (name == "localhost")
                .then(|| vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
        }
    }

    /// The pause between two probes. Only a closed port on this machine troubles nobody.
    pub(super) fn poll_interval(&self, age: Period, is_closed: bool) -> Period {
        let is_here = |number: &IpAddr| number.is_loopback() || number.is_unspecified();
        match (self.numbers().is_some_and(|numbers| numbers.iter().all(is_here)), is_closed) {
            (true, true) => (age / 3000).clamp(Period::millis(25), Period::seconds(1)),
            (true, false) => (age / 100).clamp(Period::millis(100), Period::seconds(10)),
            (false, _) => (age / 30).clamp(Period::seconds(1), BACKSTOP),
        }
    }
}

impl Port {
    pub(super) fn diff(&mut self, answer: PortReading) -> Vec<Finding> {
        self.snapshot = Some(answer);
        let kind = match (answer, self.gone) {
            (PortReading::Open, false) => EventType::PortOpen,
            (PortReading::Refused, true) => EventType::PortClosed,
            _ => return Vec::new(),
        };
        vec![Finding::last(kind, format!("{} is {answer}", self.address), Outcome::Succeeded)]
    }
}

impl Behaviour for Port {
    fn name(&self) -> &'static str {
        "port"
    }

    fn target(&self) -> String {
        format!("port: {}", self.address)
    }

    fn status(&self) -> String {
        self.snapshot.map(|answer| answer.to_string()).unwrap_or_default()
    }

    fn poll_interval(&self, age: Period, _: Period) -> Period {
        self.address.poll_interval(age, self.snapshot == Some(PortReading::Refused))
    }
}

impl fmt::Display for PortReading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Open => "open",
            Self::Silent => "not answering",
            Self::Refused => "closed",
            Self::NoRoute => "unreachable",
            Self::NoSuchHost => "the name does not resolve",
        })
    }
}

impl FromStr for Address {
    type Err = Error;

    /// Also as a server prints it, and as wait-on takes it.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let (host, port) = if text.contains("://") {
            let url = Url::parse(text).ok();
            let url = url.as_ref();
            (url.and_then(Url::host_str).map(Host::parse), url.and_then(Url::port_or_known_default))
        } else {
            let text = text.strip_prefix("tcp:").unwrap_or(text);
            let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
            let host = match host {
                "" => Host::parse("localhost"),
                _ => host.parse().map(Host::Ipv6).or_else(|_| Host::parse(host)),
            };
            (Some(host), port.parse().ok())
        };
        // The text is not quoted back: it may hold a password.
        match (host, port.and_then(NonZeroU16::new)) {
            (Some(Ok(host)), Some(port)) => Ok(Self { host, port }),
            (_, None) => Err(Error::new(Code::Usage, "a port is a number from 1 to 65535")),
            _ => Err(Error::new(Code::Usage, "a host is a name, or an address such as [::1]")),
        }
    }
}

impl TryFrom<String> for Address {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Address> for String {
    /// With a prefix, or a host named `tcp` would be taken for one.
    fn from(address: Address) -> Self {
        format!("tcp:{address}")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_write_it() {
        let read = |text: &str| text.parse::<Address>().map(|address| address.to_string());
        for text in ["3000", " :3000\r", "LocalHost:3000", "tcp:3000", "http://localhost:3000/app"]
        {
            assert_eq!(read(text).unwrap(), "localhost:3000", "{text}");
        }
        assert_eq!(read("::1:80").unwrap(), "[::1]:80");
        assert_eq!(read("postgres://me:secret@db:5432/app").unwrap(), "db:5432");
        for text in ["", "0", "65536", "localhost", "a b:80", "::1"] {
            assert_eq!(read(text).unwrap_err().code, Code::Usage, "{text}");
        }
    }

    #[test]
    fn only_a_refusal_shows_that_a_server_has_gone() {
        let mut port = Port { address: "80".parse().unwrap(), gone: true, snapshot: None };
        for answer in
            [PortReading::Open, PortReading::Silent, PortReading::NoRoute, PortReading::NoSuchHost]
        {
            assert_eq!(port.diff(answer), []);
        }
        assert_eq!(port.diff(PortReading::Refused)[0].summary, "localhost:80 is closed");
    }
}
