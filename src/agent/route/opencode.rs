//! What an OpenCode 2 session is doing, from its rows.

use super::HostState;
use crate::opencode::Thread;
use crate::opencode::message::{Body, IdleOutcome, Message};

/// Whether `rows`, newest first, reach back to the start of the last turn.
pub fn holds_last_turn(rows: &[Message]) -> bool {
    rows.iter().any(is_prompt)
}

/// Says how a session that is not running was left, given its rows, newest first.
pub fn state(thread: &Thread, rows: &[Message]) -> HostState {
    // The person is rewriting the conversation, and whatever is sent now would go with it.
    if thread.revert.is_some() {
        return HostState::Busy;
    }
    // Any later end is a compaction's. A permission that the person rejected leaves none.
    let end = rows.iter().take_while(|row| !is_prompt(row)).filter(|row| row.is_idle()).last();
    match end.map(|row| &row.body) {
        Some(Body::Idle { outcome: IdleOutcome::Interrupted, .. }) => HostState::Aborted,
        None if rows.iter().take_while(|row| !is_prompt(row)).any(|row| row.step().is_some()) => {
            HostState::Aborted
        }
        _ => HostState::Idle,
    }
}

fn is_prompt(row: &Message) -> bool {
    matches!(row.body, Body::User { .. } | Body::Synthetic { .. })
}
