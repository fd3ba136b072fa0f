//! The matching lines of a file, as a search counts them. They are known by their numbers, and
//! never by their text.
//!
//! Lines are numbered as `sed` does, by line feeds. So lines that a lone carriage return separates
//! are counted apart, and share a number.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::{Detail, Finding};
use crate::base::encoding::Encoding;
use crate::base::environment::OsText;
use crate::base::pattern::Pattern;
use crate::base::scanner::{LinePosition, Scanner};
use crate::base::text::count;
use crate::base::{is_default, quote};

/// How many runs of adjacent lines one event lists.
const MAX_RANGES: usize = 20;

/// How far the count has come in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// How many line feeds have been passed.
    line_feeds: u64,
    /// The number of the latest line that matched, or 0.
    last_match: u64,
    /// The unfinished line has been counted, so it must not be counted again when it ends.
    is_line_counted: bool,
    /// How many lines have matched.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) matched: u64,
}

/// Lines of one file that matched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    /// The name that the file had when they were read.
    pub path: OsText,
    pub count: u64,
    /// The first and last number of each run of adjacent lines, up to a limit.
    pub ranges: Vec<(u64, u64)>,
    /// The number of the last line, which in a flood is beyond `ranges`.
    pub last: u64,
    /// The number of the file's latest match before these, or 0.
    pub previous: u64,
    /// The file is in UTF-16, which has to be converted before its lines are printed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_utf16: bool,
}

/// A count in progress, which is fed a file piece by piece.
pub struct Counter {
    scanner: Scanner,
    tally: Tally,
    matches: Matches,
}

impl Tally {
    /// Passes over a piece of the file without searching it.
    pub fn skip(&mut self, piece: &[u8], encoding: Encoding) {
        let line_feeds = encoding.line_breaks(piece).filter(|&(_, byte)| byte == b'\n');
        self.line_feeds += line_feeds.count() as u64;
    }

    /// Counts the present line among the `matches`, unless it has been counted.
    fn count_line(&mut self, matches: &mut Matches) {
        if !self.is_line_counted {
            self.is_line_counted = true;
            self.matched += 1;
            self.last_match = self.line_feeds + 1;
            matches.count += 1;
            matches.add_range((self.last_match, self.last_match));
        }
    }
}

impl Counter {
    /// Goes on counting in the file at `path`, from a byte at `place`.
    pub fn new(
        pattern: &Pattern,
        path: OsText,
        encoding: Encoding,
        place: LinePosition,
        tally: Tally,
    ) -> Self {
        let (previous, is_utf16) = (tally.last_match, encoding != Encoding::UTF_8);
        let matches = Matches { path, previous, is_utf16, ..Matches::default() };
        Self { scanner: Scanner::new(pattern, encoding, place), tally, matches }
    }

    /// Counts the matching lines that end in the next piece of the file.
    pub fn feed(&mut self, piece: &[u8]) {
        let Self { scanner, tally, matches } = self;
        scanner.feed_lines(piece, |is_match, next| {
            if is_match {
                tally.count_line(matches);
            }
            tally.is_line_counted &= next == LinePosition::MidLine;
            tally.line_feeds += u64::from(next == LinePosition::LineStart);
        });
    }

    /// Counts the unfinished line if it is sure to match, or if it matches and `is_whole`. Returns
    /// whether it matches and has yet to be counted.
    pub fn judge_unfinished_line(&mut self, is_whole: bool) -> bool {
        let is_match = self.scanner.unfinished_line_matches();
        if is_match && (is_whole || self.scanner.unfinished_line_must_match()) {
            self.tally.count_line(&mut self.matches);
        }
        is_match && !self.tally.is_line_counted
    }

    /// Returns how many of the file's lines have matched, also in earlier counts.
    pub fn matched(&self) -> u64 {
        self.tally.matched
    }

    pub fn scanner(&self) -> &Scanner {
        &self.scanner
    }

    /// Returns where a later count goes on, and the lines that this one found.
    pub fn finish(self) -> (Tally, Option<Matches>) {
        (self.tally, Some(self.matches).filter(|matches| matches.count > 0))
    }
}

impl Matches {
    /// Joins these and the `later` ones, if those come next in the same file.
    pub(super) fn followed_by(&self, later: &Self) -> Option<Self> {
        if later.path != self.path || later.previous != self.last {
            return None;
        }
        let mut both = Self { count: self.count + later.count, ..self.clone() };
        for &range in &later.ranges {
            both.add_range(range);
        }
        Some(Self { last: later.last, ..both })
    }

