//! All output goes through here: results to stdout, commentary to stderr.
//!
//! With `--json`, both streams hold only JSON, and commentary that a script has no use for is
//! left out.

pub mod layout;
mod messages;
pub mod person;
mod progress;
mod screen;
mod spinner;
mod updates;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};

use console::style;
use serde::Serialize;
use serde_json::json;
use thatch_core::{Code, Error, Result};

pub use self::screen::{coloured, outcome_word};
use self::spinner::Spinner;

/// The handle through which a command prints.
#[derive(Default)]
pub struct Ui {
    json: bool,
    spinner: Spinner,
    /// The lines of the latest progress, where it cannot be drawn.
    last_progress: RefCell<BTreeSet<String>>,
    is_on_screen: OnceCell<bool>,
    is_stdout_closed: Cell<bool>,
    /// What the model of a followed run has said so far.
    model_text: RefCell<String>,
}

impl Ui {
    pub fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Removes any spinner, before output that does not go through here.
    pub fn stop_waiting(&self) {
        self.spinner.stop();
    }

    /// Prints `value` with `--json`, and otherwise `text`, which may be empty.
    pub fn result(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        self.results([value], text)
    }

    /// Prints as [`Self::result`] does, but with a line of JSON for each value.
    pub fn results(
        &self,
        values: impl IntoIterator<Item = impl Serialize>,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        let mut output = if self.json {
            let lines = values.into_iter().map(|value| serde_json::to_string(&value));
            lines.collect::<Result<Vec<_>, _>>().map_err(|cause| unwritable(&cause))?.join("\n")
        } else {
            text()
        };
        if !output.is_empty() && !output.ends_with('\n') {
            output.push('\n');
        }
        self.write_to_stdout(output.as_bytes())
    }

    /// Prints a result byte for byte.
    pub fn write_to_stdout(&self, output: &[u8]) -> Result<()> {
        self.spinner.stop();
        match io::stdout().write_all(output) {
            // `| head` has seen enough. That changes no outcome, so the exit code stands.
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
                self.is_stdout_closed.set(true)
            }
            written => written.map_err(|cause| unwritable(&cause))?,
        }
        Ok(())
    }

    /// Whether a result met a closed pipe. It went unread, and so must not be acknowledged.
    pub fn is_stdout_closed(&self) -> bool {
        self.is_stdout_closed.get()
    }

    /// Prints commentary for a person, which `--json` leaves out.
    pub fn remark(&self, text: impl Display) {
        if !self.json {
            self.write_to_stderr(text);
        }
    }

    /// Prints a warning, also with `--json`.
    pub fn warn(&self, message: impl Display) {
        let label = style("warning:").for_stderr().yellow().bold();
        self.notice(&json!({"warning": message.to_string()}), format!("{label} {message}"));
    }

    /// Prints an error and its hint, also with `--json`.
    pub fn error(&self, error: &Error) {
        self.spinner.stop();
        let message = match error.code {
            Code::Timeout => self.timeout_text(&error.message),
            _ => error.to_string(),
        };
        let mut text = format!("{} {message}", style("error:").for_stderr().red().bold());
        if let Some(hint) = &error.hint {
            text += &format!("\n{} {hint}", style("hint:").for_stderr().cyan());
        }
        self.notice(&json!({"error": error}), text);
    }

    /// Shows a spinner on a terminal, until the next result or error.
    pub fn waiting(&self, for_what: impl Display) {
        if !self.json {
            let message = format!("Waiting for {for_what}");
            self.spinner.show(move || screen::short_paths(&message));
        }
    }

    /// Prints commentary that a script wants too: `value` with `--json`, and otherwise `text`.
    fn notice(&self, value: &serde_json::Value, text: impl Display) {
        if self.json { self.write_to_stderr(value) } else { self.write_to_stderr(text) }
    }

    fn write_to_stderr(&self, text: impl Display) {
        // One write, so that the lines of parallel commands do not mix.
        let _ = self.spinner.suspend(|| io::stderr().write_all(format!("{text}\n").as_bytes()));
    }
}

fn unwritable(cause: &dyn Display) -> Error {
    Error::new(Code::Other, format!("cannot write the result: {cause}"))
}
