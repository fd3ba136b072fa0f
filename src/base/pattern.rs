//! `--match`: a regular expression, tested against each line of a text that arrives in pieces.

use std::fmt;
use std::str::FromStr;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::quote;
use crate::{Code, Error, Result};

const LONGEST_PATTERN: usize = 4000;
const LARGEST_AUTOMATON: usize = 4 << 20;
/// A longer line is tested in pieces, which share their last [`OVERLAP`] bytes with the next.
const LONGEST_LINE: usize = 1 << 20;
const OVERLAP: usize = 16 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Box<Regex>);

/// Where in a line a text goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    #[default]
    LineStart,
    /// A line feed here still belongs to the last line.
    AfterReturn,
    MidLine,
}

pub struct Scanner {
    pattern: Pattern,
    /// The line that has not ended yet, and where that begins.
    rest: Vec<u8>,
    place: Place,
}

impl Pattern {
    pub fn scanner(&self, place: Place) -> Scanner {
        Scanner { pattern: self.clone(), rest: Vec::new(), place }
    }
}

impl Place {
    pub fn after(text: &[u8]) -> Self {
        match text.last() {
            None | Some(b'\n') => Self::LineStart,
            Some(b'\r') => Self::AfterReturn,
            Some(_) => Self::MidLine,
        }
    }
}

impl Scanner {
    /// Whether a line that ends in this piece matches. A lone CR ends one too.
    pub fn feed(&mut self, mut piece: &[u8]) -> bool {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', piece) {
            self.rest.extend_from_slice(&piece[..end]);
            let is_end_of_crlf =
                self.place == Place::AfterReturn && self.rest.is_empty() && piece[end] == b'\n';
            if !is_end_of_crlf && self.matches("") {
                return true;
            }
            self.rest.clear();
            (self.place, piece) = (Place::after(&piece[..=end]), &piece[end + 1..]);
        }
        self.rest.extend_from_slice(piece);
        if self.rest.len() > LONGEST_LINE {
            if self.rest_matches_however_it_ends() {
                return true;
            }
            self.rest.drain(..self.rest.len() - OVERLAP);
            self.place = Place::MidLine;
        }
        false
    }

    /// Whether the unfinished line matches, taking it to end here.
    pub fn rest_matches(&self) -> bool {
        !self.rest.is_empty() && self.matches("")
    }

    /// `port 80$` must not match half of `port 8080`.
    pub fn rest_matches_however_it_ends(&self) -> bool {
        self.rest_matches() && ["x", "0", " "].into_iter().all(|more| self.matches(more))
    }

    /// How many bytes a later scanner has to be given again, and where those begin.
    pub fn unfinished(&self) -> (usize, Place) {
        (self.rest.len(), self.place)
    }

    fn matches(&self, more: &str) -> bool {
        let line = String::from_utf8_lossy(&self.rest);
        match (self.place, more) {
            // Something goes before it, so that `^` does not match here.
            (Place::MidLine, _) => self.pattern.0.is_match_at(&format!("x{line}{more}"), 1),
            (_, "") => self.pattern.0.is_match(line.trim_start_matches('\u{feff}')),
            _ => self.pattern.0.is_match(&(line.trim_start_matches('\u{feff}').to_owned() + more)),
        }
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |cause: &str| Error::new(Code::Usage, format!("the pattern {cause}"));
        // An unset variable would match anything.
        if text.is_empty() {
            return Err(refuse("is empty"));
        }
        if text.len() > LONGEST_PATTERN {
            return Err(refuse(&format!("is over {LONGEST_PATTERN} bytes")));
        }
        let regex = RegexBuilder::new(text).size_limit(LARGEST_AUTOMATON).build();
        regex.map(|regex| Self(regex.into())).map_err(|cause| {
            let cause = cause.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            refuse(&format!("is no regular expression: {cause}"))
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.as_str().to_owned()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote::name(self.0.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanner(pattern: &str) -> Scanner {
        pattern.parse::<Pattern>().unwrap().scanner(Place::LineStart)
    }

    #[test]
    fn where_the_text_is_cut_makes_no_difference() {
        let text = b"\xef\xbb\xbfone\r\n50%\r100%\rcaf\xe9 on \xc3\xa9 8080\r\n";
        let cases = [
            ("^one$", true),
            ("^100%$", true),
            ("^caf. on é 8080$", true),
            ("^$", false),
            ("80$", true),
            (" 80$", false),
            (r"one\s+50", false),
        ];
        for (pattern, expected) in cases {
            for size in 1..=text.len() {
                let mut scanner = scanner(pattern);
                let found = text.chunks(size).any(|piece| scanner.feed(piece));
                assert_eq!(found, expected, "{pattern} in pieces of {size}");
            }
        }
    }

    #[test]
    fn half_a_line_counts_only_if_the_rest_cannot_matter() {
        for (pattern, is_sure) in
            [("on 80", true), ("on.*", true), ("80$", false), (r"80\b", false)]
        {
            let mut scanner = scanner(pattern);
            assert!(!scanner.feed(b"on 80") && scanner.rest_matches());
            assert_eq!(scanner.rest_matches_however_it_ends(), is_sure, "{pattern}");
        }
    }

    #[test]
    fn an_endless_line_is_searched_in_bounded_memory() {
        let long = [&[b'.'; LONGEST_LINE][..], b"nee"].concat();
        for (pattern, expected) in [("needle", true), (r"^\.+needle", false)] {
            let mut scanner = scanner(pattern);
            assert!(!scanner.feed(&long));
            assert_eq!(scanner.unfinished(), (OVERLAP, Place::MidLine));
            assert_eq!(scanner.feed(b"dle\n"), expected);
        }
    }

    #[test]
    fn a_bad_pattern_is_refused_with_its_cause() {
        let cause = |text: &str| text.parse::<Pattern>().unwrap_err().message;
        assert_eq!(cause("a("), "the pattern is no regular expression: unclosed group");
        assert_eq!(cause(""), "the pattern is empty");
        assert!(cause(r"\w{1000}{1000}").contains("size limit"));
    }
}
