//! Knowing a request for a pull request that is already watched.
//!
//! The same words make another request after each commit or push, since a pull request is looked up
//! by what is checked out.

use super::{Pr, Spec};
use crate::github::names::RefName;
use crate::github::pull::PullState;
use crate::github::state::GitHubReading;
use crate::github::target::Lookup;

impl Pr {
    /// Whether `new`, whose first fetch read `baseline`, would report what this watch reports.
    pub(crate) fn is_repeated_by(&self, new: &Self, baseline: &GitHubReading) -> bool {
        let (ours, theirs) = (&self.spec.target, &new.spec.target);
        let is_same_pull = match (baseline, self.branch_to_look_up()) {
            (GitHubReading::Seen(github), None) => github.target == *ours,
            (_, None) => false,
            (_, Some(branch)) => {
                let found = match baseline {
                    GitHubReading::Seen(github) => github.pull.as_ref(),
                    GitHubReading::Absent(_) | GitHubReading::Unchanged => None,
                };
                (&ours.repo, &ours.api) == (&theirs.repo, &theirs.api)
                    && new.branch_to_look_up() == Some(branch)
                    && found.is_none_or(|pull| {
                        pull.state == PullState::Open
                            && pull.head_branch.as_deref() == Some(branch.0.as_str())
                    })
            }
        };
        is_same_pull && Spec { target: ours.clone(), ..new.spec.clone() } == self.spec
    }

    /// Returns the branch whose pull request has yet to be found, and its possible owners.
    fn branch_to_look_up(&self) -> Option<(&RefName, &[String])> {
        let Some(Lookup::Pull(head)) = &self.spec.target.lookup else { return None };
        Some((head.branch.as_ref()?, &head.owners))
    }
}
