//! How a wake-up reaches its session when nobody is blocked waiting for it.

pub mod claude;
pub mod codex;
pub mod opencode;

use std::fmt;

use serde::{Deserialize, Serialize};

use super::caller::Caller;
use crate::base::command_line::CommandLine;
use crate::base::environment::OsText;
use crate::base::host::Host;
use crate::base::id::{Conversation, ThreadId};
use crate::base::quote;
use crate::opencode::locator::Locator;
use crate::{Code, Error, Result};

/// A way to wake a session. It is saved in the journal, so it holds no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Route {
    /// Wake-ups stay in the inbox.
    #[default]
    None,
    /// A command of the user's, which gets the wake-up on stdin.
    Command {
        words: CommandLine,
        #[serde(default)]
        dir: OsText,
    },
    /// A desktop notification.
    Desktop,
    /// OpenCode 2's service.
    OpenCode { service: Locator, thread: ThreadId },
    /// The inbox socket of the Claude Code whose settings are in `dir`.
    Claude { dir: OsText, conversation: Conversation },
    /// The queue of the Codex whose settings are in `dir`.
    Codex { dir: OsText, conversation: Conversation },
    /// A host that can only be woken by thatch's extension, which runs `session relay`.
    Extension { host: Host },
    /// A host in a mode that cannot be woken.
    #[serde(rename = "deaf")]
    Unwakeable { reason: String },
}

/// What the broker can do by a route.
#[derive(PartialEq, PartialOrd)]
enum Access {
    /// Nothing by itself. A relay may still deliver.
    None,
    /// Push a wake-up. `session state` has to say when the session is idle.
    Push,
    /// Also ask the host what it is doing.
    Check,
    /// Also subscribe to the host's changes, such as that the session was deleted.
    Subscribe,
}

impl Route {
    fn access(&self) -> Access {
        match self {
            Self::None | Self::Extension { .. } | Self::Unwakeable { .. } => Access::None,
            Self::Command { .. } | Self::Desktop => Access::Push,
            Self::Claude { .. } | Self::Codex { .. } => Access::Check,
            Self::OpenCode { .. } => Access::Subscribe,
        }
    }

    /// Whether the broker can deliver by it, with no relay.
    pub(crate) fn is_direct(&self) -> bool {
        self.access() >= Access::Push
    }

    /// Whether the host can be asked what it is doing.
    pub(crate) fn can_be_checked(&self) -> bool {
        self.access() >= Access::Check
    }

    /// Whether the host announces its changes.
    pub(crate) fn announces_changes(&self) -> bool {
        self.access() >= Access::Subscribe
    }

    /// Whether it is a command of the user's, of which thatch knows nothing but the exit code.
    pub(crate) fn runs_users_command(&self) -> bool {
        matches!(self, Self::Command { .. })
    }

    /// Whether a push can succeed and show nothing. macOS drops a notification that the user has not
    /// allowed, and does not tell its sender.
    pub fn can_fail_silently(&self) -> bool {
        cfg!(target_os = "macos") && matches!(self, Self::Desktop)
    }

    /// Checks a route that a client sent, and resolves its directory.
    pub fn prepare(&mut self, caller: &Caller) -> Result<()> {
        if let Self::Command { words, dir } = self {
            words.check()?;
            *dir = caller.resolve(dir)?;
        }
        Ok(())
    }

    /// Whether a push depends on its caller's variables, which then have to be kept.
    pub(crate) fn uses_environment(&self) -> bool {
        match self {
            Self::Command { .. } | Self::Desktop | Self::Codex { .. } => true,
            Self::OpenCode { service, .. } => service.password_from_caller,
            Self::None | Self::Claude { .. } | Self::Extension { .. } | Self::Unwakeable { .. } => {
                false
            }
        }
    }

    /// Says why an agent cannot be woken by it unless a relay runs, if that is so.
    pub(crate) fn obstacle(&self) -> Option<Error> {
        match self {
            Self::Unwakeable { reason } => Some(Error::new(Code::Refused, reason)),
            Self::Extension { host } => {
                Some(gone(format!("thatch's extension is not running in {host}")).hint(format!(
                    "it needs thatch setup {}, and a session that stays open, unlike print mode",
                    host.word()
                )))
            }
            Self::None | Self::Command { .. } | Self::Desktop => None,
            Self::OpenCode { .. } | Self::Claude { .. } | Self::Codex { .. } => None,
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None | Self::Unwakeable { .. } => f.write_str("none"),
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
            Self::Codex { .. } => f.write_str("Codex's queue"),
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
    /// It is summarising its context.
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
pub enum HostReply {
    State(HostState),
    /// It already has the wake-up whose push was not confirmed.
    Received,
    /// The session will never be back.
    Deleted,
}

/// Makes the error for a session that nobody has open. Only this kind of failure counts towards its
/// death.
pub fn gone(cause: impl fmt::Display) -> Error {
    Error::new(Code::NotFound, cause)
}

/// Parses the rows of a host's log, newest first, and skips those that cannot be read.
fn newest_first<'a, Row: Deserialize<'a>>(log: &'a str) -> impl Iterator<Item = Row> {
    log.lines().rev().filter_map(|line| serde_json::from_str(line).ok())
}
