//! Work that lives and dies with its watch. It must never start twice, so the watch is saved first.

use super::{Draft, Effect, Registry};
use crate::Result;
use crate::base::id::{ClientId, SessionId, WatchId};
use crate::protocol::reply::WatchDetail;
use crate::source::{Reading, Source};

impl Registry {
    /// Saves the watch of work that is yet to start. Nothing looks at it until
    /// [`Self::work_started`], or until the client leaves. Can be undone.
    pub fn enlist(&mut self, client: ClientId, draft: Draft) -> Result<WatchDetail> {
        self.check_room(&draft.watch.session, draft.limit)?;
        let Draft { watch, task, .. } = draft;
        self.register(client, watch, task.env, self.now).is_listening = true;
        self.starting.insert(task.watch.clone(), client);
        self.detail(&task.watch)
    }

    /// Takes the first look after the start. Work that did not start leaves no watch.
    pub fn work_started(&mut self, id: &WatchId, first: Result<Reading>) -> Result<WatchDetail> {
        // An earlier broker may have enlisted it, and then this one is looking already.
        if self.end_start(id) {
            self.fetched(id, first);
        }
        self.detail(id)
    }

    /// A client that has left may or may not have started its work, so a look has to tell.
    pub(super) fn look_at_starts_of(&mut self, client: ClientId) {
        let starts = self.starting.iter().filter(|(_, starter)| **starter == client);
        for id in starts.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.end_start(&id);
            self.nudge(&id);
            self.await_next_look(&id);
        }
    }

    /// The session's jobs whose watches have ended: those of `ids`, or with None all. Their
    /// processes may still be running.
    pub fn ended_jobs(&self, session: &SessionId, ids: Option<&[WatchId]>) -> Vec<WatchId> {
        let watches: Vec<_> = match ids {
            Some(ids) => ids.iter().filter_map(|id| self.store.watch(id)).collect(),
            None => self.watches_of(session).collect(),
        };
        let jobs = watches.into_iter().filter(|watch| matches!(watch.source, Source::Job(_)));
        jobs.filter(|watch| !watch.is_live()).map(|watch| watch.id.clone()).collect()
    }

    /// For a watch that has ended before its work did.
    pub(super) fn stop_bound_work(&mut self, id: &WatchId) {
        let watch = self.store.watch(id).filter(|watch| watch.source.is_bound_to_watch());
        self.effects.extend(watch.map(|watch| Effect::StopWork(watch.task(Default::default()))));
    }

    /// Lets the watch be listened to. False if its work was not being started.
    fn end_start(&mut self, id: &WatchId) -> bool {
        let was_starting = self.starting.remove(id).is_some();
        if let Some(poller) = self.pollers.get_mut(id).filter(|_| was_starting) {
            poller.is_listening = false;
            self.store.touch(id);
        }
        was_starting
    }
}
