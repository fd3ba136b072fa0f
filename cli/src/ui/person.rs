//! Asking the person at the terminal, if there is one.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};

use super::Ui;

/// The person at the terminal, who can be asked questions.
pub struct Person<'a> {
    ui: &'a Ui,
    input: Box<dyn BufRead>,
}

impl Ui {
    /// Returns the person at the terminal, or `None` with `--json` or without a terminal.
    pub fn person(&self) -> Option<Person<'_>> {
        if self.json || !io::stderr().is_terminal() {
            return None;
        }
        // Stdin may be a pipe that held the brief.
        let input: Box<dyn BufRead> = if io::stdin().is_terminal() {
            Box::new(io::stdin().lock())
        } else {
            Box::new(BufReader::new(File::open("/dev/tty").ok()?))
        };
        self.spinner.stop();
        Some(Person { ui: self, input })
    }
}

impl Person<'_> {
    pub fn tell(&self, text: impl Display) {
        self.ui.remark(text);
    }

    /// Prints `question` and reads one line. Returns `None` at the end of input.
    pub fn ask(&mut self, question: &str) -> Option<String> {
        let _ = console::Term::stderr().write_str(&format!("{question} "));
        let mut line = Vec::new();
        match self.input.read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => None,
            Ok(_) => Some(String::from_utf8_lossy(&line).trim().to_owned()),
        }
    }
}
