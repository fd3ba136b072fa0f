//! Reading a watch's target as it is now, through the shared queue.

use std::rc::Rc;

use thatch_core::Result;
use thatch_core::github::quota::Haste;
use thatch_core::github::sight::Sight;

use super::batch::Part;
use super::query::{Snapshot, Subject};
use super::wire::{self, TestMerge};
use super::{Client, Rest, Terms};
use crate::now;

impl Client {
    pub async fn snapshot(self: &Rc<Self>, snapshot: &Snapshot, haste: Haste) -> Result<Sight> {
        let Part { reply, asked } = self.read(Subject::Snapshot(snapshot.clone()), haste).await?;
        let blank = Sight::empty(*snapshot.target.clone(), asked, self.clock.get());
        let (mut sight, test_merge) = wire::sight(reply, blank)?;
        if let (Some(commit), Some(TestMerge { sha, statuses })) = (&mut sight.commit, test_merge) {
            let terms = Terms { haste, since: now() };
            let rest = Rest { client: self, repo: &sight.target.repo, terms };
            // Just after a push, it is still the merge of the head before.
            if rest.parents(&sha).await?.contains(&commit.sha) {
                commit.add_merge_statuses(statuses);
            }
        }
        Ok(sight)
    }
}
