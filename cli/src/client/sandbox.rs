//! The error for a call that a sandbox keeps from the broker.

use thatch_broker::ancestors;
use thatch_core::agent::{Agent, allowed};
use thatch_core::base::host::Host;
use thatch_core::{Code, Error};

use crate::caller::arguments;

const ALONE: &str = "call thatch alone, by that name, with no variable, pipe, redirection or &&";

/// Makes the error, with a hint that fits this call and its agent.
pub fn refusal() -> Error {
    let host = Agent::around(&std::env::vars_os().collect(), ancestors).map(|agent| agent.host);
    let hint = match host {
        Some(Host::Claude | Host::Codex) if !allowed::covers(&arguments()) => {
            "this call could act outside the sandbox, so it needs the user's approval to run there"
                .to_owned()
        }
        Some(Host::Claude) => format!(
            "{ALONE}. If you did, run it again outside the sandbox, or ask the user to add the \
             sandbox.excludedCommands setting that thatch setup claude prints"
        ),
        Some(Host::Codex) => {
            format!(
                "{ALONE}, and quote any word with # or ~. If you did, ask the user to run thatch \
                 setup codex and restart Codex"
            )
        }
        _ => "run thatch outside the sandbox; to allow the socket would let any command out"
            .to_owned(),
    };
    Error::new(Code::Sandboxed, "a sandbox refuses the broker's socket").hint(hint)
}
