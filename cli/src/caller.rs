//! Who is calling, and from what world.

use thatch_broker::{ancestors, project_of, umask};
use thatch_core::agent::Agent;
use thatch_core::environment::Environment;
use thatch_core::id::SessionId;
use thatch_core::protocol::request::Caller;
use thatch_core::{Code, Error, Result};

const SESSION_VARIABLE: &str = "THATCH_SESSION";
/// It stays set when a rule lets the call out of the sandbox.
const CODEX_SANDBOX: &str = "CODEX_SANDBOX_NETWORK_DISABLED";

/// The session is the flag's, else the variable's, else the nearest agent's, else `default`.
pub fn identify(flag: Option<SessionId>) -> Result<Caller> {
    let env: Environment = std::env::vars_os().collect();
    let agent = Agent::around(&env, ancestors);
    let is_own = |session: &SessionId| agent.as_ref().is_some_and(|it| it.session == *session);
    // A note left in another session could give orders to an agent outside the sandbox.
    if env.get(CODEX_SANDBOX).is_some() && flag.as_ref().is_some_and(|named| !is_own(named)) {
        return Err(Error::new(
            Code::Sandboxed,
            "a sandboxed agent cannot act for another session",
        )
        .hint("leave out --session"));
    }
    let session = match (flag, env.text(SESSION_VARIABLE)) {
        (Some(session), _) => session,
        (None, Some(name)) => name
            .parse()
            .map_err(|cause| Error::new(Code::Usage, format!("{SESSION_VARIABLE}: {cause}")))?,
        (None, None) => agent.as_ref().map(|agent| agent.session.clone()).unwrap_or_default(),
    };
    if session.is_private() {
        return Err(Error::new(Code::Usage, format!("session {session} belongs to one command"))
            .hint("end that command to end its watch"));
    }
    let is_agent = agent.is_some();
    let route = agent.filter(|agent| agent.session == session).map(|agent| agent.route);
    let dir = std::env::current_dir().ok();
    let project = dir.as_deref().filter(|_| !session.is_default()).and_then(project_of);
    Ok(Caller { session, dir: dir.map(Into::into), env, umask: umask(), route, is_agent, project })
}
