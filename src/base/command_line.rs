//! A command as the user gave it.

use std::ffi::OsStr;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::environment::OsText;
use super::quote;
use crate::{Code, Error, Result};

const LONGEST_LABEL: usize = 60;

/// One word is a script for `bash -c`; several are a program and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandLine(Vec<OsText>);

impl CommandLine {
    pub fn program(&self) -> &OsStr {
        if let [name, _, ..] = &self.0[..] { name.as_os_str() } else { "bash".as_ref() }
    }

    pub fn arguments(&self) -> Vec<&OsStr> {
        match &self.0[..] {
            [script] => vec!["-c".as_ref(), script.as_os_str()],
            words => words.iter().skip(1).map(OsText::as_os_str).collect(),
        }
    }

    /// `bash -c ""` exits 0, so an unset variable would pass for a success.
    pub(crate) fn check(&self) -> Result<()> {
        match self.first_word().trim() {
            "" => Err(Error::new(Code::Usage, "the command is empty")),
            _ => Ok(()),
        }
    }

    pub(crate) fn first_word(&self) -> String {
        self.0.first().map(ToString::to_string).unwrap_or_default()
    }

    /// Its beginning, on one line.
    pub(crate) fn brief(&self) -> String {
        quote::line(&self.to_string(), LONGEST_LABEL)
    }

    /// The same, in quotes.
    pub(crate) fn label(&self) -> String {
        quote::capped_name(&self.to_string(), LONGEST_LABEL)
    }
}

impl<Word: Into<OsText>> FromIterator<Word> for CommandLine {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Self {
        Self(words.into_iter().map(Into::into).collect())
    }
}

/// As a shell would read it back. It is not yet safe to show.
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
