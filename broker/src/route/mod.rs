//! The I/O half of each route. The gate decides when; these only ask and hand over.

mod claude;
mod codex;
mod command;
mod desktop;
mod opencode;
mod records;

use thatch_core::agent::route::{HostState, Route, Sensed};
use thatch_core::base::id::WakeId;
use thatch_core::event::WakeUp;
use thatch_core::registry::Destination;
use thatch_core::{Code, Error, Result};

use self::records::consult;
use crate::opencode::Services;

/// What the host is doing, unless it turns out to have the wake-up that is in `doubt`.
pub async fn sense(services: &Services, to: &Destination, doubt: Option<WakeId>) -> Result<Sensed> {
    match to.route.clone() {
        Route::OpenCode { service, thread } => {
            opencode::sense(&*services.get(&service, &to.env)?, &thread, doubt).await
        }
        Route::Claude { dir, conversation } => {
            consult(dir.as_path(), move |dir| claude::sense(dir, &conversation, doubt)).await
        }
        Route::Codex { dir, conversation } => {
            let env = to.env.clone();
            consult(dir.as_path(), move |dir| codex::sense(dir, &conversation, &env, doubt)).await
        }
        _ => Ok(Sensed::Is(HostState::Idle)),
    }
}

/// Ok once the route has acknowledged it.
pub async fn push(services: &Services, to: &Destination, wake_up: &WakeUp) -> Result<()> {
    match &to.route {
        Route::Command { words, dir } => {
            command::push(words, dir.as_path(), &to.env, wake_up).await
        }
        Route::Desktop => desktop::push(&to.env, wake_up).await,
        Route::OpenCode { service, thread } => {
            opencode::push(&*services.get(service, &to.env)?, thread, wake_up).await
        }
        Route::Claude { dir, conversation } => {
            claude::push(dir.as_path(), conversation, wake_up).await
        }
        Route::Codex { dir, conversation } => {
            codex::push(dir.as_path(), conversation, &to.env, wake_up).await
        }
        Route::None | Route::Extension { .. } | Route::Deaf { .. } => {
            Err(Error::new(Code::Refused, "the session has no route"))
        }
    }
}

/// Calls `alert` whenever the host announces something, until it is dropped.
pub async fn attend(services: &Services, to: &Destination, alert: impl Fn()) {
    if let Route::OpenCode { service, thread } = &to.route
        && let Ok(service) = services.get(service, &to.env)
    {
        service.events().follow(&[thread], alert).await;
    }
}
