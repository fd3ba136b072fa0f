//! The `oc` requests, each a short exchange between the registry and the service.

mod attach;
mod clean;
mod control;
mod fanout;
mod list;
mod pick;
mod revive;
mod rewind;
mod root;
mod send;

use std::rc::Rc;

use thatch_core::base::id::ThreadId;
use thatch_core::opencode::Thread;
use thatch_core::opencode::locator::Locator;
use thatch_core::registry::FetchTask;
use thatch_core::{Code, Error, Result};

use self::root::Root;
use super::dispatch::Dispatch;
use crate::opencode::{Fault, Service};

impl Dispatch<'_> {
    /// Returns the caller's OpenCode service, which is started if need be.
    async fn service(&self) -> Result<Rc<Service>> {
        let env = &self.caller.env;
        let service = self.hub.fetchers.opencode.get(&Locator::of(env)?, env)?;
        service.ensure_running(env).await?;
        Ok(service)
    }

    /// Fetches watches that are about to be dropped, so that a run which ended unseen keeps its
    /// report.
    async fn fetch_last_time(&self, tasks: Vec<FetchTask>) {
        for task in tasks {
            if let Ok(reading) = self.hub.fetchers.fetch(&task).await {
                self.hub.step(|registry| registry.end_if_finished(&task.watch, reading));
            }
        }
    }

    /// Reads the thread, if the caller may address it.
    async fn addressed_thread(&self, id: &ThreadId) -> Result<(Rc<Service>, Thread)> {
        let root = Root::of(&self.caller).await?;
        let service = self.service().await?;
        let thread = service.thread(id).await.map_err(about(id))?;
        root.admit(&thread).await.map(|()| (service, thread))
    }
}

/// Returns a conversion of faults that names the thread if it is missing.
fn about(thread: &ThreadId) -> impl Fn(Fault) -> Error {
    move |fault| match fault {
        Fault::ThreadGone => Error::new(Code::NotFound, format!("OpenCode has no thread {thread}")),
        fault => fault.into(),
    }
}
