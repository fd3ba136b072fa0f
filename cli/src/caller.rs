//! Who is calling, and from what world.

use thatch_broker::umask;
use thatch_core::environment::Environment;
use thatch_core::id::SessionId;
use thatch_core::protocol::request::Caller;
use thatch_core::{Code, Error, Result};

const SESSION_VARIABLE: &str = "THATCH_SESSION";

/// The session is the flag's, else the variable's, else `default`.
pub fn identify(flag: Option<SessionId>) -> Result<Caller> {
    let env: Environment = std::env::vars_os().collect();
    let session = match (flag, env.text(SESSION_VARIABLE)) {
        (Some(session), _) => session,
        (None, Some(name)) => name
            .parse()
            .map_err(|cause| Error::new(Code::Usage, format!("{SESSION_VARIABLE}: {cause}")))?,
        (None, None) => SessionId::default(),
    };
    if session.is_private() {
        return Err(Error::new(Code::Usage, format!("session {session} belongs to one command"))
            .hint("end that command to end its watch"));
    }
    Ok(Caller { session, dir: std::env::current_dir().ok().map(Into::into), env, umask: umask() })
}
