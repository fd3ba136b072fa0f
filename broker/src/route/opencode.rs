//! OpenCode 2, through its service. A synthetic message that it accepts is acknowledged.

use thatch_core::agent::route::opencode::{holds_last_turn, state};
use thatch_core::agent::route::{HostReply, HostState, gone};
use thatch_core::base::id::{MessageId, ThreadId, WakeId};
use thatch_core::event::WakeUp;
use thatch_core::{Code, Error, Result};

use crate::opencode::{Fault, Service};

pub async fn check(
    service: &Service,
    thread: &ThreadId,
    unconfirmed: Option<WakeId>,
) -> Result<HostReply> {
    let fetch = async {
        if let Some(id) = unconfirmed
            && service.has_message(thread, &MessageId::of_wake_up(&id)).await?
        {
            return Ok(HostReply::Received);
        }
        let (row, active) = tokio::try_join!(service.thread(thread), service.active())?;
        if active.contains(thread) {
            return Ok(HostReply::State(HostState::Busy));
        }
        let rows = service.rows(thread, holds_last_turn).await?;
        // A turn that began meanwhile has no end yet, just like one that was stopped.
        let is_busy = service.active().await?.contains(thread);
        Ok(HostReply::State(if is_busy { HostState::Busy } else { state(&row, &rows) }))
    };
    match fetch.await {
        Err(Fault::ThreadGone) => Ok(HostReply::Deleted),
        reply => reply.map_err(failure),
    }
}

pub async fn push(service: &Service, thread: &ThreadId, wake_up: &WakeUp) -> Result<()> {
    let id = MessageId::of_wake_up(&wake_up.id);
    // The person sees only the summary.
    service.wake(thread, &id, &wake_up.text, &wake_up.summary).await.map_err(failure)
}

/// Converts a fault. Only a missing thread means that the session is gone: live ones get other 404s
/// too.
fn failure(fault: Fault) -> Error {
    match fault {
        Fault::ThreadGone => gone("OpenCode has no such session"),
        other => Error { code: Code::Unreachable, ..other.into() },
    }
}
