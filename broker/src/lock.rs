//! The lock that makes this broker the only one.

use std::fs::{File, TryLockError};
use std::time::Duration;

use thatch_core::{Code, Error, Result};

use crate::home::{Home, unusable};
use crate::landmark::Landmark;

/// A client that asks whether a broker is alive holds the lock for a moment.
const TRIES: usize = 40;
const RETRY: Duration = Duration::from_millis(5);

/// Held for the broker's whole life. The kernel frees it however that ends.
pub struct Lock {
    held: File,
    /// While it is in place, the directory is this broker's. A deleted lock keeps nobody out.
    pub file: Landmark,
}

impl Lock {
    pub fn acquire(home: &Home) -> Result<Self> {
        let path = home.lifetime_lock();
        let held = home.open_lock(&path)?;
        for _ in 0..TRIES {
            match held.try_lock() {
                Ok(()) => return Ok(Self { held, file: Landmark::at(path) }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(RETRY),
                Err(TryLockError::Error(cause)) => return Err(unusable(&path, cause)),
            }
        }
        Err(Error::new(Code::BrokerUnavailable, "a broker is already running")
            .hint("thatch broker status shows it, and thatch broker stop ends it"))
    }
}

impl Drop for Lock {
    /// Closing is not enough: a child that hangs before its exec still has a copy.
    fn drop(&mut self) {
        let _ = self.held.unlock();
    }
}
