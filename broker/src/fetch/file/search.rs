//! Counts the matching lines that have been added to a file, or to those that it was rotated to.

use std::io;

use thatch_core::source::file::{Cursor, File, FileReading, Lines};
use thatch_core::source::lines::{Counter, Tally};
use tokio_util::sync::CancellationToken;

use super::log::{Log, present};
use crate::system::activity::Arrival;
use crate::system::changes::Changes;

/// One fetch's search.
pub struct Searcher<'a> {
    pub file: &'a File,
    pub lines: &'a Lines,
    pub changes: &'a Changes,
    /// Stops a long search.
    pub abandoned: &'a CancellationToken,
}

impl Searcher<'_> {
    /// Goes on from where the last search ended in each file, or from the start of one that is new.
    pub fn search(&self) -> io::Result<FileReading> {
        let path = self.file.spec.path.as_path();
        let last = self.file.snapshot.as_ref().map(|last| last.search.clone()).unwrap_or_default();
        let mut current = present(Log::open(path))?;
        let mut own = None;
        let mut from = None;
        if let Some(log) = &mut current {
            own = last.cursors().rfind(|cursor| log.is_file_of(cursor));
            if let Some(cursor) = own {
                from = self.goes_on(log, cursor)?.then_some(cursor);
            } else if let Some(cursor) = last.cursors().next_back()
                && self.is_copy(log, cursor)?
            {
                (own, from) = (Some(cursor), Some(cursor));
            }
        }

        let mut reading = FileReading::default();
        reading.search.matched_before = last.matched_before;
        reading.search.rewrites = last.rewrites + u64::from(own.is_some() && from.is_none());
        reading.search.has_seen_literal = last.has_seen_literal;
        for cursor in last.cursors().filter(|&cursor| Some(cursor) != own) {
            if let Some(log) = Log::open_renamed(path, cursor) {
                let cursor = self.count(&log, Some(cursor), &mut reading)?;
                reading.search.follow(cursor);
            } else if last.rotated.contains(cursor) {
                reading.search.retire(cursor);
            }
        }
        if let Some(log) = current {
            reading.stamp = Some(log.stamp);
            reading.search.cursor = Some(if self.file.skips_old_lines() {
                self.skip(&log)?
            } else {
                self.count(&log, from, &mut reading)?
            });
        }
        Ok(reading)
    }

    /// Whether the file of the cursor still holds what was searched, and was not written again.
    fn goes_on(&self, log: &mut Log, cursor: &Cursor) -> io::Result<bool> {
        let fits = log.fits(cursor)?;
        log.await_write()?;
        if fits && cursor.is_in_doubt(log.stamp) {
            // A reader such as `tail -F` makes a rewrite look touched too.
            return Ok(log.looks_touched()
                && !self.changes.activity(&log.path).was_written_at(log.modified()?));
        }
        Ok(fits && cursor.holds_for(log.stamp))
    }

    /// Whether another file is a copy of the cursor's that has taken its place, as with rsync. A new
    /// log can begin with the same text too, but that is created in place, and not moved there.
    fn is_copy(&self, log: &Log, cursor: &Cursor) -> io::Result<bool> {
        let may_be = self.file.tells_old_from_new() && cursor.offset > 0;
        if !(may_be && cursor.holds_for(log.stamp) && log.fits(cursor)?) {
            return Ok(false);
        }
        Ok(match self.changes.activity(&log.path).arrival {
            Some(arrival) => arrival == Arrival::Moved,
            None => Log::open_renamed(&log.path, cursor).is_none(),
        })
    }

    /// Adds the file's new matches to `reading`, and returns where the next search goes on.
    fn count(
        &self,
        log: &Log,
        from: Option<&Cursor>,
        reading: &mut FileReading,
    ) -> io::Result<Cursor> {
        let (offset, place, tally) =
            from.map(|from| (from.offset, from.place, from.tally)).unwrap_or_default();
        let (path, encoding) = (log.path.clone().into(), log.encoding()?);
        let mut counter = Counter::new(&self.lines.pattern, path, encoding, place, tally);
        let (enough, elsewhere) = (self.file.enough_lines(), reading.search.matched());
        let end = log.read(encoding.align(offset), self.abandoned, |piece| {
            counter.feed(piece);
            enough.is_some_and(|enough| elsewhere + counter.matched() >= enough)
        })?;
        reading.search.is_undecided |= counter.judge_unfinished_line(log.is_whole_at(end));
        reading.search.has_seen_literal |= counter.scanner().has_seen_literal();
        let cursor = log.cursor(end, counter.scanner().unfinished())?;
        let (tally, matches) = counter.finish();
        reading.matches.extend(matches);
        Ok(Cursor { tally, ..cursor })
    }

    /// Passes over what the file holds. For `--every` it counts the lines, so that later ones get
    /// their numbers.
    fn skip(&self, log: &Log) -> io::Result<Cursor> {
        let (mut tally, mut end, encoding) = (Tally::default(), log.stamp.size, log.encoding()?);
        if self.lines.every {
            end = log.read(0, self.abandoned, |piece| {
                tally.skip(piece, encoding);
                false
            })?;
        }
        Ok(Cursor { tally, ..log.cursor_after(end, encoding)? })
    }
}
