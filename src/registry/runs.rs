//! Watches on OpenCode threads. A run can settle in milliseconds, so its watch is armed, and
//! saved, before its prompt is posted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::create::checked_note;
use super::waiting::WaitMode;
use super::{FetchTask, Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, Delegation, MessageId, SessionId, ThreadId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::time::Time;
use crate::event::WakeUp;
use crate::opencode::Thread;
use crate::protocol::oc::Delegated;
use crate::protocol::request::Wait;
use crate::source::run::Run;
use crate::source::{Finding, Reading, Source};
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
        checked_note(order.note.clone())?;
        self.check_ceiling(caller, None, 1)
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

    /// The watches that a new one is about to replace, whose runs may have ended unseen.
    pub fn last_looks_before(&self, id: &WatchId, caller: &Caller) -> Vec<FetchTask> {
        self.last_looks(self.earlier_watches(id), caller)
    }

    /// Ends the watch if the look shows that its run had ended.
    pub fn last_looked(&mut self, id: &WatchId, reading: Reading) {
        if let Some(mut watch) = self.store.live_watch(id).cloned() {
            let mut findings = watch.source.diff(reading, self.now);
            findings.retain(|finding| finding.ends_watch);
            self.record(watch, findings);
        }
    }

    /// They may be dormant, so the caller's environment is used.
    pub(super) fn last_looks(&self, ids: Vec<WatchId>, caller: &Caller) -> Vec<FetchTask> {
        let watches = ids.iter().filter_map(|id| self.store.watch(id));
        watches.map(|watch| watch.task(Arc::new(caller.env.clone()))).collect()
    }

    /// The new watch replaces the session's earlier ones on the thread, and gets their waiters.
    pub fn prompt_posted(&mut self, id: &WatchId) -> Result<Delegated> {
        for old in self.earlier_watches(id) {
            for waiter in self.waiters.values_mut() {
                if waiter.watches.remove(&old) {
                    waiter.watches.insert(id.clone());
                }
            }
            self.retire(&old, "replaced by a new send", Outcome::Unknown);
        }
        self.prompt_in_doubt(id)
    }

    /// The prompt may have arrived. Posting it again could overwrite a failure with an empty
    /// success, so the watch finds out instead.
    pub fn prompt_in_doubt(&mut self, id: &WatchId) -> Result<Delegated> {
        self.await_next_look(id);
        let watch = self.detail(id)?;
        let thread = watch.spec.as_run().expect("only runs have prompts").thread.clone();
        let target = (&thread).into();
        let earlier = self.watches_on(&watch.view.session, &target).filter(|old| old.id != *id);
        let unread_reports = earlier.flat_map(|old| self.store.unread(&old.id)).count();
        Ok(Delegated { id: thread, unread_reports, watch: Some(watch), warning: None })
    }

    pub fn prompt_refused(&mut self, id: &WatchId) {
        self.discard(id);
    }

    /// The threads among these of which the session awaits no report and has none unread. With
    /// each comes the time of the last report that it did collect.
    pub fn unwatched(
        &self,
        session: &SessionId,
        targets: &[Delegation],
    ) -> BTreeMap<ThreadId, Option<Time>> {
        let unwatched =
            targets.iter().filter(|target| self.owed_on(session, target).next().is_none());
        let collected = |target| {
            // A member is asked for by itself once its fan-out's report has been collected.
            let is_own_report = |watch: &&Watch| {
                !watch.was_cancelled()
                    && watch.source.as_run().is_some_and(|run| !run.was_followed())
            };
            Some(self.latest_on(session, target).filter(is_own_report)?.end.as_ref()?.at)
        };
        unwatched.filter_map(|target| Some((target.thread()?.clone(), collected(target)))).collect()
    }

    /// Watches the run after `floor` on a thread that this session did not prompt. Can be undone.
    pub fn follow_run(
        &mut self,
        client: ClientId,
        caller: &Caller,
        thread: &Thread,
        floor: Time,
    ) -> Result<()> {
        // Another request may have come to do the same.
        if !self.is_watching(&caller.session, &thread.id) {
            let watch = self.arm(client, caller, thread, RunOrder::default(), None, floor)?;
            self.nudge(&watch);
            self.await_next_look(&watch);
        }
        Ok(())
    }

    /// As [`Self::wait`]. Of each target it takes the reports that are unread and the run in
    /// flight, or else the latest report again.
    pub fn wait_for_runs(
        &mut self,
        client: ClientId,
        caller: &Caller,
        wait: Wait<Delegation>,
    ) -> Result<()> {
        let session = &caller.session;
        let mut watches = BTreeSet::new();
        if wait.ids.is_empty() {
            watches =
                &self.awaited(session, "oc wait THREAD")? & &self.store.session_index(session).runs;
        }
        for target in &wait.ids {
            if target.thread().is_none() {
                self.known_fan(session, target)?;
            }
            let owed: Vec<_> = self.owed_on(session, target).collect();
            let latest = self.latest_on(session, target).filter(|_| owed.is_empty());
            watches.extend(owed.into_iter().chain(latest).map(|watch| watch.id.clone()));
        }
        let goal = if wait.all { WaitMode::Every } else { WaitMode::Next };
        self.add_waiter(client, caller, watches, goal, wait.timeout);
        Ok(())
    }

    /// A report that was read from the record, and so is in no inbox.
    pub fn on_record(&mut self, session: &SessionId, run: &Run, report: Finding) -> Option<WakeUp> {
        let event = self.event_for(session, Source::from(run.clone()).target(), report);
        WakeUp::of(vec![event], self.now)
    }

    /// Something was done to the thread that no event will announce.
    pub fn nudge_thread(&mut self, thread: &ThreadId) {
        let target = thread.into();
        let watches =
            self.store.sessions().flat_map(|(session, _)| self.watches_on(session, &target));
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
        self.check_ceiling(caller, Some(&thread.id), 1)?;
        let mut run = Run::new(caller, thread.id.clone(), thread.title.clone(), prompt, floor)?;
        let target = (&thread.id).into();
        let latest = self.latest_on(&caller.session, &target);
        let replaced =
            latest.filter(|watch| watch.is_live()).and_then(|watch| watch.source.as_run());
        run.panes = replaced.map(|replaced| replaced.panes.clone()).unwrap_or_default();
        let note = checked_note(order.note)?.or_else(|| latest?.note.clone());

        let ttl = Settings::read(&caller.env)?.run_ttl;
        let watch = self.new_watch(&caller.session, order.private, run.into(), note, ttl);
        let id = watch.id.clone();
        self.register(client, watch, Arc::new(caller.env.clone()), self.now);
        Ok(id)
    }

    pub(super) fn check_ceiling(
        &self,
        caller: &Caller,
        replacing: Option<&ThreadId>,
        more: usize,
    ) -> Result<()> {
        let ceiling = Settings::read(&caller.env)?.max_threads;
        let session_index = self.store.session_index(&caller.session);
        let watches = session_index
            .live
            .intersection(&session_index.runs)
            .filter_map(|id| self.store.watch(id));
        let runs = watches.flat_map(|watch| watch.source.unfinished_runs());
        let in_flight = runs.filter(|run| Some(&run.thread) != replacing).count();
        let message = match ceiling.saturating_sub(in_flight) {
            room if room >= more => return Ok(()),
            0 => {
                format!("{ceiling} threads in flight; wait for one to settle with thatch oc wait.")
            }
            room => format!("it takes {more} threads, and there is room for {room} of {ceiling}"),
        };
        Err(Error::new(Code::Limit, message).hint("OC_MAX_THREADS raises the ceiling"))
    }

    /// Those on a thread include the fan-out that it is a member of.
    pub(super) fn watches_on<'a, 'b>(
        &'a self,
        session: &SessionId,
        target: &'b Delegation,
    ) -> impl Iterator<Item = &'a Watch> + use<'a, 'b> {
        let watches =
            self.store.session_index(session).runs.iter().filter_map(|id| self.store.watch(id));
        watches.filter(move |watch| match (target, &watch.source) {
            (Delegation::Fan(id), Source::Fan(fan)) => fan.id == *id,
            (Delegation::Thread(thread), Source::Run(run)) => run.thread == *thread,
            (Delegation::Thread(thread), source) => {
                source.runs().iter().any(|run| run.thread == *thread)
            }
            (Delegation::Fan(_), _) => false,
        })
    }

    pub(super) fn known_fan(&self, session: &SessionId, fan: &Delegation) -> Result<&Watch> {
        self.latest_on(session, fan).ok_or_else(|| {
            Error::new(Code::NotFound, format!("session {session} has no fan-out {fan}"))
                .hint(super::WHERE_TO_LOOK)
        })
    }

    fn owed_on<'a, 'b>(
        &'a self,
        session: &SessionId,
        target: &'b Delegation,
    ) -> impl Iterator<Item = &'a Watch> + use<'a, 'b> {
        self.watches_on(session, target).filter(|watch| self.is_owed(&watch.id))
    }

    fn latest_on(&self, session: &SessionId, target: &Delegation) -> Option<&Watch> {
        let end = |watch: &Watch| watch.end.as_ref().map(|end| end.id);
        self.watches_on(session, target).max_by_key(|watch| (watch.created, end(watch)))
    }

    /// Two sends can cross, and must not replace each other.
    fn earlier_watches(&self, id: &WatchId) -> Vec<WatchId> {
        let Some(new) = self.store.watch(id) else { return Vec::new() };
        let Some(target) = new.source.as_run().map(|run| (&run.thread).into()) else {
            return Vec::new();
        };
        let is_earlier = |old: &&Watch| {
            old.is_live() && old.created < new.created && old.source.as_run().is_some()
        };
        self.watches_on(&new.session, &target)
            .filter(is_earlier)
            .map(|old| old.id.clone())
            .collect()
    }
}
