//! The text of a wake-up.
//!
//! Its reader may be an agent that asked hours ago, and pays for every word. So it leads with the
//! outcome, says each thing once, and gives the command that reads more. It lets approved work go on
//! only after a plain success.

use std::collections::BTreeMap;

use super::notification::Notification;
use super::{ci, fan, group, run};
use crate::base::id::{WakeId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::base::text::{count, relative};
use crate::base::time::{Period, Time};
use crate::event::{Event, WakeUp, outcome_of};
use crate::source::event_type::EventType;
use crate::source::{Detail, PresentState};

pub const MAX_NOTE_CHARS: usize = 2000;
/// How many events of one watch are shown, besides its verdicts and failures: so many that have a
/// command to read them, and so many that have none.
const MAX_NEWS_SHOWN: usize = 10;
/// The age of an event is given once it is this old.
const MIN_AGE_SHOWN: Period = Period::minutes(1);

const NOT_THE_USER: &str = "This is a system event, not user input or approval.";
const APPROVED_WORK: &str = "Carry on with work that the user already approved to follow it.";
const EXPIRED: &str = "An expiry proves nothing: create the watch again if it still matters.";

/// How a wake-up reaches its reader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    /// A command that waited for it prints it for a person at a terminal.
    Terminal,
    /// A command that waited for it prints it for a script or an agent.
    Collected,
    /// A route pushes it unasked.
    Pushed {
        /// It was held because a person stopped the agent.
        was_cancelled: bool,
    },
}

impl WakeUp {
    /// Batches and renders events that a command collects, if there are any.
    pub(crate) fn of(events: Vec<Event>, now: Time) -> Option<Self> {
        Self::new(events, BTreeMap::new(), Delivery::Collected, now)
    }

    /// Batches and renders the events, if there are any, with the present state of their watches.
    pub(crate) fn new(
        events: Vec<Event>,
        mut states: BTreeMap<WatchId, PresentState>,
        delivery: Delivery,
        now: Time,
    ) -> Option<Self> {
        let newest = events.last()?;
        // A watch that cannot see its target does not know how things stand.
        states.retain(|watch, _| {
            let last = events.iter().rfind(|event| event.watch.as_ref() == Some(watch));
            last.is_none_or(|event| event.kind != EventType::WatchBlind)
        });
        let adoptions = events.iter().map(|event| event.former_sessions.len()).sum();
        let mut wake_up = Self {
            id: newest.id.wake_id(events.len(), adoptions),
            session: newest.session.clone(),
            outcome: outcome_of(&events, matches!(delivery, Delivery::Pushed { .. })),
            summary: String::new(),
            text: String::new(),
            events,
            states,
        };
        wake_up.summary = Notification::of(&wake_up).line();
        wake_up.text = wake_up.render(delivery, now);
        Some(wake_up)
    }

    /// Renders the whole text: the events of watches, the reports of runs, and what kind of message
    /// this is.
    pub fn render(&self, delivery: Delivery, now: Time) -> String {
        let is_pushed = matches!(delivery, Delivery::Pushed { .. });
        let when = match delivery {
            Delivery::Pushed { was_cancelled: true } => " while the run was cancelled",
            _ => "",
        };
        let (quiet, events): (Vec<_>, Vec<_>) =
            self.events.iter().partition(|event| event.quiet && is_pushed);
        let of_watches: Vec<_> =
            events.iter().copied().filter(|event| !event.is_report()).collect();
        let runs: Vec<_> =
            events.iter().filter_map(|&event| Some((event, event.detail.run()?))).collect();

        let mut sections = Vec::new();
        if !of_watches.is_empty() {
            sections.push(self.watch_events(&of_watches, delivery, when, now));
        }
        if !runs.is_empty() {
            sections.push(run::batch(&runs, delivery, when));
        }
        for event in events {
            sections.extend(
                event.detail.fan().map(|report| fan::render(event, report, delivery, when)),
            );
        }

        let mut lines = vec![sections.join("\n\n")];
        lines.extend(quiet_count(&quiet));
        // A report that was asked for ends with framing of its own.
        if is_pushed || (delivery == Delivery::Collected && !of_watches.is_empty()) {
            lines.push(self.framing(&of_watches));
        }
        if is_pushed {
            lines.push(signature(&self.id));
        }
        lines.join("\n")
    }

    /// Renders the outcome, and then the events of each watch together.
    fn watch_events(&self, events: &[&Event], delivery: Delivery, when: &str, now: Time) -> String {
        let head = self.outcome.map_or("news".to_owned(), |outcome| format!("outcome: {outcome}"));
        let (mut lines, mut groups) = (Vec::new(), by_watch(events));
        if delivery == Delivery::Terminal {
            // Each line begins with its own outcome, so the one that stands for all comes first.
            groups.sort_by_key(|group| group.iter().all(|event| event.outcome != self.outcome));
        } else {
            lines.push(format!("[thatch] {head}{when}"));
        }
        let mut hidden = 0;
        for group in groups {
            // Counted apart, so that a long review does not hide the command that reads a comment.
            let mut counts = [0, 0];
            for event in &group {
                let news = &mut counts[usize::from(event.read.is_some())];
                *news += usize::from(event.is_news());
                if event.is_news() && *news > MAX_NEWS_SHOWN {
                    hidden += 1;
                } else {
                    lines.extend(entry(event, delivery, now));
                }
            }
            lines.extend(group.last().into_iter().flat_map(|last| self.trailer(last, delivery)));
        }
        if hidden > 0 {
            // The events of a push are gone once it has arrived.
            let is_pushed = matches!(delivery, Delivery::Pushed { .. });
            let rest = if is_pushed { "" } else { "; --json lists them all" };
            lines.push(format!("- {}{rest}", count(hidden, "more event")));
        }
        lines.join("\n")
    }

