//! Reads a file's metadata, and searches what has been added to it.

use std::fs::{self, File as Handle, Metadata};
use std::io;
use std::os::unix::fs::{DirEntryExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::UNIX_EPOCH;

use rustix::fs::OFlags;
use thatch_core::base::digest::Digest;
use thatch_core::base::pattern::{LinePosition, Pattern};
use thatch_core::base::quote;
use thatch_core::source::file::{Cursor, File, FileCondition, FileReading, Stamp};
use thatch_core::{Code, Error, Result};
use tokio_util::sync::CancellationToken;

use crate::{now, run_blocking, run_on_path};

const CHUNK_BYTES: usize = 64 << 10;
const SAMPLE_BYTES: u64 = 2 << 10;

/// Reads as much of the file as its condition needs.
pub async fn fetch(file: &File) -> Result<FileReading> {
    let path = file.spec.path.as_path();
    let fetch = async {
        match &file.spec.goal {
            FileCondition::Match { pattern, .. } => {
                // A search may rightly be long, so it is this that finds a dead mount.
                run_on_path(path, |path| drop(open(path))).await?;
                let (file, pattern) = (file.clone(), pattern.clone());
                let abandoned = CancellationToken::new();
                let _on_drop = abandoned.clone().drop_guard();
                run_blocking(move || Search { file: &file, pattern: &pattern, abandoned }.run())
                    .await
            }
            // Some locks are links to nowhere.
            FileCondition::Gone => metadata_only(run_on_path(path, Path::symlink_metadata).await?),
            FileCondition::Exists | FileCondition::Changed => {
                metadata_only(run_on_path(path, Path::metadata).await?)
            }
        }
    };
    fetch.await.map_err(|cause| {
        Error::new(Code::CannotRun, format!("cannot read {}: {cause}", quote::path(path)))
    })
}

fn metadata_only(found: io::Result<Metadata>) -> io::Result<FileReading> {
    Ok(FileReading { stamp: present(found)?.as_ref().map(stamp), ..FileReading::default() })
}

/// One search of a file for a line that matches.
struct Search<'a> {
    file: &'a File,
    pattern: &'a Pattern,
    /// Set when the fetch is dropped, so that a long search stops.
    abandoned: CancellationToken,
}

