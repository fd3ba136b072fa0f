//! Who pushed to a pull request, edited it or resolved its threads.
//!
//! A change counts as the token owner's only if GitHub's records show that, for all of it. Whatever
//! is missing from them counts as somebody else's.

use std::collections::BTreeSet;

use super::names::{NodeId, Sha};
use crate::base::time::Time;

/// What a fetch has to find out about the changes that it has seen.
#[derive(Debug, Default, PartialEq)]
pub struct ActorsQuery {
    pub needs_pushes: bool,
    /// The threads that are newly resolved.
    pub threads: Vec<NodeId>,
}

/// GitHub's records of who changed a pull request. They are empty if they were not read.
#[derive(Clone, Debug, Default)]
pub struct Actors {
    /// The pushes since it was opened, latest first.
    pub pushes: Vec<Push>,
    /// The edits of its title and its body.
    pub edits: Vec<Act>,
    /// The times that it became or ceased to be a draft.
    pub draft_changes: Vec<Act>,
    /// The threads that the token's owner resolved.
    pub own_resolves: BTreeSet<NodeId>,
}

/// One change to a pull request.
#[derive(Clone, Copy, Debug)]
pub struct Act {
    /// When it was made, by GitHub's clock.
    pub at: Time,
    /// Whether the token's owner made it.
    pub is_own: bool,
}

/// One move of a pull request's branch.
#[derive(Clone, Debug)]
pub struct Push {
    pub before: Sha,
    pub after: Sha,
    /// Whether the token's owner pushed, whoever wrote the commits.
    pub is_own: bool,
}

impl Actors {
    /// Returns whether nothing but the owner's pushes took the head from `old` to `new`.
    pub(crate) fn is_own_move(&self, old: &Sha, new: &Sha) -> bool {
        let mut head = new;
        for push in self.pushes.iter().skip_while(|push| push.after != *new) {
            if !push.is_own || push.after != *head {
                return false;
            }
            head = &push.before;
            if head == old {
                return true;
            }
        }
        false
    }
}

/// Returns whether there are acts after `since`, and all of them are the owner's.
pub(crate) fn are_own(acts: &[Act], since: Option<Time>) -> bool {
    let mut recent = acts.iter().filter(|act| Some(act.at) > since).peekable();
    recent.peek().is_some() && recent.all(|act| act.is_own)
}
