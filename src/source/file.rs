//! A file that appears, changes, goes, or gets a line that matches. Its text never reaches an
//! event or the journal.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::lines::{Matches, Tally};
use super::needs::Needs;
use super::{Behaviour, Detail, Finding, MAX_POLL_INTERVAL};
use crate::agent::caller::Caller;
use crate::base::digest::Digest;
use crate::base::environment::OsText;
use crate::base::outcome::Outcome;
use crate::base::pattern::{LinePosition, Pattern};
use crate::base::quote;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::{Code, Error, Result};

/// A file that nobody has written to for this long is not in the middle of a write.
const AT_REST: Period = Period::seconds(2);

/// The file to watch, and what to wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub path: OsText,
    #[serde(default)]
    pub goal: FileCondition,
}

/// The `file` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    #[serde(flatten)]
    pub spec: Spec,
    /// Absent until the first fetch.
    pub snapshot: Option<FileReading>,
}

/// What has to become of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileCondition {
    #[default]
    Exists,
    Changed,
    Gone,
    Match {
        pattern: Pattern,
        /// What the file holds at the first fetch does not count.
        #[serde(default)]
        new: bool,
        /// Each matching line is news, and none ends the watch.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        every: bool,
    },
}

/// What one fetch saw of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReading {
    /// The file's metadata, if there is such a file.
    pub stamp: Option<Stamp>,
    pub cursor: Option<Cursor>,
    pub has_match: bool,
    /// The last line is unfinished and matches, so the next fetch may find a match though nothing
    /// more is written.
    pub is_undecided: bool,
    /// How far `--every` has come in files that were rotated away, to which a writer may still add.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rotated: Vec<Cursor>,
    /// The new lines that `--every` found, for each file. They become events, and are not saved.
    #[serde(skip)]
    pub matches: Vec<Matches>,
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
    /// The lines before the offset, which only `--every` counts.
    #[serde(default, skip_serializing_if = "Tally::is_zero")]
    pub tally: Tally,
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
    /// Whether the cursor is still valid: the file has only grown, or is unchanged. The caller has
    /// compared the sample. `was_touched` means that the access time is no older than the content,
    /// as after `touch`.
    pub fn holds_for(&self, now: Stamp, was_touched: bool) -> bool {
        let Stamp { size, modified, .. } = self.stamp;
        now.size > size || (now.size == size && (now.modified == modified || was_touched))
    }
}

impl File {
    /// Whether this is the first fetch of a `--new` search, which skips what the file holds.
    pub fn skips_old_lines(&self) -> bool {
        self.snapshot.is_none() && matches!(self.spec.goal, FileCondition::Match { new: true, .. })
    }

    /// Returns the pattern whose every match is news, if this is such a watch.
    fn counted_pattern(&self) -> Option<&Pattern> {
        match &self.spec.goal {
            FileCondition::Match { pattern, every, .. } => every.then_some(pattern),
            FileCondition::Exists | FileCondition::Changed | FileCondition::Gone => None,
        }
    }
}

impl Behaviour for File {
    type Reading = Box<FileReading>;

    fn target(&self) -> String {
        format!("file: {}", quote::path(self.spec.path.as_path()))
    }

    fn label(&self) -> String {
        let path = self.spec.path.as_path();
        format!(
            "file {}",
            quote::word(&path.file_name().unwrap_or(path.as_ref()).to_string_lossy())
        )
    }

    fn status(&self) -> String {
        let exists = self.snapshot.as_ref().is_some_and(|reading| reading.stamp.is_some());
        match &self.spec.goal {
            _ if !exists => "not there yet".to_owned(),
            FileCondition::Exists | FileCondition::Gone => "still there".to_owned(),
            FileCondition::Changed => "unchanged".to_owned(),
            FileCondition::Match { pattern, every: true, .. } => {
                format!("counting the lines that match {pattern}")
            }
            FileCondition::Match { pattern, new: false, .. } => {
                format!("no line matches {pattern}")
            }
            FileCondition::Match { pattern, new: true, .. } => {
                format!("no new line matches {pattern}")
            }
        }
    }

    fn can_succeed(&self) -> bool {
        self.counted_pattern().is_none()
    }

    fn merge(&self, earlier: &Detail, later: &Detail) -> Option<Finding> {
        let (Detail::Lines(earlier), Detail::Lines(later)) = (earlier, later) else { return None };
        Some(earlier.followed_by(later)?.into_finding(self.counted_pattern()?))
    }

    fn needs(&self) -> Needs<'_> {
        Needs { path: Some(&self.spec.path), ..Needs::default() }
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        // It would mean the caller's directory, which exists.
        if self.spec.path.as_os_str().is_empty() {
            return Err(Error::new(Code::Usage, "the path is empty"));
        }
        self.spec.path = caller.resolve(&self.spec.path)?;
        if ["/dev/fd", "/dev/stdin", "/proc/self"]
            .iter()
            .any(|own| self.spec.path.as_path().starts_with(own))
        {
            return Err(Error::new(
                Code::Usage,
                "the broker cannot read this command's own streams",
            )
            .hint("send the output to a file, and wait for that"));
        }
        Ok(())
    }

    fn diff(&mut self, mut reading: Box<FileReading>, _: Time) -> Vec<Finding> {
        let matches = std::mem::take(&mut reading.matches);
        let (stamp, has_match) = (reading.stamp, reading.has_match);
        let last = self.snapshot.replace(*reading).map(|last| last.stamp);
        if let Some(pattern) = self.counted_pattern() {
            return matches.into_iter().map(|lines| lines.into_finding(pattern)).collect();
        }
        let (kind, what) = match (&self.spec.goal, last, stamp) {
            (FileCondition::Exists, _, Some(_)) => (EventType::FileExists, "exists".to_owned()),
            (FileCondition::Gone, _, None) => (EventType::FileGone, "is gone".to_owned()),
            (FileCondition::Changed, Some(last), _) if last != stamp => {
                let what = match (last, stamp) {
                    (None, _) => "was created",
                    (_, None) => "was deleted",
                    _ => "has changed",
                };
                (EventType::FileChanged, what.to_owned())
            }
            (FileCondition::Match { pattern, .. }, ..) if has_match => {
                (EventType::FileMatched, format!("has a line that matches {pattern}"))
            }
            _ => return Vec::new(),
        };
        let summary = format!("{} {what}", quote::path(self.spec.path.as_path()));
        vec![Finding::end(kind, summary, Outcome::Succeeded)]
    }

    /// Polls as well as subscribing, since the kernel announces no change on a network drive.
    fn poll_interval(&self, age: Period, _: Period) -> Period {
        if self.is_undecided() { AT_REST / 4 } else { (age / 10).clamp(AT_REST, MAX_POLL_INTERVAL) }
    }

    fn is_undecided(&self) -> bool {
        self.snapshot.as_ref().is_some_and(|reading| reading.is_undecided)
    }

    fn announces_changes(&self) -> bool {
        true
    }
}
