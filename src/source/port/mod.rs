//! A TCP port or a Unix socket that opens or closes.

mod address;
pub mod old_server;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::address::{Address, Endpoint};
use super::event_type::EventType;
use super::needs::Needs;
use super::{Behaviour, Budget, Finding};
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};

/// The port to watch, and whether to wait for it to close.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub address: Endpoint,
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

impl Behaviour for Port {
    type Reading = PortReading;

    fn target(&self) -> String {
        format!("port: {}", self.spec.address)
    }

    fn label(&self) -> String {
        self.spec.address.to_string()
    }

    fn status(&self) -> String {
        self.snapshot.map(|answer| answer.to_string()).unwrap_or_default()
    }

    fn needs(&self) -> Needs<'_> {
        match &self.spec.address {
            Endpoint::Tcp(_) => Needs { network: true, ..Needs::default() },
            Endpoint::Unix(path) => Needs { path: Some(path), ..Needs::default() },
        }
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        if let Endpoint::Unix(path) = &mut self.spec.address {
            *path = Endpoint::resolve_socket(path, caller)?;
        }
        Ok(())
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

    fn budget(&self) -> Option<Budget> {
        Some(Budget::Probes)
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

#[cfg(test)]
mod tests {
    use super::*;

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
