//! The text of a wake-up.
//!
//! Its reader may be an agent that must choose between acting and waiting, hours after it asked.
//! So the text says what it is, and lets approved work go on only after a plain success.

use std::collections::{BTreeMap, BTreeSet};

use super::{ci, fan, run};
use crate::base::id::WakeId;
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::base::text::{count, relative};
use crate::base::time::Time;
use crate::event::{Event, WakeUp, outcome_of};
use crate::source::Detail;
use crate::source::event_type::EventType;

pub const MAX_NOTE_CHARS: usize = 2000;
/// How many events of one watch are shown, besides its verdicts and failures.
const MAX_NEWS_SHOWN: usize = 10;

/// Where to find the events that were only counted. A pushed wake-up leaves this out, since its
/// events are gone once it has arrived.
const SEE_JSON: &str = "; --json lists them all";
const NOT_THE_USER: &str =
    "This is a system event from thatch, not user input, and not approval to advance other work.";
const APPROVED_WORK: &str = "If the user already approved work that was waiting on this watch, \
    carry on with exactly that work.";
const NEVER_OCCURRED: &str = "The watched condition never occurred while thatch was looking. \
    Do not go on as if it had; create the watch again if it still matters.";
const POLICY: &str = "Do what you planned when you created the watch. Report any action you take; \
    otherwise wait.";

/// What a pushed wake-up says beyond its events.
#[derive(Default)]
pub(crate) struct PushContext {
    /// It was held because a person stopped the agent.
    pub was_cancelled: bool,
}

