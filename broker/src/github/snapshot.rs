//! Reads the current state of a watch's target, through the queue of shared queries.

use std::rc::Rc;

use thatch_core::Result;
use thatch_core::github::quota::Priority;
use thatch_core::github::state::GitHubState;

use super::batch::SubjectResponse;
use super::query::{Subject, TargetRead};
use super::wire::{self, TestMerge};
use super::{Client, ReadOptions, Rest};
use crate::now;

impl Client {
    /// Reads the target's pull request or branch, and its commit's checks. These include the
    /// statuses of the pull request's test merge commit.
    pub async fn snapshot(
        self: &Rc<Self>,
        snapshot: &TargetRead,
        priority: Priority,
    ) -> Result<GitHubState> {
        let SubjectResponse { response, asked } =
            self.read(Subject::TargetRead(snapshot.clone()), priority).await?;
        let empty = GitHubState::empty(*snapshot.target.clone(), asked, self.clock.get());
        let (mut github, test_merge) = wire::github_state(response, empty)?;
        if let (Some(commit), Some(TestMerge { sha, statuses })) = (&mut github.commit, test_merge)
        {
            let options = ReadOptions { priority, since: now() };
            let rest = Rest { client: self, repo: &github.target.repo, options };
            // Just after a push, the test merge is still that of the previous head.
            if rest.parents(&sha).await?.contains(&commit.sha) {
                commit.add_merge_statuses(statuses);
            }
        }
        Ok(github)
    }
}
