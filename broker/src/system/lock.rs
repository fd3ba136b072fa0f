//! The lock that makes this broker the only one, and what its file says of who holds it.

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

/// A client that asks whether a broker is alive holds the lock for a moment.
const PATIENCE: Duration = Duration::from_millis(200);
/// A child that a dead broker was starting holds it until its exec.
const PATIENCE_AFTER_CRASH: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(5);

/// Held for the broker's whole life, and by its standby between two brokers. The kernel frees it
/// however they end.
pub struct Lock {
    held: File,
    /// While it is in place, the directory is this broker's. A deleted lock keeps nobody out.
    pub file: FileIdentity,
}

/// The broker that last took the lock. Only the lock itself says whether a broker is alive; this
/// explains one that cannot be reached.
#[derive(Debug, PartialEq)]
pub enum Holder {
    /// It runs on this machine, or is in another pid namespace, where that cannot be told.
    Here,
    /// With that machine's name.
    OnOtherMachine(String),
    Dead,
    Unknown,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    host: String,
    boot: String,
    process: Process,
}

impl Lock {
    pub fn acquire(home: &Home) -> Result<Self> {
        let (path, began) = (home.lifetime_lock(), Instant::now());
        let held = home.open_lock(&path)?;
        while let Err(failure) = held.try_lock() {
            if let TryLockError::Error(cause) = failure {
                return Err(unusable(&path, cause));
            }
            let holder = Holder::of(home);
            if began.elapsed()
                > if holder == Holder::Dead { PATIENCE_AFTER_CRASH } else { PATIENCE }
            {
                return Err(match holder {
                    Holder::OnOtherMachine(host) => Holder::unreachable_on(&host),
                    _ => Error::new(Code::BrokerUnavailable, "a broker is already running")
                        .hint("thatch broker status shows it, and thatch broker stop ends it"),
                });
            }
            std::thread::sleep(RETRY);
        }
        Ok(Self { held, file: FileIdentity::at(path) })
    }

    /// Takes the lock that a standby has passed on as stdin.
    pub fn inherit(home: &Home) -> io::Result<Self> {
        Ok(Self { held: take_stdin()?, file: FileIdentity::at(home.lifetime_lock()) })
    }

    /// A copy for a broker to [inherit](Self::inherit). None if the last one freed the lock, and
    /// another has taken it since.
    pub fn pass_on(&self) -> io::Result<Option<File>> {
        match self.held.try_lock() {
            Ok(()) => self.held.try_clone().map(Some),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// Writes down that this process is the [`Holder`]. A full disk costs only that.
    pub fn sign(&self) {
        let (host, boot) = (host_name(), own_namespaces().boot.clone());
        let signature = Signature { host, boot, process: other::this_process() };
        let text = serde_json::to_vec(&signature).unwrap_or_default();
        let _ = self.held.set_len(0).and_then(|()| (&self.held).write_all(&text));
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child that hangs before its exec still has a copy.
    fn drop(&mut self) {
        let _ = self.held.unlock();
    }
}

impl Holder {
    pub fn of(home: &Home) -> Self {
        let text = fs::read(home.lifetime_lock()).unwrap_or_default();
        let Ok(Signature { host, boot, process }) = serde_json::from_slice(&text) else {
            return Self::Unknown;
        };
        // A container has a name of its own, but the same boot. macOS has no id for that.
        let is_same_boot = !boot.is_empty() && boot == own_namespaces().boot;
        match other::presence(&process) {
            Ok(Presence::Running | Presence::OutOfSight) => Self::Here,
            _ if host != host_name() && !is_same_boot => Self::OnOtherMachine(host),
            Ok(Presence::Ended) => Self::Dead,
            Err(_) => Self::Unknown,
        }
    }

    /// The error for a lock that is held from the machine `host`.
    pub fn unreachable_on(host: &str) -> Error {
        let message = format!(
            "the broker of this state directory runs on another machine, {}, and cannot be reached \
             from this one",
            quote::name(host)
        );
        Error::new(Code::BrokerUnavailable, message).hint(Self::OWN_DIRECTORY)
    }

    /// What to do about a state directory that machines share.
    pub const OWN_DIRECTORY: &str = "give each machine a directory of its own, on a local disk: \
        export THATCH_HOME=/var/tmp/thatch-$USER";
}

fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
