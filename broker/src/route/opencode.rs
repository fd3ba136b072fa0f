//! OpenCode 2, through its service. A synthetic message that it accepts is acknowledged.

use std::cell::RefCell;
use std::collections::HashMap;

use thatch_core::agent::Host;
use thatch_core::event::WakeUp;
use thatch_core::id::{MessageId, SessionId, ThreadId, WakeId};
use thatch_core::protocol::request::Caller;
use thatch_core::report::notification::Notification;
use thatch_core::route::opencode::{hold_last_turn, state};
use thatch_core::route::{HostState, Route, Sensed, gone};
use thatch_core::{Code, Error, Result};

use crate::opencode::{Fault, Service, Services};

const MOST_ROOTS: usize = 1000;
/// Far deeper than OpenCode lets subagents nest.
const DEEPEST: usize = 16;

/// The main session of each one that has called.
#[derive(Default)]
pub struct Roots(RefCell<HashMap<ThreadId, ThreadId>>);

impl Roots {
    /// A subagent will be gone when the wake-up comes, so it calls for the session that began it.
    pub async fn promote(&self, services: &Services, caller: &mut Caller) {
        let Some(Route::OpenCode { service, thread }) = &mut caller.route else { return };
        let known = self.0.borrow().get(thread).cloned();
        let found = match known {
            Some(root) => Ok(root),
            None => async { root_of(&*services.get(service, &caller.env)?, thread).await }.await,
        };
        match found {
            Ok(root) => {
                let mut roots = self.0.borrow_mut();
                if roots.len() >= MOST_ROOTS {
                    roots.clear();
                }
                if !caller.session.is_private() {
                    caller.session = SessionId::of_agent(Host::OpenCode, &root);
                }
                roots.insert(std::mem::replace(thread, root.clone()), root);
            }
            // It is running, so it runs in another server than this.
            Err(fault) => {
                let cause = Error::from(fault);
                let reason = format!("OpenCode's service does not run this session ({cause})");
                caller.route = Some(Route::Deaf { reason });
            }
        }
    }
}

async fn root_of(service: &Service, thread: &ThreadId) -> Result<ThreadId, Fault> {
    let mut thread = thread.clone();
    for _ in 0..DEEPEST {
        let Some(parent) = service.thread(&thread).await?.parent else { break };
        thread = parent;
    }
    Ok(thread)
}

pub async fn sense(service: &Service, thread: &ThreadId, doubt: Option<WakeId>) -> Result<Sensed> {
    let look = async {
        if let Some(id) = doubt
            && service.has_message(thread, &MessageId::of_wake_up(&id)).await?
        {
            return Ok(Sensed::Received);
        }
        let (row, active) = tokio::try_join!(service.thread(thread), service.active())?;
        if active.contains(thread) {
            return Ok(Sensed::Is(HostState::Busy));
        }
        let rows = service.rows(thread, hold_last_turn).await?;
        // A turn that began meanwhile has no end yet, just like one that was stopped.
        let is_busy = service.active().await?.contains(thread);
        Ok(Sensed::Is(if is_busy { HostState::Busy } else { state(&row, &rows) }))
    };
    match look.await {
        Err(Fault::ThreadGone) => Ok(Sensed::Deleted),
        sensed => sensed.map_err(failure),
    }
}

pub async fn push(service: &Service, thread: &ThreadId, wake_up: &WakeUp) -> Result<()> {
    // The person sees only the description.
    let Notification { title, body } = Notification::of(wake_up);
    let description = format!("{title}: {}", body.lines().next().unwrap_or_default());
    let id = MessageId::of_wake_up(&wake_up.id);
    service.wake(thread, &id, &wake_up.text, &description).await.map_err(failure)
}

/// Sessions that are alive get other 404s too.
fn failure(fault: Fault) -> Error {
    match fault {
        Fault::ThreadGone => gone("OpenCode has no such session"),
        other => Error { code: Code::Unreachable, ..other.into() },
    }
}
