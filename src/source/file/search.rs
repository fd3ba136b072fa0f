//! How far the search of a file has come, and whether it can go on from there after the file has
//! changed.

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::is_default;
use crate::base::scanner::LinePosition;
use crate::base::time::{Period, Time};
use crate::source::lines::Tally;

/// A file that nobody has written to for this long is not in the middle of a write.
pub(super) const AT_REST: Period = Period::seconds(2);
/// How many rotated files are still read, for a writer that has yet to open the new one.
const MAX_ROTATED: usize = 2;
/// The most of a file that has to be searched again after a crash.
const SAVE_EVERY_BYTES: u64 = 1 << 20;

/// How far a search has come in a file, and in those that it was rotated to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    pub cursor: Option<Cursor>,
    /// The cursors in files that were rotated away, to which a writer may still add. The oldest is
    /// first.
    #[serde(skip_serializing_if = "is_default")]
    pub rotated: Vec<Cursor>,
    /// How many lines matched in rotated files that are no longer read.
    #[serde(skip_serializing_if = "is_default")]
    pub matched_before: u64,
    /// How often the file was written again, so that the search went back to its start.
    #[serde(skip_serializing_if = "is_default")]
    pub rewrites: u64,
    /// The last line is unfinished and matches, so the next fetch may find a match though nothing
    /// more is written.
    pub is_undecided: bool,
    /// A line held the very text of the regular expression, and did not match it.
    #[serde(skip_serializing_if = "is_default")]
    pub has_seen_literal: bool,
}

/// The metadata that tells one file, and one version of it, from another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    /// When the file was created, if the file system says. An inode number alone may be reused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub born: Option<std::time::Duration>,
    pub size: u64,
    /// The modification time, in seconds and nanoseconds.
    pub modified: (i64, i64),
}

/// How far the search has come, and in which file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub stamp: Stamp,
    pub offset: u64,
    pub place: LinePosition,
    /// A digest of the first and the last bytes before the offset. If they change, the file was
    /// rewritten.
    pub sample: Digest,
    /// The count of the lines before the offset.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tally: Tally,
}

impl Search {
    /// Lists the cursors in all of its files, the newest last.
    pub fn cursors(&self) -> impl DoubleEndedIterator<Item = &Cursor> {
        self.rotated.iter().chain(&self.cursor)
    }

    /// Returns how many lines match. Those that were truncated or overwritten no longer count.
    pub fn matched(&self) -> u64 {
        self.matched_before + self.cursors().map(|cursor| cursor.tally.matched).sum::<u64>()
    }

    /// Follows a rotated file, in place of the oldest if there are too many.
    pub fn follow(&mut self, rotated: Cursor) {
        self.rotated.push(rotated);
        if self.rotated.len() > MAX_ROTATED {
            let oldest = self.rotated.remove(0);
            self.retire(&oldest);
        }
    }

    /// Keeps only the count of a rotated file.
    pub fn retire(&mut self, rotated: &Cursor) {
        self.matched_before += rotated.tally.matched;
    }

    /// Whether it has only read on a little in the same files since `earlier`.
    pub(super) fn has_only_moved(&self, earlier: &Self) -> bool {
        let found =
            |search: &Self| (search.rotated.len(), search.cursor.is_some(), search.rewrites);
        found(self) == found(earlier)
            && self.cursors().zip(earlier.cursors()).all(|(now, then)| now.has_only_moved(then))
    }
}

impl Stamp {
    pub fn is_of_same_file(&self, other: &Self) -> bool {
        (self.inode, self.born) == (other.inode, other.born)
    }

    /// Whether the file was last written so long ago that no write is under way.
    pub fn is_at_rest(&self, now: Time) -> bool {
        let (seconds, nanoseconds) = self.modified;
        let millis = seconds.saturating_mul(1000).saturating_add(nanoseconds / 1_000_000);
        // A file server's clock may be ahead.
        millis.abs_diff(now.unix_millis() as i64) >= AT_REST.as_millis()
    }
}

impl Cursor {
    /// Whether the file is the same size as it was, with another time of modification. It was then
    /// either touched or written again.
    pub fn is_in_doubt(&self, now: Stamp) -> bool {
        now.size == self.stamp.size && now.modified != self.stamp.modified
    }

    /// Whether the file has only grown, or is unchanged. The caller compares the sample.
    pub fn holds_for(&self, now: Stamp) -> bool {
        now.size >= self.stamp.size && !self.is_in_doubt(now)
    }

    fn has_only_moved(&self, earlier: &Self) -> bool {
        self.stamp.is_of_same_file(&earlier.stamp)
            && earlier.holds_for(self.stamp)
            && self.offset / SAVE_EVERY_BYTES == earlier.offset / SAVE_EVERY_BYTES
    }
}
