//! Counts every matching line that has been added to a file, or to those that it was rotated to.

use std::io;

use thatch_core::base::pattern::Pattern;
use thatch_core::source::file::{Cursor, File, FileReading};
use thatch_core::source::lines::{Counter, Tally};
use tokio_util::sync::CancellationToken;

use super::log::{Log, present};

/// How many rotated files are still read, for a writer that has yet to open the new one.
const MAX_ROTATED: usize = 2;

/// Counts on from where the last search ended in each file. A long search stops when it is
/// `abandoned`.
pub fn search(
    file: &File,
    pattern: &Pattern,
    abandoned: &CancellationToken,
) -> io::Result<FileReading> {
    let path = file.spec.path.as_path();
    let known = file.snapshot.iter().flat_map(|last| last.rotated.iter().chain(&last.cursor));
    let current = present(Log::open(path))?;
    let (same, others): (Vec<_>, Vec<_>) =
        known.partition(|cursor| current.as_ref().is_some_and(|log| log.is_file_of(cursor)));

    let mut reading = FileReading::default();
    for cursor in others {
        if let Some(log) = Log::open_renamed(path, cursor) {
            let cursor = count(&log, Some(cursor), pattern, abandoned, &mut reading)?;
            reading.rotated.push(cursor);
        }
    }
    reading.rotated.drain(..reading.rotated.len().saturating_sub(MAX_ROTATED));

    let Some(mut log) = current else { return Ok(reading) };
    let from = log.resume(same.last().copied())?;
    let cursor = if file.skips_old_lines() {
        skip(&log, abandoned)?
    } else {
        count(&log, from, pattern, abandoned, &mut reading)?
    };
    Ok(FileReading { stamp: Some(log.stamp), cursor: Some(cursor), ..reading })
}

/// Adds the file's new matches to `reading`, and returns where the next search goes on.
fn count(
    log: &Log,
    from: Option<&Cursor>,
    pattern: &Pattern,
    abandoned: &CancellationToken,
    reading: &mut FileReading,
) -> io::Result<Cursor> {
    let (offset, place, tally) =
        from.map(|from| (from.offset, from.place, from.tally)).unwrap_or_default();
    let mut counter = Counter::new(pattern, log.path.clone().into(), place, tally);
    let end = log.read(offset, abandoned, |piece| {
        counter.feed(piece);
        false
    })?;
    reading.is_undecided |= counter.judge_unfinished_line(log.is_whole_at(end));
    let cursor = log.cursor(end, counter.unfinished())?;
    let (tally, matches) = counter.finish();
    reading.matches.extend(matches);
    Ok(Cursor { tally, ..cursor })
}

/// Passes over what the file holds, and only counts its lines, so that later ones get their numbers.
fn skip(log: &Log, abandoned: &CancellationToken) -> io::Result<Cursor> {
    let mut tally = Tally::default();
    let end = log.read(0, abandoned, |piece| {
        tally.skip(piece);
        false
    })?;
    Ok(Cursor { tally, ..log.cursor_after(end)? })
}
