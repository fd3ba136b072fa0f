//! Starting OpenCode's service again when it stops while a client waits for a run. The service
//! resumes its runs by itself, and without it they would be waited for in vain.

use std::rc::Rc;
use std::time::Duration;

use thatch_core::delegation::query;
use thatch_core::opencode::locator::Locator;
use tokio::task::spawn_local;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::requests::dispatch::Dispatch;

/// How long a service that has stopped is left alone, since somebody may be restarting it.
const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);

impl Dispatch<'_> {
    /// Keeps the caller's service running until the result is dropped, if its session has runs in
    /// flight.
    pub fn keep_opencode_running(&self) -> Option<AbortOnDropHandle<()>> {
        let (hub, caller) = (self.hub, &self.caller);
        if !hub.read(|registry| query::has_runs_in_flight(registry, &caller.session)) {
            return None;
        }
        // A service that `OPENCODE_URL` names is never started.
        let locator = Locator::of(&caller.env).ok().filter(|locator| locator.url.is_none())?;
        let service = hub.fetchers.opencode.get(&locator, &caller.env).ok()?;
        let env = Rc::new(caller.env.clone());
        Some(AbortOnDropHandle::new(spawn_local(async move {
            let events = service.events();
            loop {
                let (service, env) = (Rc::clone(&service), Rc::clone(&env));
                // A task of its own, so that the end of the wait does not kill a start half-way.
                let started = spawn_local(async move { service.ensure_running(&env).await }).await;
                if matches!(started, Ok(Ok(()))) {
                    events.disconnected().await;
                    sleep(PAUSE).await;
                } else {
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            }
        })))
    }
}
