//! The lock that makes this broker the only one, and the record in its file of who holds it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use thatch_core::base::process::{Presence, Process};
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use super::detach::take_stdin;
use super::file_identity::FileIdentity;
use super::home::{Home, unusable};
use super::namespace::own_namespaces;
use super::process::other;

/// How long to try for the lock. A client that asks whether a broker is alive holds it for a
/// moment.
const TIMEOUT: Duration = Duration::from_millis(200);
/// How long to try if the last broker is dead. A child that it was starting holds the lock until
/// its exec.
const TIMEOUT_AFTER_CRASH: Duration = Duration::from_secs(3);
const RETRY_INTERVAL: Duration = Duration::from_millis(5);

/// The lock that a broker holds for its whole life, and its standby between two brokers. The kernel
/// frees it however they end.
pub struct Lock {
    held: File,
    /// The lock's file. The state directory is this broker's only while that is in place, since a
    /// deleted lock keeps nobody out.
    pub file: FileIdentity,
}

/// The broker that last took the lock. Only the lock itself says whether a broker is alive; this
/// explains one that cannot be reached.
#[derive(Debug, PartialEq)]
pub enum Holder {
    /// It runs on this machine, or is in another pid namespace, where it cannot be checked.
    Here,
    /// It is on the machine with this host name.
    OnOtherMachine(String),
    Dead,
    /// The lock's file names no broker, or the one that it names could not be checked.
    Unknown,
}

#[derive(Serialize, Deserialize)]
struct HolderRecord {
    host: String,
    boot: String,
    process: Process,
}

impl Lock {
    /// Takes the lock, or fails after a short wait if another broker has it.
    pub fn acquire(home: &Home) -> Result<Self> {
        let path = home.lifetime_lock();
        let began = Instant::now();
        let held = home.open_lock(&path)?;
        while let Err(failure) = held.try_lock() {
            if let TryLockError::Error(cause) = failure {
                return Err(unusable(&path, cause));
            }
            let holder = Holder::of(home);
            let timeout = if holder == Holder::Dead { TIMEOUT_AFTER_CRASH } else { TIMEOUT };
            if began.elapsed() > timeout {
                return Err(match holder {
                    Holder::OnOtherMachine(host) => Holder::unreachable_on(&host),
                    _ => Error::new(Code::BrokerUnavailable, "a broker is already running")
                        .hint("thatch broker status shows it, and thatch broker stop ends it"),
                });
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
        Ok(Self { held, file: FileIdentity::at(path) })
    }

    /// Takes the lock that a standby has passed on as stdin.
    pub fn inherit(home: &Home) -> io::Result<Self> {
        Ok(Self { held: take_stdin()?, file: FileIdentity::at(home.lifetime_lock()) })
    }

    /// Returns a copy of the lock for a broker to [inherit](Self::inherit), or `None` if the last
    /// broker freed it and another has taken it since.
    pub fn pass_on(&self) -> io::Result<Option<File>> {
        match self.held.try_lock() {
            Ok(()) => self.held.try_clone().map(Some),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// Writes into the lock's file that this process is the [`Holder`]. A failure, as on a full
    /// disk, is ignored.
    pub fn record_holder(&self) {
        let record = HolderRecord {
            host: host_name(),
            boot: own_namespaces().boot.clone(),
            process: other::this_process(),
        };
        let text = serde_json::to_vec(&record).unwrap_or_default();
        let _ = self.held.set_len(0).and_then(|()| (&self.held).write_all(&text));
    }
}

impl Drop for Lock {
    /// Unlocks the file. Closing it is not enough: a child that hangs before its exec still has a
    /// copy.
    fn drop(&mut self) {
        let _ = self.held.unlock();
    }
}

impl Holder {
    /// Reads who last took the lock of `home`.
    pub fn of(home: &Home) -> Self {
        let text = fs::read(home.lifetime_lock()).unwrap_or_default();
        let Ok(HolderRecord { host, boot, process }) = serde_json::from_slice(&text) else {
            return Self::Unknown;
        };
        // A container has a host name of its own, but the same boot id. So does a Mac that has
        // joined another network.
        let is_same_boot = !boot.is_empty() && boot == own_namespaces().boot;
        match other::presence(&process) {
            Ok(Presence::Running | Presence::Unreachable) => Self::Here,
            _ if host != host_name() && !is_same_boot => Self::OnOtherMachine(host),
            Ok(Presence::Ended) => Self::Dead,
            Err(_) => Self::Unknown,
        }
    }

    /// Returns the error for a lock that is held from the machine `host`.
    pub fn unreachable_on(host: &str) -> Error {
        let message = format!(
            "the broker of this state directory runs on another machine, {}, and cannot be reached \
             from this one",
            quote::name(host)
        );
        Error::new(Code::BrokerUnavailable, message).hint(Self::OWN_DIRECTORY)
    }

    /// The hint for a state directory that machines share.
    pub const OWN_DIRECTORY: &str = "give each machine a directory of its own, on a local disk: \
        export THATCH_HOME=/var/tmp/thatch-$USER";
}

fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
