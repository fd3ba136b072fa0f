//! A file that appears, changes, goes, stops changing, or gets lines that match. Its text never
//! reaches an event or the journal.

mod search;
#[cfg(test)]
mod tests;

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use self::search::AT_REST;
pub use self::search::{Cursor, Search, Stamp};
use super::event_type::EventType;
use super::lines::Matches;
use super::needs::Needs;
use super::{Behaviour, Budget, Detail, Finding, MAX_POLL_INTERVAL};
use crate::agent::caller::Caller;
use crate::base::environment::OsText;
use crate::base::outcome::Outcome;
use crate::base::pattern::Pattern;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::base::{is_default, quote, text};
use crate::{Code, Error, Result};

/// How long a file has to be seen unchanged to be stable.
const STABLE_AFTER: Period = Period::millis(750);
/// The pause between two polls of a file whose writes the kernel may keep quiet about.
const UNANNOUNCED_WRITES_INTERVAL: Period = Period::millis(200);

/// The file to watch, and what to wait for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub path: OsText,
    #[serde(default)]
    pub goal: FileCondition,
    /// The file also has to be there, and to have stopped changing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stable: bool,
}

/// The `file` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    #[serde(flatten)]
    pub spec: Spec,
    /// Absent until the first fetch.
    pub snapshot: Option<Snapshot>,
}

/// What has to become of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileCondition {
    #[default]
    Exists,
    Changed,
    Gone,
    Match(Lines),
}

/// The lines that a search is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub pattern: Pattern,
    /// What the file holds at the first fetch does not count.
    #[serde(default)]
    pub new: bool,
    /// How many have to match, if one is not enough.
    #[serde(default, skip_serializing_if = "is_default")]
    pub count: Option<NonZeroU64>,
    /// Each matching line is news, and none ends the watch.
    #[serde(default, skip_serializing_if = "is_default")]
    pub every: bool,
}

/// What one fetch saw of the file.
#[derive(Debug, Default)]
pub struct FileReading {
    /// A time at which the fetch had yet to look.
    pub began: Time,
    /// The file's metadata, if there is such a file.
    pub stamp: Option<Stamp>,
    pub search: Search,
    /// The lines that this fetch found, for each file.
    pub matches: Vec<Matches>,
}

/// What the fetches so far have shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub stamp: Option<Stamp>,
    #[serde(flatten)]
    pub search: Search,
    /// As many lines match as the search wants.
    has_match: bool,
    /// The file has changed since the first fetch. Only `--changed` notes this.
    #[serde(default, skip_serializing_if = "is_default")]
    has_changed: bool,
    /// When the file was first seen as it is now. Only `--stable` notes this.
    #[serde(default, skip_serializing_if = "is_default")]
    unchanged_since: Option<Time>,
}

impl Lines {
    fn wanted(&self) -> u64 {
        self.count.map_or(1, NonZeroU64::get)
    }

    /// Says how the search stands while too few lines match.
    fn status(&self, search: &Search) -> String {
        let Self { pattern, new, every, .. } = self;
        let line = if *new { "new line" } else { "line" };
        let status = match search.matched() {
            _ if *every => format!("counting the lines that match {pattern}"),
            0 => format!("no {line} matches {pattern}"),
            matched => format!("{matched} of {} {line}s match {pattern}", self.wanted()),
        };
        if search.has_seen_literal && search.matched() == 0 {
            return status + "; a line has this very text, so try --text in place of --match";
        }
        status
    }
}

impl File {
    /// Returns the lines that it searches for, if it is such a watch.
    pub fn lines(&self) -> Option<&Lines> {
        if let FileCondition::Match(lines) = &self.spec.goal { Some(lines) } else { None }
    }

    /// Whether this is the first fetch of a `--new` search, which skips what the file holds.
    pub fn skips_old_lines(&self) -> bool {
        self.snapshot.is_none() && self.lines().is_some_and(|lines| lines.new)
    }

    /// Whether it would mislead to search a line twice. If not, a file that may have been rewritten
    /// is simply searched again.
    pub fn tells_old_from_new(&self) -> bool {
        self.lines().is_some_and(|lines| lines.new || lines.every || lines.wanted() > 1)
    }

    /// Returns the number of matching lines at which a search can stop, if there is one.
    pub fn enough_lines(&self) -> Option<u64> {
        self.lines().filter(|lines| !lines.every && !self.spec.stable).map(Lines::wanted)
    }

    /// Whether nothing has happened since `earlier` that the next fetch would not find out again.
    pub(super) fn has_only_moved(&self, earlier: &Self) -> bool {
        self.snapshot.as_ref().zip(earlier.snapshot.as_ref()).is_some_and(|(now, then)| {
            now.stamp.is_some() == then.stamp.is_some()
                && (now.has_match, now.has_changed) == (then.has_match, then.has_changed)
                && now.search.has_only_moved(&then.search)
        })
    }

    /// Returns the pattern whose every match is news, if this is such a watch.
    fn counted_pattern(&self) -> Option<&Pattern> {
        self.lines().filter(|lines| lines.every).map(|lines| &lines.pattern)
    }

