//! What a followed run does, shown on stderr as it comes.

use std::io::{self, IsTerminal, Write};

use console::style;
use serde_json::json;
use thatch_broker::now;
use thatch_core::base::quote;
use thatch_core::base::text::relative;
use thatch_core::opencode::update::Update;

use super::Ui;

impl Ui {
    /// Shows one update. With `--json`, each is a line of JSON.
    pub fn update(&self, update: &Update) {
        let line = match update {
            _ if self.json => return self.write_to_stderr(json!({"update": update})),
            Update::Text { text } => return self.continue_text(text),
            Update::Tool { name, input } => style(format!("tool {name}: {input}")).dim(),
            Update::Retry { attempt, at, error } => {
                style(format!("retry {} (attempt {attempt}): {error}", relative(*at, now())))
                    .yellow()
            }
        };
        self.end_text();
        self.write_to_stderr(line.for_stderr());
        self.waiting("OpenCode");
    }

    /// Ends the line that the model is in the middle of, if any.
    pub fn end_text(&self) {
        if self.model_text.borrow().chars().next_back().is_some_and(|last| last != '\n') {
            self.continue_text("\n");
        }
    }

    /// Whether printing `answer` on stdout would only repeat what is on the screen.
    pub fn has_shown(&self, answer: &str) -> bool {
        io::stdout().is_terminal()
            && io::stderr().is_terminal()
            && self.model_text.borrow().trim_end().ends_with(quote::printable(answer).trim())
    }

    fn continue_text(&self, text: &str) {
        // It would erase the unfinished line.
        self.spinner.stop();
        self.model_text.borrow_mut().push_str(text);
        let _ = io::stderr().write_all(text.as_bytes());
    }
}
