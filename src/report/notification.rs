//! A wake-up, cut down to what a person takes in at a glance.

use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::base::text::capped;
use crate::event::{Event, WakeUp};
use crate::source::event_type::EventType;

const MAX_EVENTS: usize = 5;
const MAX_LINE_CHARS: usize = 200;

/// A title, and a line for each event that is not quiet, the worst first.
pub struct Notification {
    pub title: String,
    lines: Vec<String>,
}

impl Notification {
    pub fn of(WakeUp { outcome, events, .. }: &WakeUp) -> Self {
        let mut shown: Vec<_> = events.iter().filter(|event| !event.quiet).collect();
        if shown.is_empty() {
            shown = events.iter().collect();
        }
        shown.sort_by_key(|event| (event.outcome != *outcome, event.is_news()));
        // Only a process's parent learns its exit code, so its end is no success to announce.
        let only_ends = shown.iter().all(|event| event.kind == EventType::ProcessEnded);
        let title = match outcome {
            Some(Outcome::Succeeded) if only_ends => "thatch: ended".to_owned(),
            Some(outcome) => format!("thatch: {outcome}"),
            None => "thatch: news".to_owned(),
        };
        Self { title, lines: shown.into_iter().map(line_of).collect() }
    }

    /// Returns the first few events, one on each line.
    pub fn body(&self) -> String {
        capped(&self.lines, MAX_EVENTS).join("\n")
    }

    /// Returns it all as one line, with the first event only.
    pub(crate) fn line(&self) -> String {
        format!("{}: {}", self.title, capped(&self.lines, 1).join(", "))
    }
}

fn line_of(event: &Event) -> String {
    let target = if event.is_report() { format!("{}: ", event.target) } else { String::new() };
    let note = event.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
    quote::line(&format!("{target}{}{note}", event.summary), MAX_LINE_CHARS)
}
