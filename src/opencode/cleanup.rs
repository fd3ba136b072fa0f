//! Which threads and worktrees `oc clean` may delete.

use std::collections::BTreeSet;

use super::thread::{Thread, family};
use crate::base::environment::OsText;
use crate::base::id::ThreadId;
use crate::{Code, Error, Result};

/// What would be lost with a member's worktree and branch.
#[derive(Debug, Default)]
pub struct Contents {
    /// Changes that are not committed, or new files.
    pub has_changes: bool,
    /// Commits that neither HEAD nor any branch but thatch's has.
    pub has_commits: bool,
    /// Files in a submodule or another repository, which no ref of this one can hold.
    pub has_repository: bool,
    /// The files and directories that git ignores.
    pub ignored: Vec<OsText>,
}

impl Contents {
    /// Whether there is work that a discard has to save.
    pub fn is_unmerged(&self) -> bool {
        self.has_changes || self.has_commits
    }

    /// Fails with the reason why the worktree has to stay, if there is one.
    pub fn check_removable(&self, is_discard: bool) -> Result<()> {
        let held = match self {
            Self { has_repository: true, .. } => "files in a submodule or another repository",
            _ if is_discard => return Ok(()),
            Self { has_changes: true, .. } => "uncommitted changes",
            Self { has_commits: true, .. } => "commits that are not merged",
            Self { ignored, .. } if !ignored.is_empty() => "files that git ignores",
            _ => return Ok(()),
        };
        Err(Error::new(Code::Refused, format!("its worktree holds {held}")))
    }
}

/// Returns why a thread that thatch made must not be deleted, if OpenCode or the registry knows a
/// reason. `owed` are the threads of which any session has yet to collect a report.
pub fn reason_to_keep(
    thread: &Thread,
    all: &[Thread],
    active: &BTreeSet<ThreadId>,
    owed: &BTreeSet<ThreadId>,
) -> Option<String> {
    let family = family(thread, all);
    let worktree = thread.mark().and_then(|mark| mark.worktree);
    let shares_worktree = |other: &&Thread| {
        worktree.as_ref().is_some_and(|worktree| other.works_in(&worktree.dir))
            && family.iter().all(|member| member.id != other.id)
    };
    if family.iter().any(|member| active.contains(&member.id)) {
        Some("it is running".to_owned())
    } else if owed.contains(&thread.id) {
        Some("its report has not been collected".to_owned())
    } else if thread.revert.is_some() {
        Some("it has a rewind staged".to_owned())
    } else {
        all.iter()
            .find(shares_worktree)
            .map(|other| format!("{} also works in its worktree", other.id))
    }
}
