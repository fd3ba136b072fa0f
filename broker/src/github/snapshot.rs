//! Reading a watch's target as it is now, through the shared queue.

use std::rc::Rc;

use thatch_core::Result;
use thatch_core::github::quota::Priority;
use thatch_core::github::state::GitHubState;

use super::batch::Part;
use super::query::{Snapshot, Subject};
use super::wire::{self, TestMerge};
use super::{Client, Rest, Terms};
use crate::now;

impl Client {
    pub async fn snapshot(
        self: &Rc<Self>,
        snapshot: &Snapshot,
        priority: Priority,
    ) -> Result<GitHubState> {
        let Part { reply, asked } =
            self.read(Subject::Snapshot(snapshot.clone()), priority).await?;
        let blank = GitHubState::empty(*snapshot.target.clone(), asked, self.clock.get());
        let (mut github, test_merge) = wire::state(reply, blank)?;
        if let (Some(commit), Some(TestMerge { sha, statuses })) = (&mut github.commit, test_merge)
        {
            let terms = Terms { priority, since: now() };
            let rest = Rest { client: self, repo: &github.target.repo, terms };
            // Just after a push, it is still the merge of the head before.
            if rest.parents(&sha).await?.contains(&commit.sha) {
                commit.add_merge_statuses(statuses);
            }
        }
        Ok(github)
    }
}
