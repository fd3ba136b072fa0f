//! Commentary that several commands share.

use std::fmt::Display;

use thatch_core::base::outcome::Outcome;
use thatch_core::protocol::reply::Cancelled;

use super::Ui;
use super::screen::{coloured, outcome_word};

impl Ui {
    /// Prints one line on what happened, marked with its outcome.
    pub fn verdict(&self, outcome: Option<Outcome>, summary: &str) {
        let word = outcome_word(outcome).for_stderr().bold();
        self.remark(format!("{word}: {}", self.with_short_paths(summary)));
    }

    /// Prints a line of commentary that may begin with an outcome.
    pub fn outcome_line(&self, line: &str) {
        self.remark(coloured(&self.with_short_paths(line), |word| word.for_stderr()));
    }

    /// Shows a spinner that names `ids`, or says `if_none` when there are none.
    pub fn waiting_for_ids(&self, ids: &[impl Display], if_none: &str) {
        let ids: Vec<_> = ids.iter().map(ToString::to_string).collect();
        self.waiting(if ids.is_empty() { if_none.to_owned() } else { ids.join(", ") });
    }

    /// Says which watches were cancelled, and which had already ended.
    pub fn cancelled(&self, cancelled: &Cancelled) {
        for id in &cancelled.cancelled {
            self.remark(format!("Cancelled {id}."));
        }
        for id in &cancelled.already_ended {
            self.remark(format!("{id} had already ended."));
        }
    }
}
