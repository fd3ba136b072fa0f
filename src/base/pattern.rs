//! What a line is searched for: the regular expression of `--match`, or the text of `--text`.

use std::fmt;
use std::str::FromStr;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
use serde::{Deserialize, Serialize};

use super::quote;
use crate::{Code, Error, Result};

const MAX_PATTERN_BYTES: usize = 4000;
const MAX_COMPILED_BYTES: usize = 4 << 20;

/// A compiled pattern, which is serialised and compared as it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Pattern {
    written: Written,
    regex: Box<Regex>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a pattern is a string, or an object with text")]
enum Written {
    Regex(String),
    Literal { text: String },
}

impl Pattern {
    /// Makes the pattern that matches exactly this text, anywhere in a line.
    pub fn literal(text: &str) -> Result<Self> {
        Written::Literal { text: text.to_owned() }.try_into()
    }

    /// Refuses a pattern that needs a character which no line has. Parsing lets such a pattern
    /// pass, since a journal may hold one.
    pub fn check(&self) -> Result<()> {
        let Ok(tree) = regex_syntax::parse(self.regex.as_str()) else { return Ok(()) };
        let (cause, hint) = match needed_control(&tree) {
            None => return Ok(()),
            Some('\n' | '\r') => (
                "a line break, but each line is searched by itself",
                "give a part of one line; in a regular expression, $ is the end of the line",
            ),
            Some(_) => (
                "an escape or control code, but those are removed before a line is searched",
                "give the line as it reads on a screen, without its colours",
            ),
        };
        Err(Error::new(Code::Usage, format!("the pattern needs {cause}")).hint(hint))
    }

    pub(super) fn regex(&self) -> &Regex {
        &self.regex
    }

    /// Returns its text if that was read as a regular expression, and would mean something else as a
    /// literal.
    pub(super) fn possible_literal(&self) -> Option<&str> {
        match &self.written {
            Written::Regex(text) if text.contains(regex_syntax::is_meta_character) => Some(text),
            _ => None,
        }
    }

    /// Returns its text if that is only words and alternatives, which mean the same to `grep -E`.
    pub(crate) fn for_grep(&self) -> Option<&str> {
        let is_literal = |c: char| c.is_ascii_alphanumeric() || " _-:=,/".contains(c);
        let is_word = |word: &str| !word.is_empty() && word.chars().all(is_literal);
        let is_plain = match &self.written {
            Written::Regex(text) => text.split('|').all(is_word),
            Written::Literal { text } => is_word(text),
        };
        is_plain.then_some(self.written.text())
    }
}

impl Written {
    fn text(&self) -> &str {
        let (Self::Regex(text) | Self::Literal { text }) = self;
        text
    }
}

/// Returns a line break or a control code, if the expression cannot match without one.
fn needed_control(tree: &Hir) -> Option<char> {
    let is_removed = |c: &char| c.is_ascii_control() && !matches!(c, '\t' | '\x0c');
    match tree.kind() {
        HirKind::Literal(literal) => literal.0.iter().copied().map(char::from).find(is_removed),
        HirKind::Class(Class::Unicode(class)) => {
            let mut members = class.iter().flat_map(|range| range.start()..=range.end());
            members.next().filter(|first| is_removed(first) && members.all(|c| is_removed(&c)))
        }
        HirKind::Repetition(repetition) if repetition.min > 0 => needed_control(&repetition.sub),
        HirKind::Capture(capture) => needed_control(&capture.sub),
        HirKind::Concat(parts) => parts.iter().find_map(needed_control),
        HirKind::Alternation(choices) => {
            choices.iter().map(needed_control).reduce(Option::and).flatten()
        }
        _ => None,
    }
}

impl TryFrom<Written> for Pattern {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self> {
        let refuse = |cause: &str| Error::new(Code::Usage, format!("the pattern {cause}"));
        // An unset variable would match anything.
        if written.text().is_empty() {
            return Err(refuse("is empty"));
        }
        if written.text().len() > MAX_PATTERN_BYTES {
            return Err(refuse(&format!("is over {MAX_PATTERN_BYTES} bytes")));
        }
        let expression = match &written {
            Written::Regex(text) => text.clone(),
            Written::Literal { text } => regex::escape(text),
        };
        match RegexBuilder::new(&expression).size_limit(MAX_COMPILED_BYTES).build() {
            Ok(regex) => Ok(Self { written, regex: regex.into() }),
            Err(error) => {
                let message = error.to_string();
                let cause =
                    message.lines().last().unwrap_or_default().trim_start_matches("error: ");
                Err(refuse(&format!("is no regular expression: {cause}")))
            }
        }
    }
}

/// Parses a regular expression.
impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Written::Regex(text.to_owned()).try_into()
    }
}

impl From<Pattern> for Written {
    fn from(pattern: Pattern) -> Self {
        pattern.written
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote::name(self.written.text()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_pattern_is_refused_with_its_cause() {
        let cause = |text: &str| text.parse::<Pattern>().unwrap_err().message;
        assert_eq!(cause("a("), "the pattern is no regular expression: unclosed group");
        assert_eq!(cause(""), "the pattern is empty");
        assert!(cause(r"\w{1000}{1000}").contains("size limit"));
    }

    #[test]
    fn a_pattern_is_refused_only_if_it_cannot_do_without_a_line_break_or_a_code() {
        let check = |text: &str| text.parse::<Pattern>().unwrap().check();
        for text in [r"done\n", "a\nb", r"a[\r\n]+b", r"(a\r?\n)", r"a\n|b\r", r"(?i)a\x0a"] {
            assert!(check(text).unwrap_err().message.contains("line break"), "{text}");
        }
        for text in [r"\x1b\[32mok", "\x1b\\[0m", r"ready\a"] {
            assert!(check(text).unwrap_err().message.contains("escape"), "{text}");
        }
        for text in [r"ok\r?$", r"a[^\n]+", r"a(\n|$)", r"a\s", r"(\x1b\[\d+m)*ok", r"a\tb", r"\\n"]
        {
            assert_eq!(check(text), Ok(()), "{text}");
        }
        assert_eq!(Pattern::literal(r"C:\new").unwrap().check(), Ok(()));
        assert!(Pattern::literal("a\nb").unwrap().check().is_err());
    }

    #[test]
    fn a_literal_and_an_expression_are_saved_apart() {
        for (pattern, json) in
            [("a+".parse(), r#""a+""#), (Pattern::literal("a+"), r#"{"text":"a+"}"#)]
        {
            let pattern = pattern.unwrap();
            assert_eq!(serde_json::to_string(&pattern).unwrap(), json);
            assert_eq!(serde_json::from_str::<Pattern>(json).unwrap(), pattern);
        }
    }
}
