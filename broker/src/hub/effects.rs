//! Carrying out what the registry asks for. Whatever comes of it is another step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use futures_util::future::join_all;
use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::protocol::request::Leaving;
use thatch_core::registry::{Effect, FetchTask, Registry};
use thatch_core::source::Reading;
use tokio::task::spawn_local;
use tokio_util::task::AbortOnDropHandle;

use super::{Hub, State};
use crate::route;
use crate::system::pane;
use crate::system::panics::{bug, contain};
use crate::system::process::other;

impl Hub {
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
                    hub.state.borrow_mut().fetches.remove(&id).map(AbortOnDropHandle::detach);
                    hub.step(|registry| take_reading(registry, &id, reading));
                });
                state.fetches.insert(watch, AbortOnDropHandle::new(fetch));
            }
            Effect::Listen(task) => {
                let watch = task.watch.clone();
                state
                    .listeners
                    .insert(watch, AbortOnDropHandle::new(spawn_local(hub.listen(task))));
            }
            Effect::Release(watch) => {
                state.fetches.remove(&watch);
                state.listeners.remove(&watch);
            }
            Effect::StopWork(task) => {
                self.finish_before_leaving(async move { hub.fetchers.stop_work(&task).await });
            }
            Effect::ClosePane(shown) => self.finish_before_leaving(pane::close(shown)),
            Effect::Answer(client, answer) => {
                let _ = state.answers.remove(&client).map(|waiter| waiter.end.send(answer));
            }
            Effect::Relay(client, wake_up) => {
                self.carry_out(Effect::Answer(client, Ok(wake_up)), state)
            }
            Effect::Progress(client, progress) => {
                let _ = state.answers.get(&client).map(|waiter| waiter.progress.send(progress));
            }
            Effect::Sense(to, doubt) => drop(spawn_local(async move {
                let sensed = contain(route::sense(&hub.fetchers.opencode, &to, doubt)).await;
                hub.step(|registry| registry.sensed(&to.session, sensed));
            })),
            Effect::Push(to, wake_up) => self.finish_before_leaving(async move {
                let pushed = contain(route::push(&hub.fetchers.opencode, &to, &wake_up)).await;
                hub.step(|registry| registry.pushed(&to.session, pushed));
            }),
            Effect::Attend(session, None) => drop(state.attendants.remove(&session)),
            Effect::Attend(session, Some(to)) => {
                let attendant = spawn_local(async move {
                    let alert = || hub.step(|registry| registry.alert(&to.session));
                    route::attend(&hub.fetchers.opencode, &to, alert).await;
                });
                state.attendants.insert(session, AbortOnDropHandle::new(attendant));
            }
            Effect::Reconnect => self.fetchers.reconnect(),
            Effect::Leave => self.leave(Leaving::Idle),
        }
    }

    async fn listen(self: Rc<Self>, task: FetchTask) {
        let nudge = || self.step(|registry| registry.nudge(&task.watch));
        let ends = task.while_pids.iter().map(async |process| {
            other::end_of(process).await;
            self.step(|registry| registry.orphan(&task.watch, process.clone()));
        });
        tokio::join!(self.fetchers.listen(&task, nudge), join_all(ends));
    }
}

/// A diff works on a copy of its watch, so a bug in it, too, fails only one look.
fn take_reading(registry: &mut Registry, id: &WatchId, reading: Result<Reading>) {
    if catch_unwind(AssertUnwindSafe(|| registry.fetched(id, reading))).is_err() {
        registry.undo();
        registry.fetched(id, Err(bug()));
    }
}
