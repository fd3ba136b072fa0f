//! Which unread events a group holds back, so that its session is woken once for all its members.

use std::collections::BTreeSet;

use super::store::Store;
use super::watch::Watch;
use crate::base::id::{SessionId, WatchId};
use crate::event::Event;

impl Store {
    /// Whether the event waits for the end of a group. Only a waiter on its own watch gets it.
    pub fn is_held(&self, event: &Event) -> bool {
        let Some(id) = &event.watch else { return false };
        // What goes wrong while a member is live cannot wait. Once it has ended, that can.
        self.groups_of(id).any(|group| self.holds(group, id))
            && self.live_watch(id).is_none()
            && !event.is_news()
    }

    /// Lists the unread events that a command may take from the session's inbox.
    pub fn collectable(&self, session: &SessionId) -> impl Iterator<Item = &Event> + use<'_> {
        self.inbox(session).filter(|event| !event.is_for_routes() && !self.is_held(event))
    }

    /// Lists these watches, and the members that the live groups among them wait for, at any depth.
    pub fn with_awaited_members(&self, watches: &BTreeSet<WatchId>) -> BTreeSet<WatchId> {
        let (mut all, mut unseen) = (BTreeSet::new(), Vec::from_iter(watches));
        while let Some(id) = unseen.pop() {
            let group = self.live_watch(id).and_then(|watch| watch.source.as_group());
            if all.insert(id.clone()) {
                unseen.extend(group.into_iter().flat_map(|group| group.awaited()));
            }
        }
        all
    }

    /// Whether the group is live, or has an end that speaks for the member and has yet to be passed
    /// on: by the `until` that waits for it, or by a group that it is itself a member of.
    fn holds(&self, group: &Watch, member: &WatchId) -> bool {
        let is_pending = |end: &Event| {
            end.detail.members().iter().any(|told| told.watch == *member)
                && (group.session.is_private() || self.is_held(end))
        };
        group.is_live() || self.unread(&group.id).any(is_pending)
    }
}
