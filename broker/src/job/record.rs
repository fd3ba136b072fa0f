//! A job's record, a file beside its log that names its keeper, how it ended, and its own process.
//!
//! Each is JSON in a slot of its own. The broker writes the slots blank, so that a job that fills
//! the disk can still be reported. Keepers outlive upgrades, so the slots keep their meanings.
//!
//! A keeper holds the file's lock for life, and claims the record under it before it starts the
//! job. Whoever finds a record unlocked and unclaimed deletes it, also under the lock. So a job
//! starts at most once, and never after it was reported as never started.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use thatch_core::base::process::{Process, ProcessId};
use thatch_core::source::job::End;

use super::session;
use crate::system::process::other;

const SLOT_SIZE: usize = 512;
const KEEPER_SLOT: usize = 0;
const END_SLOT: usize = 1;
const JOB_SLOT: usize = 2;
const SLOT_COUNT: usize = 3;

/// What a record says of its job.
pub enum State {
    /// Its keeper is alive. The process is `None` until the keeper has written its id.
    Running(Option<Process>),
    Ended(End),
    /// Its keeper is gone, but it runs on in the Unix session that has this keeper's id.
    WithoutKeeper(ProcessId),
    /// Its keeper is gone without having written how it ended, and nothing of it is running.
    Lost,
    NeverStarted,
}

/// A keeper's lock on its record, and its right to start the job.
pub struct Claim(File);

/// Creates a record with blank slots. Fails if there is one already.
pub fn create(path: &Path) -> io::Result<()> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    file.write_all_at(&[b' '; SLOT_SIZE * SLOT_COUNT], 0)
}

/// Reads the record, and deletes it if no keeper has claimed it.
pub fn inspect(path: &Path) -> io::Result<State> {
    let file = match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(State::NeverStarted),
        file => file?,
    };
    let is_locked = match file.try_lock_shared() {
        Ok(()) => false,
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(cause)) => return Err(cause),
    };
    let slots = Slots::read(&file)?;
    Ok(match (slots.get(END_SLOT), slots.get::<Process>(KEEPER_SLOT), slots.get(JOB_SLOT)) {
        (Some(end), ..) => State::Ended(end),
        (_, keeper, _) if is_locked => State::Running(keeper),
        (_, None, _) => {
            let _ = fs::remove_file(path);
            State::NeverStarted
        }
        (_, Some(keeper), Some(job)) if session::has_survivors(&keeper, &job)? => {
            State::WithoutKeeper(keeper.id)
        }
        (_, _, Some(_)) => State::Lost,
        // A keeper of version 0.1 holds no lock, and names no job.
        (_, Some(keeper), None) if other::is_surely_running(&keeper)? => {
            State::Running(Some(keeper))
        }
        // That keeper may have written the job's end and exited since the slots were read.
        _ => Slots::read(&File::open(path)?)?.get(END_SLOT).map_or(State::Lost, State::Ended),
    })
}

/// Returns the keeper that claimed the record, whether or not it is still running.
pub fn keeper(path: &Path) -> io::Result<Option<Process>> {
    Ok(Slots::read(&File::open(path)?)?.get(KEEPER_SLOT))
}

/// Blocks until no keeper holds the record.
pub fn wait_for_unlock(path: &Path) -> io::Result<()> {
    File::open(path)?.lock_shared()
}

impl Claim {
    /// Locks the record and writes this process into it as the keeper. Returns `None` if the record
    /// has been deleted, or was claimed before.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        let file = match File::options().read(true).write(true).open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        file.lock()?;
        if file.metadata()?.nlink() == 0
            || Slots::read(&file)?.get::<Process>(KEEPER_SLOT).is_some()
        {
            return Ok(None);
        }
        let claim = Self(file);
        claim.write(KEEPER_SLOT, &other::this_process()).map(|()| Some(claim))
    }

    pub fn write_job(&self, job: &Process) -> io::Result<()> {
        self.write(JOB_SLOT, job)
    }

    /// Writes how the job ended, and unlocks the record.
    pub fn finish(self, end: &End) -> io::Result<()> {
        self.write(END_SLOT, end)
    }

    fn write(&self, slot: usize, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.resize(SLOT_SIZE - 1, b' ');
        line.push(b'\n');
        self.0.write_all_at(&line, (slot * SLOT_SIZE) as u64)
    }
}

struct Slots(Vec<u8>);

impl Slots {
    fn read(mut file: &File) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map(|_| Self(bytes))
    }

    fn get<T: DeserializeOwned>(&self, slot: usize) -> Option<T> {
        serde_json::from_slice(self.0.chunks(SLOT_SIZE).nth(slot)?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_claimed_once_and_never_after_it_was_found_unclaimed() {
        let dir = tempfile::tempdir().unwrap();
        let [late, prompt] = ["late", "prompt"].map(|name| dir.path().join(name));
        create(&late).and(create(&prompt)).unwrap();
        assert!(matches!(inspect(&late).unwrap(), State::NeverStarted));
        assert!(Claim::take(&late).unwrap().is_none());

        let claim = Claim::take(&prompt).unwrap().unwrap();
        assert!(matches!(inspect(&prompt).unwrap(), State::Running(Some(_))));
        drop(claim);
        assert!(Claim::take(&prompt).unwrap().is_none());
    }
}