impl Search<'_> {
    /// Searches the file from where the last search ended, or from its start if it was rewritten.
    fn run(&self) -> io::Result<FileReading> {
        let last = self.file.snapshot.as_ref().and_then(|last| last.cursor.as_ref());
        let Some((handle, found)) = present(open(self.file.spec.path.as_path()))? else {
            // It may be moved back.
            let moved = last.and_then(|cursor| self.read_renamed(cursor)).unwrap_or_default();
            return Ok(FileReading { stamp: None, ..moved });
        };
        let stamp = stamp(&found);
        if self.file.skips_old_lines() {
            let sample = sample(&handle, stamp.size)?;
            let (place, sample) = (LinePosition::after(&sample), Digest::of_bytes(&sample));
            let cursor = Some(Cursor { stamp, offset: stamp.size, place, sample });
            return Ok(FileReading { stamp: Some(stamp), cursor, ..FileReading::default() });
        }
        let (same, rotated) = match last {
            Some(cursor) if cursor.stamp.is_of_same_file(&stamp) => (last, None),
            _ => (None, last.and_then(|cursor| self.read_renamed(cursor))),
        };
        if let Some(rotated) = rotated.filter(|reading| reading.has_match) {
            return Ok(rotated);
        }
        let is_sampled = same.map_or(Ok(false), |cursor| fits(&handle, cursor))?;
        let (was_touched, stamp) =
            ((found.atime(), found.atime_nsec()) >= stamp.modified, stamp_between_writes(&handle)?);
        self.read(
            &handle,
            stamp,
            same.filter(|cursor| is_sampled && cursor.holds_for(stamp, was_touched)),
        )
    }

    /// Searches on `from` a cursor, and only up to the size in `stamp`, however quickly the file
    /// grows.
    fn read(
        &self,
        handle: &Handle,
        stamp: Stamp,
        from: Option<&Cursor>,
    ) -> io::Result<FileReading> {
        let (mut offset, place) = from.map(|from| (from.offset, from.place)).unwrap_or_default();
        let (mut scanner, mut chunk) = (self.pattern.scanner(place), vec![0; CHUNK_BYTES]);
        let reading = FileReading { stamp: Some(stamp), ..FileReading::default() };
        // Those in /proc claim to be empty.
        while (offset < stamp.size || offset == 0) && !self.abandoned.is_cancelled() {
            let read @ 1.. = handle.read_at(&mut chunk, offset)? else { break };
            offset += read as u64;
            if scanner.feed(&chunk[..read]) {
                return Ok(FileReading { has_match: true, ..reading });
            }
        }
        let is_undecided = scanner.unfinished_line_matches();
        let is_whole = offset == stamp.size && stamp.is_at_rest(now());
        let has_match = is_undecided && (is_whole || scanner.unfinished_line_must_match());
        let (unfinished, place) = scanner.unfinished();
        let offset = offset - unfinished as u64;
        let cursor =
            Cursor { stamp, offset, place, sample: Digest::of_bytes(&sample(handle, offset)?) };
        Ok(FileReading { cursor: Some(cursor), has_match, is_undecided, ..reading })
    }

    /// Searches on in a log that was renamed within its directory, as by a rotation.
    fn read_renamed(&self, cursor: &Cursor) -> Option<FileReading> {
        let path = self.file.spec.path.as_path();
        let real = path.parent()?.join(path.read_link().unwrap_or_else(|_| path.to_owned()));
        let mut siblings = fs::read_dir(real.parent()?).ok()?.flatten();
        let (handle, found) =
            open(&siblings.find(|entry| entry.ino() == cursor.stamp.inode)?.path()).ok()?;
        // With nothing read yet, any file would fit.
        let is_known = cursor.stamp.born.is_some() || cursor.offset > 0;
        if !is_known
            || !cursor.stamp.is_of_same_file(&stamp(&found))
            || !fits(&handle, cursor).ok()?
        {
            return None;
        }
        self.read(&handle, stamp(&found), Some(cursor)).ok()
    }
}

fn open(path: &Path) -> io::Result<(Handle, Metadata)> {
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
    handle.metadata().map(|found| (handle, found))
}

/// Takes a path that does not exist for no file. Any other failure does not show that it has gone.
fn present<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match found {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

fn stamp(found: &Metadata) -> Stamp {
    let born = found.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok());
    Stamp {
        inode: found.ino(),
        born,
        size: found.len(),
        modified: (found.mtime(), found.mtime_nsec()),
    }
}

/// Reads the metadata once any write under way has ended. An append changes the time before the
/// size, and in between would pass for a rewrite. The seek takes the lock that the writer holds.
fn stamp_between_writes(handle: &Handle) -> io::Result<Stamp> {
    let _ = rustix::fs::seek(handle, rustix::fs::SeekFrom::Data(0));
    handle.metadata().map(|found| stamp(&found))
}

/// Whether the file still has the bytes that the cursor sampled.
fn fits(handle: &Handle, cursor: &Cursor) -> io::Result<bool> {
    Ok(Digest::of_bytes(&sample(handle, cursor.offset)?) == cursor.sample)
}

/// Reads the first bytes of the file, and the last before `end`.
fn sample(handle: &Handle, end: u64) -> io::Result<Vec<u8>> {
    let part = |start: u64| {
        let mut bytes = vec![0; end.min(SAMPLE_BYTES) as usize];
        let read = handle.read_at(&mut bytes, start)?;
        bytes.truncate(read);
        io::Result::Ok(bytes)
    };
    Ok([part(0)?, part(end.saturating_sub(SAMPLE_BYTES))?].concat())
}
