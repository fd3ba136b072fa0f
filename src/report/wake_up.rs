//! The text of a wake-up.
//!
//! Its reader may be an agent that must choose between acting and waiting, hours after it asked.
//! So the text says what it is, and lets approved work go on only after a plain success.

use std::collections::{BTreeMap, BTreeSet};

use super::{count, quote, run};
use crate::event::{Event, EventType, Outcome};
use crate::time::{Period, Time};

pub const LONGEST_NOTE: usize = 2000;
/// Of one watch. Verdicts are always shown.
const MOST_NEWS_SHOWN: usize = 10;

const NOT_THE_USER: &str =
    "This is a system event from thatch, not user input, and not approval to advance other work.";
const APPROVED_WORK: &str = "If the user already approved work that was waiting on this watch, \
    carry on with exactly that work.";
const NEVER_OCCURRED: &str = "The watched condition never occurred while thatch was looking. \
    Do not go on as if it had; create the watch again if it still matters.";
const POLICY: &str = "Do what you planned when you created the watch. Report any action you take; \
    otherwise wait.";

pub(crate) fn render(events: &[Event], outcome: Option<Outcome>, now: Time) -> String {
    let others: Vec<_> = events.iter().filter(|event| event.run.is_none()).collect();
    let runs: Vec<_> =
        events.iter().filter_map(|event| Some((event, event.run.as_deref()?))).collect();
    let sections = [
        (!others.is_empty()).then(|| watches(&others, outcome, now)),
        (!runs.is_empty()).then(|| run::batch(&runs)),
    ];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

pub(super) fn note(text: &str) -> String {
    format!("note: {}", quote::line(text, LONGEST_NOTE))
}

fn watches(events: &[&Event], outcome: Option<Outcome>, now: Time) -> String {
    let only_expiries = events.iter().all(|event| event.kind == EventType::WatchExpired);
    let mut lines = vec![head(events, only_expiries)];

    let mut news = BTreeMap::<_, usize>::new();
    let mut hidden = 0;
    for event in events {
        let shown = news.entry(&event.watch).or_default();
        if event.outcome.is_none() && *shown == MOST_NEWS_SHOWN {
            hidden += 1;
        } else {
            *shown += usize::from(event.outcome.is_none());
            lines.extend(entry(event, now));
        }
    }
    if hidden > 0 {
        lines.push(format!("- {}; --json lists them all", count(hidden, "more event")));
    }

    lines.extend([String::new(), NOT_THE_USER.to_owned()]);
    if outcome == Some(Outcome::Succeeded) {
        lines.push(APPROVED_WORK.to_owned());
    }
    lines.push(if only_expiries { NEVER_OCCURRED } else { POLICY }.to_owned());
    if let Some(cadence) = events.iter().filter_map(|event| event.cadence).max() {
        lines.push(format!("Cadence: polled every {}.", cadence.rough()));
    }
    lines.join("\n")
}

fn head(events: &[&Event], only_expiries: bool) -> String {
    let what = if only_expiries { "Watch expired" } else { "Watch event" };
    let first = events.first().map_or("", |event| &event.target);
    match events.iter().map(|event| &event.target).collect::<BTreeSet<_>>().len() {
        0 | 1 => format!("[thatch] {what}: {first}"),
        targets => format!("[thatch] {what}: {first}, and {}", count(targets - 1, "other target")),
    }
}

fn entry(event: &Event, now: Time) -> Vec<String> {
    let mut lines = vec![format!("- {}: {} {}", event.kind, event.summary, event.url)];
    lines.extend(event.note.as_deref().map(|text| format!("  {}", note(text))));
    if let Some(watch) = &event.watch {
        let age = match now.since(event.at) {
            age if age < Period::seconds(1) => "just now".to_owned(),
            age => format!("{} ago", age.rough()),
        };
        let (fate, verb) =
            if event.ends_watch { ("has ended", "show") } else { ("goes on", "wait") };
        let next = event.session.command(format!("watch {verb} {watch}"));
        lines.push(format!("  {age}; the watch {fate}; next: {next}"));
    }
    lines.into_iter().map(|line| line.trim_end().to_owned()).collect()
}
