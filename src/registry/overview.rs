//! What is armed and what is held, cut down to what a status line can show.

use super::{Registry, Watch};
use crate::base::id::SessionId;
use crate::github::ci::tracker::Tracker;
use crate::github::ci::verdict::{Judgement, Verdict};
use crate::report::status::{Overview, ShownWatch};

/// How many watches an overview names.
const MAX_SHOWN: usize = 3;

impl Registry {
    /// Sums up one session, or with none every session but those of commands such as `until`.
    pub fn overview(&self, session: Option<&SessionId>) -> Overview {
        let all =
            || self.store.sessions().map(|(id, _)| id).filter(|id| !id.is_private()).collect();
        let sessions: Vec<_> = session.map_or_else(all, |only| vec![only]);
        let unread = sessions.iter().flat_map(|session| self.store.inbox(session));
        let mut watches: Vec<_> =
            sessions.iter().flat_map(|session| self.live_watches(session)).collect();
        watches.retain(|watch| self.trouble(watch).is_some() || !self.is_own_member(&watch.id));
        let active = watches.iter().filter(|watch| self.pollers.contains_key(&watch.id)).count();
        watches.sort_by_cached_key(|&watch| (self.trouble(watch).is_none(), watch.created));
        Overview {
            active,
            pending: unread.filter(|event| !event.quiet && !self.store.is_held(event)).count(),
            dormant: watches.len() - active,
            shown: watches.iter().take(MAX_SHOWN).map(|watch| self.shown(watch)).collect(),
        }
    }

    fn shown(&self, watch: &Watch) -> ShownWatch {
        let ci = || ci_state(watch.source.on_github()?.query().ci?);
        let state = self.trouble(watch).or_else(ci);
        ShownWatch {
            label: watch.source.label(),
            state: state.map(str::to_owned),
            running_since: (state.is_none() && watch.source.is_running()).then_some(watch.created),
        }
    }

    /// Says why the watch is getting nowhere, if it is.
    fn trouble(&self, watch: &Watch) -> Option<&'static str> {
        match self.pollers.get(&watch.id) {
            None => Some("dormant"),
            Some(poller) if poller.error().is_some() => Some("unreadable"),
            Some(_) => watch.source.as_delegated()?.is_blocked().then_some("needs an answer"),
        }
    }
}

/// Says how CI stands, unless there is none to speak of.
fn ci_state(tracker: &Tracker) -> Option<&'static str> {
    match tracker.judgement {
        Judgement::Final(Verdict::Green) => Some("CI passed"),
        Judgement::Final(Verdict::Red) => Some("CI failed"),
        Judgement::Final(Verdict::Conflict) => Some("conflicts"),
        Judgement::Final(Verdict::NeedsAction | Verdict::NeverReported) => Some("CI blocked"),
        Judgement::Final(_) => None,
        _ => (!tracker.tally.results.is_empty()).then_some("CI running"),
    }
}
