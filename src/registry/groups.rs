//! Groups: watches that are decided by how other watches, their members, end.
//!
//! A group hears of a member's end in the same step. That end stays in the inbox, where the store
//! holds it back, until an event of the group repeats it. So a group that is cancelled, or that is
//! lost with its `until`, loses nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::state::store::Store;
use super::{Registry, Watch};
use crate::base::id::{SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::event::Event;
use crate::source::group::{Group, MemberEnd};
use crate::source::{Detail, Finding};
use crate::{Code, Error, Result};

/// How many existing watches a group can wait for, counting the members of the groups among them.
const MAX_MEMBERS: usize = 100;
/// How many members can be created with a group.
const MAX_NEW_MEMBERS: usize = 1000;
/// A group's label holds those of its members, and must not grow with each group around it.
const MAX_LABEL_CHARS: usize = 60;

impl Registry {
    /// Completes the ids of a new group's members, and refuses any that it cannot wait for. A
    /// member has to exist before its group, so no group can hold itself.
    pub(super) fn check_members(
        &self,
        session: &SessionId,
        group: &mut dyn Group,
        new_members: usize,
    ) -> Result<()> {
        let members = group.members_mut();
        if members.len() + new_members == 0 {
            return Err(Error::new(Code::Usage, "a group needs at least one member"));
        }
        self.expand(session, members)?;
        let mut seen = BTreeSet::new();
        members.retain(|id| seen.insert(id.clone()));
        if self.store.with_awaited_members(&seen).len() > MAX_MEMBERS
            || new_members > MAX_NEW_MEMBERS
        {
            let message = format!(
                "a group can wait for {MAX_MEMBERS} watches and {MAX_NEW_MEMBERS} other targets at most"
            );
            return Err(Error::new(Code::Limit, message));
        }
        for id in group.awaited() {
            let member = self.owned(session, id)?;
            if member.is_live() && !member.source.can_succeed() {
                let target = member.source.target();
                let message = format!("{id} ({target}) only brings news, and can never succeed");
                return Err(Error::new(Code::Usage, message));
            }
        }
        Ok(())
    }

    /// Tells each live group that the watch is a member of that it has ended, or is gone.
    pub(super) fn tell_groups(&mut self, member: &WatchId) {
        let groups: Vec<_> = self.store.groups_of(member).map(|group| group.id.clone()).collect();
        for id in groups {
            if let Some(mut group) = self.store.live_watch(&id).cloned() {
                let verdict = review_members(&mut group, &self.store);
                self.record(group, Vec::from_iter(verdict));
            }
        }
    }

    /// Has each member that a group waits for fetched once more, before the group's own last fetch.
    /// Returns whether there is any.
    pub(super) fn begin_last_looks(&mut self, group: &WatchId) -> bool {
        let mut owed = BTreeMap::new();
        for id in self.store.with_awaited_members(&[group.clone()].into()) {
            let is_group = self.store.watch(&id).is_some_and(|it| it.source.as_group().is_some());
            if let Some(poller) = self.pollers.get(&id).filter(|it| !is_group && !it.is_suspended())
                && self.store.live_watch(&id).is_some()
                && id != *group
            {
                // A fetch in flight began too early.
                owed.insert(id.clone(), 1 + u8::from(poller.fetching_since().is_some()));
                self.fetch_now(&id);
            }
        }
        let has_any = !owed.is_empty();
        self.last_looks.extend(has_any.then(|| (group.clone(), owed)));
        has_any
    }

    /// Notes that a member was fetched, and starts the last fetch of each group that waited for that.
    pub(super) fn note_look(&mut self, member: &WatchId) {
        let Self { last_looks, store, .. } = self;
        let is_done = |_: &WatchId, owed: &mut BTreeMap<WatchId, u8>| {
            owed.entry(member.clone()).and_modify(|fetches| *fetches -= 1);
            owed.retain(|id, fetches| *fetches > 0 && store.live_watch(id).is_some());
            owed.is_empty()
        };
        for (group, _) in last_looks.extract_if(.., is_done).collect::<Vec<_>>() {
            self.fetch_now(&group);
        }
    }

    /// Removes the unread ends that a group's last event repeats. A member that has more to say, such
    /// as a report, keeps all its events, and they are delivered with the group's.
    pub(super) fn remove_repeated_ends(&mut self, detail: &Detail) {
        for MemberEnd { watch, .. } in detail.members() {
            let says_more =
                |event: &Event| event.is_report() || !(event.ends_watch || event.is_news());
            if !self.store.unread(watch).any(says_more) {
                self.store.remove_unread(watch, |event| event.ends_watch);
            }
        }
    }
}

/// Tells the watch how its members stand, if it is a group, and returns its verdict if it has one.
pub(super) fn review_members(watch: &mut Watch, store: &Store) -> Option<Finding> {
    let group = watch.source.as_group_mut()?;
    for id in group.awaited().into_iter().cloned().collect::<Vec<_>>() {
        let Some(member) = store.watch(&id) else {
            group.note_end(MemberEnd::gone(&id));
            continue;
        };
        group.note_label(&id, quote::line(&member.source.label(), MAX_LABEL_CHARS));
        if let Some(end) = &member.end {
            group.note_end(member_end(id, end.clone()));
        }
    }
    group.verdict()
}

fn member_end(watch: WatchId, end: Event) -> MemberEnd {
    let Event { kind, target, summary, url, outcome, note, read, detail, .. } = end;
    let outcome = outcome.unwrap_or(Outcome::Unknown);
    MemberEnd { watch, kind, target, summary, url, outcome, note, read, detail }
}
