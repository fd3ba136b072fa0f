//! Asking the person at the terminal, if there is one.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::os::fd::AsFd;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Ui;

/// The person at the terminal, who can be asked questions.
pub struct Person<'a> {
    ui: &'a Ui,
    input: BufReader<File>,
    /// When questions stop waiting for their answers.
    deadline: Option<Instant>,
}

impl Ui {
    /// Returns the person at the terminal, or `None` with `--json` or without a terminal.
    pub fn person(&self) -> Option<Person<'_>> {
        if self.json || !io::stderr().is_terminal() {
            return None;
        }
        // Stdin may be a pipe that held the brief.
        let terminal = if io::stdin().is_terminal() {
            io::stdin().as_fd().try_clone_to_owned().map(File::from)
        } else {
            File::open("/dev/tty")
        };
        let input = BufReader::new(terminal.ok()?);
        self.spinner.stop();
        Some(Person { ui: self, input, deadline: None })
    }
}

impl Person<'_> {
    /// Makes every question go unanswered once the deadline, if there is one, has passed.
    pub fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    pub fn tell(&self, text: impl Display) {
        self.ui.remark(text);
    }

    /// Prints `question` and reads one line. Returns `None` at the end of input, or of the time.
    pub fn ask(&mut self, question: &str) -> Option<String> {
        let _ = console::Term::stderr().write_str(&format!("{question} "));
        if !self.answers_in_time() {
            self.tell("");
            return None;
        }
        let mut line = Vec::new();
        match self.input.read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => None,
            Ok(_) => Some(String::from_utf8_lossy(&line).trim().to_owned()),
        }
    }

    /// Waits until a line has been typed, and returns false if the deadline comes first.
    fn answers_in_time(&self) -> bool {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let Some(left) = left.and_then(|left| Timespec::try_from(left).ok()) else { return true };
        poll(&mut [PollFd::new(self.input.get_ref(), PollFlags::IN)], Some(&left)) != Ok(0)
    }
}
