//! Watches on OpenCode threads. A run can settle in milliseconds, so its watch is armed, and
//! saved, before its prompt is posted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::create::checked;
use super::waiting::Goal;
use super::{Registry, Watch};
use crate::id::{ClientId, MessageId, SessionId, ThreadId, WatchId};
use crate::opencode::Thread;
use crate::opencode::locator::Locator;
use crate::protocol::reply::{Delegated, Resumed};
use crate::protocol::request::{Caller, Wait};
use crate::settings::Settings;
use crate::source::Source;
use crate::source::run::{Run, Snapshot};
use crate::time::Time;
use crate::{Code, Error, Result};

/// What a caller wants of a run's watch.
#[derive(Debug, Default)]
pub struct RunOrder {
    pub note: Option<String>,
    pub private: bool,
}

impl Registry {
    /// Refuses early what [`Self::arm_run`] would refuse, before a thread is made for it.
    pub fn admit_run(&self, caller: &Caller, order: &RunOrder) -> Result<()> {
        checked(order.note.clone())?;
        self.check_ceiling(caller, None)
    }

    /// Returns the id to post the prompt with. The watch is not looked at until
    /// [`Self::prompt_posted`] or [`Self::prompt_in_doubt`]. Can be undone.
    pub fn arm_run(
        &mut self,
        client: ClientId,
        caller: &Caller,
        thread: &Thread,
        order: RunOrder,
    ) -> Result<(WatchId, MessageId)> {
        let prompt = MessageId::random(&mut self.random);
        let watch = self.arm(client, caller, thread, order, Some(prompt.clone()), self.now)?;
        Ok((watch, prompt))
    }

    /// The new watch replaces the session's earlier ones on the thread, and gets their waiters.
    pub fn prompt_posted(&mut self, id: &WatchId) -> Result<Delegated> {
        for old in self.earlier_watches(id) {
            for waiter in self.waiters.values_mut() {
                if waiter.watches.remove(&old) {
                    waiter.watches.insert(id.clone());
                }
            }
            self.retire(&old, "replaced by a new send");
        }
        self.prompt_in_doubt(id)
    }

    /// The prompt may have arrived. Posting it again could overwrite a failure with an empty
    /// success, so the watch finds out instead.
    pub fn prompt_in_doubt(&mut self, id: &WatchId) -> Result<Delegated> {
        self.await_next_look(id);
        let watch = self.detail(id)?;
        let thread = self.thread_of(id).expect("only runs have prompts").clone();
        let earlier = self.watches_on(&watch.view.session, &thread).filter(|old| old.id != *id);
        let unread_reports = earlier.flat_map(|old| self.store.unread(&old.id)).count();
        Ok(Delegated { id: thread, unread_reports, watch: Some(watch) })
    }

    pub fn prompt_refused(&mut self, id: &WatchId) {
        self.store.remove_watch(id);
    }

    /// The threads among these of which the session awaits no report and has none unread. With
    /// each comes the time of the last report that it did collect.
    pub fn unwatched(
        &self,
        session: &SessionId,
        threads: &[ThreadId],
    ) -> BTreeMap<ThreadId, Option<Time>> {
        let unwatched =
            threads.iter().filter(|thread| self.owed_on(session, thread).next().is_none());
        let collected = |thread| {
            let latest = self.latest_on(session, thread).filter(|watch| !watch.was_cancelled())?;
            Some(latest.end.as_ref()?.at)
        };
        unwatched.map(|thread| (thread.clone(), collected(thread))).collect()
    }

    /// Watches the latest run of a thread that this session did not prompt. Can be undone.
    pub fn follow_run(
        &mut self,
        client: ClientId,
        caller: &Caller,
        thread: &Thread,
        is_active: bool,
    ) -> Result<()> {
        let floor = thread.floor(is_active).ok_or_else(|| {
            Error::new(Code::NothingToWaitFor, format!("thread {} has never run", thread.id))
                .hint(caller.session.command(format!("oc send {} TEXT", thread.id)))
        })?;
        let watch = self.arm(client, caller, thread, RunOrder::default(), None, floor)?;
        self.nudge(&watch);
        self.await_next_look(&watch);
        Ok(())
    }

