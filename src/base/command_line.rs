//! A command as the user gave it, and how it is run and shown.

use std::ffi::OsStr;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::environment::OsText;
use super::quote;
use crate::{Code, Error, Result};

const MAX_LABEL_CHARS: usize = 60;

/// The words of a command. One word is a script for `bash -c`, and several are a program and its
/// arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandLine(Vec<OsText>);

impl CommandLine {
    /// Returns the program to start, which is `bash` for a script.
    pub fn program(&self) -> &OsStr {
        if let [name, _, ..] = &self.0[..] { name.as_os_str() } else { "bash".as_ref() }
    }

    /// Returns the arguments to pass to [`Self::program`].
    pub fn arguments(&self) -> Vec<&OsStr> {
        match &self.0[..] {
            [script] => vec!["-c".as_ref(), script.as_os_str()],
            words => words.iter().skip(1).map(OsText::as_os_str).collect(),
        }
    }

    /// Returns the name of the command that a script begins with, if it begins with a plain name.
    pub fn first_command(&self) -> Option<String> {
        let [script] = &self.0[..] else { return None };
        let script = script.to_string();
        let mut words = script.split_whitespace();
        let is_plain = |c: char| c.is_alphanumeric() || "_./+-".contains(c);
        let first = words.next().filter(|word| word.chars().all(is_plain))?;
        let defines_function = words.next().is_some_and(|word| word.starts_with('('));
        (!defines_function).then(|| first.to_owned())
    }

    /// Refuses an empty command. `bash -c ""` exits 0, so an unset variable would pass for a
    /// success.
    pub(crate) fn check(&self) -> Result<()> {
        match self.first_word().trim() {
            "" => Err(Error::new(Code::Usage, "the command is empty")),
            _ => Ok(()),
        }
    }

    /// Returns the script, or the name of the program.
    pub(crate) fn first_word(&self) -> String {
        self.0.first().map(ToString::to_string).unwrap_or_default()
    }

    /// Returns the beginning of the command, as one safe line.
    pub(crate) fn brief(&self) -> String {
        quote::line(&self.to_string(), MAX_LABEL_CHARS)
    }

    /// Returns the beginning of the command, as one safe line in quotes.
    pub(crate) fn label(&self) -> String {
        quote::capped_name(&self.to_string(), MAX_LABEL_CHARS)
    }
}

impl<Word: Into<OsText>> FromIterator<Word> for CommandLine {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Self {
        Self(words.into_iter().map(Into::into).collect())
    }
}

/// Writes the command as a shell would read it back. The text still needs [`quote`] before it is
/// shown.
impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0[..] {
            [script] => script.fmt(f),
            words => {
                let quoted = words.iter().map(|word| quote::shell_word(&word.to_string()));
                f.write_str(&quoted.collect::<Vec<_>>().join(" "))
            }
        }
    }
}
