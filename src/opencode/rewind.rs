//! What a rewind takes away.

use std::collections::BTreeSet;

use super::history;
use super::message::{Message, ToolCall};
use super::thread::Revert;
use crate::id::ThreadId;
use crate::protocol::oc::{RewindAction, Rewound};
use crate::report::digest;

/// The rows that the rewind takes away, newest first.
pub fn undone<'a>(rows: &'a [Message], staged: Option<&Revert>) -> Option<&'a [Message]> {
    match staged {
        Some(staged) => Some(&rows[..=rows.iter().position(|row| row.id == staged.message)?]),
        None => history::since_latest_prompt(rows),
    }
}

/// What it would do. `undone` is never empty.
pub fn describe(
    thread: &ThreadId,
    action: RewindAction,
    undone: &[Message],
    staged: Option<&Revert>,
    keep_files: bool,
) -> Rewound {
    let oldest_first: Vec<_> = undone.iter().rev().cloned().collect();
    let snapshots: Vec<_> = undone.iter().filter_map(|row| row.step()?.snapshot.as_ref()).collect();
    let changed: BTreeSet<_> =
        snapshots.iter().flat_map(|changes| &changes.files).cloned().collect();
    let files = match staged {
        Some(staged) => Some(files(staged)).filter(|files| !files.is_empty()),
        None => {
            (!keep_files && action != RewindAction::Branch).then(|| changed.into_iter().collect())
        }
    };
    Rewound {
        thread: thread.clone(),
        action,
        done: false,
        to: oldest_first[0].id.clone(),
        has_untracked_edits: snapshots.is_empty()
            && undone.iter().flat_map(Message::tool_calls).any(ToolCall::is_edit),
        files,
        digest: digest::render(&oldest_first, 0),
        branch: None,
    }
}

pub fn files(revert: &Revert) -> Vec<String> {
    revert.files.iter().map(|file| file.file.clone()).collect()
}
