//! Asking the person at the terminal, if there is one.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};

use super::Ui;

pub struct Person<'a> {
    ui: &'a Ui,
    keyboard: Box<dyn BufRead>,
}

impl Ui {
    pub fn person(&self) -> Option<Person<'_>> {
        if self.json || !io::stderr().is_terminal() {
            return None;
        }
        // Stdin may be a pipe that held the brief.
        let keyboard: Box<dyn BufRead> = match io::stdin().is_terminal() {
            true => Box::new(io::stdin().lock()),
            false => Box::new(BufReader::new(File::open("/dev/tty").ok()?)),
        };
        self.spinner.stop();
        Some(Person { ui: self, keyboard })
    }
}

impl Person<'_> {
    pub fn tell(&self, text: impl Display) {
        self.ui.remark(text);
    }

    /// None at the end of input.
    pub fn ask(&mut self, question: &str) -> Option<String> {
        let _ = console::Term::stderr().write_str(&format!("{question} "));
        let mut line = Vec::new();
        self.keyboard.read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        Some(String::from_utf8_lossy(&line).trim().to_owned())
    }
}
