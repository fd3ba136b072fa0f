//! Tests a pattern against each line of a text that arrives in pieces. A line is tested as it reads
//! on a screen: decoded, and without its escape codes. Memory stays bounded however long it is.

use std::mem;

use anstream::adapter::strip_str;
use serde::{Deserialize, Serialize};

use super::encoding::Encoding;
use super::pattern::Pattern;

/// A longer line is tested in pieces, each of which shares its last [`OVERLAP`] bytes with the
/// next.
const MAX_LINE_BYTES: usize = 1 << 20;
const OVERLAP: usize = 16 << 10;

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
    encoding: Encoding,
    /// The bytes of the line that has not ended yet.
    line: Vec<u8>,
    /// The position at which `line` begins.
    place: LinePosition,
    /// The line that was tested last, as it reads. It is kept only to be allocated once.
    shown: String,
    /// The pattern's own text, if that may have been meant as a literal.
    literal: Option<memchr::memmem::Finder<'static>>,
    has_seen_literal: bool,
}

impl LinePosition {
    /// Returns the position just after `text`. What does not show on a screen begins no line.
    pub fn after(text: &[u8], encoding: Encoding) -> Self {
        let (start, place) = match encoding.line_breaks(text).last() {
            Some((at, line_break)) => (at + encoding.unit(), Self::after_break(line_break)),
            None => (0, Self::LineStart),
        };
        let mut shown = String::new();
        push_shown(&mut shown, &encoding.decode(&text[start..]));
        if shown.is_empty() { place } else { Self::MidLine }
    }

    fn after_break(line_break: u8) -> Self {
        if line_break == b'\r' { Self::AfterReturn } else { Self::LineStart }
    }
}

impl Scanner {
    /// Starts a search in a text whose first byte is at `place`.
    pub fn new(pattern: &Pattern, encoding: Encoding, place: LinePosition) -> Self {
        let finder = |text| memchr::memmem::Finder::new(text).into_owned();
        Self {
            pattern: pattern.clone(),
            encoding,
            line: Vec::new(),
            place,
            shown: String::new(),
            literal: pattern.possible_literal().map(finder),
            has_seen_literal: false,
        }
    }

    /// Scans the next piece of the text, and returns whether a line that ends in it matches.
    pub fn feed(&mut self, piece: &[u8]) -> bool {
        let mut has_match = false;
        self.feed_lines(piece, |is_match, _| has_match |= is_match);
        has_match
    }

    /// Scans the next piece of the text. For each line that ends in it, `on_line` is given whether
    /// that matches, and the position after it. A lone carriage return also ends a line, and an
    /// overlong line is reported in parts.
    pub fn feed_lines(&mut self, piece: &[u8], mut on_line: impl FnMut(bool, LinePosition)) {
        let (mut text, encoding) = (mem::take(&mut self.line), self.encoding);
        let searched = encoding.align(text.len() as u64) as usize;
        text.extend_from_slice(piece);
        let mut start = 0;
        for (at, line_break) in encoding.line_breaks(&text[searched..]) {
            let line = &text[start..searched + at];
            let is_end_of_crlf =
                self.place == LinePosition::AfterReturn && line.is_empty() && line_break == b'\n';
            let is_match = !is_end_of_crlf && self.matches(line, &[""]);
            self.place = LinePosition::after_break(line_break);
            on_line(is_match, self.place);
            start = searched + at + encoding.unit();
        }
        text.drain(..start);
        self.line = text;
        if self.line.len() > MAX_LINE_BYTES {
            on_line(self.unfinished_line_must_match(), LinePosition::MidLine);
            self.line.drain(..encoding.align((self.line.len() - OVERLAP) as u64) as usize);
            self.place = LinePosition::MidLine;
        }
    }

    /// Returns whether the unfinished line would match if it ended here.
    pub fn unfinished_line_matches(&mut self) -> bool {
        self.unfinished_line_matches_with(&[""])
    }

    /// Returns whether the unfinished line matches whatever comes next. For example, `port 80$`
    /// must not match the first part of `port 8080`.
    pub fn unfinished_line_must_match(&mut self) -> bool {
        self.unfinished_line_matches_with(&["", "x", "0", " "])
    }

    /// Returns the length of the unfinished line in bytes, and the position at which it begins. A
    /// later scanner has to be fed those bytes again.
    pub fn unfinished(&self) -> (usize, LinePosition) {
        (self.line.len(), self.place)
    }

    /// Whether a line held the very text of the regular expression, as `c++ done` does, and yet did
    /// not match it.
    pub fn has_seen_literal(&self) -> bool {
        self.has_seen_literal
    }

