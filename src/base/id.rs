//! The ids of watches, sessions, threads and events. Every id that a user can type is validated
//! here, when it is parsed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::host::Host;
use super::quote;
use crate::{Code, Error, Result};

/// Defines a string id that is trimmed and validated when it is parsed or deserialised. `$expected`
/// completes the error message "... is not".
macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident, $expected:literal, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                let text = text.trim();
                if $is_valid(text) {
                    return Ok(Self(text.to_owned()));
                }
                let text = $crate::base::quote::name(text);
                Err($crate::Error::new($crate::Code::Usage, format!("{text} is not {}", $expected)))
            }
        }

        impl TryFrom<String> for $name {
            type Error = $crate::Error;

            fn try_from(text: String) -> $crate::Result<Self> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}
pub(crate) use text_id;

const MAX_ID_BYTES: usize = 200;

/// Returns whether `text` is short and has only letters, digits, `_` and `-`. Such a word is safe
/// in a URL's path and on a command line.
fn is_word(text: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

text_id!(
    /// The id of a watch.
    WatchId,
    "a watch id such as watch_k3x9q2ab",
    is_word
);
text_id!(
    /// The name of a session, which is whoever is owed wake-ups.
    SessionId,
    "a session name: one line of at most 200 bytes",
    |text: &str| (1..=MAX_ID_BYTES).contains(&text.len()) && quote::is_plain(text)
);
text_id!(
    /// The id of a thread, which OpenCode calls a session.
    ThreadId,
    "a thread id, which starts with ses_",
    |text: &str| is_word(text) && text.starts_with("ses")
);
text_id!(
    /// The id of an agent's conversation, as the program that runs the agent gives it.
    Conversation,
    "a conversation's id",
    |text: &str| is_word(text) && text.len() < MAX_ID_BYTES / 2
);
text_id!(
    /// The id of a wake-up, which is a batch of events. The same events always get the same id.
    WakeId,
    "a wake-up's id, which starts with wake_",
    is_word
);
text_id!(
    /// The id of a permission request or a form that a thread has open.
    AskId,
    "an ask id, which starts with per_ or frm_",
    is_word
);
text_id!(
    /// The id of a message in a thread. Other clients of OpenCode choose these too, so any text is
    /// valid.
    MessageId,
    "a message id",
    |text: &str| !text.is_empty()
);

fn random_word(random: &mut fastrand::Rng, length: usize) -> String {
    (0..length).map(|_| random.digit(36)).collect()
}

impl WatchId {
    /// Returns a few characters of it, which commands take in its place.
    pub fn short(&self) -> &str {
        self.0.get("watch_".len().."watch_".len() + 4).unwrap_or(&self.0)
    }

    pub(crate) fn random(random: &mut fastrand::Rng) -> Self {
        Self(format!("watch_{}", random_word(random, 8)))
    }
}

impl ThreadId {
    /// Returns whether the id is shorter than those that OpenCode makes, and so may be a prefix.
    pub fn may_be_partial(&self) -> bool {
        self.0.len() < "ses_".len() + 26
    }

    pub(crate) fn random(random: &mut fastrand::Rng) -> Self {
        Self(format!("ses_thatch{}", random_word(random, 20)))
    }
}

impl MessageId {
    const OWN: &str = "msg_thatch_";
    const STEER: &str = "msg_thatch_steer_";

    /// Returns whether thatch sent the message. Such an id is safe in a URL.
    pub fn is_own(&self) -> bool {
        self.0.starts_with(Self::OWN) && is_word(&self.0)
    }

    /// Returns whether thatch sent the message to join a run in progress, and not to begin one.
    pub(crate) fn is_steer(&self) -> bool {
        self.0.starts_with(Self::STEER)
    }

    /// Returns the id of the message that carries a wake-up. It is the same on every attempt, so
    /// that OpenCode accepts the message only once.
    pub fn of_wake_up(id: &WakeId) -> Self {
        Self(format!("msg_{id}"))
    }

    /// Makes the id of a message that joins a run in progress.
    pub(crate) fn random_steer(random: &mut fastrand::Rng) -> Self {
        Self(format!("{}{}", Self::STEER, random_word(random, 20)))
    }

    pub(crate) fn random(random: &mut fastrand::Rng) -> Self {
        Self(format!("{}{}", Self::OWN, random_word(random, 20)))
    }
}

impl SessionId {
    const DEFAULT: &str = "default";
    const TRANSIENT: &str = "@until.";
    const JOURNALLED: &str = "@run.";

    /// Returns the private session of `watch`, which belongs to one command and ends with it. It is
    /// saved in the journal only if `journalled` is set.
    pub(crate) fn private(watch: &WatchId, journalled: bool) -> Self {
        Self(format!("{}{watch}", if journalled { Self::JOURNALLED } else { Self::TRANSIENT }))
    }

    /// Returns the one watch of a private session, or `None` for any other session.
    pub(crate) fn private_watch(&self) -> Option<WatchId> {
        self.0.strip_prefix(Self::TRANSIENT).or(self.0.strip_prefix(Self::JOURNALLED))?.parse().ok()
    }

    /// Returns the session of an agent's conversation, which is named `HOST:CONVERSATION`.
    pub fn of_agent(host: Host, conversation: &impl fmt::Display) -> Self {
        Self(format!("{}:{conversation}", host.word()))
    }

    /// Returns whether the session is that of an agent's conversation.
    pub fn is_agent(&self) -> bool {
        let prefix = self.0.split_once(':').map(|(prefix, _)| prefix);
        Host::ALL.iter().any(|host| prefix == Some(host.word()))
    }

    /// Returns whether this is the default session, which unrelated scripts share.
    pub fn is_default(&self) -> bool {
        self.0 == Self::DEFAULT
    }

    /// Returns whether the session belongs to a single command.
    pub fn is_private(&self) -> bool {
        !self.is_journalled() || self.0.starts_with(Self::JOURNALLED)
    }

    /// Returns whether the session's watches and events are saved in the journal.
    pub fn is_journalled(&self) -> bool {
        !self.0.starts_with(Self::TRANSIENT)
    }

    /// Returns `thatch ARGUMENTS` as this session has to type it, with `--session` if that is
    /// needed.
    pub fn command(&self, arguments: impl fmt::Display) -> String {
        if self.is_default() || self.is_private() || self.is_agent() {
            return format!("thatch {arguments}");
        }
        // An agent may name another session only in this place.
        format!("thatch --session={} {arguments}", quote::shell_word(&self.0))
    }
}

impl Default for SessionId {
    fn default() -> Self {
        Self(Self::DEFAULT.to_owned())
    }
}

/// The id of an event. Later events have greater ids, also across restarts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct EventId(u64);

impl EventId {
    /// Returns the id that follows this one. Ids also grow with the clock, so that they do not
    /// repeat those of a journal that was deleted.
    pub(crate) fn next(self, now: crate::base::time::Time) -> Self {
        Self(self.0.saturating_add(1).max(now.unix_millis() << 8))
    }

    /// Returns the id of the wake-up that has `count` events, of which this one is the newest. Its
    /// events' `adoptions` are part of it, since OpenCode refuses an id that another session has.
    pub(crate) fn wake_id(self, count: usize, adoptions: usize) -> WakeId {
        let adoptions = if adoptions > 0 { format!("_{adoptions}") } else { String::new() };
        WakeId(format!("wake_{:x}_{count}{adoptions}", self.0))
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "evt_{:x}", self.0)
    }
}

