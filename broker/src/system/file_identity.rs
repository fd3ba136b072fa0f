//! Noticing that a file which the broker holds open has been deleted or replaced.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A path, and which file was there.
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

    /// None unless it is still the same file.
    pub fn find(&self) -> Option<Metadata> {
        self.path.metadata().ok().filter(|found| Some(identity(found)) == self.identity)
    }

    pub fn is_in_place(&self) -> bool {
        self.find().is_some()
    }
}

fn identity(found: &Metadata) -> (u64, u64) {
    (found.dev(), found.ino())
}