    fn unfinished_line_matches_with(&mut self, endings: &[&str]) -> bool {
        let line = mem::take(&mut self.line);
        // Escape codes alone, such as those that follow a coloured line, begin no line yet.
        let is_match = self.matches(&line, endings) && self.shown.len() > self.lead().len();
        self.line = line;
        is_match
    }

    /// Returns whether the line matches with each of the `endings` appended.
    fn matches(&mut self, line: &[u8], endings: &[&str]) -> bool {
        let lead = self.lead();
        self.shown.clear();
        self.shown.push_str(lead);
        push_shown(&mut self.shown, &self.encoding.decode(line));
        let length = self.shown.len();
        let is_match = endings.iter().all(|ending| {
            self.shown.push_str(ending);
            let is_match = self.pattern.regex().is_match_at(&self.shown, lead.len());
            self.shown.truncate(length);
            is_match
        });
        if let (false, Some(literal)) = (is_match, &self.literal) {
            self.has_seen_literal |= literal.find(&self.shown.as_bytes()[lead.len()..]).is_some();
        }
        is_match
    }

    /// Returns what is put in front of the line, so that `^` does not match in the middle of one.
    fn lead(&self) -> &'static str {
        if self.place == LinePosition::MidLine { "x" } else { "" }
    }
}

/// Appends the line without its escape and control codes. Most lines have none, and are spared the
/// parser, which would take most of a search's time.
fn push_shown(shown: &mut String, line: &str) {
    if line.as_bytes().iter().any(u8::is_ascii_control) {
        shown.extend(strip_str(line));
    } else {
        shown.push_str(line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanner(pattern: &str) -> Scanner {
        Scanner::new(&pattern.parse().unwrap(), Encoding::UTF_8, LinePosition::LineStart)
    }

    /// Whether a line matches, which must not depend on where the text is cut.
    #[track_caller]
    fn finds(pattern: &str, text: &[u8]) -> bool {
        let pattern = pattern.parse().unwrap();
        let in_pieces_of = |size| {
            let mut scanner = Scanner::new(&pattern, Encoding::of(text), LinePosition::LineStart);
            text.chunks(size).any(|piece| scanner.feed(piece))
        };
        let found = in_pieces_of(text.len());
        assert!((1..text.len()).all(|size| in_pieces_of(size) == found), "{pattern}");
        found
    }

    #[test]
    fn where_the_text_is_cut_makes_no_difference() {
        let text = b"\xef\xbb\xbfone\r\n50%\r100%\rcaf\xe9 on \xc3\xa9 8080\r\n";
        for pattern in ["^one$", "^100%$", "^caf. on é 8080$", "80$"] {
            assert!(finds(pattern, text), "{pattern}");
        }
        for pattern in ["^$", " 80$", r"one\s+50"] {
            assert!(!finds(pattern, text), "{pattern}");
        }
    }

    #[test]
    fn a_line_matches_as_it_reads_on_a_screen() {
        let vite = "  \x1b[32m➜\x1b[39m  \x1b[1mLocal\x1b[22m:   \x1b[36mhttp://localhost:\x1b[1m5173\x1b[22m/\n";
        assert!(finds("^  ➜  Local: +http://localhost:5173/$", vite.as_bytes()));
        assert!(!finds("32", vite.as_bytes()));
        let others = "\x1b]0;✓ title\x07\x1b[2K\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\\tok\x1b(B\x1b[m\x07\n";
        assert!(finds("^link\tok$", others.as_bytes()));
        assert!(finds("^next$", b"\x1b]0;never ended\nnext\n"));
    }

    #[test]
    fn utf_16_is_read_in_either_byte_order() {
        // The code units of the middle line hold the bytes of both line breaks.
        let text = "\u{feff}one\r\n\u{10a}\u{a00}\u{100}\u{d0a} 😀\r\n\x1b[1mé\x1b[m ready\r\n";
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let text: Vec<_> = text.encode_utf16().flat_map(to_bytes).collect();
            for pattern in ["^one$", "^.{4} 😀$", "^é ready$"] {
                assert!(finds(pattern, &text), "{pattern}");
            }
            assert!(!finds("^$", &text));
        }
    }

    #[test]
    fn half_a_line_counts_only_if_the_rest_cannot_matter() {
        for (pattern, is_sure) in
            [("on 80", true), ("on.*", true), ("80$", false), (r"80\b", false)]
        {
            for half in ["on 80", "on 80\x1b["] {
                let mut scanner = scanner(pattern);
                assert!(!scanner.feed(half.as_bytes()) && scanner.unfinished_line_matches());
                assert_eq!(scanner.unfinished_line_must_match(), is_sure, "{pattern}");
            }
        }
        let mut scanner = scanner("^$");
        assert!(!scanner.feed(b"ok\n\x1b[0m") && !scanner.unfinished_line_matches());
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
}
