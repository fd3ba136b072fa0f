//! A file that appears, changes, goes, or gets a line that matches. Its text never reaches an
//! event or the journal.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::{BACKSTOP, Behaviour, Finding};
use crate::agent::caller::Caller;
use crate::base::digest::Digest;
use crate::base::environment::OsText;
use crate::base::outcome::Outcome;
use crate::base::pattern::{Pattern, Place};
use crate::base::quote;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::{Code, Error, Result};

/// A file that nobody has written to for this long is not in the middle of a write.
const AT_REST: Period = Period::seconds(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub path: OsText,
    #[serde(default)]
    pub goal: FileCondition,
    /// None before the first look.
    pub snapshot: Option<FileReading>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileCondition {
    #[default]
    Exists,
    Changed,
    Gone,
    Match {
        pattern: Pattern,
        /// What it holds at the first look does not count.
        #[serde(default)]
        new: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReading {
    /// None if there is no such file.
    pub stamp: Option<Stamp>,
    pub cursor: Option<Cursor>,
    pub has_match: bool,
    /// The next look may find a match though nothing is written.
    pub is_undecided: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    /// The number of a deleted file is used again. None where the file system does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub born: Option<std::time::Duration>,
    pub size: u64,
    /// Seconds and nanoseconds.
    pub modified: (i64, i64),
}

/// How far the search has come, and in which file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub stamp: Stamp,
    pub offset: u64,
    pub place: Place,
    /// Of the first and the last bytes before it. If they differ, the file was written anew.
    pub sample: Digest,
}

impl Stamp {
    pub fn is_of_same_file(&self, other: &Self) -> bool {
        (self.inode, self.born) == (other.inode, other.born)
    }

    pub fn is_at_rest(&self, now: Time) -> bool {
        let (seconds, nanoseconds) = self.modified;
        let millis = seconds.saturating_mul(1000).saturating_add(nanoseconds / 1_000_000);
        // A file server's clock may be ahead.
        millis.abs_diff(now.unix_millis() as i64) >= AT_REST.as_millis()
    }
}

impl Cursor {
    /// Whether the file that it is in has only grown, given that its sample is the same.
    /// `was_touched` if its time of access is no older than its content, as after `touch`.
    pub fn holds_for(&self, now: Stamp, was_touched: bool) -> bool {
        let Stamp { size, modified, .. } = self.stamp;
        now.size > size || (now.size == size && (now.modified == modified || was_touched))
    }
}

impl File {
    /// Whether what the file holds is yet to be set aside as old.
    pub fn skips(&self) -> bool {
        self.snapshot.is_none() && matches!(self.goal, FileCondition::Match { new: true, .. })
    }

    pub(super) fn diff(&mut self, look: FileReading) -> Vec<Finding> {
        let (stamp, has_match) = (look.stamp, look.has_match);
        let last = self.snapshot.replace(look).map(|last| last.stamp);
        let (kind, what) = match (&self.goal, last, stamp) {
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
        let summary = format!("{} {what}", quote::path(self.path.as_path()));
        vec![Finding::last(kind, summary, Outcome::Succeeded)]
    }
}

impl Behaviour for File {
    fn name(&self) -> &'static str {
        "file"
    }

    fn target(&self) -> String {
        format!("file: {}", quote::path(self.path.as_path()))
    }

    fn status(&self) -> String {
        let exists = self.snapshot.as_ref().is_some_and(|look| look.stamp.is_some());
        match &self.goal {
            _ if !exists => "not there yet".to_owned(),
            FileCondition::Exists | FileCondition::Gone => "still there".to_owned(),
            FileCondition::Changed => "unchanged".to_owned(),
            FileCondition::Match { pattern, new: false } => format!("no line matches {pattern}"),
            FileCondition::Match { pattern, new: true } => format!("no new line matches {pattern}"),
        }
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        // It would mean the caller's directory, which exists.
        if self.path.as_os_str().is_empty() {
            return Err(Error::new(Code::Usage, "the path is empty"));
        }
        self.path = caller.resolve(&self.path)?;
        if ["/dev/fd", "/dev/stdin", "/proc/self"]
            .iter()
            .any(|own| self.path.as_path().starts_with(own))
        {
            return Err(Error::new(
                Code::Usage,
                "the broker cannot read this command's own streams",
            )
            .hint("send the output to a file, and wait for that"));
        }
        Ok(())
    }

    /// The kernel tells nothing of a network drive.
    fn poll_interval(&self, age: Period, _: Period) -> Period {
        if self.is_undecided() { AT_REST / 4 } else { (age / 10).clamp(AT_REST, BACKSTOP) }
    }

    fn is_undecided(&self) -> bool {
        self.snapshot.as_ref().is_some_and(|look| look.is_undecided)
    }

    fn is_pushed(&self) -> bool {
        true
    }
}