    /// As [`Self::wait`]. Of each thread it takes the reports that are unread and the run in
    /// flight, or else the latest report again.
    pub fn wait_for_runs(
        &mut self,
        client: ClientId,
        caller: &Caller,
        wait: Wait<ThreadId>,
    ) -> Result<Resumed> {
        let session = &caller.session;
        let mut watches = BTreeSet::new();
        if wait.ids.is_empty() {
            watches =
                &self.awaited(session, "oc wait THREAD")? & &self.store.holdings(session).runs;
        }
        for thread in &wait.ids {
            let owed: Vec<_> = self.owed_on(session, thread).collect();
            let latest = self.latest_on(session, thread).filter(|_| owed.is_empty());
            watches.extend(owed.into_iter().chain(latest).map(|watch| watch.id.clone()));
        }
        let goal = if wait.all { Goal::Every } else { Goal::Next };
        Ok(self.add_waiter(client, caller, watches, goal, wait.timeout))
    }

    /// Something was done to the thread that no event will announce.
    pub fn nudge_thread(&mut self, thread: &ThreadId) {
        let watches =
            self.store.sessions().flat_map(|(session, _)| self.watches_on(session, thread));
        let watches: Vec<_> = watches.map(|watch| watch.id.clone()).collect();
        watches.iter().for_each(|watch| self.nudge(watch));
    }

    fn arm(
        &mut self,
        client: ClientId,
        caller: &Caller,
        thread: &Thread,
        order: RunOrder,
        prompt: Option<MessageId>,
        floor: Time,
    ) -> Result<WatchId> {
        self.check_ceiling(caller, Some(&thread.id))?;
        let settings = Settings::read(&caller.env)?;
        let source = Source::Run(Run {
            thread: thread.id.clone(),
            title: thread.title.clone(),
            service: Locator::of(&caller.env)?,
            prompt,
            floor,
            backstop: settings.backstop,
            snapshot: Snapshot::default(),
        });
        let earlier_note = || self.latest_on(&caller.session, &thread.id)?.note.clone();
        let note = checked(order.note)?.or_else(earlier_note);
        let watch = self.new_watch(&caller.session, order.private, source, note, settings.run_ttl);
        let id = watch.id.clone();
        self.register(client, watch, Arc::new(caller.env.clone()), self.now);
        Ok(id)
    }

    fn check_ceiling(&self, caller: &Caller, replacing: Option<&ThreadId>) -> Result<()> {
        let ceiling = Settings::read(&caller.env)?.max_threads;
        let holdings = self.store.holdings(&caller.session);
        let in_flight = holdings.live.intersection(&holdings.runs);
        let threads = in_flight.filter_map(|id| self.thread_of(id));
        if threads.filter(|&thread| Some(thread) != replacing).count() < ceiling {
            return Ok(());
        }
        let message = "threads in flight; wait for one to settle with thatch oc wait.";
        Err(Error::new(Code::Limit, format!("{ceiling} {message}")).hint("or raise OC_MAX_THREADS"))
    }

    fn thread_of(&self, id: &WatchId) -> Option<&ThreadId> {
        Some(&self.store.watch(id)?.source.as_run()?.thread)
    }

    fn watches_on<'a>(
        &'a self,
        session: &SessionId,
        thread: &'a ThreadId,
    ) -> impl Iterator<Item = &'a Watch> + use<'a> {
        let runs = self.store.holdings(session).runs.iter();
        runs.filter(move |id| self.thread_of(id) == Some(thread))
            .filter_map(|id| self.store.watch(id))
    }

    fn owed_on<'a>(
        &'a self,
        session: &SessionId,
        thread: &'a ThreadId,
    ) -> impl Iterator<Item = &'a Watch> + use<'a> {
        self.watches_on(session, thread).filter(|watch| self.is_owed(&watch.id))
    }

    fn latest_on<'a>(&'a self, session: &SessionId, thread: &'a ThreadId) -> Option<&'a Watch> {
        let end = |watch: &Watch| watch.end.as_ref().map(|end| end.id);
        self.watches_on(session, thread).max_by_key(|watch| (watch.created, end(watch)))
    }

    /// Two sends can cross, and must not replace each other.
    fn earlier_watches(&self, id: &WatchId) -> Vec<WatchId> {
        let (Some(new), Some(thread)) = (self.store.watch(id), self.thread_of(id)) else {
            return Vec::new();
        };
        let is_earlier = |old: &&Watch| old.is_live() && old.created < new.created;
        self.watches_on(&new.session, thread).filter(is_earlier).map(|old| old.id.clone()).collect()
    }
}
