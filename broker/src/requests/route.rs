//! Choosing a session's route, and testing it.

use std::sync::Arc;

use thatch_core::Result;
use thatch_core::agent::route::Route;
use thatch_core::protocol::reply::{Reach, SessionView};
use thatch_core::registry::{Destination, RouteTest};

use super::dispatch::Dispatch;
use crate::route;

impl Dispatch<'_> {
    /// Sets the session's route, unless it could not deliver. Then the earlier route stays.
    pub async fn choose_route(&self, mut chosen: Option<Route>) -> Result<SessionView> {
        let Self { hub, caller, .. } = self;
        if let Some(chosen) = &mut chosen {
            chosen.prepare(caller)?;
            let (session, env) = (caller.session.clone(), Arc::new(caller.env.clone()));
            route::verify(&Destination { session, route: chosen.clone(), env }).await?;
        }
        hub.transact(|registry| {
            registry.choose_route(caller, chosen)?;
            Ok(registry.session(&caller.session))
        })
    }

    /// Sends a test wake-up, and fails as its delivery does.
    pub async fn test_route(&self) -> Result<Reach> {
        let RouteTest { reach, push } =
            self.hub.transact(|registry| registry.test_route(&self.caller))?;
        if let Some((to, wake_up)) = push {
            route::push(&self.hub.fetchers.opencode, &to, &wake_up).await?;
        }
        Ok(reach)
    }

    /// Fails if the route that the session chose could not deliver now.
    pub async fn verify_route(&self) -> Result<()> {
        match self.hub.read(|registry| registry.chosen_destination(&self.caller.session)) {
            Some(to) => route::verify(&to).await,
            None => Ok(()),
        }
    }
}
