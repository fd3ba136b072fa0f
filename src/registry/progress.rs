//! How a wait is getting on: what `until` is shown while it waits, and what a timeout says is late.

use std::collections::{BTreeSet, VecDeque};

use super::{Effect, Registry, Watch};
use crate::Error;
use crate::base::id::WatchId;
use crate::base::text::capped;
use crate::protocol::reply::{MemberProgress, Progress};
use crate::source::github::OnGitHub;

const MAX_LATE_NAMED: usize = 20;

impl Registry {
    /// Shows any change in the watch to each `until` that waits for it, alone or in a group.
    pub(super) fn show_progress(&mut self, id: &WatchId) {
        let is_stale = |group: &&Watch| {
            let shown = self.owners.get(&group.session).and_then(|&it| self.waiters.progress(it));
            let now = || self.member_progress(id);
            shown.is_some_and(|shown| now().is_some_and(|now| !shown.members.contains(&now)))
        };
        let groups = self.store.groups_of(id).filter(is_stale).map(|group| group.id.clone());
        for id in groups.collect::<Vec<_>>().iter().chain([id]) {
            if let Some(watch) = self.store.live_watch(id).filter(|_| self.pollers.contains_key(id))
                && let Some(&client) = self.owners.get(&watch.session)
                && watch.session.private_watch().as_ref() == Some(id)
                && let progress = self.progress(watch)
                && self.waiters.note_progress(client, &progress)
            {
                self.effects.push(Effect::Progress(client, progress));
            }
        }
    }

    /// Names each of these watches that is live, with what it saw last. A group is named by the
    /// members that it waits for.
    pub(super) fn late<'a>(&self, watches: impl IntoIterator<Item = &'a WatchId>) -> String {
        let (mut late, mut seen) = (Vec::new(), BTreeSet::new());
        let mut unseen = VecDeque::from_iter(watches.into_iter().cloned());
        while let Some(id) = unseen.pop_front() {
            let watch = self.store.live_watch(&id).filter(|_| seen.insert(id.clone()));
            match watch.and_then(|watch| watch.source.as_group()) {
                Some(group) => unseen.extend(group.awaited().into_iter().cloned()),
                None => late.extend(watch),
            }
        }
        let name = |watch| {
            let view = self.view(watch);
            format!("{} ({})", view.target, view.status_at(self.now))
        };
        capped(late.into_iter().map(name), MAX_LATE_NAMED).join(", ")
    }

    fn progress(&self, watch: &Watch) -> Progress {
        let Watch { id, source, .. } = watch;
        Progress {
            target: source.target(),
            status: source.status(),
            checks: source.on_github().map(OnGitHub::checks).unwrap_or_default(),
            members: source.members().iter().filter_map(|id| self.member_progress(id)).collect(),
            trouble: self.pollers.get(id).and_then(|poller| poller.error()).map(Error::to_string),
        }
    }

    fn member_progress(&self, id: &WatchId) -> Option<MemberProgress> {
        let view = self.view(self.store.watch(id)?);
        let (target, status, outcome) = (view.target, view.status, view.outcome);
        Some(MemberProgress { watch: view.id, target, status, outcome })
    }
}
