//! Who is asking. Their world travels with each request.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Agent;
use super::route::Route;
use crate::base::environment::{Environment, OsText, Umask};
use crate::base::id::SessionId;
use crate::{Code, Error, Result, agent};

const CERTIFICATES: &str = "SSL_CERT_FILE";
const SESSION_VARIABLE: &str = "THATCH_SESSION";
/// Set in Codex's sandbox. It stays set when a rule lets the call out of the sandbox.
const CODEX_SANDBOX: &str = "CODEX_SANDBOX_NETWORK_DISABLED";

/// The session, directory and environment that a request comes from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    pub session: SessionId,
    pub dir: Option<OsText>,
    pub env: Environment,
    pub umask: Umask,
    /// How the session can be woken, if an agent is calling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<Route>,
    /// Whether an agent is calling, even for another session than its own.
    #[serde(skip)]
    pub is_agent: bool,
    /// The repository that it works on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<OsText>,
}

impl Caller {
    /// Works out who is calling. The session is the flag's, else the variable's, else the agent's,
    /// else `default`.
    pub fn of(flag: Option<SessionId>, agent: Option<Agent>, env: Environment) -> Result<Self> {
        let is_own =
            |session: &SessionId| agent.as_ref().is_some_and(|agent| agent.session == *session);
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
            return Err(Error::new(
                Code::Usage,
                format!("session {session} belongs to one command"),
            )
            .hint("end that command to end its watch"));
        }
        let is_agent = agent.is_some();
        let route = agent.filter(|agent| agent.session == session).map(|agent| agent.route);
        Ok(Self { session, env, route, is_agent, ..Self::default() })
    }

    /// Makes its environment one that a watch's commands may inherit: with its umask, and without
    /// the variables that name an agent.
    pub fn with_inheritable_env(mut self) -> Self {
        if self.env.iter().any(|(name, _)| agent::is_variable(name)) {
            self.env = self.env.without(agent::is_variable);
        }
        self.env.umask = self.umask;
        self
    }

    /// Makes a relative `SSL_CERT_FILE` absolute, since the broker reads it from another directory.
    pub(crate) fn resolve_certificates(&mut self) -> Result<()> {
        if let Some(path) = self.env.get(CERTIFICATES) {
            self.env = self.env.with(CERTIFICATES, self.resolve(&path.into())?.as_os_str());
        }
        Ok(())
    }

    /// Makes a path absolute, as the caller means it. An empty one is the caller's directory.
    pub fn resolve(&self, dir: &OsText) -> Result<OsText> {
        let base = self.dir.as_ref().map(OsText::as_path);
        let resolved: PathBuf = base.into_iter().chain([dir.as_path()]).collect();
        if resolved.is_absolute() {
            return Ok(resolved.components().as_path().into());
        }
        Err(Error::new(Code::CannotRun, "the caller's directory is not known, or was deleted")
            .hint("change to a directory that exists"))
    }
}
