//! Who is asking. Their world travels with each request.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::route::Route;
use super::{Agent, allowed};
use crate::base::environment::{Environment, OsText, Umask};
use crate::base::id::SessionId;
use crate::{Code, Error, Result, agent};

const CERTIFICATES: &str = "SSL_CERT_FILE";
const SESSION_VARIABLE: &str = "THATCH_SESSION";
/// Set by a script that waits for a session's wake-ups, and resumes a headless agent with each.
const LOOP_VARIABLE: &str = "THATCH_LOOP";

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
    /// Whether the call is one that its agent's host lets through with no prompt.
    #[serde(skip)]
    pub is_unasked: bool,
    /// The repository that it works on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<OsText>,
}

impl Caller {
    /// Works out who is calling. The session is the flag's, else the variable's, else the agent's,
    /// else `default`.
    pub fn of(flag: Option<SessionId>, agent: Option<Agent>, env: Environment) -> Result<Self> {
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

    /// Works out who is making an [`allowed`] call, which cannot choose its session.
    pub fn unasked(flag: Option<SessionId>, agent: Agent, env: Environment) -> Result<Self> {
        let caller = Self::of(None, Some(agent), env)?;
        // It could take another session's wake-ups, or give orders to its agent in a note.
        match flag.filter(|named| *named != caller.session) {
            Some(other) => Err(allowed::refusal("act for another session", &other)),
            None => Ok(Self { is_unasked: true, ..caller }),
        }
    }

    /// Whether a script waits for this session's wake-ups, and resumes its agent with each.
    pub fn is_in_loop(&self) -> bool {
        self.env.text(LOOP_VARIABLE).is_some_and(|value| value == "1")
            && self.env.text(SESSION_VARIABLE) == Some(self.session.to_string())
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
            return Ok(resolved.components().collect::<PathBuf>().into());
        }
        Err(Error::new(Code::CannotRun, "the caller's directory is not known, or was deleted")
            .hint("change to a directory that exists"))
    }
}
