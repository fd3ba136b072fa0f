//! Work that lives and dies with its watch. It must never start twice, so the watch is saved first.

use super::{Draft, Effect, Errand, Registry};
use crate::Result;
use crate::id::{ClientId, WatchId};
use crate::protocol::reply::WatchDetail;
use crate::source::Reading;

impl Registry {
    /// Nothing looks at the watch until [`Self::work_started`]. Can be undone.
    pub fn enlist(&mut self, client: ClientId, draft: Draft) -> Result<Errand> {
        self.check_room(&draft.watch.session, draft.limit)?;
        let Draft { watch, errand, .. } = draft;
        self.register(client, watch, errand.env.clone(), self.now).is_listening = true;
        Ok(errand)
    }

    /// Work that could not start leaves no watch.
    pub fn work_started(&mut self, errand: Errand, first: Result<Reading>) -> Result<WatchDetail> {
        let id = errand.watch.clone();
        let first = first.inspect_err(|_| self.store.remove_watch(&id))?;
        match self.pollers.get_mut(&id) {
            Some(poller) => poller.is_listening = false,
            // It was cancelled meanwhile.
            None => self.effects.push(Effect::StopWork(errand)),
        }
        self.fetched(&id, Ok(first));
        self.detail(&id)
    }

    /// For a watch that has ended before its work did.
    pub(super) fn stop_bound_work(&mut self, id: &WatchId) {
        let watch = self.store.watch(id).filter(|watch| watch.source.is_bound_to_watch());
        self.effects.extend(watch.map(|watch| Effect::StopWork(watch.errand(Default::default()))));
    }
}