impl From<EventId> for String {
    fn from(id: EventId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for EventId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let number = text.strip_prefix("evt_").and_then(|hex| u64::from_str_radix(hex, 16).ok());
        let unreadable = || format!("{} is not an event id", quote::name(&text));
        number.map(Self).ok_or_else(|| Error::new(Code::Usage, unreadable()))
    }
}

/// The id of a fan-out, which is a group of runs that were started together. No number is used
/// twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FanId(pub u32);

impl fmt::Display for FanId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fan_{}", self.0)
    }
}

impl From<FanId> for String {
    fn from(id: FanId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for FanId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let number = text.trim().strip_prefix("fan_").and_then(|digits| digits.parse().ok());
        let unreadable = || format!("{} is not a fan-out id such as fan_1", quote::name(&text));
        number.map(Self).ok_or_else(|| Error::new(Code::Usage, unreadable()))
    }
}

/// The id of work that was delegated to OpenCode, and that can be waited for or stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DelegationId {
    Thread(ThreadId),
    Fan(FanId),
}

impl DelegationId {
    pub fn thread(&self) -> Option<&ThreadId> {
        if let Self::Thread(thread) = self { Some(thread) } else { None }
    }

    pub(crate) fn thread_mut(&mut self) -> Option<&mut ThreadId> {
        if let Self::Thread(thread) = self { Some(thread) } else { None }
    }
}

impl From<&ThreadId> for DelegationId {
    fn from(thread: &ThreadId) -> Self {
        Self::Thread(thread.clone())
    }
}

impl fmt::Display for DelegationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thread(thread) => thread.fmt(f),
            Self::Fan(fan) => fan.fmt(f),
        }
    }
}

impl From<DelegationId> for String {
    fn from(id: DelegationId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for DelegationId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        if text.trim().starts_with("fan") {
            text.try_into().map(Self::Fan)
        } else {
            text.try_into().map(Self::Thread)
        }
    }
}

impl std::str::FromStr for DelegationId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.to_owned().try_into()
    }
}

/// The id of an environment in the journal. It is random, since a hash of the variables would let a
/// secret be guessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EnvironmentId(u64);

impl EnvironmentId {
    pub fn random(random: &mut fastrand::Rng) -> Self {
        Self(random.u64(..))
    }
}

impl fmt::Display for EnvironmentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The id of one client's connection to the broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub(crate) u64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_id_loses_its_white_space() {
        assert_eq!(" watch_ab12\r\n".parse::<WatchId>().unwrap().as_str(), "watch_ab12");
    }

    #[test]
    fn a_thread_id_cannot_reach_another_path() {
        for text in ["", "abc", "ses_1/../active", "ses_1?limit=1", "ses 1"] {
            assert_eq!(text.parse::<ThreadId>().unwrap_err().code, Code::Usage, "{text}");
        }
    }

    #[test]
    fn a_suggested_command_keeps_the_session_one_word() {
        let session: SessionId = "my $(build)".parse().unwrap();
        assert_eq!(session.command("inbox"), "thatch --session='my $(build)' inbox");
        assert_eq!(SessionId::default().command("inbox"), "thatch inbox");
    }
}
