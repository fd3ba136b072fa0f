//! Rewinding a thread to before its latest prompt: whether that may be done, and what it takes
//! away. OpenCode calls a rewind a revert.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::changes::Saved;
use super::message::{Message, ToolCall};
use super::thread::Revert;
use super::{digest, history};
use crate::base::id::{MessageId, ThreadId};
use crate::base::quote;
use crate::{Code, Error, Result};

/// A request to rewind a thread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rewind {
    pub thread: ThreadId,
    pub action: RewindAction,
    /// Whether to rewind only the conversation, and leave the files as they are.
    #[serde(default)]
    pub keep_files: bool,
    /// Whether the user has agreed. If not, whatever changes files or cannot be undone is only
    /// previewed.
    #[serde(default)]
    pub confirmed: bool,
    /// The message that the preview named. The rewind is refused if it would now go to another.
    pub to: Option<MessageId>,
}

/// What to do about a rewind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RewindAction {
    /// Rewinds in a way that can still be undone.
    Stage,
    /// Makes the staged rewind final, or rewinds for good if none is staged.
    Commit,
    /// Undoes the staged rewind.
    Clear,
    /// Leaves the thread as it is, and makes a rewound copy of it.
    Branch,
}

/// What a rewind did, or a preview of what it would do.
#[derive(Debug, Serialize, Deserialize)]
pub struct Rewound {
    pub thread: ThreadId,
    pub action: RewindAction,
    /// Whether it was done. If not, it has to be confirmed first.
    pub done: bool,
    /// The oldest message that is taken away.
    pub to: MessageId,
    /// The files that were restored or, in a preview, those that the run changed. It is `None` if
    /// the files are kept.
    pub files: Option<Vec<String>>,
    /// Whether the run edited files that OpenCode has no history of, and so cannot restore.
    pub has_untracked_edits: bool,
    /// The one-line digest of the rows that are taken away.
    pub digest: String,
    /// The new thread that [`RewindAction::Branch`] made.
    pub branch: Option<ThreadId>,
    /// Where the files were saved before they were overwritten or deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<Saved>,
}

impl Rewind {
    /// Returns the staged rewind if this request commits or clears it. Somebody else may have
    /// staged it, and further back. Fails if the thread's state does not allow the request.
    pub fn staged_to_act_on(
        &self,
        staged: Option<Revert>,
        is_running: bool,
    ) -> Result<Option<Revert>> {
        use RewindAction::{Clear, Commit, Stage};
        let has_moved_files = staged.as_ref().is_some_and(|staged| !staged.files.is_empty());
        match self.action {
            _ if is_running => Err(self
                .refusal("is running")
                .hint(format!("end the run with thatch oc stop {}", self.thread))),
            // Staging again would first put the run's files back, over any edits since.
            action if has_moved_files && (action == Stage || self.keep_files) => Err(self
                .refusal("has a rewind staged already")
                .hint("--commit makes it final, and --clear undoes it")),
            Clear if staged.is_none() => Err(self.refusal("has no rewind staged")),
            action => Ok(staged.filter(|_| matches!(action, Commit | Clear))),
        }
    }

    /// Describes what the rewind would do. Fails if there is no prompt to go back to, or if it is
    /// not the one that was confirmed.
    pub fn preview(&self, rows: &[Message], staged: Option<&Revert>) -> Result<Rewound> {
        let undone =
            undone(rows, staged).ok_or_else(|| self.refusal("has no prompt to go back to"))?;
        let preview = describe(&self.thread, self.action, undone, staged, self.keep_files);
        match &self.to {
            Some(to) if *to != preview.to => {
                Err(self.refusal("has moved on since the question was asked"))
            }
            _ => Ok(preview),
        }
    }

    /// Whether the user has yet to agree to a rewind that is final or changes files.
    pub fn needs_confirming(&self, preview: &Rewound) -> bool {
        !self.confirmed && (self.action == RewindAction::Commit || preview.files.is_some())
    }

    /// Returns the error for committing a rewind that another program staged. Only OpenCode has the
    /// files from before it, and a commit would lose them.
    pub fn not_saved(&self) -> Error {
        self.refusal("has a rewind staged whose files thatch has not saved")
            .hint("undo it with --clear and rewind again, or make it final in OpenCode")
    }

    fn refusal(&self, cause: &str) -> Error {
        Error::new(Code::Refused, format!("thread {} {cause}", self.thread))
    }
}

impl Rewound {
    /// Returns the message of the commit that saves the files. A later `--commit` finds them by it.
    pub fn reason_for_saving(&self) -> String {
        let verb = if self.action == RewindAction::Clear { "clearing" } else { "staging" };
        format!("The files before {verb} a rewind to {}", quote::word(self.to.as_str()))
    }
}

/// Returns the rows that the rewind takes away, newest first.
pub fn undone<'a>(rows: &'a [Message], staged: Option<&Revert>) -> Option<&'a [Message]> {
    match staged {
        Some(staged) => Some(&rows[..=rows.iter().position(|row| row.id == staged.message)?]),
        None => history::since_latest_prompt(rows),
    }
}

/// Builds the preview of taking away `undone`, which must not be empty.
fn describe(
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
        saved: None,
    }
}

/// Lists the files that a staged rewind has restored.
pub fn files(revert: &Revert) -> Vec<String> {
    revert.files.iter().map(|file| file.file.clone()).collect()
}
