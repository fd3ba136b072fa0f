//! Groups: watches that are decided by how other watches, their members, end.
//!
//! A group hears of a member's end in the same step. That end stays in the inbox, where the store
//! holds it back, until an event of the group repeats it. So a group that is cancelled, or that is
//! lost with its `until`, loses nothing.

use std::collections::BTreeSet;

use super::state::store::Store;
use super::{Registry, Watch};
use crate::base::id::{SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::event::Event;
use crate::source::group::{Group, MemberEnd};
use crate::source::{Detail, Finding};
use crate::{Code, Error, Result};

/// How many members a group can have, counting those of the groups among them.
const MAX_MEMBERS: usize = 100;

impl Registry {
    /// Completes the ids of a new group's members, and refuses any that it cannot wait for. A
    /// member has to exist before its group, so no group can hold itself.
    pub(super) fn check_members(&self, session: &SessionId, group: &mut dyn Group) -> Result<()> {
        let members = group.members_mut();
        if members.is_empty() {
            return Err(Error::new(Code::Usage, "a group needs the id of at least one watch"));
        }
        self.expand(session, members)?;
        let mut seen = BTreeSet::new();
        members.retain(|id| seen.insert(id.clone()));
        if self.store.with_awaited_members(&seen).len() > MAX_MEMBERS {
            let message = format!("a group can wait for {MAX_MEMBERS} watches at most");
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
        match store.watch(&id) {
            Some(Watch { end: Some(end), .. }) => group.note_end(member_end(id, end.clone())),
            Some(member) => group.note_live(&id, member.source.target()),
            None => group.note_end(MemberEnd::gone(&id)),
        }
    }
    group.verdict()
}

fn member_end(watch: WatchId, end: Event) -> MemberEnd {
    let Event { kind, target, summary, url, outcome, note, read, detail, .. } = end;
    let outcome = outcome.unwrap_or(Outcome::Unknown);
    MemberEnd { watch, kind, target, summary, url, outcome, note, read, detail }
}