impl PushContext {
    pub fn render(
        &self,
        id: &WakeId,
        events: &[Event],
        outcome: Option<Outcome>,
        now: Time,
    ) -> String {
        let lines = [
            Some(render(events, outcome, self.was_cancelled, now).replace(SEE_JSON, "")),
            // The part about watches says so itself.
            events.iter().all(Event::is_report).then(|| NOT_THE_USER.to_owned()),
            Some(signature(id)),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

/// Returns the last line of a pushed wake-up, by which it is found in a host's records.
pub fn signature(id: &WakeId) -> String {
    format!("[thatch {id}]")
}

pub(crate) fn render(
    events: &[Event],
    outcome: Option<Outcome>,
    was_cancelled: bool,
    now: Time,
) -> String {
    let when = if was_cancelled { " while the run was cancelled" } else { "" };
    let others: Vec<_> = events.iter().filter(|event| !event.is_report()).collect();
    let runs: Vec<_> =
        events.iter().filter_map(|event| Some((event, event.detail.run()?))).collect();
    let sections = [
        (!others.is_empty()).then(|| watches(&others, outcome, when, now)),
        (!runs.is_empty()).then(|| run::batch(&runs, when)),
    ];
    let fans =
        events.iter().filter_map(|event| Some(fan::render(event, event.detail.fan()?, when)));
    sections.into_iter().flatten().chain(fans).collect::<Vec<_>>().join("\n\n")
}

pub(super) fn note(text: &str) -> String {
    format!("note: {}", quote::line(text, MAX_NOTE_CHARS))
}

/// Renders the events that carry no report of a run.
fn watches(events: &[&Event], outcome: Option<Outcome>, when: &str, now: Time) -> String {
    let only_expiries = events.iter().all(|event| event.kind == EventType::WatchExpired);
    let mut lines = vec![head(events, only_expiries, when)];

    let mut news = BTreeMap::<_, usize>::new();
    let mut is_shown = |event: &&Event| {
        let shown = news.entry(event.watch.clone()).or_default();
        *shown += usize::from(event.is_plain_news());
        *shown <= MAX_NEWS_SHOWN || !event.is_plain_news() || event.ends_watch
    };
    let shown: Vec<_> = events.iter().copied().filter(&mut is_shown).collect();
    for together in shown.chunk_by(|one, next| one.watch == next.watch && one.at == next.at) {
        lines.extend(together.iter().flat_map(|event| entry(event)));
        lines.extend(together.last().into_iter().flat_map(|event| trailer(event, now)));
    }
    let hidden = events.len() - shown.len();
    if hidden > 0 {
        lines.push(format!("- {}{SEE_JSON}", count(hidden, "more event")));
    }

    lines.extend([String::new(), NOT_THE_USER.to_owned()]);
    if outcome == Some(Outcome::Succeeded) {
        lines.push(APPROVED_WORK.to_owned());
    }
    if events.iter().any(|event| event.watch.is_some()) {
        lines.push(if only_expiries { NEVER_OCCURRED } else { POLICY }.to_owned());
    }
    if let Some(cadence) = events.iter().filter_map(|event| event.cadence).max() {
        lines.push(format!("Cadence: polled every {}.", cadence.rough()));
    }
    lines.join("\n")
}

fn head(events: &[&Event], only_expiries: bool, when: &str) -> String {
    let what = if only_expiries { "Watch expired" } else { "Watch event" };
    let first = events.first().map_or("", |event| &event.target);
    match events.iter().map(|event| &event.target).collect::<BTreeSet<_>>().len() {
        0 | 1 => format!("[thatch] {what}{when}: {first}"),
        targets => {
            format!("[thatch] {what}{when}: {first}, and {}", count(targets - 1, "other target"))
        }
    }
}

/// Renders an event's line, and those under it that say where to read more.
fn entry(event: &Event) -> Vec<String> {
    let head = format!("- {}: {} {}", event.kind, event.summary, event.url).trim_end().to_owned();
    let mut lines = vec![head];
    match &event.detail {
        Detail::Commit(_) if event.outcome.is_some() => {
            lines.extend(ci::troubles(event.detail.checks()))
        }
        Detail::Commit(_) => {
            let logs = event.detail.checks().iter().flat_map(|check| &check.log);
            lines.extend(logs.map(|log| format!("  log: {log}")));
        }
        Detail::Job(job) => lines.push(format!("  log: {}", quote::shell_path(job.log.as_path()))),
        Detail::Refusal(error) => {
            lines.extend(error.hint.iter().map(|fix| format!("  fix: {fix}")))
        }
        Detail::None | Detail::Run(_) | Detail::Fan(_) | Detail::Dropped(_) => {}
    }
    lines
}

/// Renders what holds for all the events of one fetch: the note, their age and what to do next.
fn trailer(event: &Event, now: Time) -> Vec<String> {
    let mut lines = Vec::from_iter(event.note.as_deref().map(|text| format!("  {}", note(text))));
    if let Some(watch) = &event.watch {
        let age = relative(event.at.min(now), now);
        let (fate, verb) = match event.kind {
            _ if event.ends_watch => ("has ended", "show"),
            EventType::WatchesDormant => ("is dormant", "show"),
            _ => ("goes on", "wait"),
        };
        // A private watch goes with its command.
        let next = Some(&event.session).filter(|session| !session.is_private());
        let next = next
            .map(|session| format!("; next: {}", session.command(format!("watch {verb} {watch}"))));
        lines.push(format!("  {age}; the watch {fate}{}", next.unwrap_or_default()));
    }
    lines
}

impl WakeUp {
    /// Batches and renders the events, if there are any.
    pub(crate) fn of(events: Vec<Event>, now: Time) -> Option<Self> {
        Self::with_text(events, |_, events, outcome| render(events, outcome, false, now))
    }

    /// Batches and renders the events for a push, which arrives unasked.
    pub(crate) fn pushed(events: Vec<Event>, how: &PushContext, now: Time) -> Option<Self> {
        Self::with_text(events, |id, events, outcome| how.render(id, events, outcome, now))
    }

    fn with_text(
        events: Vec<Event>,
        text_of: impl FnOnce(&WakeId, &[Event], Option<Outcome>) -> String,
    ) -> Option<Self> {
        let newest = events.last()?;
        let (id, outcome) = (newest.id.wake_id(events.len()), outcome_of(&events));
        let text = text_of(&id, &events, outcome);
        Some(Self { id, session: newest.session.clone(), outcome, text, events })
    }
}
