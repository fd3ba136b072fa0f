//! What Claude Code is doing, from its list of open sessions and a transcript.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{HostState, newest_first};
use crate::base::id::Conversation;
use crate::base::time::{Period, Time};
use crate::{Code, Error, Result};

/// The transcript is written a little after the status.
const TRANSCRIPT_LAG: Period = Period::seconds(1);

/// An open session, as a file in Claude Code's `sessions` directory describes it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Open {
    pub pid: i32,
    pub session_id: Conversation,
    pub messaging_socket_path: Option<PathBuf>,
    #[serde(default)]
    status: String,
    #[serde(default)]
    status_updated_at: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    subtype: String,
    is_sidechain: bool,
    /// Only a row that starts a turn has one.
    prompt_source: Option<String>,
    permission_mode: Option<String>,
    message: Value,
}

impl Open {
    /// Says what the session is doing, given the end of its transcript.
    pub fn state(&self, transcript: &str, now: Time) -> Result<HostState> {
        let unwakeable = |cause| {
            Error::new(Code::Refused, cause).hint("thatch setup claude installs a plugin that can")
        };
        if self.messaging_socket_path.is_none() {
            return Err(unwakeable("this Claude Code has no inbox"));
        }
        let mode = newest_first(transcript).find_map(|row: Row| row.permission_mode);
        if mode.as_deref() == Some("bypassPermissions") {
            return Err(unwakeable("in bypass mode, Claude Code's inbox lets no message through"));
        }
        // With `shell`, only a background command is running.
        if !matches!(self.status.as_str(), "idle" | "shell") {
            return Ok(HostState::Busy);
        }
        let is_written = now >= Time::from_unix_millis(self.status_updated_at) + TRANSCRIPT_LAG;
        Ok(match newest_first(transcript).find_map(Row::finishes_turn) {
            Some(true) | None => HostState::Idle,
            Some(false) if is_written => HostState::Aborted,
            Some(false) => HostState::Busy,
        })
    }
}

impl Row {
    /// Whether the row finishes a turn, if it says anything of that. Escape before the first word
    /// of an answer leaves no mark but the missing answer.
    fn finishes_turn(self) -> Option<bool> {
        let text = self.message["content"][0]["text"].as_str().unwrap_or_default();
        match self.kind.as_str() {
            _ if self.is_sidechain => None,
            "system" if self.subtype == "turn_duration" => Some(true),
            "assistant" => Some(self.message["stop_reason"] != "tool_use"),
            "user" if self.prompt_source.is_some() => Some(false),
            "user" if text.starts_with("[Request interrupted by user") => Some(false),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PROMPT: &str = r#"{"type":"user","promptSource":"typed","message":{"content":"hi"}}"#;
    const ANSWER: &str = r#"{"type":"assistant","message":{"stop_reason":"end_turn"}}"#;
    const CALL: &str = r#"{"type":"assistant","message":{"stop_reason":"tool_use"}}"#;
    const ESCAPE: &str =
        r#"{"type":"user","message":{"content":[{"text":"[Request interrupted by user]"}]}}"#;
    const COMPACTED: &str = r#"{"type":"user","message":{"content":"<command-name>/compact"}}"#;

    fn state(status: &str, age: u64, rows: &[&str]) -> Result<HostState> {
        let open = json!({"pid": 1, "sessionId": "s", "messagingSocketPath": "/s",
            "status": status, "statusUpdatedAt": 0});
        let transcript = format!("a cut row\"}}\n{}\n", rows.join("\n"));
        Open::deserialize(open).unwrap().state(&transcript, Time::from_unix_millis(age))
    }

    #[test]
    fn only_a_finished_turn_is_idle() {
        assert_eq!(state("idle", 0, &[PROMPT, ANSWER]), Ok(HostState::Idle));
        assert_eq!(state("shell", 0, &[PROMPT, ESCAPE, PROMPT, ANSWER]), Ok(HostState::Idle));
        assert_eq!(state("waiting", 0, &[PROMPT, ANSWER]), Ok(HostState::Busy));
        for rows in [&[ANSWER, PROMPT][..], &[PROMPT, CALL], &[ANSWER, ESCAPE, COMPACTED]] {
            assert_eq!(state("idle", 5000, rows), Ok(HostState::Aborted), "{rows:?}");
            assert_eq!(state("idle", 50, rows), Ok(HostState::Busy), "{rows:?}");
        }
    }

    #[test]
    fn the_latest_permission_mode_says_whether_the_inbox_works() {
        let (bypass, usual) =
            (r#"{"permissionMode":"bypassPermissions"}"#, r#"{"permissionMode":"default"}"#);
        assert_eq!(state("busy", 0, &[usual, bypass]).unwrap_err().code, Code::Refused);
        assert_eq!(state("idle", 0, &[bypass, usual]), Ok(HostState::Idle));
    }
}
