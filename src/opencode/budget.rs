//! The tokens that a session's threads have spent, against its limit. OpenCode keeps the totals, so
//! none is ever stale.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::thread::{Thread, ThreadView, family};
use super::usage::Usage;
use crate::base::id::{SessionId, ThreadId};
use crate::base::time::Period;
use crate::{Code, Error, Result};

/// A thread counts for this long after it last worked.
pub const WINDOW: Period = Period::hours(24);

/// A session's limit in tokens, and what it has spent within the [`WINDOW`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Budget {
    pub limit: Option<u64>,
    #[serde(flatten)]
    pub spent: Usage,
    /// The threads that count, oldest first. Each one's usage includes that of its subagents.
    pub threads: Vec<ThreadView>,
}

impl Budget {
    /// Adds up those of the `recent` threads that the session made, or that it has `sent_to`.
    pub fn of(
        recent: &[Thread],
        active: &BTreeSet<ThreadId>,
        (session, sent_to): (&SessionId, &BTreeSet<ThreadId>),
        limit: Option<u64>,
    ) -> Self {
        let is_ours = |thread: &&Thread| {
            sent_to.contains(&thread.id)
                || thread.mark().is_some_and(|mark| mark.session == *session)
        };
        let mut ours: Vec<_> = recent.iter().filter(is_ours).collect();
        ours.sort_by_key(|thread| thread.created());
        let view = |thread| ThreadView {
            usage: family(thread, recent).into_iter().map(Thread::usage).sum(),
            ..ThreadView::of(thread, active)
        };
        let threads: Vec<_> = ours.into_iter().map(view).collect();
        Self { limit, spent: threads.iter().map(|thread| thread.usage).sum(), threads }
    }

    /// Fails if the limit is reached, and names the thread that crossed it.
    pub fn check(&self) -> Result<()> {
        let Some(limit) = self.limit else { return Ok(()) };
        let mut so_far = 0_u64;
        for ThreadView { id, usage, .. } in &self.threads {
            so_far = so_far.saturating_add(usage.tokens);
            if so_far >= limit {
                let spent = self.spent.tokens;
                let message = format!(
                    "the budget of {limit} tokens is spent: {spent} so far, crossed by {id}"
                );
                return Err(Error::new(Code::Limit, message).hint(
                    "thatch oc budget shows where they went; raise OC_BUDGET_TOKENS to go on",
                ));
            }
        }
        Ok(())
    }
}
