//! Drives the registry: tells it the time, commits what it changed, and sleeps until it is due.

mod effects;
#[cfg(test)]
pub mod tests;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use crate::now;
use thatch_core::Result;
use thatch_core::base::environment::OsText;
use thatch_core::base::id::{ClientId, SessionId, WatchId};
use thatch_core::base::time::Time;
use thatch_core::event::WakeUp;
use thatch_core::protocol::reply::{Hello, Progress};
use thatch_core::protocol::request::Leaving;
use thatch_core::registry::{Change, Registry};
use tokio::sync::{Notify, SetOnce, oneshot, watch};
use tokio::task::spawn_local;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::fetch::Fetchers;
use crate::journal::Journal;
use crate::opencode::MainSessions;
use crate::system::home::Home;
use crate::system::panics::or_abort;

/// Shared by every task. Steps are not `async`, so they never interleave.
pub struct Hub {
    pub fetchers: Fetchers,
    pub main_sessions: MainSessions,
    pub home: Home,
    pub hello: Hello,
    /// The program of a later build that has asked this broker to leave.
    pub successor: Cell<Option<OsText>>,
    state: RefCell<State>,
    alarm_moved: Notify,
    leaving: SetOnce<Leaving>,
    unfinished: TaskTracker,
}

struct State {
    registry: Registry,
    journal: Journal,
    journal_is_failing: bool,
    last_step: Instant,
    alarm: Option<Time>,
    answers: HashMap<ClientId, Waiter>,
    fetches: HashMap<WatchId, AbortOnDropHandle<()>>,
    listeners: HashMap<WatchId, AbortOnDropHandle<()>>,
    attendants: HashMap<SessionId, AbortOnDropHandle<()>>,
}

struct Waiter {
    progress: watch::Sender<Progress>,
    end: oneshot::Sender<Result<WakeUp>>,
}

/// A client's wait. One that reads slowly is shown only the latest progress.
pub struct Awaited {
    pub progress: watch::Receiver<Progress>,
    pub end: oneshot::Receiver<Result<WakeUp>>,
}

impl Hub {
    pub fn start(registry: Registry, journal: Journal, home: Home, hello: Hello) -> Rc<Self> {
        let hub = Rc::new(Self {
            fetchers: Fetchers::new(&home),
            main_sessions: MainSessions::default(),
            home,
            hello,
            successor: Cell::new(None),
            state: RefCell::new(State {
                registry,
                journal,
                journal_is_failing: false,
                last_step: Instant::now(),
                alarm: None,
                answers: HashMap::new(),
                fetches: HashMap::new(),
                listeners: HashMap::new(),
                attendants: HashMap::new(),
            }),
            alarm_moved: Notify::new(),
            leaving: SetOnce::new(),
            unfinished: TaskTracker::new(),
        });
        hub.step(|_| ());
        spawn_local(Rc::clone(&hub).keep_time());
        spawn_local(Rc::clone(&hub).sweep_logs());
        hub
    }

    /// A question that changes nothing, and does not depend on the time.
    pub fn ask<T>(&self, question: impl FnOnce(&Registry) -> T) -> T {
        question(&self.state.borrow().registry)
    }

    pub fn examine_journal(&self) -> Result<()> {
        self.commit()?;
        let State { registry, journal, .. } = &mut *self.state.borrow_mut();
        journal.examine(|| registry.everything())
    }

    pub fn close_journal(&self) {
        let State { registry, journal, .. } = &mut *self.state.borrow_mut();
        journal.close(|| registry.everything());
    }

    /// Something happened. If the journal cannot take it now, it is kept and saved later.
    pub fn step<T>(self: &Rc<Self>, input: impl FnOnce(&mut Registry) -> T) -> T {
        let output = self.apply(input);
        let _ = self.commit();
        self.finish_step();
        output
    }

    /// Someone asks for a change. It is saved before they are told so, or else it never happened.
    pub fn transact<T>(
        self: &Rc<Self>,
        input: impl FnOnce(&mut Registry) -> Result<T>,
    ) -> Result<T> {
        let output = self.apply(input).and_then(|output| self.commit_step().map(|()| output));
        if output.is_err() {
            self.state.borrow_mut().registry.undo();
        }
        self.finish_step();
        output
    }

