//! How a wake-up reaches its session when nobody is blocked waiting for it.

pub mod claude;
pub mod codex;
pub mod opencode;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::command_line::CommandLine;
use crate::base::environment::OsText;
use crate::base::host::Host;
use crate::base::id::{Conversation, ThreadId};
use crate::base::quote;
use crate::opencode::locator::Locator;
use crate::{Code, Error};

/// It is journalled, so it holds no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Route {
    /// Wake-ups stay in the inbox.
    #[default]
    None,
    Command {
        words: CommandLine,
        #[serde(default)]
        dir: OsText,
    },
    Desktop,
    OpenCode {
        service: Locator,
        thread: ThreadId,
    },
    Claude {
        dir: OsText,
        conversation: Conversation,
    },
    Codex {
        dir: OsText,
        conversation: Conversation,
    },
    /// A host with no way in but a relay, which thatch's extension runs.
    Extension {
        host: Host,
    },
    /// A host in a mode that cannot be woken.
    Deaf {
        reason: String,
    },
}

impl Route {
    /// Whether the host can be asked what it is doing. Otherwise `session state` has to say.
    pub(crate) fn is_sensed(&self) -> bool {
        matches!(self, Self::OpenCode { .. } | Self::Claude { .. } | Self::Codex { .. })
    }

    /// Whether the broker can deliver by it, with no relay.
    pub(crate) fn is_direct(&self) -> bool {
        self.is_sensed() || matches!(self, Self::Command { .. } | Self::Desktop)
    }

    /// Whether a push depends on its caller's variables, which then have to be kept.
    pub(crate) fn uses_environment(&self) -> bool {
        match self {
            Self::Command { .. } | Self::Desktop | Self::Codex { .. } => true,
            Self::OpenCode { service, .. } => service.password_from_caller,
            Self::None | Self::Claude { .. } | Self::Extension { .. } | Self::Deaf { .. } => false,
        }
    }

    /// Whether the host announces changes, such as that the session was deleted.
    pub(crate) fn is_announced(&self) -> bool {
        matches!(self, Self::OpenCode { .. })
    }

    /// Why an agent cannot be woken by it, with no relay.
    pub(crate) fn obstacle(&self) -> Option<Error> {
        match self {
            Self::Deaf { reason } => Some(Error::new(Code::Refused, reason)),
            Self::Extension { host } => {
                Some(gone(format!("thatch's extension is not running in {host}")).hint(format!(
                    "it needs thatch setup {}, and a session that stays open, unlike print mode",
                    host.word()
                )))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None | Self::Deaf { .. } => f.write_str("none"),
            // Its arguments and assignments may hold a secret.
            Self::Command { words, .. } => {
                let first = words.first_word();
                match first.split_whitespace().next().filter(|word| !word.contains('=')) {
                    Some(program) => write!(f, "the command {}", quote::name(program)),
                    None => f.write_str("a command"),
                }
            }
            Self::Desktop => f.write_str("a desktop notification"),
            Self::OpenCode { .. } => f.write_str("OpenCode's service"),
            Self::Claude { .. } => f.write_str("Claude Code's inbox"),
            Self::Codex { .. } => f.write_str("codex queue"),
            Self::Extension { host } => write!(f, "{host}'s extension"),
        }
    }
}

/// What a session is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostState {
    #[default]
    Idle,
    Busy,
    Compacting,
    /// A person stopped its last turn, and has not had another.
    Aborted,
}

impl fmt::Display for HostState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a host says when it is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sensed {
    Is(HostState),
    /// It already has the wake-up that was in doubt.
    Received,
    /// The session will never be back.
    Deleted,
}

/// Nobody has the session open. Only this kind of failure is evidence of its death.
pub fn gone(cause: impl fmt::Display) -> Error {
    Error::new(Code::NotFound, cause)
}

/// The rows of a host's log that can be read, newest first.
fn newest_first<'a, Row: Deserialize<'a>>(log: &'a str) -> impl Iterator<Item = Row> {
    log.lines().rev().filter_map(|line| serde_json::from_str(line).ok())
}
