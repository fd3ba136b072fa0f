//! Which threads `oc clean` may delete.

use std::collections::BTreeSet;

use super::thread::{Thread, family};
use crate::base::id::ThreadId;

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
