//! Drives the registry: tells it the time, commits what it changed, and sleeps until it is due.

mod effects;
#[cfg(test)]
pub mod tests;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use thatch_core::Result;
use thatch_core::base::environment::OsText;
use thatch_core::base::id::{ClientId, SessionId, WatchId};
use thatch_core::base::time::Time;
use thatch_core::event::WakeUp;
use thatch_core::protocol::reply::{Hello, Progress};
use thatch_core::protocol::request::ExitReason;
use thatch_core::registry::{Change, Registry};
use tokio::sync::{Notify, SetOnce, oneshot, watch};
use tokio::task::spawn_local;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::fetch::Fetchers;
use crate::journal::Journal;
use crate::now;
use crate::opencode::MainSessions;
use crate::system::home::Home;
use crate::system::panics::or_abort;

/// The registry, its journal and the clients of outside systems, which every task shares. Steps are
/// not `async`, so they never interleave.
pub struct Hub {
    pub fetchers: Fetchers,
    pub main_sessions: MainSessions,
    pub home: Home,
    pub hello: Hello,
    /// The program of a later build that has asked this broker to exit.
    pub successor: Cell<Option<OsText>>,
    state: RefCell<State>,
    alarm_moved: Notify,
    stepped: Notify,
    exit_reason: SetOnce<ExitReason>,
    /// The tasks that the broker waits for before it exits.
    unfinished: TaskTracker,
}

struct State {
    registry: Registry,
    journal: Journal,
    journal_is_failing: bool,
    last_step: Instant,
    /// When the registry's next timer is due.
    alarm: Option<Time>,
    waiters: HashMap<ClientId, Waiter>,
    fetches: HashMap<WatchId, AbortOnDropHandle<()>>,
    subscriptions: HashMap<WatchId, AbortOnDropHandle<()>>,
    host_subscriptions: HashMap<SessionId, AbortOnDropHandle<()>>,
}

/// The sending end of a client's wait.
struct Waiter {
    progress: watch::Sender<Progress>,
    end: oneshot::Sender<Result<WakeUp>>,
}

/// The receiving end of a client's wait. A client that reads slowly is shown only the latest
/// progress.
pub struct Awaited {
    pub progress: watch::Receiver<Progress>,
    pub end: oneshot::Receiver<Result<WakeUp>>,
}

impl Hub {
    /// Takes the first step, and starts the tasks that keep time and delete old logs.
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
                waiters: HashMap::new(),
                fetches: HashMap::new(),
                subscriptions: HashMap::new(),
                host_subscriptions: HashMap::new(),
            }),
            alarm_moved: Notify::new(),
            stepped: Notify::new(),
            exit_reason: SetOnce::new(),
            unfinished: TaskTracker::new(),
        });
        hub.step(|_| ());
        spawn_local(Rc::clone(&hub).keep_time());
        spawn_local(Rc::clone(&hub).sweep_logs());
        hub
    }

    /// Reads the registry without a step, for a question that does not depend on the time.
    pub fn read<T>(&self, question: impl FnOnce(&Registry) -> T) -> T {
        question(&self.state.borrow().registry)
    }

    /// Waits until another step has been taken.
    pub async fn next_step(&self) {
        self.stepped.notified().await;
    }

    /// Checks that the journal can be written and read, for `doctor`.
    pub fn examine_journal(&self) -> Result<()> {
        self.commit()?;
        let State { registry, journal, .. } = &mut *self.state.borrow_mut();
        journal.examine(|| registry.everything())
    }

    pub fn close_journal(&self) {
        self.state.borrow_mut().registry.save_deferred();
        let _ = self.commit();
        let State { registry, journal, .. } = &mut *self.state.borrow_mut();
        journal.close(|| registry.everything());
    }

    /// Takes a step for something that has happened. If the journal cannot take the change now, it
    /// is kept and saved later.
    pub fn step<T>(self: &Rc<Self>, input: impl FnOnce(&mut Registry) -> T) -> T {
        let output = self.apply(input);
        let _ = self.commit();
        self.finish_step();
        output
    }

    /// Takes a step for a change that someone asks for. It is saved before they are told so, or
    /// else it is undone.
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

    /// Takes a step as [`Self::step`] does, and fails if the change stands only in memory so far.
    pub fn step_and_save<T>(self: &Rc<Self>, input: impl FnOnce(&mut Registry) -> T) -> Result<T> {
        let output = self.apply(input);
        let committed = self.commit_step();
        self.finish_step();
        committed.map(|()| output)
    }

    /// Opens the channels for a client's wait. Call it before the step that starts the wait, which
    /// may be answered at once.
    pub fn answer_for(&self, client: ClientId) -> Awaited {
        let (progress, end) = (watch::channel(Progress::default()), oneshot::channel());
        self.state.borrow_mut().waiters.insert(client, Waiter { progress: progress.0, end: end.0 });
        Awaited { progress: progress.1, end: end.1 }
    }

    pub fn disconnect(self: &Rc<Self>, client: ClientId) {
        self.state.borrow_mut().waiters.remove(&client);
        self.step(|registry| registry.disconnect(client));
    }

    /// Makes the broker exit. The first reason that is given stands.
    pub fn exit(&self, reason: ExitReason) {
        let _ = self.exit_reason.set(reason);
    }

    /// Waits until the broker is to exit.
    pub async fn exit_reason(&self) -> ExitReason {
        *self.exit_reason.wait().await
    }

    /// Runs a task that the broker waits for before it exits.
    pub fn finish_before_exit(&self, task: impl Future<Output = ()> + 'static) {
        self.unfinished.spawn_local(task);
    }

    /// Waits for those tasks.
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

    /// Commits, and fails only if this step needed it. What an earlier step could not save is no
    /// reason to fail this one.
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
                for change in &changes {
                    log_event(change);
                }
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
        self.stepped.notify_waiters();
        let alarm = state.registry.next_timer();
        if std::mem::replace(&mut state.alarm, alarm) != alarm {
            self.alarm_moved.notify_one();
        }
    }

    async fn sweep_logs(self: Rc<Self>) {
        self.fetchers.jobs.sweep(|id| self.read(|registry| registry.knows(id))).await;
    }

    /// Sleeps until the next timer and fires it, for ever.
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
                Some(pause) => {
                    if tokio::time::timeout(pause, moved).await.is_err() {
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
