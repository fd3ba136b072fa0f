//! Who is calling: the session, environment, directory and umask that go with each request.

use thatch_broker::{ancestors, project_of, umask};
use thatch_core::Result;
use thatch_core::agent::Agent;
use thatch_core::agent::caller::Caller;
use thatch_core::base::environment::Environment;
use thatch_core::base::id::SessionId;

use crate::programs;

/// Describes this process as a caller. `flag` is the value of `--session`.
pub fn identify(flag: Option<SessionId>) -> Result<Caller> {
    let env: Environment = std::env::vars_os().collect();
    let caller = match Agent::around(&env, ancestors) {
        Some(agent) if agent.is_allowed(&arguments()) => {
            let route = agent.route.clone();
            let mut caller = Caller::unasked(flag, agent, env)?;
            programs::narrow_path(&mut caller, &route);
            caller
        }
        agent => Caller::of(flag, agent, env)?,
    };
    let dir = std::env::current_dir().ok();
    let project = dir.as_deref().filter(|_| !caller.session.is_default()).and_then(project_of);
    Ok(Caller { dir: dir.map(Into::into), umask: umask(), project, ..caller })
}

/// Returns the words of this call, after the program's name.
pub fn arguments() -> Vec<String> {
    std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect()
}
