//! Who is calling: the session, environment, directory and umask that go with each request.

use thatch_broker::{ancestors, project_of, umask};
use thatch_core::Result;
use thatch_core::agent::Agent;
use thatch_core::agent::caller::Caller;
use thatch_core::base::environment::Environment;
use thatch_core::base::id::SessionId;

/// Describes this process as a caller. `flag` is the value of `--session`.
pub fn identify(flag: Option<SessionId>) -> Result<Caller> {
    let env: Environment = std::env::vars_os().collect();
    let caller = Caller::of(flag, Agent::around(&env, ancestors), env)?;
    let dir = std::env::current_dir().ok();
    let project = dir.as_deref().filter(|_| !caller.session.is_default()).and_then(project_of);
    Ok(Caller { dir: dir.map(Into::into), umask: umask(), project, ..caller })
}
