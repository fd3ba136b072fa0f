//! Looks at a file, and searches what has been added to it.

use std::fs::{self, File as Handle, Metadata};
use std::io;
use std::os::unix::fs::{DirEntryExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::OFlags;
use thatch_core::digest::Digest;
use thatch_core::pattern::{Pattern, Place};
use thatch_core::report::quote;
use thatch_core::source::file::{Cursor, File, Goal, Look, Plan, Stamp};
use thatch_core::{Code, Error, Result};
use tokio_util::sync::CancellationToken;

use crate::{now, off_thread};

const PIECE: usize = 64 << 10;
const TRAIL: u64 = 256;

pub async fn look(file: &File) -> Result<Look> {
    let (file, abandoned) = (file.clone(), CancellationToken::new());
    let _on_drop = abandoned.clone().drop_guard();
    off_thread(move || {
        let path = file.path.as_path();
        let look = match &file.goal {
            Goal::Match { pattern, .. } => Search { file: &file, pattern, abandoned }.look(),
            _ => present(path.metadata())
                .map(|found| Look { stamp: found.as_ref().map(stamp), ..Look::default() }),
        };
        look.map_err(|cause| {
            Error::new(Code::CannotRun, format!("cannot read {}: {cause}", quote::path(path)))
        })
    })
    .await
}

struct Search<'a> {
    file: &'a File,
    pattern: &'a Pattern,
    abandoned: CancellationToken,
}

impl Search<'_> {
    fn look(&self) -> io::Result<Look> {
        let last = self.file.snapshot.clone().unwrap_or_default();
        let Some((handle, found)) = present(open(self.file.path.as_path()))? else {
            let has_match = match last.stamp.zip(last.cursor) {
                Some((stamp, cursor)) => self.finish_rotated(stamp.inode, &cursor),
                None => false,
            };
            return Ok(Look { has_match, ..Look::default() });
        };
        let was_touched = (found.atime(), found.atime_nsec()) >= stamp(&found).modified;
        let from = match self.file.plan(stamp(&found), was_touched, now()) {
            Plan::Wait => return Ok(Look { is_undecided: true, ..last }),
            Plan::Skip => {
                let trail = trail(&handle, found.len())?;
                let (place, trail) = (Place::after(&trail), Digest::of(&trail));
                let cursor = Some(Cursor { offset: found.len(), place, trail });
                return Ok(Look { stamp: Some(stamp(&found)), cursor, ..Look::default() });
            }
            Plan::Rotate(inode, cursor) if self.finish_rotated(inode, cursor) => {
                return Ok(Look { has_match: true, ..last });
            }
            Plan::Continue(cursor) if fits(&handle, cursor)? => Some(cursor),
            _ => None,
        };
        self.read(&handle, stamp(&found), from)
    }

    /// Only up to the size that it had, however quickly it grows.
    fn read(&self, handle: &Handle, stamp: Stamp, from: Option<&Cursor>) -> io::Result<Look> {
        let (mut offset, place) = from.map(|from| (from.offset, from.place)).unwrap_or_default();
        let (mut scanner, mut piece) = (self.pattern.scanner(place), vec![0; PIECE]);
        let look = Look { stamp: Some(stamp), ..Look::default() };
        // Those in /proc claim to be empty.
        while (offset < stamp.size || offset == 0) && !self.abandoned.is_cancelled() {
            let read @ 1.. = handle.read_at(&mut piece, offset)? else { break };
            offset += read as u64;
            if scanner.feed(&piece[..read]) {
                return Ok(Look { has_match: true, ..look });
            }
        }
        let is_undecided = scanner.rest_matches();
        let is_whole = offset == stamp.size && stamp.is_at_rest(now());
        let has_match = is_undecided && (is_whole || scanner.rest_matches_however_it_ends());
        let (unfinished, place) = scanner.unfinished();
        let offset = offset - unfinished as u64;
        let cursor = Cursor { offset, place, trail: Digest::of(&trail(handle, offset)?) };
        Ok(Look { cursor: Some(cursor), has_match, is_undecided, ..look })
    }

    /// Whether the last lines of a log that was renamed, within its directory, match.
    fn finish_rotated(&self, inode: u64, cursor: &Cursor) -> bool {
        let finish = || {
            let mut siblings = fs::read_dir(self.file.path.as_path().parent()?).ok()?.flatten();
            let (handle, found) =
                open(&siblings.find(|entry| entry.ino() == inode)?.path()).ok()?;
            // The number of a deleted file is used again.
            fits(&handle, cursor).ok()?.then_some(())?;
            self.read(&handle, stamp(&found), Some(cursor)).ok()
        };
        finish().is_some_and(|look| look.has_match)
    }
}

fn open(path: &Path) -> io::Result<(Handle, Metadata)> {
    // Opening a pipe would wait for its writer, or take its data.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let handle =
        Handle::options().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(path)?;
    handle.metadata().map(|found| (handle, found))
}

/// Any other failure does not show that it has gone.
fn present<T>(found: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match found {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

fn stamp(found: &Metadata) -> Stamp {
    Stamp { inode: found.ino(), size: found.len(), modified: (found.mtime(), found.mtime_nsec()) }
}

fn fits(handle: &Handle, cursor: &Cursor) -> io::Result<bool> {
    Ok(Digest::of(&trail(handle, cursor.offset)?) == cursor.trail)
}

fn trail(handle: &Handle, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; end.min(TRAIL) as usize];
    let read = handle.read_at(&mut bytes, end.saturating_sub(TRAIL))?;
    bytes.truncate(read);
    Ok(bytes)
}
