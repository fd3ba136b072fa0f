//! `journal.tally`, a file that holds a second copy of the journal's number of commits.
//!
//! SQLite takes a missing or damaged write-ahead log for an empty one, and opens the database
//! without the commits that were in it. Only a count kept elsewhere shows that they are gone. The
//! same count tells a journal that was deleted from one that never existed.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// The open `journal.tally`.
pub struct TallyFile(File);

impl TallyFile {
    /// Opens the file beside `journal`, and creates it if there is none.
    pub fn open(journal: &Path) -> io::Result<Self> {
        let path = journal.with_extension("tally");
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path)
            .map(Self)
    }

    /// Returns the number of commits, which is zero in a new file.
    pub fn read(&self) -> u64 {
        let mut bytes = [0; 8];
        self.0.read_exact_at(&mut bytes, 0).map_or(0, |()| u64::from_le_bytes(bytes))
    }

    /// Records the number of commits. A failure is ignored, since too low a count is harmless.
    pub fn write(&self, commits: u64) {
        let _ = self.0.write_all_at(&commits.to_le_bytes(), 0);
    }

    /// Returns the file's inode, which tells a state directory from a copy of it.
    pub fn inode(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.ino())
    }

    /// Returns whether the file has been deleted, rather than moved or left alone.
    pub fn is_deleted(&self) -> bool {
        self.0.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
    }
}
