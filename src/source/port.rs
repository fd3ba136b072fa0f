//! A TCP port that opens or closes.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZeroU16;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::event_type::EventType;
use super::needs::Needs;
use super::{Behaviour, Finding, MAX_POLL_INTERVAL};
use crate::base::outcome::Outcome;
use crate::base::time::{Period, Time};
use crate::{Code, Error, Result};

/// The port to watch, and whether to wait for it to close.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub address: Address,
    #[serde(default)]
    pub gone: bool,
}

/// The `port` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    #[serde(flatten)]
    pub spec: Spec,
    pub snapshot: Option<PortReading>,
}

/// A host and a TCP port on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    pub host: Host,
    pub port: NonZeroU16,
}

/// How a connection attempt ended. Of a host's several addresses, the result that comes first here
/// stands for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PortReading {
    Open,
    /// There was no answer. A busy server gives none either, so this does not show that it has
    /// gone.
    Silent,
    Refused,
    NoRoute,
    NoSuchHost,
}

impl Address {
    /// Returns the host's IP addresses, unless its name has to be looked up.
    pub fn ip_addresses(&self) -> Option<Vec<IpAddr>> {
        match &self.host {
            Host::Ipv4(address) => Some(vec![(*address).into()]),
            Host::Ipv6(address) => Some(vec![(*address).into()]),
            // Servers bind either, whatever /etc/hosts says.
            Host::Domain(name) => (name == "localhost")
                .then(|| vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
        }
    }

    /// Returns the pause between two probes. It is shortest for a closed port on this machine,
    /// where a probe troubles nobody.
    pub(super) fn poll_interval(&self, age: Period, is_closed: bool) -> Period {
        let is_here = |number: &IpAddr| number.is_loopback() || number.is_unspecified();
        match (
            self.ip_addresses().is_some_and(|ip_addresses| ip_addresses.iter().all(is_here)),
            is_closed,
        ) {
            (true, true) => (age / 3000).clamp(Period::millis(25), Period::seconds(1)),
            (true, false) => (age / 100).clamp(Period::millis(100), Period::seconds(10)),
            (false, _) => (age / 30).clamp(Period::seconds(1), MAX_POLL_INTERVAL),
        }
    }
}

impl Behaviour for Port {
    type Reading = PortReading;

    fn target(&self) -> String {
        format!("port: {}", self.spec.address)
    }

    fn status(&self) -> String {
        self.snapshot.map(|answer| answer.to_string()).unwrap_or_default()
    }

    fn needs(&self) -> Needs<'_> {
        Needs { network: true, ..Needs::default() }
    }

    fn diff(&mut self, answer: PortReading, _: Time) -> Vec<Finding> {
        self.snapshot = Some(answer);
        let kind = match (answer, self.spec.gone) {
            (PortReading::Open, false) => EventType::PortOpen,
            (PortReading::Refused, true) => EventType::PortClosed,
            _ => return Vec::new(),
        };
        vec![Finding::end(kind, format!("{} is {answer}", self.spec.address), Outcome::Succeeded)]
    }

    fn poll_interval(&self, age: Period, _: Period) -> Period {
        self.spec.address.poll_interval(age, self.snapshot == Some(PortReading::Refused))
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

    /// Reads `[HOST:]PORT`, a URL as a server prints it, or wait-on's `tcp:` form.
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
    /// Writes it with the `tcp:` prefix, or a host named `tcp` would be taken for that prefix.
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
        let mut port =
            Port { spec: Spec { address: "80".parse().unwrap(), gone: true }, snapshot: None };
        for answer in
            [PortReading::Open, PortReading::Silent, PortReading::NoRoute, PortReading::NoSuchHost]
        {
            assert_eq!(port.diff(answer, Time::default()), []);
        }
        assert_eq!(
            port.diff(PortReading::Refused, Time::default())[0].summary,
            "localhost:80 is closed"
        );
    }
}
