//! Telling a caller that a sandbox keeps it from the broker.

use rustix::io::Errno;
use thatch_broker::{Home, ancestors};
use thatch_core::agent::{Agent, allowed};
use thatch_core::base::host::Host;
use thatch_core::{Code, Error, Result};

use crate::caller::arguments;

const ALONE: &str = "call thatch alone, by that name, with no variable, pipe, redirection or &&";

/// Fails if a sandbox would refuse the socket of a broker that this process started.
///
/// macOS consults its sandbox only about a socket that exists, so failing to find a broker there
/// shows nothing. Any other failure is left for the broker to report.
pub fn check_before_start(home: &Home) -> Result<()> {
    let is_refusal = |cause| Errno::from_io_error(&cause) == Some(Errno::PERM);
    if cfg!(target_os = "macos") && home.try_socket().is_err_and(is_refusal) {
        return Err(refusal());
    }
    Ok(())
}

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
