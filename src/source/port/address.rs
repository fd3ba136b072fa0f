//! Where a server listens: a host and a TCP port, or a Unix socket.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZeroU16;
use std::os::unix::net::SocketAddr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::agent::caller::Caller;
use crate::base::environment::OsText;
use crate::base::quote;
use crate::base::time::Period;
use crate::source::MAX_POLL_INTERVAL;
use crate::{Code, Error, Result};

/// Something that accepts connections.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Endpoint {
    Tcp(Address),
    Unix(OsText),
}

/// A host and a TCP port on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: Host,
    pub port: NonZeroU16,
}

impl Endpoint {
    /// Makes a socket's path absolute, and refuses one that nothing could connect to.
    pub(crate) fn resolve_socket(path: &OsText, caller: &Caller) -> Result<OsText> {
        if path.as_os_str().is_empty() {
            return Err(Error::new(Code::Usage, "the socket's path is empty"));
        }
        let path = caller.resolve(path)?;
        let cause = match SocketAddr::from_pathname(path.as_path()) {
            Ok(_) if path.as_path().to_str().is_some() => return Ok(path),
            Ok(_) => "is not UTF-8",
            Err(_) => "is longer than the system allows",
        };
        Err(Error::new(
            Code::Usage,
            format!("the socket's path {} {cause}", quote::path(path.as_path())),
        )
        .hint("reach it through a link, such as one in /tmp"))
    }

    /// Returns the pause between two probes. It is shortest for a closed port on this machine, where
    /// a probe troubles nobody.
    pub(crate) fn poll_interval(&self, age: Period, is_closed: bool) -> Period {
        let is_here = |ip: &IpAddr| ip.is_loopback() || ip.is_unspecified();
        let is_local = match self {
            Self::Tcp(address) => address.ip_addresses().is_some_and(|ips| ips.iter().all(is_here)),
            Self::Unix(_) => true,
        };
        match (is_local, is_closed) {
            (true, true) => (age / 3000).clamp(Period::millis(25), Period::seconds(1)),
            (true, false) => (age / 100).clamp(Period::millis(100), Period::seconds(10)),
            (false, _) => (age / 30).clamp(Period::seconds(1), MAX_POLL_INTERVAL),
        }
    }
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
}

/// Returns the URL's port, or else the usual one of its scheme.
fn port_of(url: &Url) -> Option<u16> {
    // SQLAlchemy names the driver too, as in postgresql+psycopg.
    let usual = match url.scheme().split('+').next()? {
        "postgres" | "postgresql" => Some(5432),
        "mysql" | "mariadb" => Some(3306),
        "redis" | "rediss" | "valkey" => Some(6379),
        "mongodb" if url.scheme() != "mongodb+srv" => Some(27017),
        "amqp" => Some(5672),
        "amqps" => Some(5671),
        "nats" => Some(4222),
        "ssh" => Some(22),
        _ => None,
    };
    url.port_or_known_default().or(usual)
}

impl FromStr for Endpoint {
    type Err = Error;

    /// Reads a socket as `socket:PATH`, `unix:PATH` or any path with a slash, and else an address.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(path) =
            ["unix://", "unix:", "socket:"].iter().find_map(|prefix| text.strip_prefix(prefix))
        {
            return Ok(Self::Unix(path.into()));
        }
        // What is before the slash of localhost:3000/health is an address, and no directory.
        match text.split_once('/') {
            Some((start, _)) if !start.contains(':') => Ok(Self::Unix(text.into())),
            _ => text.parse().map(Self::Tcp),
        }
    }
}

impl TryFrom<String> for Endpoint {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Endpoint> for String {
    /// Writes it with a prefix, or a host named `tcp` or `unix` would be taken for one.
    fn from(endpoint: Endpoint) -> Self {
        match endpoint {
            Endpoint::Tcp(address) => format!("tcp:{address}"),
            Endpoint::Unix(path) => format!("socket:{path}"),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Unix(path) => f.write_str(&quote::path(path.as_path())),
        }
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
            (url.and_then(Url::host_str).map(Host::parse), url.and_then(port_of))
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
        assert_eq!(read("postgresql+psycopg://me:secret@db/app").unwrap(), "db:5432");
        for text in ["", "0", "65536", "localhost", "a b:80", "::1"] {
            assert_eq!(read(text).unwrap_err().code, Code::Usage, "{text}");
        }
    }

    #[test]
    fn a_socket_is_known_by_its_prefix_or_its_slash() {
        for text in [
            "/run/app.sock",
            "socket:/run/app.sock",
            "unix:///run/app.sock",
            " unix:/run/app.sock\r",
        ] {
            assert_eq!(text.parse(), Ok(Endpoint::Unix("/run/app.sock".into())), "{text}");
        }
        assert_eq!("localhost:3000/health".parse::<Endpoint>().unwrap_err().code, Code::Usage);
    }
}
