//! Attributing a call from an OpenCode subagent to its main session. The subagent will be gone when
//! the wake-up comes.

use std::cell::RefCell;
use std::collections::HashMap;

use thatch_core::agent::caller::Caller;
use thatch_core::agent::route::Route;
use thatch_core::base::host::Host;
use thatch_core::base::id::{SessionId, ThreadId};
use thatch_core::{Error, Result};

use super::{Fault, Service, Services};

const MAX_CACHED: usize = 1000;
/// Far deeper than OpenCode lets subagents nest.
const MAX_DEPTH: usize = 16;

/// A cache of the main thread above each thread that has called.
#[derive(Default)]
pub struct MainSessions(RefCell<HashMap<ThreadId, ThreadId>>);

impl MainSessions {
    /// Makes a caller in OpenCode stand for its main session. If the service does not know the
    /// caller's thread, the route is replaced with one that says why it cannot be woken.
    pub async fn resolve_caller(&self, services: &Services, caller: &mut Caller) {
        let Some(Route::OpenCode { service, thread }) = &mut caller.route else { return };
        let known = self.0.borrow().get(thread).cloned();
        let found = match known {
            Some(main) => Ok(main),
            None => async { main_of(&*services.get(service, &caller.env)?, thread).await }.await,
        };
        match found {
            Ok(main) => {
                let mut known = self.0.borrow_mut();
                if known.len() >= MAX_CACHED {
                    known.clear();
                }
                if !caller.session.is_private() {
                    caller.session = SessionId::of_agent(Host::OpenCode, &main);
                }
                known.insert(thread.clone(), main.clone());
                *thread = main;
            }
            // The caller is evidently running, so it runs in another server than this one.
            Err(fault) => {
                let cause = Error::from(fault);
                let reason = format!("OpenCode's service does not run this session ({cause})");
                caller.route = Some(Route::Unwakeable { reason });
            }
        }
    }
}

async fn main_of(service: &Service, thread: &ThreadId) -> Result<ThreadId, Fault> {
    let mut thread = thread.clone();
    for _ in 0..MAX_DEPTH {
        let Some(parent) = service.thread(&thread).await?.parent else { break };
        thread = parent;
    }
    Ok(thread)
}
