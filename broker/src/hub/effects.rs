//! Carrying out what the registry asks for. Whatever comes of it is another step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use futures_util::future::join_all;
use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::protocol::request::ExitReason;
use thatch_core::registry::{Effect, FetchTask, Registry};
use thatch_core::source::Reading;
use tokio::task::spawn_local;
use tokio_util::task::AbortOnDropHandle;

use super::{Hub, State};
use crate::route;
use crate::system::panics::{bug, contain};
use crate::system::process::other;

impl Hub {
    /// Starts what the effect asks for, and does not wait for it.
    pub(super) fn carry_out(self: &Rc<Self>, effect: Effect, state: &mut State) {
        let hub = Rc::clone(self);
        if let Effect::Push(_, wake_up) | Effect::Relay(_, wake_up) = &effect {
            tracing::info!(id = %wake_up.id, "handing over");
        }
        match effect {
            Effect::Fetch(task) => {
                let (watch, id) = (task.watch.clone(), task.watch.clone());
                let fetch = spawn_local(async move {
                    let reading = hub.fetchers.fetch(&task).await;
                    // Dropping the handle would abort this very task.
                    if let Some(own) = hub.state.borrow_mut().fetches.remove(&id) {
                        own.detach();
                    }
                    hub.step(|registry| take_reading(registry, &id, reading));
                });
                state.fetches.insert(watch, AbortOnDropHandle::new(fetch));
            }
            Effect::Subscribe(task) => {
                let watch = task.watch.clone();
                let subscription = spawn_local(hub.subscribe(task));
                state.subscriptions.insert(watch, AbortOnDropHandle::new(subscription));
            }
            Effect::StopFetching(watch) => {
                state.fetches.remove(&watch);
                state.subscriptions.remove(&watch);
            }
            Effect::StopWork(task) => {
                self.finish_before_exit(async move { hub.fetchers.stop_work(&task).await });
            }
            Effect::CleanUp(task) => {
                self.finish_before_exit(async move { hub.fetchers.clean_up(&task).await });
            }
            Effect::Answer(client, answer) => {
                if let Some(waiter) = state.waiters.remove(&client) {
                    let _ = waiter.end.send(answer);
                }
            }
            Effect::Relay(client, wake_up) => {
                self.carry_out(Effect::Answer(client, Ok(wake_up)), state)
            }
            Effect::Progress(client, progress) => {
                if let Some(waiter) = state.waiters.get(&client) {
                    let _ = waiter.progress.send(progress);
                }
            }
            Effect::CheckHost(to, unconfirmed) => {
                spawn_local(async move {
                    let reply =
                        contain(route::check(&hub.fetchers.opencode, &to, unconfirmed)).await;
                    hub.step(|registry| registry.host_checked(&to.session, reply));
                });
            }
            Effect::Push(to, wake_up) => self.finish_before_exit(async move {
                let pushed = contain(route::push(&hub.fetchers.opencode, &to, &wake_up)).await;
                hub.step(|registry| registry.pushed(&to.session, pushed));
            }),
            Effect::SubscribeToHost(to) => {
                let session = to.session.clone();
                let subscription = spawn_local(async move {
                    let on_change = || hub.step(|registry| registry.host_changed(&to.session));
                    route::subscribe(&hub.fetchers.opencode, &to, on_change).await;
                });
                state.host_subscriptions.insert(session, AbortOnDropHandle::new(subscription));
            }
            Effect::UnsubscribeFromHost(session) => {
                state.host_subscriptions.remove(&session);
            }
            Effect::Reconnect => self.fetchers.reconnect(),
            Effect::Exit => self.exit(ExitReason::Idle),
        }
    }

    /// Passes on the changes of a watch's source, and the ends of its `while_pids`.
    async fn subscribe(self: Rc<Self>, task: FetchTask) {
        let on_change = || self.step(|registry| registry.fetch_now(&task.watch));
        let ends = task.while_pids.iter().map(async |process| {
            other::wait_for_exit(process).await;
            self.step(|registry| registry.process_ended(&task.watch, process.clone()));
        });
        tokio::join!(self.fetchers.subscribe(&task, on_change), join_all(ends));
    }
}

/// Gives a fetch's result to the registry. A diff works on a copy of its watch, so a bug in it
/// fails only that fetch.
fn take_reading(registry: &mut Registry, id: &WatchId, reading: Result<Reading>) {
    if catch_unwind(AssertUnwindSafe(|| registry.fetched(id, reading))).is_err() {
        registry.undo();
        registry.fetched(id, Err(bug()));
    }
}
