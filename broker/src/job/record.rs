//! What is kept on disk of a job, beside its log: who keeps it, and then how it ended.
//!
//! Each is JSON in a slot of its own. Both slots are written at the start, so that a job that
//! fills the disk can still be reported. Keepers outlive upgrades, so the format is frozen.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use serde::Serialize;
use thatch_core::process::Process;
use thatch_core::source::job::End;

const SLOT: usize = 512;

#[derive(Default)]
pub struct Record {
    pub keeper: Option<Process>,
    pub end: Option<End>,
}

impl Record {
    /// Empty if there is none.
    pub fn read(path: &Path) -> io::Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        let slot = |number| bytes.chunks(SLOT).nth(number).unwrap_or_default();
        Ok(Self {
            keeper: serde_json::from_slice(slot(0)).ok(),
            end: serde_json::from_slice(slot(1)).ok(),
        })
    }

    pub fn begin(path: &Path, keeper: &Process) -> io::Result<()> {
        let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
        write(&file, 0, keeper).and_then(|()| write(&file, 1, &None::<End>))
    }

    pub fn finish(path: &Path, end: &End) -> io::Result<()> {
        write(&File::options().write(true).open(path)?, 1, end)
    }
}

fn write(file: &File, slot: usize, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.resize(SLOT - 1, b' ');
    line.push(b'\n');
    file.write_all_at(&line, (slot * SLOT) as u64)
}
