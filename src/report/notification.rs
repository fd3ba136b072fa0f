//! A wake-up, cut down to what a person takes in at a glance.

use crate::base::quote;
use crate::base::text::capped;
use crate::event::{Event, WakeUp};

const MAX_EVENTS: usize = 5;
const MAX_LINE_CHARS: usize = 200;

/// A title, and a line for each of the first events.
pub struct Notification {
    pub title: String,
    pub body: String,
}

impl Notification {
    pub fn of(WakeUp { outcome, events, .. }: &WakeUp) -> Self {
        let entry = |event: &Event| {
            let target =
                if event.is_report() { format!("{}: ", event.target) } else { String::new() };
            let note = event.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
            quote::line(&format!("{target}{}{note}", event.summary), MAX_LINE_CHARS)
        };
        let (news, verdicts): (Vec<_>, Vec<_>) = events.iter().partition(|event| event.is_news());
        let lines = capped(verdicts.into_iter().chain(news).map(entry), MAX_EVENTS);
        Self {
            title: format!(
                "thatch: {}",
                outcome.map_or("news".to_owned(), |outcome| outcome.to_string())
            ),
            body: lines.join("\n"),
        }
    }
}
