//! Answering, steering and stopping a run.

use thatch_core::base::id::{AskId, DelegationId, ThreadId};
use thatch_core::delegation::{control, query};
use thatch_core::opencode::ask::{self, Answer};
use thatch_core::opencode::brief;
use thatch_core::protocol::oc::{Steered, Stopped};
use thatch_core::{Code, Error, Result};

use super::about;
use crate::opencode::Fault;
use crate::requests::dispatch::Dispatch;

impl Dispatch<'_> {
    /// Answers an open ask.
    pub async fn reply(&self, thread: &ThreadId, id: &AskId, answer: Answer) -> Result<()> {
        let (service, _) = self.addressed_thread(thread).await?;
        let asks = service.asks(thread, &service.active().await?).await.map_err(about(thread))?;
        service.answer(ask::find_answerable(&asks, id, &answer)?, &answer).await?;
        self.hub.step(|registry| control::fetch_now(registry, thread));
        Ok(())
    }

    /// Adds a message to the run in flight, and refuses a thread that is idle.
    pub async fn steer(&self, thread: &ThreadId, text: &str) -> Result<Steered> {
        brief::check(text)?;
        let session = &self.caller.session;
        let idle = || {
            Error::new(
                Code::Refused,
                format!("thread {thread} is idle, so there is no run to steer"),
            )
            .hint(format!("start one with {}", session.command(format!("oc send {thread} TEXT"))))
        };
        let (service, _) = self.addressed_thread(thread).await?;
        if !service.active().await?.contains(thread) {
            return Err(idle());
        }
        let steer = self.hub.step(control::new_steer_id);
        service.steer(thread, &steer, text).await.map_err(about(thread))?;
        // It came too late, and would otherwise surprise the next run.
        if !service.active().await?.contains(thread)
            && service.inbox(thread).await?.contains(&steer)
        {
            service.withdraw(thread, &steer).await?;
            return Err(idle());
        }
        let watched = self.hub.step(|registry| control::count_steer(registry, session, thread));
        Ok(Steered { thread: thread.clone(), watched })
    }

    /// Ends the watch on the target, and interrupts its runs unless told to `detach`.
    pub async fn stop(&self, target: &DelegationId, detach: bool) -> Result<Stopped> {
        let (hub, session) = (self.hub, &self.caller.session);
        // Dropping a watch of one's own needs no service.
        let is_watching =
            |thread: &&ThreadId| hub.read(|registry| query::is_watching(registry, session, thread));
        if let Some(thread) = target.thread().filter(|thread| !detach || !is_watching(thread)) {
            self.addressed_thread(thread).await?;
        }
        let threads = hub.step(|registry| control::begin_stop(registry, session, target))?;
        let interrupted = if detach { Ok(false) } else { self.interrupt(&threads).await };
        if let (Ok(false), Some(thread)) = (&interrupted, target.thread()) {
            self.fetch_last_time(
                hub.read(|registry| control::last_fetches(registry, thread, &self.caller)),
            )
            .await;
        }
        interrupted
            .and_then(|interrupted| {
                hub.transact(|registry| {
                    Ok(control::finish_stop(registry, session, target, interrupted))
                })
            })
            .inspect_err(|_| hub.step(|registry| control::abort_stop(registry, session, target)))
    }

    /// Interrupts the threads, and returns whether any was running.
    async fn interrupt(&self, threads: &[ThreadId]) -> Result<bool> {
        let mut interrupted = false;
        for thread in threads {
            match self.service().await?.stop(thread).await {
                // A judge has no thread until its turn.
                Err(Fault::ThreadGone) => {}
                stopped => interrupted |= stopped?,
            }
        }
        Ok(interrupted)
    }
}
