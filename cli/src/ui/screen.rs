//! What a person at a terminal gets and a script does not: outcomes in colour, and short paths.

use std::io::{self, IsTerminal};

use console::{StyledObject, style};
use thatch_core::base::outcome::Outcome;
use thatch_core::base::quote;

use super::Ui;

/// Returns the word for an outcome in its colour. An event that has none is news.
pub fn outcome_word(outcome: Option<Outcome>) -> StyledObject<String> {
    let word = style(outcome.map_or_else(|| "news".to_owned(), |outcome| outcome.to_string()));
    match outcome {
        Some(Outcome::Succeeded) => word.green(),
        Some(Outcome::Failed | Outcome::Interrupted) => word.red(),
        _ => word.yellow(),
    }
}

/// Colours the outcome that a line begins with, if it does. `for_stream` says where the line goes.
pub fn coloured(
    line: &str,
    for_stream: fn(StyledObject<String>) -> StyledObject<String>,
) -> String {
    let word = line.trim_start().split(": ").next().unwrap_or_default();
    match serde_json::from_value(word.into()) {
        Ok(outcome) => line.replacen(word, &for_stream(outcome_word(Some(outcome))).to_string(), 1),
        Err(_) => line.to_owned(),
    }
}

/// Writes each quoted path below the working directory as it would be typed there.
pub fn short_paths(text: &str) -> String {
    let Ok(dir) = std::env::current_dir() else { return text.to_owned() };
    let quoted = quote::path(&dir);
    text.replace(&format!("{}/", quoted.strip_suffix('"').unwrap_or(&quoted)), "\"./")
}

impl Ui {
    /// Shortens the paths in the text if a person is reading. A script or a log gets them whole.
    pub fn with_short_paths(&self, text: &str) -> String {
        if self.is_on_screen() { short_paths(text) } else { text.to_owned() }
    }

    /// Renders what a timeout says. A person gets a line for each of several things that are late.
    pub(super) fn timeout_text(&self, message: &str) -> String {
        let message = self.with_short_paths(message);
        match message.split_once(" waiting for ").filter(|_| self.is_on_screen()) {
            Some((head, late)) if late.contains("), ") => {
                format!("{head} waiting for\n  {}", late.replace("), ", ")\n  "))
            }
            _ => message,
        }
    }

    fn is_on_screen(&self) -> bool {
        let look = || !self.json && io::stdout().is_terminal() && io::stderr().is_terminal();
        *self.is_on_screen.get_or_init(look)
    }
}
