//! Reading the files that a host keeps for itself.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use crate::run_on_path;

/// How much of a log is read. One can reach hundreds of megabytes, and only its last turns matter.
const TAIL_BYTES: u64 = 4 << 20;

/// Lists a directory in reverse order of name. One that cannot be read has no entries.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|one, other| other.cmp(one));
    paths
}

/// Reads the end of a log.
pub fn tail(log: &Path) -> Result<String> {
    let read = || -> io::Result<_> {
        let (mut file, mut bytes) = (File::open(log)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    read().map_err(|cause| unreadable(log, cause))
}

/// Reads what a host keeps in `dir`, off the broker's thread.
pub async fn read_records<T: Send + 'static>(
    dir: &Path,
    read: impl FnOnce(&Path) -> Result<T> + Send + 'static,
) -> Result<T> {
    run_on_path(dir, read).await.map_err(|cause| unreadable(dir, cause))?
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::new(Code::Unreachable, format!("cannot read {}: {cause}", quote::path(path)))
}
