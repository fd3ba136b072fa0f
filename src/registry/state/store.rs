//! What survives a restart: watches, unread events, recipients and their environments.
//!
//! Every change goes through here, so the store knows what is unsaved and can take a step back.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem;
use std::sync::Arc;

use super::environments::Environments;
use super::recipient::Recipient;
use super::saved::{Change, Saved, SavedEnvironment};
use super::watch::Watch;
use crate::base::environment::Environment;
use crate::base::id::{EnvironmentId, EventId, FanId, SessionId, WatchId};
use crate::base::time::Time;
use crate::event::{Event, WakeUp};
use crate::report::wake_up::Delivery;
use crate::source::Finding;

/// Names a row of the journal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Watch(WatchId),
    Event(EventId),
    Recipient(SessionId),
    Environment(EnvironmentId),
    LastFan,
    LastEvent,
}

/// What a change replaced.
enum Undo {
    Watch(WatchId, Option<Box<Watch>>),
    Event(EventId, Option<Box<Event>>),
    Recipient(SessionId, Option<Box<Recipient>>),
    Unsaved(Key),
}

/// The ids of what one session holds. A session exists for as long as it holds anything.
#[derive(Default, PartialEq)]
pub struct SessionIndex {
    pub live: BTreeSet<WatchId>,
    /// The watches on delegated work, live or ended.
    pub delegated: BTreeSet<WatchId>,
    pub inbox: BTreeSet<EventId>,
}

static EMPTY: SessionIndex =
    SessionIndex { live: BTreeSet::new(), delegated: BTreeSet::new(), inbox: BTreeSet::new() };

/// The rows of the journal, with indexes.
#[derive(Default)]
pub struct Store {
    watches: HashMap<WatchId, Box<Watch>>,
    events: BTreeMap<EventId, Box<Event>>,
    recipients: BTreeMap<SessionId, Box<Recipient>>,
    environments: Environments,
    sessions: BTreeMap<SessionId, SessionIndex>,
    /// The events of each watch.
    unread: BTreeSet<(WatchId, EventId)>,
    /// Each member of a group, live or ended, with that group.
    memberships: BTreeMap<WatchId, BTreeSet<WatchId>>,
    last_fan: FanId,
    last_event: EventId,
    unsaved: BTreeSet<Key>,
    /// Watches with changes that are not worth a commit of their own.
    deferred: BTreeSet<WatchId>,
    undo: Vec<Undo>,
    /// Whether this step changed anything that the journal keeps.
    step_needs_saving: bool,
    /// Watches whose timers or subscription may have to change.
    dirty_watches: BTreeSet<WatchId>,
    /// Sessions whose waiters or gate may have something new to act on.
    dirty_sessions: BTreeSet<SessionId>,
}

impl Store {
    pub fn restore(saved: Saved) -> Self {
        // A journal that was rescued may have lost its counters.
        let ends = saved.watches.iter().filter_map(|watch| watch.end.as_ref());
        let last_event = saved
            .events
            .iter()
            .chain(ends)
            .fold(saved.last_event, |last, event| last.max(event.id));
        let mut store = Self { last_fan: saved.last_fan, last_event, ..Self::default() };
        let environments: Vec<_> = saved.environments.iter().map(|saved| saved.id).collect();
        for environment in saved.environments {
            store.environments.insert(environment);
        }
        for watch in saved.watches {
            store.swap_watch(&watch.id.clone(), Some(Box::new(watch)));
        }
        for event in saved.events {
            store.swap_event(event.id, Some(Box::new(event)));
        }
        for recipient in saved.recipients {
            store.swap_recipient(recipient.session.clone(), Some(Box::new(recipient)));
        }
        // Its user may have been in a row that was damaged.
        for id in environments {
            if store.environments.users(id) == 0 {
                store.mark_unsaved(Key::Environment(id));
            }
        }
        store
    }

    pub fn watch(&self, id: &WatchId) -> Option<&Watch> {
        self.watches.get(id).map(Box::as_ref)
    }

    pub fn live_watch(&self, id: &WatchId) -> Option<&Watch> {
        self.watch(id).filter(|watch| watch.is_live())
    }

    pub fn watches(&self) -> impl Iterator<Item = &Watch> {
        self.watches.values().map(Box::as_ref)
    }

    pub fn sessions(&self) -> impl Iterator<Item = (&SessionId, &SessionIndex)> {
        self.sessions.iter()
    }

    pub fn session_index(&self, session: &SessionId) -> &SessionIndex {
        self.sessions.get(session).unwrap_or(&EMPTY)
    }

    pub fn event(&self, id: EventId) -> Option<&Event> {
        self.events.get(&id).map(Box::as_ref)
    }