    /// Whether its goal is met, leaving aside whether the file is stable.
    fn is_met(&self) -> bool {
        self.snapshot.as_ref().is_some_and(|snapshot| match &self.spec.goal {
            FileCondition::Exists => snapshot.stamp.is_some(),
            FileCondition::Gone => snapshot.stamp.is_none(),
            FileCondition::Changed => snapshot.has_changed,
            FileCondition::Match(_) => snapshot.has_match,
        })
    }

    /// Makes the finding for a goal that is met, given whether the file was there at the fetch before
    /// and is there now.
    fn success(&self, existed: bool, exists: bool) -> Finding {
        let (kind, what) = match &self.spec.goal {
            FileCondition::Exists => (EventType::FileExists, "exists".to_owned()),
            FileCondition::Gone => (EventType::FileGone, "is gone".to_owned()),
            FileCondition::Changed => {
                let what = match (existed, exists) {
                    (false, _) => "was created",
                    (_, false) => "was deleted",
                    _ => "has changed",
                };
                (EventType::FileChanged, what.to_owned())
            }
            FileCondition::Match(lines) => {
                let what = match lines.wanted() {
                    1 => format!("has a line that matches {}", lines.pattern),
                    wanted => format!("has {wanted} lines that match {}", lines.pattern),
                };
                (EventType::FileMatched, what)
            }
        };
        let stable = if self.spec.stable { ", and is stable" } else { "" };
        let summary = format!("{} {what}{stable}", quote::path(self.spec.path.as_path()));
        Finding::end(kind, summary, Outcome::Succeeded)
    }

    /// Returns the pause between two polls. Those back up the kernel, which announces no change on a
    /// network drive, and on some systems no write until the writer closes the file.
    fn interval(&self, age: Period, are_writes_announced: bool) -> Period {
        match self.spec.goal {
            FileCondition::Changed | FileCondition::Match(_) if !are_writes_announced => {
                UNANNOUNCED_WRITES_INTERVAL
            }
            _ if self.is_undecided() => AT_REST / 4,
            _ => (age / 10).clamp(AT_REST, MAX_POLL_INTERVAL),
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
        let Some(snapshot) = self.snapshot.as_ref().filter(|it| it.stamp.is_some()) else {
            return "not there yet".to_owned();
        };
        match &self.spec.goal {
            _ if self.settles_at().is_some() => "not stable yet".to_owned(),
            FileCondition::Exists | FileCondition::Gone => "still there".to_owned(),
            FileCondition::Changed => "unchanged".to_owned(),
            FileCondition::Match(lines) => lines.status(&snapshot.search),
        }
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let cursor = self.snapshot.as_ref().and_then(|snapshot| snapshot.search.cursor.as_ref());
        text::present([
            ("target", Some(self.target())),
            ("searched", cursor.map(|cursor| text::count(cursor.stamp.size as usize, "byte"))),
            ("stable after", self.spec.stable.then(|| format!("{STABLE_AFTER} with no change"))),
        ])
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
        let refuse = |cause: &str| Err(Error::new(Code::Usage, cause));
        match &self.spec.goal {
            FileCondition::Gone if self.spec.stable => {
                return refuse("a file cannot be both gone and stable");
            }
            FileCondition::Match(Lines { every: true, count, .. })
                if count.is_some() || self.spec.stable =>
            {
                return refuse("a watch on every line has no end, so it takes no count or stable");
            }
            FileCondition::Match(lines) => lines.pattern.check()?,
            _ => {}
        }
        // It would mean the caller's directory, which exists.
        if self.spec.path.as_os_str().is_empty() {
            return refuse("the path is empty");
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

    fn diff(&mut self, reading: Box<FileReading>, now: Time) -> Vec<Finding> {
        let FileReading { began, stamp, search, matches } = *reading;
        let last = self.snapshot.take().unwrap_or(Snapshot { stamp, ..Snapshot::default() });
        let is_same = stamp == last.stamp;
        // The clock may have been set back.
        let since = last.unchanged_since.filter(|&since| is_same && since <= now).unwrap_or(now);
        self.snapshot = Some(Snapshot {
            stamp,
            has_match: self.lines().is_some_and(|lines| search.matched() >= lines.wanted()),
            search,
            has_changed: self.spec.goal == FileCondition::Changed && (last.has_changed || !is_same),
            unchanged_since: (self.spec.stable && stamp.is_some()).then_some(since),
        });
        if let Some(pattern) = self.counted_pattern() {
            return matches.into_iter().map(|lines| lines.into_finding(pattern)).collect();
        }
        let is_done = if self.spec.stable {
            self.settles_at().is_some_and(|time| began >= time)
        } else {
            self.is_met()
        };
        Vec::from_iter(is_done.then(|| self.success(last.stamp.is_some(), stamp.is_some())))
    }

    fn poll_interval(&self, age: Period, _: Period) -> Period {
        self.interval(age, !cfg!(target_os = "macos"))
    }

    fn budget(&self) -> Option<Budget> {
        (!self.is_undecided()).then_some(Budget::Files)
    }

    fn is_undecided(&self) -> bool {
        self.settles_at().is_some()
            || self.snapshot.as_ref().is_some_and(|snapshot| snapshot.search.is_undecided)
    }

    fn settles_at(&self) -> Option<Time> {
        let since = self.snapshot.as_ref()?.unchanged_since?;
        self.is_met().then_some(since + STABLE_AFTER)
    }

    fn announces_changes(&self) -> bool {
        true
    }
}
