//! The calls that `setup` lets Claude Code and Codex make with no prompt, outside any sandbox.
//!
//! A host matches only the first words of a call. Whatever follows them is the agent's to choose, so
//! thatch itself keeps such a call to what those words promise. The same call with `--session` first
//! matches no rule, and so is for the host and its user to approve.

use std::fmt;

use super::Agent;
use crate::base::host::Host;
use crate::base::id::SessionId;
use crate::base::quote;
use crate::{Code, Error};

/// The words that begin each allowed call, after `thatch`.
pub const CALLS: [&str; 16] = [
    "watch create pr",
    "watch create branch",
    "watch create ci",
    "watch create time",
    "watch create all",
    "until pr",
    "until ci",
    "until time",
    "until all",
    "watch list",
    "watch show",
    "watch wait",
    "watch cancel",
    "inbox",
    "status",
    "session show",
];

/// Whether these arguments of `thatch` begin as an allowed call does.
pub fn covers(arguments: &[String]) -> bool {
    CALLS.iter().any(|call| {
        call.split(' ').enumerate().all(|(at, word)| arguments.get(at).is_some_and(|it| it == word))
    })
}

impl Agent {
    /// Whether its host may have let a call with these arguments through unasked.
    pub fn is_allowed(&self, arguments: &[String]) -> bool {
        matches!(self.host, Host::Claude | Host::Codex) && covers(arguments)
    }
}

/// Makes the error for an allowed call that asks to do `action`, which needs approval. The hint
/// gives the form, for `session`, that the host does not let through unasked.
pub fn refusal(action: impl fmt::Display, session: &SessionId) -> Error {
    let session = quote::shell_word(session.as_ref());
    Error::new(Code::Sandboxed, format!("a call that needs no approval cannot {action}"))
        .hint(format!("to ask for approval, begin the call with: thatch --session={session}"))
}