    /// As [`Self::step`], and fails if the change stands only in memory so far.
    pub fn step_and_save<T>(self: &Rc<Self>, input: impl FnOnce(&mut Registry) -> T) -> Result<T> {
        let output = self.apply(input);
        let committed = self.commit_step();
        self.finish_step();
        committed.map(|()| output)
    }

    /// Call before the step that starts the client's wait, which may be answered at once.
    pub fn answer_for(&self, client: ClientId) -> Awaited {
        let (progress, end) = (watch::channel(Progress::default()), oneshot::channel());
        self.state.borrow_mut().answers.insert(client, Waiter { progress: progress.0, end: end.0 });
        Awaited { progress: progress.1, end: end.1 }
    }

    pub fn disconnect(self: &Rc<Self>, client: ClientId) {
        self.state.borrow_mut().answers.remove(&client);
        self.step(|registry| registry.disconnect(client));
    }

    /// The first reason stands.
    pub fn leave(&self, reason: Leaving) {
        let _ = self.leaving.set(reason);
    }

    pub async fn leaving(&self) -> Leaving {
        *self.leaving.wait().await
    }

    pub fn finish_before_leaving(&self, task: impl Future<Output = ()> + 'static) {
        self.unfinished.spawn_local(task);
    }

    pub async fn finished(&self) {
        self.unfinished.close();
        self.unfinished.wait().await;
    }

    fn apply<T>(&self, input: impl FnOnce(&mut Registry) -> T) -> T {
        let State { registry, last_step, .. } = &mut *self.state.borrow_mut();
        let elapsed = std::mem::replace(last_step, Instant::now()).elapsed();
        or_abort(|| {
            registry.set_clock(now(), elapsed.into());
            input(registry)
        })
    }

    /// What an earlier step could not save is no reason to fail this one.
    fn commit_step(&self) -> Result<()> {
        let needs_saving = self.state.borrow().registry.step_needs_saving();
        self.commit().or_else(|error| if needs_saving { Err(error) } else { Ok(()) })
    }

    fn commit(&self) -> Result<()> {
        let State { registry, journal, journal_is_failing, .. } = &mut *self.state.borrow_mut();
        let changes = registry.unsaved();
        if changes.is_empty() {
            return Ok(());
        }
        let committed = journal.commit(&changes, || registry.everything());
        match &committed {
            Ok(()) => {
                changes.iter().for_each(log_event);
                registry.saved();
            }
            Err(error) if !*journal_is_failing => tracing::error!("{error}"),
            Err(_) => {}
        }
        *journal_is_failing = committed.is_err();
        committed
    }

    fn finish_step(self: &Rc<Self>) {
        let mut state = self.state.borrow_mut();
        for effect in or_abort(|| state.registry.finish_step()) {
            self.carry_out(effect, &mut state);
        }
        let alarm = state.registry.next_timer();
        if std::mem::replace(&mut state.alarm, alarm) != alarm {
            self.alarm_moved.notify_one();
        }
    }

    async fn sweep_logs(self: Rc<Self>) {
        self.fetchers.jobs.sweep(|id| self.ask(|registry| registry.knows(id))).await;
    }

    async fn keep_time(self: Rc<Self>) {
        loop {
            let alarm = self.state.borrow().alarm;
            let moved = self.alarm_moved.notified();
            match alarm.map(|alarm| alarm.since(now()).into()) {
                None => moved.await,
                Some(std::time::Duration::ZERO) => {
                    self.step(Registry::fire_timers);
                    tokio::task::yield_now().await;
                }
                Some(nap) => {
                    if tokio::time::timeout(nap, moved).await.is_err() {
                        self.step(Registry::fire_timers);
                    }
                }
            }
        }
    }
}

fn log_event(change: &Change) {
    if let Change::Event(id, Some(event)) = change {
        let watch = event.watch.as_ref().map(tracing::field::display);
        tracing::info!(%id, watch, "{}", event.kind);
    }
}