    /// Lists every unread event. Like each list of events here, it has the oldest first.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.values().map(Box::as_ref)
    }

    /// Lists a session's unread events.
    pub fn inbox(&self, session: &SessionId) -> impl Iterator<Item = &Event> + use<'_> {
        self.session_index(session).inbox.iter().filter_map(|&id| self.event(id))
    }

    /// Lists a watch's unread events.
    pub fn unread<'a>(&'a self, watch: &'a WatchId) -> impl Iterator<Item = &'a Event> {
        let from_first = self.unread.range((watch.clone(), EventId::default())..);
        from_first.take_while(move |(of, _)| of == watch).filter_map(|&(_, id)| self.event(id))
    }

    /// Lists every group, live or ended, once for each of its members.
    pub fn groups(&self) -> impl Iterator<Item = &Watch> {
        self.memberships.values().flatten().filter_map(|id| self.watch(id))
    }

    /// Lists the groups, live or ended, that a watch is a member of.
    pub fn groups_of(&self, member: &WatchId) -> impl Iterator<Item = &Watch> + use<'_> {
        self.memberships.get(member).into_iter().flatten().filter_map(|id| self.watch(id))
    }

    /// Batches and renders these events, if there are any, with the present state of their watches.
    pub fn wake_up(&self, events: Vec<Event>, delivery: Delivery, now: Time) -> Option<WakeUp> {
        let members = events.iter().flat_map(|event| event.detail.members()).map(|end| &end.watch);
        let watches: BTreeSet<_> =
            events.iter().filter_map(|event| event.watch.as_ref()).chain(members).collect();
        let state = |id: &WatchId| Some((id.clone(), self.watch(id)?.source.present_state()?));
        let states = watches.into_iter().filter_map(state).collect();
        WakeUp::new(events, states, delivery, now)
    }

    pub fn recipient(&self, session: &SessionId) -> Option<&Recipient> {
        self.recipients.get(session).map(Box::as_ref)
    }

    pub fn recipients(&self) -> impl Iterator<Item = &Recipient> {
        self.recipients.values().map(Box::as_ref)
    }

    pub fn environment(&self, id: Option<EnvironmentId>) -> Option<&SavedEnvironment> {
        self.environments.get(id?)
    }

    /// Returns the id by which a watch or a recipient that is put in this step can refer to `env`.
    pub fn intern(&mut self, env: Arc<Environment>, random: &mut fastrand::Rng) -> EnvironmentId {
        self.environments.intern(env, EnvironmentId::random(random))
    }

    pub fn put_recipient(&mut self, recipient: Recipient) {
        self.change_recipient(recipient.session.clone(), Some(Box::new(recipient)));
    }

    /// Changes the session's recipient, if it has one.
    pub fn update_recipient(&mut self, session: &SessionId, change: impl FnOnce(&mut Recipient)) {
        if let Some(mut recipient) = self.recipient(session).cloned() {
            change(&mut recipient);
            self.put_recipient(recipient);
        }
    }

    pub fn remove_recipient(&mut self, session: &SessionId) {
        self.change_recipient(session.clone(), None);
    }

    pub fn put_watch(&mut self, watch: Watch) {
        if self.watch(&watch.id) != Some(&watch) {
            self.change_watch(watch.id.clone(), Some(Box::new(watch)));
        }
    }

    /// Stores a change that a crash may take back. It is saved with the watch's next change, or by
    /// [`Self::save_deferred`].
    pub fn put_watch_deferred(&mut self, watch: Watch) {
        if self.watch(&watch.id) != Some(&watch) {
            let id = watch.id.clone();
            self.deferred.extend(watch.session.is_journalled().then(|| id.clone()));
            let old = self.swap_watch(&id, Some(Box::new(watch)));
            self.undo.push(Undo::Watch(id, old));
        }
    }

    pub fn save_deferred(&mut self) {
        self.unsaved.extend(mem::take(&mut self.deferred).into_iter().map(Key::Watch));
    }

    pub fn remove_watch(&mut self, id: &WatchId) {
        self.change_watch(id.clone(), None);
    }

    pub fn put_event(&mut self, event: Event) {
        self.change_event(event.id, Some(Box::new(event)));
    }

    pub fn remove_event(&mut self, id: EventId) {
        self.change_event(id, None);
    }

    /// Removes each unread event of the watch that `is_removed` picks.
    pub fn remove_unread(&mut self, watch: &WatchId, is_removed: impl Fn(&Event) -> bool) {
        let removed = self.unread(watch).filter(|event| is_removed(event));
        for id in removed.map(|event| event.id).collect::<Vec<_>>() {
            self.remove_event(id);
        }
    }

    /// Returns a new number for a fan-out, above `taken`. A step that is taken back leaves a gap in
    /// the numbers, which does no harm.
    pub fn next_fan(&mut self, taken: FanId) -> FanId {
        self.last_fan = FanId(self.last_fan.max(taken).0.saturating_add(1));
        self.mark_unsaved(Key::LastFan);
        self.last_fan
    }

    /// Makes an event with a new id, which belongs to no watch and is in no inbox yet.
    pub fn new_event(
        &mut self,
        session: &SessionId,
        target: String,
        finding: Finding,
        now: Time,
    ) -> Event {
        self.last_event = self.last_event.next(now);
        if session.is_journalled() {
            self.mark_unsaved(Key::LastEvent);
        }
        let Finding { kind, summary, outcome, ends_watch, url, is_quiet, read, detail } = finding;
        Event {
            id: self.last_event,
            session: session.clone(),
            watch: None,
            kind,
            target,
            summary,
            url,
            outcome,
            at: now,
            ends_watch,
            note: None,
            cadence: None,
            quiet: is_quiet && !ends_watch,
            read,
            former_sessions: Vec::new(),
            detail,
        }
    }

    /// Has the watch's timers and subscription checked when the step finishes.
    pub fn mark_watch_dirty(&mut self, id: &WatchId) {
        self.dirty_watches.insert(id.clone());
    }

    /// Has the session's waiters and gate checked when the step finishes.
    pub fn mark_session_dirty(&mut self, session: &SessionId) {
        self.dirty_sessions.insert(session.clone());
    }

    pub fn take_dirty_sessions(&mut self) -> BTreeSet<SessionId> {
        mem::take(&mut self.dirty_sessions)
    }

    pub fn step_needs_saving(&self) -> bool {
        self.step_needs_saving
    }

    pub fn unsaved(&self) -> Vec<Change<'_>> {
        let changes = self.unsaved.iter().map(|key| match key {
            Key::Watch(id) => Change::Watch(id, self.watch(id)),
            Key::Event(id) => Change::Event(*id, self.event(*id)),
            Key::Recipient(session) => Change::Recipient(session, self.recipient(session)),
            Key::Environment(id) => Change::Environment(*id, self.environments.get(*id)),
            Key::LastFan => Change::LastFan(self.last_fan),
            Key::LastEvent => Change::LastEvent(self.last_event),
        });
        changes.collect()
    }

    pub fn everything(&self) -> Saved {
        Saved {
            watches: self
                .watches()
                .filter(|watch| watch.session.is_journalled())
                .cloned()
                .collect(),
            events: self.events().filter(|event| event.session.is_journalled()).cloned().collect(),
            recipients: self.recipients().cloned().collect(),
            environments: self.environments.in_use().cloned().collect(),
            last_fan: self.last_fan,
            last_event: self.last_event,
        }
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    /// Whether a crash could no longer take the event back.
    pub fn has_saved(&self, event: &Event) -> bool {
        let ended = event.watch.clone().filter(|_| event.ends_watch);
        !self.unsaved.contains(&Key::Event(event.id))
            && ended.is_none_or(|watch| !self.unsaved.contains(&Key::Watch(watch)))
    }

    pub fn mark_saved(&mut self) {
        self.unsaved.clear();
    }

    pub fn undo(&mut self) {
        for step in mem::take(&mut self.undo).into_iter().rev() {
            match step {
                Undo::Watch(id, old) => drop(self.swap_watch(&id, old)),
                Undo::Event(id, old) => drop(self.swap_event(id, old)),
                Undo::Recipient(session, old) => drop(self.swap_recipient(session, old)),
                Undo::Unsaved(key) => drop(self.unsaved.remove(&key)),
            }
        }
    }

    /// Makes what has changed so far safe from [`Self::undo`].
    pub fn keep_changes(&mut self) {
        self.undo.clear();
    }

    /// Makes the step final, and returns the watches that it marked dirty.
    pub fn finish_step(&mut self) -> BTreeSet<WatchId> {
        self.keep_changes();
        self.environments.forget_unused();
        self.step_needs_saving = false;
        mem::take(&mut self.dirty_watches)
    }

    /// Replaces or removes a row, so that it is saved and can be undone.
    fn change_watch(&mut self, id: WatchId, new: Option<Box<Watch>>) {
        self.deferred.remove(&id);
        let environment = environment_of(new.as_deref());
        let old = self.swap_watch(&id, new);
        self.mark_environments(environment_of(old.as_deref()), environment);
        if old.as_deref().or(self.watch(&id)).is_some_and(|watch| watch.session.is_journalled()) {
            self.mark_unsaved(Key::Watch(id.clone()));
        }
        self.undo.push(Undo::Watch(id, old));
    }

    fn change_event(&mut self, id: EventId, new: Option<Box<Event>>) {
        let old = self.swap_event(id, new);
        if old.as_deref().or(self.event(id)).is_some_and(|event| event.session.is_journalled()) {
            self.mark_unsaved(Key::Event(id));
        }
        self.undo.push(Undo::Event(id, old));
    }

    fn change_recipient(&mut self, session: SessionId, new: Option<Box<Recipient>>) {
        if self.recipients.get(&session) != new.as_ref() {
            let environment = new.as_ref().and_then(|new| new.environment);
            let old = self.swap_recipient(session.clone(), new);
            self.mark_environments(old.as_ref().and_then(|old| old.environment), environment);
            self.mark_unsaved(Key::Recipient(session.clone()));
            self.undo.push(Undo::Recipient(session, old));
        }
    }

    fn swap_recipient(
        &mut self,
        session: SessionId,
        new: Option<Box<Recipient>>,
    ) -> Option<Box<Recipient>> {
        self.dirty_sessions.insert(session.clone());
        let environment = new.as_ref().and_then(|new| new.environment);
        let old = match new {
            Some(new) => self.recipients.insert(session, new),
            None => self.recipients.remove(&session),
        };
        self.environments.move_user(old.as_ref().and_then(|old| old.environment), environment);
        old
    }

    /// Has an environment saved with its first user, and deleted with its last.
    fn mark_environments(&mut self, old: Option<EnvironmentId>, new: Option<EnvironmentId>) {
        if old != new {
            let left = old.filter(|&id| self.environments.users(id) == 0);
            let taken_up = new.filter(|&id| self.environments.users(id) == 1);
            for id in left.into_iter().chain(taken_up) {
                self.mark_unsaved(Key::Environment(id));
            }
        }
    }

    fn mark_unsaved(&mut self, key: Key) {
        self.step_needs_saving = true;
        if self.unsaved.insert(key.clone()) {
            self.undo.push(Undo::Unsaved(key));
        }
    }

    /// Replaces or removes a row and its index entries, and returns the old one.
    fn swap_watch(&mut self, id: &WatchId, new: Option<Box<Watch>>) -> Option<Box<Watch>> {
        self.mark_watch_dirty(id);
        let old = self.watches.remove(id);
        self.environments.move_user(environment_of(old.as_deref()), environment_of(new.as_deref()));
        if let Some(old) = &old {
            self.reindex(&old.session, |index| {
                index.live.remove(id);
                index.delegated.remove(id);
            });
            for member in old.source.members() {
                self.reindex_groups(member, |groups| _ = groups.remove(id));
            }
        }
        if let Some(new) = new {
            self.reindex(&new.session, |index| {
                if new.is_live() {
                    index.live.insert(id.clone());
                }
                if new.source.as_delegated().is_some() {
                    index.delegated.insert(id.clone());
                }
            });
            for member in new.source.members() {
                self.reindex_groups(member, |groups| _ = groups.insert(id.clone()));
            }
            self.watches.insert(id.clone(), new);
        }
        old
    }

    fn swap_event(&mut self, id: EventId, new: Option<Box<Event>>) -> Option<Box<Event>> {
        let old = self.events.remove(&id);
        if let Some(old) = &old {
            self.reindex(&old.session, |index| _ = index.inbox.remove(&id));
            if let Some(watch) = &old.watch {
                self.mark_watch_dirty(watch);
                self.unread.remove(&(watch.clone(), id));
            }
        }
        if let Some(new) = new {
            self.reindex(&new.session, |index| _ = index.inbox.insert(id));
            self.unread.extend(new.watch.clone().map(|watch| (watch, id)));
            self.events.insert(id, new);
        }
        old
    }

    fn reindex_groups(&mut self, member: &WatchId, change: impl FnOnce(&mut BTreeSet<WatchId>)) {
        let groups = self.memberships.entry(member.clone()).or_default();
        change(groups);
        if groups.is_empty() {
            self.memberships.remove(member);
        }
        // The group of an `until` is in another session than the events that it holds.
        self.dirty_sessions.extend(self.watches.get(member).map(|member| member.session.clone()));
    }

    fn reindex(&mut self, session: &SessionId, change: impl FnOnce(&mut SessionIndex)) {
        let index = self.sessions.entry(session.clone()).or_default();
        change(index);
        if *index == EMPTY {
            self.sessions.remove(session);
        }
        self.dirty_sessions.insert(session.clone());
    }
}

/// Returns the environment that a watch holds. One that has ended holds none.
fn environment_of(watch: Option<&Watch>) -> Option<EnvironmentId> {
    watch.filter(|watch| watch.is_live())?.environment
}
