//! How events enter an inbox, and the ways they leave it other than by acknowledgement.

use super::{Registry, Watch};
use crate::base::id::{SessionId, ThreadId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::text::count;
use crate::base::time::{Period, Time};
use crate::event::{Event, WakeUp};
use crate::source::event_type::EventType;
use crate::source::{Behaviour, Finding};

const MOST_UNREAD: usize = 1000;
const KEEP_UNREAD: Period = Period::days(7);

impl Registry {
    /// Everything unread, left where it is.
    pub fn peek(&self, session: &SessionId) -> Option<WakeUp> {
        let saved = self.store.inbox(session).filter(|event| self.store.has_saved(event));
        WakeUp::of(saved.cloned().collect(), self.now)
    }

    /// Stores the watch's new snapshot together with what it found.
    pub(super) fn record(&mut self, mut watch: Watch, findings: Vec<Finding>) {
        let is_open = |thread: &ThreadId| {
            let is_superseded = |new: &Finding| {
                new.ends_watch || new.run.as_ref().is_some_and(|run| run.thread == *thread)
            };
            let runs = watch.source.unfinished_runs();
            runs.iter().any(|run| run.thread == *thread && run.is_blocked())
                && !findings.iter().any(is_superseded)
        };
        self.withdraw_blocks(&watch.id, is_open);
        for finding in findings {
            let event = self.event_of(&watch, finding);
            if event.ends_watch {
                watch.end = Some(event.clone());
            }
            self.store.put_event(event);
            self.count_overflow(&watch);
        }
        self.put_back(watch);
    }

    /// Ends a watch at its owner's wish: waiters are told, but nothing enters the inbox.
    pub(super) fn retire(&mut self, id: &WatchId, how: &str, outcome: Outcome) {
        let Some(mut watch) = self.store.live_watch(id).cloned() else { return };
        let summary = format!("the watch on {} was {how}", watch.source.target());
        watch.end = Some(self.event_of(
            &watch,
            watch.source.unresolved(EventType::WatchCancelled, summary, outcome),
        ));
        self.withdraw_blocks(id, |_| false);
        self.put_back(watch);
    }

    /// Stores it. If it has ended, it drops its origin, which only a look needs, and the notice of
    /// dormancy no longer counts it.
    fn put_back(&mut self, mut watch: Watch) {
        let has_ended = !watch.is_live();
        watch.origin.take_if(|_| has_ended);
        let told = (has_ended && watch.is_dormant).then(|| watch.session.clone());
        self.store.put_watch(watch);
        told.inspect(|session| self.update_dormancy_notice(session));
    }

    /// Removes a watch whose work never began, with whatever it had to say meanwhile.
    pub(super) fn discard(&mut self, id: &WatchId) {
        let events: Vec<_> = self.store.unread(id).map(|event| event.id).collect();
        events.into_iter().for_each(|event| self.store.remove_event(event));
        self.store.remove_watch(id);
    }

    /// An ask that is no longer open must not be offered as if it were.
    fn withdraw_blocks(&mut self, id: &WatchId, is_open: impl Fn(&ThreadId) -> bool) {
        let blocks = self.store.unread(id).filter(|event| event.kind == EventType::RunBlocked);
        let stale =
            blocks.filter(|event| event.run.as_ref().is_some_and(|run| !is_open(&run.thread)));
        let blocks: Vec<_> = stale.map(|event| event.id).collect();
        blocks.into_iter().for_each(|event| self.store.remove_event(event));
    }

    pub(super) fn next_stale(&self) -> Option<Time> {
        Some(self.store.events().next()?.at + KEEP_UNREAD)
    }

    pub(super) fn count_stale_events(&mut self) {
        while self.next_stale().is_some_and(|stale| stale <= self.now) {
            let Some(oldest) = self.store.events().next().cloned() else { return };
            self.fold_into_count(&oldest, None, "they were 7 days old");
        }
    }

    fn count_overflow(&mut self, watch: &Watch) {
        let news = || self.store.unread(&watch.id).filter(|event| is_droppable(event));
        let one_too_many = news().nth(MOST_UNREAD).and(news().next()).cloned();
        if let Some(oldest) = one_too_many {
            self.fold_into_count(&oldest, Some(watch.id.clone()), "the watch had too many");
        }
    }

    /// Replaces `event` and the count so far with a new count, of one watch or of the session.
    fn fold_into_count(&mut self, event: &Event, watch: Option<WatchId>, cause: &str) {
        self.store.remove_event(event.id);
        let is_the_count =
            |other: &&Event| other.dropped.is_some() && other.watch == watch && self.is_free(other);
        let so_far = self.store.inbox(&event.session).find(is_the_count).cloned();
        so_far.iter().for_each(|count| self.store.remove_event(count.id));
        let dropped =
            event.dropped.unwrap_or(1) + so_far.and_then(|count| count.dropped).unwrap_or(0);
        let summary = format!("{} dropped: {cause}", count(dropped, "unread event"));
        let target = if watch.is_some() { event.target.clone() } else { "the inbox".to_owned() };
        let finding = Finding::news(EventType::EventsDropped, summary);
        let count = self.event_for(&event.session, target, finding);
        let count = Event { dropped: Some(dropped), watch, ..count };
        self.store.put_event(count);
    }

    pub(super) fn event_of(&mut self, watch: &Watch, finding: Finding) -> Event {
        Event {
            watch: Some(watch.id.clone()),
            note: watch.note.clone(),
            cadence: self.cadence(watch),
            ..self.event_for(&watch.session, watch.source.target(), finding)
        }
    }

    pub(super) fn event_for(
        &mut self,
        session: &SessionId,
        target: String,
        finding: Finding,
    ) -> Event {
        let Finding {
            kind,
            summary,
            outcome,
            ends_watch,
            url,
            run,
            fan,
            job,
            sha,
            checks,
            refusal,
        } = finding;
        Event {
            id: self.store.next_event(session, self.now),
            session: session.clone(),
            watch: None,
            kind,
            target,
            summary,
            url,
            outcome,
            at: self.now,
            ends_watch,
            note: None,
            cadence: None,
            run,
            fan,
            job,
            dropped: None,
            sha,
            checks: (kind == EventType::CiVerdict || !checks.is_empty()).then_some(checks),
            refusal,
        }
    }
}

fn is_droppable(event: &Event) -> bool {
    event.is_news() && event.dropped.is_none()
}
