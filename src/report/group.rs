//! The lines under a group's last event, which say how its members ended.

use super::wake_up::{Delivery, entry, note};
use crate::base::outcome::Outcome;
use crate::base::text::count;
use crate::event::Event;
use crate::source::Detail;
use crate::source::group::MemberEnd;

const MAX_MEMBERS_SHOWN: usize = 20;

/// Renders each member's end that the event repeats, the worst first. Only one that did not succeed
/// comes with the commands that read more.
pub fn members(group: &Event, delivery: Delivery) -> Vec<String> {
    let mut ends: Vec<_> = group.detail.members().iter().collect();
    ends.sort_by_key(|end| end.outcome);
    let mut lines = Vec::new();
    for &end in ends.iter().take(MAX_MEMBERS_SHOWN) {
        let MemberEnd { watch, kind, summary, url, outcome, read, detail, .. } = end.clone();
        let (read, detail) =
            if outcome == Outcome::Succeeded { (None, Detail::None) } else { (read, detail) };
        let (watch, outcome) = (Some(watch), Some(outcome));
        let event = Event { watch, kind, summary, url, outcome, read, detail, ..group.clone() };
        lines.extend(entry(&event, delivery, event.at));
        lines.extend(end.note.iter().map(|text| format!("  {}", note(text))));
    }
    if ends.len() > MAX_MEMBERS_SHOWN {
        lines.push(format!("- {}", count(ends.len() - MAX_MEMBERS_SHOWN, "more member")));
    }
    lines.into_iter().map(|line| format!("  {line}")).collect()
}
