//! The regular expression of `--match`, tested against each line of a text that arrives in pieces.
//! Memory stays bounded however long a line is.

use std::fmt;
use std::str::FromStr;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::quote;
use crate::{Code, Error, Result};

const MAX_PATTERN_BYTES: usize = 4000;
const MAX_COMPILED_BYTES: usize = 4 << 20;
/// A longer line is tested in pieces, each of which shares its last [`OVERLAP`] bytes with the
/// next.
const MAX_LINE_BYTES: usize = 1 << 20;
const OVERLAP: usize = 16 << 10;

/// A compiled regular expression, which is serialised and compared as its source text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Box<Regex>);

/// A position in a text, relative to the line that it is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinePosition {
    #[default]
    LineStart,
    /// Just after a carriage return. A line feed here still belongs to the previous line.
    AfterReturn,
    MidLine,
}

/// A search for a [`Pattern`] in progress, which is fed the text piece by piece.
pub struct Scanner {
    pattern: Pattern,
    /// The bytes of the line that has not ended yet.
    line: Vec<u8>,
    /// The position at which `line` begins.
    place: LinePosition,
}

impl Pattern {
    /// Starts a search in a text whose first byte is at `place`.
    pub fn scanner(&self, place: LinePosition) -> Scanner {
        Scanner { pattern: self.clone(), line: Vec::new(), place }
    }

    /// Returns its text if that is only words and alternatives, which mean the same to `grep -E`.
    pub(crate) fn for_grep(&self) -> Option<&str> {
        let is_literal = |c: char| c.is_ascii_alphanumeric() || " _-:=,/".contains(c);
        let is_word = |word: &str| !word.is_empty() && word.chars().all(is_literal);
        Some(self.0.as_str()).filter(|text| text.split('|').all(is_word))
    }
}

impl LinePosition {
    /// Returns the position just after `text`.
    pub fn after(text: &[u8]) -> Self {
        match text.last() {
            None | Some(b'\n') => Self::LineStart,
            Some(b'\r') => Self::AfterReturn,
            Some(_) => Self::MidLine,
        }
    }
}

impl Scanner {
    /// Scans the next piece of the text, and returns whether a line that ends in it matches. A lone
    /// carriage return also ends a line.
    pub fn feed(&mut self, mut piece: &[u8]) -> bool {
        let mut has_match = false;
        while let Some(end) = memchr::memchr2(b'\n', b'\r', piece) {
            self.line.extend_from_slice(&piece[..end]);
            let is_end_of_crlf = self.place == LinePosition::AfterReturn
                && self.line.is_empty()
                && piece[end] == b'\n';
            has_match = has_match || (!is_end_of_crlf && self.matches(""));
            self.line.clear();
            self.place = LinePosition::after(&piece[..=end]);
            piece = &piece[end + 1..];
        }
        self.line.extend_from_slice(piece);
        if self.line.len() > MAX_LINE_BYTES {
            has_match = has_match || self.unfinished_line_must_match();
            self.line.drain(..self.line.len() - OVERLAP);
            self.place = LinePosition::MidLine;
        }
        has_match
    }

    /// Returns whether the unfinished line would match if it ended here.
    pub fn unfinished_line_matches(&self) -> bool {
        !self.line.is_empty() && self.matches("")
    }

    /// Returns whether the unfinished line matches whatever comes next. For example, `port 80$`
    /// must not match the first part of `port 8080`.
    pub fn unfinished_line_must_match(&self) -> bool {
        self.unfinished_line_matches() && ["x", "0", " "].into_iter().all(|more| self.matches(more))
    }

    /// Returns the length of the unfinished line in bytes, and the position at which it begins. A
    /// later scanner has to be fed those bytes again.
    pub fn unfinished(&self) -> (usize, LinePosition) {
        (self.line.len(), self.place)
    }

    /// Tests the unfinished line with `more` appended.
    fn matches(&self, more: &str) -> bool {
        let line = String::from_utf8_lossy(&self.line);
        match (self.place, more) {
            // A character is put in front, so that `^` does not match in the middle of a line.
            (LinePosition::MidLine, _) => self.pattern.0.is_match_at(&format!("x{line}{more}"), 1),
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
        if text.len() > MAX_PATTERN_BYTES {
            return Err(refuse(&format!("is over {MAX_PATTERN_BYTES} bytes")));
        }
        match RegexBuilder::new(text).size_limit(MAX_COMPILED_BYTES).build() {
            Ok(regex) => Ok(Self(regex.into())),
            Err(error) => {
                let message = error.to_string();
                let cause =
                    message.lines().last().unwrap_or_default().trim_start_matches("error: ");
                Err(refuse(&format!("is no regular expression: {cause}")))
            }
        }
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
        pattern.parse::<Pattern>().unwrap().scanner(LinePosition::LineStart)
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
            assert!(!scanner.feed(b"on 80") && scanner.unfinished_line_matches());
            assert_eq!(scanner.unfinished_line_must_match(), is_sure, "{pattern}");
        }
    }

    #[test]
    fn an_endless_line_is_searched_in_bounded_memory() {
        let long = [&[b'.'; MAX_LINE_BYTES][..], b"nee"].concat();
        for (pattern, expected) in [("needle", true), (r"^\.+needle", false)] {
            let mut scanner = scanner(pattern);
            assert!(!scanner.feed(&long));
            assert_eq!(scanner.unfinished(), (OVERLAP, LinePosition::MidLine));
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
