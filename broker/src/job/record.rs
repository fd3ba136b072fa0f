//! What is kept on disk of a job, beside its log: its keeper, how it ended, and its own process.
//!
//! Each is JSON in a slot of its own. The broker writes the slots blank, so that a job that fills
//! the disk can still be reported. Keepers outlive upgrades, so the slots keep their meanings.
//!
//! A keeper holds the file's lock for life, and claims the record under it before it starts the
//! job. Whoever finds a record unlocked and unclaimed deletes it, also under the lock. So a job
//! starts at most once, and never after it was given up for unstarted.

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

const SLOT: usize = 512;
const KEEPER: usize = 0;
const END: usize = 1;
const JOB: usize = 2;
const SLOTS: usize = 3;

/// What a record says of its job.
pub enum State {
    /// With its keeper, unless that has yet to name itself.
    Kept(Option<Process>),
    Ended(End),
    /// Its keeper is gone, and it runs on in the session that this keeper began.
    Unkept(ProcessId),
    Lost,
    NeverStarted,
}

/// A keeper's hold on its record.
pub struct Claim(File);

pub fn create(path: &Path) -> io::Result<()> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    file.write_all_at(&[b' '; SLOT * SLOTS], 0)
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
    Ok(match (slots.get(END), slots.get::<Process>(KEEPER), slots.get(JOB)) {
        (Some(end), ..) => State::Ended(end),
        (_, keeper, _) if is_locked => State::Kept(keeper),
        (_, None, _) => {
            let _ = fs::remove_file(path);
            State::NeverStarted
        }
        (_, Some(keeper), Some(job)) if session::has_survivors(&keeper, &job)? => {
            State::Unkept(keeper.id)
        }
        (_, _, Some(_)) => State::Lost,
        // A keeper of version 0.1 holds no lock, and names no job.
        (_, Some(keeper), None) if other::is_surely_running(&keeper)? => State::Kept(Some(keeper)),
        // It may have written its end and gone since the read.
        _ => Slots::read(&File::open(path)?)?.get(END).map_or(State::Lost, State::Ended),
    })
}

/// Blocks until no keeper holds the record.
pub fn await_release(path: &Path) -> io::Result<()> {
    File::open(path)?.lock_shared()
}

impl Claim {
    /// None if the job has been given up, or was claimed before.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        let file = match File::options().read(true).write(true).open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        file.lock()?;
        if file.metadata()?.nlink() == 0 || Slots::read(&file)?.get::<Process>(KEEPER).is_some() {
            return Ok(None);
        }
        let claim = Self(file);
        claim.write(KEEPER, &other::this_process()).map(|()| Some(claim))
    }

    pub fn note_job(&self, job: &Process) -> io::Result<()> {
        self.write(JOB, job)
    }

    pub fn finish(self, end: &End) -> io::Result<()> {
        self.write(END, end)
    }

    fn write(&self, slot: usize, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.resize(SLOT - 1, b' ');
        line.push(b'\n');
        self.0.write_all_at(&line, (slot * SLOT) as u64)
    }
}

struct Slots(Vec<u8>);

impl Slots {
    fn read(mut file: &File) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map(|_| Self(bytes))
    }

    fn get<T: DeserializeOwned>(&self, slot: usize) -> Option<T> {
        serde_json::from_slice(self.0.chunks(SLOT).nth(slot)?).ok()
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
        assert!(matches!(inspect(&prompt).unwrap(), State::Kept(Some(_))));
        drop(claim);
        assert!(Claim::take(&prompt).unwrap().is_none());
    }
}
