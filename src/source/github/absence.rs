//! What a watch says while GitHub does not have its target yet.

use crate::base::quote;
use crate::base::time::Time;
use crate::github::arrival::{EndedPulls, PATIENCE};
use crate::github::target::{Lookup, Target};
use crate::source::Finding;
use crate::source::event_type::EventType;

/// Says what is missing, if the watch is waiting for its target.
pub(crate) fn status(target: &Target) -> Option<String> {
    target.awaited()?;
    Some(match &target.lookup {
        Some(Lookup::Pull(head)) => match &head.branch {
            Some(branch) => {
                format!("no pull request for branch {} yet", quote::name(branch.as_str()))
            }
            None => format!("no pull request for {head} yet"),
        },
        _ => "not pushed yet".to_owned(),
    })
}

/// Says, for a receipt, what the caller has to do before anything can happen.
pub(crate) fn note(target: &Target) -> Option<String> {
    target.awaited()?;
    let is_pull = matches!(target.lookup, Some(Lookup::Pull(_)));
    Some(if is_pull { "Push and open it first." } else { "Push it first." }.to_owned())
}

/// Takes in a fetch that did not find the target, and reports once that it is late.
pub(super) fn advance(target: &mut Target, ended_pulls: EndedPulls, now: Time) -> Option<Finding> {
    if !target.arrival.as_mut()?.note_absence(ended_pulls, now) {
        return None;
    }
    let summary =
        format!("{target}: {}, after {PATIENCE}; the watch goes on waiting", status(target)?);
    Some(Finding::news(EventType::TargetMissing, summary))
}
