//! Commentary that several commands share.

use std::fmt::Display;

use console::style;
use serde_json::json;
use thatch_core::event::Outcome;
use thatch_core::protocol::reply::{Cancelled, Resumed, WatchView};
use thatch_core::report::count;

use super::Ui;

impl Ui {
    /// One line on what happened, marked with its outcome.
    pub fn verdict(&self, outcome: Option<Outcome>, summary: &str) {
        let word = style(outcome.map_or_else(|| "news".to_owned(), |outcome| outcome.to_string()));
        let word = match outcome {
            Some(Outcome::Succeeded) => word.green(),
            Some(Outcome::Failed | Outcome::Interrupted) => word.red(),
            _ => word.yellow(),
        };
        self.remark(format!("{}: {summary}", word.for_stderr().bold()));
    }

    pub fn waiting_for_ids(&self, ids: &[impl Display], if_none: &str) {
        let ids: Vec<_> = ids.iter().map(ToString::to_string).collect();
        self.waiting(if ids.is_empty() { if_none.to_owned() } else { ids.join(", ") });
    }

    pub fn resumed(&self, resumed: &Resumed) {
        self.notice(&json!({"resumed": resumed}), resumption(resumed));
    }

    pub fn cancelled(&self, cancelled: &Cancelled) {
        cancelled.cancelled.iter().for_each(|id| self.remark(format!("Cancelled {id}.")));
        cancelled
            .already_ended
            .iter()
            .for_each(|id| self.remark(format!("{id} had already ended.")));
    }
}

pub fn resumption(Resumed { rearmed, expired_unchecked, left_dormant }: &Resumed) -> String {
    let section = |(watches, what): (&Vec<WatchView>, &str)| {
        let lines = watches
            .iter()
            .map(|watch| format!("\n  {} {} ({})", watch.id, watch.target, watch.status));
        let head = format!("After a broker restart, {} {what}:", count(watches.len(), "watch"));
        (!watches.is_empty()).then(|| head + &lines.collect::<String>())
    };
    let sections = [
        (rearmed, "re-armed"),
        (expired_unchecked, "expired unchecked"),
        (left_dormant, "left dormant"),
    ];
    sections.into_iter().filter_map(section).collect::<Vec<_>>().join("\n")
}
