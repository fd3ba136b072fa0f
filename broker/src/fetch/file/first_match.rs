//! Searches what has been added to a file for one line that matches.

use std::io;

use thatch_core::base::pattern::Pattern;
use thatch_core::source::file::{Cursor, File, FileReading};
use tokio_util::sync::CancellationToken;

use super::log::{Log, present};

/// Searches the file from where the last search ended, or from its start if it was rewritten. A
/// long search stops when it is `abandoned`.
pub fn search(
    file: &File,
    pattern: &Pattern,
    abandoned: &CancellationToken,
) -> io::Result<FileReading> {
    let path = file.spec.path.as_path();
    let last = file.snapshot.as_ref().and_then(|last| last.cursor.as_ref());
    let read_renamed =
        |cursor| read(&Log::open_renamed(path, cursor)?, Some(cursor), pattern, abandoned).ok();
    let Some(mut log) = present(Log::open(path))? else {
        // It may be moved back.
        return Ok(FileReading { stamp: None, ..last.and_then(read_renamed).unwrap_or_default() });
    };
    if file.skips_old_lines() {
        let cursor = Some(log.cursor_after(log.stamp.size)?);
        return Ok(FileReading { stamp: Some(log.stamp), cursor, ..FileReading::default() });
    }
    let rotated = last.filter(|cursor| !log.is_file_of(cursor)).and_then(read_renamed);
    if let Some(rotated) = rotated.filter(|reading| reading.has_match) {
        return Ok(rotated);
    }
    let from = log.resume(last)?;
    read(&log, from, pattern, abandoned)
}

fn read(
    log: &Log,
    from: Option<&Cursor>,
    pattern: &Pattern,
    abandoned: &CancellationToken,
) -> io::Result<FileReading> {
    let (offset, place) = from.map(|from| (from.offset, from.place)).unwrap_or_default();
    let mut scanner = pattern.scanner(place);
    let reading = FileReading { stamp: Some(log.stamp), ..FileReading::default() };
    let mut has_match = false;
    let end = log.read(offset, abandoned, |piece| {
        has_match = scanner.feed(piece);
        has_match
    })?;
    if has_match {
        return Ok(FileReading { has_match, ..reading });
    }
    let is_undecided = scanner.unfinished_line_matches();
    let has_match = is_undecided && (log.is_whole_at(end) || scanner.unfinished_line_must_match());
    let cursor = Some(log.cursor(end, scanner.unfinished())?);
    Ok(FileReading { cursor, has_match, is_undecided, ..reading })
}
