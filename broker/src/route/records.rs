//! Reading the files that a host keeps for itself.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use crate::on_disk;

/// A conversation's log can reach hundreds of megabytes, and only its last turns matter.
const TAIL: u64 = 4 << 20;

/// Last name first. A directory that cannot be read has none.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|one, other| other.cmp(one));
    paths
}

pub fn tail(log: &Path) -> Result<String> {
    let read = || -> io::Result<_> {
        let (mut file, mut bytes) = (File::open(log)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL)))?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    read().map_err(|cause| unreadable(log, cause))
}

/// Reads what a host keeps in `dir`, off the broker's thread.
pub async fn consult<T: Send + 'static>(
    dir: &Path,
    read: impl FnOnce(&Path) -> Result<T> + Send + 'static,
) -> Result<T> {
    on_disk(dir, read).await.map_err(|cause| unreadable(dir, cause))?
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    Error::new(Code::Unreachable, format!("cannot read {}: {cause}", quote::path(path)))
}
