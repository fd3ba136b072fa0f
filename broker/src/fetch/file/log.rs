//! Reads on in a file that others append to, rewrite and rotate.

use std::fs::{self, File as Handle, Metadata};
use std::io;
use std::os::unix::fs::{DirEntryExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::OFlags;
use thatch_core::base::digest::Digest;
use thatch_core::base::encoding::Encoding;
use thatch_core::base::scanner::LinePosition;
use thatch_core::source::file::{Cursor, Stamp};
use tokio_util::sync::CancellationToken;

use crate::now;

const CHUNK_BYTES: usize = 64 << 10;
const SAMPLE_BYTES: u64 = 2 << 10;
const BYTE_ORDER_MARK_BYTES: u64 = 2;

/// A regular file that is open.
pub struct Log {
    pub path: PathBuf,
    pub stamp: Stamp,
    handle: Handle,
    found: Metadata,
}

impl Log {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for its writer, or take its data.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let handle =
            Handle::options().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(path)?;
        // Its time of access tells a `touch` from a rewrite, also to other watches. Only its owner can
        // ask for that to be left alone.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fcntl_setfl(&handle, OFlags::NOATIME);
        let found = handle.metadata()?;
        Ok(Self { path: path.to_owned(), stamp: stamp(&found), handle, found })
    }

    /// Finds the file of the cursor, if it was renamed within the directory of `path`, as by a
    /// rotation.
    pub fn open_renamed(path: &Path, cursor: &Cursor) -> Option<Self> {
        let real = path.parent()?.join(path.read_link().unwrap_or_else(|_| path.to_owned()));
        let mut siblings = fs::read_dir(real.parent()?).ok()?.flatten();
        let log =
            Self::open(&siblings.find(|entry| entry.ino() == cursor.stamp.inode)?.path()).ok()?;
        // With nothing read yet, any file would fit.
        let is_known = cursor.stamp.born.is_some() || cursor.offset > 0;
        (is_known && log.is_file_of(cursor) && log.fits(cursor).ok()?).then_some(log)
    }

    /// Whether the cursor was made in this file, whatever the file holds now.
    pub fn is_file_of(&self, cursor: &Cursor) -> bool {
        cursor.stamp.is_of_same_file(&self.stamp)
    }

    /// Reads the metadata again, once any write under way has ended. An append changes the time before
    /// the size, and in between would pass for a rewrite.
    pub fn await_write(&mut self) -> io::Result<()> {
        // The seek takes the lock that the writer holds.
        let _ = rustix::fs::seek(&self.handle, rustix::fs::SeekFrom::Data(0));
        self.found = self.handle.metadata()?;
        self.stamp = stamp(&self.found);
        Ok(())
    }

    /// Whether its time of access is no older than its content, as after `touch`.
    pub fn looks_touched(&self) -> bool {
        (self.found.atime(), self.found.atime_nsec()) >= self.stamp.modified
    }

    pub fn modified(&self) -> io::Result<SystemTime> {
        self.found.modified()
    }

    pub fn encoding(&self) -> io::Result<Encoding> {
        self.part(0, BYTE_ORDER_MARK_BYTES).map(|start| Encoding::of(&start))
    }

    /// Passes the text from `offset` on to `take`, until that returns true, and returns where it
    /// stopped. It stops at the size in the stamp, however quickly the file grows.
    pub fn read(
        &self,
        mut offset: u64,
        abandoned: &CancellationToken,
        mut take: impl FnMut(&[u8]) -> bool,
    ) -> io::Result<u64> {
        let mut chunk = vec![0; CHUNK_BYTES];
        // Those in /proc claim to be empty.
        while (offset < self.stamp.size || offset == 0) && !abandoned.is_cancelled() {
            let read @ 1.. = self.handle.read_at(&mut chunk, offset)? else { break };
            offset += read as u64;
            if take(&chunk[..read]) {
                break;
            }
        }
        Ok(offset)
    }

    /// Whether the file ends at `offset`, and nobody is in the middle of writing to it.
    pub fn is_whole_at(&self, offset: u64) -> bool {
        offset == self.stamp.size && self.stamp.is_at_rest(now())
    }

    /// Makes the cursor for a search that has read up to `end`. The next one reads the `unfinished`
    /// line again.
    pub fn cursor(&self, end: u64, unfinished: (usize, LinePosition)) -> io::Result<Cursor> {
        let (offset, place) = (end - unfinished.0 as u64, unfinished.1);
        let sample = Digest::of_bytes(&self.sample(offset)?);
        Ok(Cursor { stamp: self.stamp, offset, place, sample, tally: Default::default() })
    }

    /// Makes the cursor for a search that skips all before `end`.
    pub fn cursor_after(&self, end: u64, encoding: Encoding) -> io::Result<Cursor> {
        let end = encoding.align(end);
        let size = end.min(SAMPLE_BYTES);
        self.cursor(end, (0, LinePosition::after(&self.part(end - size, size)?, encoding)))
    }

    /// Whether the file still has the bytes that the cursor sampled.
    pub fn fits(&self, cursor: &Cursor) -> io::Result<bool> {
        Ok(Digest::of_bytes(&self.sample(cursor.offset)?) == cursor.sample)
    }

    /// Reads the first bytes of the file, and the last before `end`.
    fn sample(&self, end: u64) -> io::Result<Vec<u8>> {
        let size = end.min(SAMPLE_BYTES);
        Ok([self.part(0, size)?, self.part(end - size, size)?].concat())
    }

    fn part(&self, start: u64, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size as usize];
        let read = self.handle.read_at(&mut bytes, start)?;
        bytes.truncate(read);
        Ok(bytes)
    }
}

/// Takes a path that does not exist for no file. Any other failure does not show that it has gone.
pub fn present<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match found {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

/// Picks the metadata that tells one file, and one version of it, from another.
pub fn stamp(found: &Metadata) -> Stamp {
    let born = found.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
    Stamp {
        inode: found.ino(),
        born,
        size: found.len(),
        modified: (found.mtime(), found.mtime_nsec()),
    }
}
