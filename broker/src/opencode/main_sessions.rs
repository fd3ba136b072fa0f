//! Which session a subagent calls for.

use std::cell::RefCell;
use std::collections::HashMap;

use thatch_core::agent::caller::Caller;
use thatch_core::agent::route::Route;
use thatch_core::base::host::Host;
use thatch_core::base::id::{SessionId, ThreadId};
use thatch_core::{Error, Result};

use super::{Fault, Service, Services};

const MOST_KNOWN: usize = 1000;
/// Far deeper than OpenCode lets subagents nest.
const DEEPEST: usize = 16;

/// The main session of each one that has called.
#[derive(Default)]
pub struct MainSessions(RefCell<HashMap<ThreadId, ThreadId>>);

impl MainSessions {
    /// A subagent will be gone when the wake-up comes, so it calls for the session that began it.
    pub async fn promote(&self, services: &Services, caller: &mut Caller) {
        let Some(Route::OpenCode { service, thread }) = &mut caller.route else { return };
        let known = self.0.borrow().get(thread).cloned();
        let found = match known {
            Some(main) => Ok(main),
            None => async { main_of(&*services.get(service, &caller.env)?, thread).await }.await,
        };
        match found {
            Ok(main) => {
                let mut known = self.0.borrow_mut();
                if known.len() >= MOST_KNOWN {
                    known.clear();
                }
                if !caller.session.is_private() {
                    caller.session = SessionId::of_agent(Host::OpenCode, &main);
                }
                known.insert(std::mem::replace(thread, main.clone()), main);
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

async fn main_of(service: &Service, thread: &ThreadId) -> Result<ThreadId, Fault> {
    let mut thread = thread.clone();
    for _ in 0..DEEPEST {
        let Some(parent) = service.thread(&thread).await?.parent else { break };
        thread = parent;
    }
    Ok(thread)
}
