//! What a Codex thread is doing, from its rollout: Codex's log of the thread.

use serde::Deserialize;

use super::{HostState, newest_first};
use crate::agent::Program;
use crate::base::time::{Period, Time};

/// A thread that its window has left stays loaded for a minute, and looks just as it did.
const LINGERS: Period = Period::seconds(65);

#[derive(Deserialize)]
struct Row {
    timestamp: Time,
    payload: Payload,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Payload {
    TaskStarted,
    TaskComplete,
    TurnAborted,
    ItemCompleted { item: Item },
}

#[derive(Deserialize)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
}

/// Says what the thread is doing, given the end of its rollout. `other_opened` is when another
/// thread was last opened, perhaps in place of this one.
pub fn state(rollout: &str, other_opened: Option<Time>, now: Time) -> HostState {
    let is_turn = |row: &Row| !matches!(row.payload, Payload::ItemCompleted { .. });
    let mut rows = newest_first(rollout).skip_while(|row| !is_turn(row));
    match rows.next().map(|row| row.payload) {
        Some(Payload::TaskComplete) => {}
        Some(Payload::TurnAborted) => return HostState::Aborted,
        _ => return HostState::Busy,
    }
    // A compaction is a task too, but not the person's next turn.
    let last_input = rows.find(|row| match &row.payload {
        Payload::ItemCompleted { item } => item.kind == "UserMessage",
        payload => matches!(payload, Payload::TurnAborted),
    });
    let last_input_at = last_input.as_ref().map(|row| row.timestamp);
    match other_opened {
        _ if last_input.is_some_and(|row| is_turn(&row)) => HostState::Aborted,
        Some(opened) if Some(opened) > last_input_at && now < opened + LINGERS => HostState::Busy,
        _ => HostState::Idle,
    }
}

/// Whether a window has the thread open. That it is loaded is not enough: the shared daemon keeps a
/// thread for a minute after the last window has closed.
pub fn is_open(state: HostState, is_loaded: bool, codexes: impl FnOnce() -> Vec<Program>) -> bool {
    let is_daemon = |Program { command, .. }: &Program| {
        command.iter().any(|word| word.starts_with("unix://") || word == "daemon")
            && command.iter().any(|word| word == "app-server")
    };
    is_loaded && (state != HostState::Idle || !codexes().iter().all(is_daemon))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TURN: [&str; 4] = ["task_started", "UserMessage", "token_count", "task_complete"];

    fn at(seconds: u64) -> Time {
        Time::from_unix_millis(seconds * 1000)
    }

    fn rollout(kinds: &[&[&str]]) -> String {
        let row = |kind: &str| {
            let payload = match kind.contains('_') {
                true => json!({"type": kind}),
                false => json!({"type": "item_completed", "item": {"type": kind}}),
            };
            format!("{}\n", json!({"timestamp": at(100), "payload": payload}))
        };
        kinds.concat().into_iter().map(row).collect()
    }

    #[test]
    fn escape_holds_through_a_compaction_and_until_a_turn() {
        let state = |kinds: &[&[&str]]| state(&rollout(kinds), None, at(100));
        let escape: &[&str] = &["task_started", "UserMessage", "turn_aborted", "CommandExecution"];
        let compaction: &[&str] = &["task_started", "ContextCompaction", "task_complete"];
        assert_eq!(state(&[&TURN, &TURN[..2]]), HostState::Busy);
        assert_eq!(state(&[&TURN, compaction]), HostState::Idle);
        assert_eq!(state(&[escape]), HostState::Aborted);
        assert_eq!(state(&[escape, compaction]), HostState::Aborted);
        assert_eq!(state(&[escape, &TURN]), HostState::Idle);
    }

    #[test]
    fn a_thread_that_may_have_been_left_is_held_until_codex_would_have_unloaded_it() {
        let state = |opened, now| state(&rollout(&[&TURN]), Some(at(opened)), at(now));
        assert_eq!(state(110, 120), HostState::Busy);
        assert_eq!(state(110, 180), HostState::Idle);
        assert_eq!(state(90, 120), HostState::Idle);
    }
}
