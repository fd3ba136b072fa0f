//! The I/O half of each route. The gate decides when; these only ask and hand over.

mod claude;
mod codex;
mod command;
mod desktop;
mod opencode;
mod records;

use thatch_core::agent::route::{HostReply, HostState, Route};
use thatch_core::base::id::WakeId;
use thatch_core::event::WakeUp;
use thatch_core::registry::Destination;
use thatch_core::{Code, Error, Result};

pub use self::codex::workspace as codex_workspace;
use self::records::read_records;
use crate::opencode::Services;

/// Asks the host what it is doing, unless it turns out to have the `unconfirmed` wake-up.
pub async fn check(
    services: &Services,
    to: &Destination,
    unconfirmed: Option<WakeId>,
) -> Result<HostReply> {
    match to.route.clone() {
        Route::OpenCode { service, thread } => {
            opencode::check(&*services.get(&service, &to.env)?, &thread, unconfirmed).await
        }
        Route::Claude { dir, conversation } => {
            read_records(dir.as_path(), move |dir| claude::check(dir, &conversation, unconfirmed))
                .await
        }
        Route::Codex { dir, conversation } => {
            let env = to.env.clone();
            read_records(dir.as_path(), move |dir| {
                codex::check(dir, &conversation, &env, unconfirmed)
            })
            .await
        }
        Route::Command { .. } | Route::Desktop => Ok(HostReply::State(HostState::Idle)),
        Route::None | Route::Extension { .. } | Route::Unwakeable { .. } => Err(no_route()),
    }
}

/// Fails if the route could not deliver, as far as that can be told without waking the session.
pub async fn verify(to: &Destination) -> Result<()> {
    match &to.route {
        Route::Command { words, dir } => command::verify(words, dir.as_path(), &to.env).await,
        Route::Desktop => desktop::verify(&to.env).await,
        // An agent's own route is checked with each watch that it leaves.
        Route::OpenCode { .. } | Route::Claude { .. } | Route::Codex { .. } => Ok(()),
        Route::None | Route::Extension { .. } | Route::Unwakeable { .. } => Ok(()),
    }
}

/// Delivers the wake-up, and succeeds once the route has acknowledged it.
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
        Route::None | Route::Extension { .. } | Route::Unwakeable { .. } => Err(no_route()),
    }
}

/// Calls `on_change` whenever the host announces something, until it is dropped.
pub async fn subscribe(services: &Services, to: &Destination, on_change: impl Fn()) {
    match &to.route {
        Route::OpenCode { service, thread } => {
            if let Ok(service) = services.get(service, &to.env) {
                service.events().subscribe(&[thread], on_change).await;
            }
        }
        Route::Command { .. } | Route::Desktop | Route::Claude { .. } | Route::Codex { .. } => {}
        Route::None | Route::Extension { .. } | Route::Unwakeable { .. } => {}
    }
}

fn no_route() -> Error {
    Error::new(Code::Refused, "the session has no route")
}