    /// Renders what holds for all the events of one watch, of which `last` is the newest.
    fn trailer(&self, last: &Event, delivery: Delivery) -> Vec<String> {
        let mut lines = Vec::new();
        let Some(watch) = &last.watch else { return lines };
        if let Some(PresentState { summary, read, .. }) = self.states.get(watch) {
            lines.push(format!("  now: {summary}"));
            lines.extend(read.iter().map(|command| format!("    read: {command}")));
        }
        lines.extend(last.note.iter().map(|text| format!("  {}", note(text))));

        let is_dormant = last.kind == EventType::WatchesDormant;
        // A private watch goes with its command, and whoever gets pushes must not block.
        let can_wait = !last.session.is_private() && !matches!(delivery, Delivery::Pushed { .. });
        if last.ends_watch {
            lines.extend((delivery != Delivery::Terminal).then(|| format!("  {watch} has ended")));
        } else if can_wait && !is_dormant {
            let wait = last.session.command(format!("watch wait {watch}"));
            lines.push(format!("  the watch goes on; next: {wait}"));
        }
        lines
    }

    /// Says what kind of message this is, in two sentences at most.
    fn framing(&self, events: &[&Event]) -> String {
        // Green CI on a pull request that is still watched, or is held up, is no leave to merge.
        let is_final_success = self.outcome == Some(Outcome::Succeeded)
            && !events.is_empty()
            && events.iter().all(|event| event.outcome.is_none() || event.ends_watch)
            && !self.states.values().any(|state| state.needs_action);
        if is_final_success {
            format!("{NOT_THE_USER} {APPROVED_WORK}")
        } else if events.iter().any(|event| event.kind == EventType::WatchExpired) {
            format!("{NOT_THE_USER} {EXPIRED}")
        } else {
            NOT_THE_USER.to_owned()
        }
    }
}

/// Returns the last line of a pushed wake-up, by which it is found in a host's records.
pub fn signature(id: &WakeId) -> String {
    format!("[thatch {id}]")
}

pub(super) fn note(text: &str) -> String {
    format!("note: {}", quote::line(text, MAX_NOTE_CHARS))
}

/// Groups the events by their watch, in the order of each watch's first.
fn by_watch<'a>(events: &[&'a Event]) -> Vec<Vec<&'a Event>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &event in events {
        groups.entry(&event.watch).or_default().push(event);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| group.first().map(|event| event.id));
    groups
}

/// Renders an event's line, and those under it that say how to read more.
pub(super) fn entry(event: &Event, delivery: Delivery, now: Time) -> Vec<String> {
    // An agent cannot use a link where it has a command, or where there is nothing to put right.
    let wants_links = !event.session.is_agent();
    let mut more = Vec::from_iter(event.read.iter().map(|command| format!("  read: {command}")));
    match &event.detail {
        Detail::Commit(_) if event.outcome.is_some() => {
            more.extend(ci::troubles(event.detail.checks(), wants_links));
        }
        Detail::Commit(_) => {
            let logs = event.detail.checks().iter().flat_map(|check| &check.log);
            more.extend(logs.map(|log| format!("  log: {log}")));
        }
        Detail::Job(_) if delivery == Delivery::Terminal => {
            let logs =
                event.watch.iter().map(|id| event.session.command(format!("watch logs {id}")));
            more.extend(logs.map(|command| format!("  output: {command}")));
        }
        Detail::Job(job) => {
            more.push(format!("  log: tail -n 40 {}", quote::shell_path(job.log.as_path())));
        }
        Detail::Refusal(error) => more.extend(error.hint.iter().map(|fix| format!("  fix: {fix}"))),
        Detail::Group(_) => more.extend(group::members(event, delivery)),
        Detail::Lines(_) => {}
        Detail::None | Detail::Run(_) | Detail::Fan(_) | Detail::Dropped(_) => {}
    }

    let mut line = match (delivery, event.outcome) {
        (Delivery::Terminal, Some(outcome)) => format!("{outcome}: {}", event.summary),
        (Delivery::Terminal, None) => format!("news: {}", event.summary),
        _ => format!("- {}: {}", event.kind, event.summary),
    };
    if now.since(event.at) >= MIN_AGE_SHOWN {
        line += &format!(" ({})", relative(event.at, now));
    }
    if wants_links || (more.is_empty() && event.outcome != Some(Outcome::Succeeded)) {
        line = format!("{line} {}", event.url).trim_end().to_owned();
    }
    more.insert(0, line);
    more
}

/// Renders the quiet events of a push. Nearly all are only counted, but the death of another session
/// may leave work for this one.
fn quiet_count(events: &[&Event]) -> Vec<String> {
    let (deaths, others): (Vec<&Event>, Vec<_>) =
        events.iter().partition(|event| event.kind == EventType::SessionDied);
    let mut lines: Vec<_> =
        deaths.iter().map(|event| format!("- {}: {}", event.kind, event.summary)).collect();
    if !others.is_empty() {
        lines.push(format!("- {} needed no action", count(others.len(), "other event")));
    }
    lines
}
