//! Noticing that a file which the broker holds open has been deleted or replaced.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A path, and the device and inode of the file that was there when this was made.
#[derive(Clone)]
pub struct FileIdentity {
    path: PathBuf,
    identity: Option<(u64, u64)>,
}

impl FileIdentity {
    pub fn at(path: PathBuf) -> Self {
        Self { identity: path.metadata().ok().as_ref().map(identity), path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the metadata at the path, if it is still the same file.
    pub fn find(&self) -> Option<Metadata> {
        self.path.metadata().ok().filter(|found| Some(identity(found)) == self.identity)
    }

    /// Whether the same file is still at the path.
    pub fn is_in_place(&self) -> bool {
        self.find().is_some()
    }
}

fn identity(found: &Metadata) -> (u64, u64) {
    (found.dev(), found.ino())
}