    /// Makes the news of these lines, with the command that prints them.
    pub(super) fn into_finding(self, pattern: &Pattern) -> Finding {
        let ranges = |dash: &str| {
            let range = |&(first, last): &(u64, u64)| {
                if first == last { first.to_string() } else { format!("{first}{dash}{last}") }
            };
            self.ranges.iter().map(range).collect::<Vec<_>>()
        };
        let (first, listed) = match (self.ranges.first(), self.ranges.last()) {
            (Some(first), Some(last)) => (first.0, last.1),
            _ => (self.last, self.last),
        };
        let mut summary = format!(
            "{} has {} matching {pattern}, at {}",
            quote::path(self.path.as_path()),
            count(self.count as usize, "new line"),
            ranges("-").join(", "),
        );
        let (path, last) = (quote::shell_path(self.path.as_path()), self.last);
        let sed = |script: String| {
            if self.is_utf16 {
                format!("iconv -f UTF-16 -t UTF-8 {path} | sed -n '{script}'")
            } else {
                format!("sed -n '{script}' {path}")
            }
        };
        let mut read = sed(format!("{}p;{listed}q", ranges(",").join("p;")));
        if listed < last {
            summary += &format!(" and more up to {last}");
            match pattern.for_grep() {
                Some(pattern) => {
                    let pattern = quote::shell_word(pattern);
                    read = sed(format!("{first},$p;{last}q")) + " | grep -aE -e " + &pattern;
                }
                None => summary += ", which the command leaves out",
            }
        }
        let news = Finding::news(EventType::FileMatched, summary);
        Finding { read: Some(read), ..news.with_detail(Detail::Lines(self.into())) }
    }

    fn add_range(&mut self, (first, last): (u64, u64)) {
        let has_room = self.ranges.len() < MAX_RANGES;
        match self.ranges.last_mut() {
            Some((_, end)) if first <= *end + 1 => *end = last,
            _ if has_room => self.ranges.push((first, last)),
            _ => {}
        }
        self.last = last;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts as the broker does when the file grows by `size` bytes between two looks.
    fn counted(pattern: &str, text: &[u8], size: usize) -> Matches {
        let pattern = pattern.parse().unwrap();
        let (mut offset, mut place, mut tally) = Default::default();
        let mut all = None::<Matches>;
        for end in (size..text.len() + size).step_by(size).map(|end| end.min(text.len())) {
            let mut counter = Counter::new(&pattern, "/log".into(), Encoding::UTF_8, place, tally);
            counter.feed(&text[offset..end]);
            counter.judge_unfinished_line(end == text.len());
            let unfinished = counter.scanner().unfinished();
            (offset, place) = (end - unfinished.0, unfinished.1);
            let found;
            (tally, found) = counter.finish();
            all = match (all, found) {
                (Some(all), Some(found)) => Some(all.followed_by(&found).unwrap()),
                (all, found) => all.or(found),
            };
        }
        all.unwrap()
    }

    #[test]
    fn each_line_counts_once_wherever_the_writes_end() {
        let text = b"E 80\r\nE 8080 E\nok\n\nE 80\rE 80\nok\nE 80";
        for size in 1..=text.len() {
            let found = counted("E", text, size);
            assert_eq!((found.count, found.ranges), (5, vec![(1, 2), (5, 5), (7, 7)]), "{size}");
            let found = counted(" 80$", text, size);
            assert_eq!((found.count, found.ranges), (4, vec![(1, 1), (5, 5), (7, 7)]), "{size}");
        }
    }

    #[test]
    fn a_flood_is_counted_in_full_and_listed_in_part() {
        let text = "E\nok\n".repeat(5000);
        let news = |pattern: &str| {
            counted(pattern, text.as_bytes(), 999).into_finding(&pattern.parse().unwrap())
        };
        let Finding { summary, read, .. } = news("E");
        assert!(summary.contains("5000 new lines") && summary.ends_with("39 and more up to 9999"));
        assert_eq!(read.unwrap(), "sed -n '1,$p;9999q' /log | grep -aE -e E");
        let Finding { summary, read, .. } = news("(?i)e");
        assert!(summary.ends_with("leaves out") && read.unwrap().ends_with("39p;39q' /log"));
    }

    #[test]
    fn the_lines_of_a_file_that_began_again_are_not_joined_to_the_earlier() {
        let (earlier, later) = (counted("E", b"E\n", 9), counted("E", b"ok\nE\n", 9));
        assert_eq!(earlier.followed_by(&later), None);
    }
}
