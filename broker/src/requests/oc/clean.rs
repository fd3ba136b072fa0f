//! Deleting the idle threads that thatch made, with their worktrees.

use thatch_core::Result;
use thatch_core::base::id::FanId;
use thatch_core::base::time::Time;
use thatch_core::delegation::query;
use thatch_core::opencode::cleanup;
use thatch_core::opencode::thread::{ThreadView, Worktree};
use thatch_core::protocol::oc::{Cleaned, CleanedThread};

use super::Root;
use crate::requests::dispatch::Dispatch;
use crate::system::git::Member;

impl Dispatch<'_> {
    /// Lists the threads that can be deleted, and with `force` deletes them. With `discard`, those are
    /// the threads of one fan-out, whatever their worktrees hold.
    pub async fn clean(&self, force: bool, discard: Option<FanId>) -> Result<Cleaned> {
        let (root, service) = (Root::of(&self.caller).await?, self.service().await?);
        let (all, mut active) =
            tokio::try_join!(service.threads(Time::default()), service.active())?;
        let candidates = match discard {
            Some(fan) => root.fan(&all, fan).await?,
            None => root.select(all.iter().filter(|thread| thread.mark().is_some())).await,
        };
        let mut threads = Vec::new();
        for thread in candidates {
            // A long list takes a while, and a thread may have been sent work meanwhile.
            if force {
                active = service.active().await?;
            }
            let owed = self.hub.read(|registry| query::owed_threads(registry, None));
            let worktree = thread.worktree().ok();
            let mut cleaned = CleanedThread {
                thread: ThreadView::of(thread, &active),
                worktree: worktree.as_ref().map(|worktree| worktree.dir.clone()),
                kept: cleanup::reason_to_keep(thread, &all, &active, &owed),
                unmerged: false,
                saved: None,
                ignored: Vec::new(),
            };
            if cleaned.kept.is_none() {
                // The thread goes last, since it is the only record of its worktree.
                let delete = async {
                    if let Some(worktree) = &worktree {
                        self.remove(worktree, force, discard.is_some(), &mut cleaned).await?;
                    }
                    if force {
                        service.delete(&thread.id).await?;
                    }
                    Result::<()>::Ok(())
                };
                cleaned.kept = delete.await.err().map(|cause| cause.message);
            }
            threads.push(cleaned);
        }
        Ok(Cleaned { dry_run: !force, threads })
    }

    /// Removes a worktree, or without `force` only checks that it could. What it held is noted in
    /// `cleaned` as it is found, so that a later failure hides no saved work.
    async fn remove(
        &self,
        worktree: &Worktree,
        force: bool,
        is_discard: bool,
        cleaned: &mut CleanedThread,
    ) -> Result<()> {
        let member = Member::of(&self.caller.env, worktree).await?;
        let contents = member.contents().await?;
        contents.check_removable(is_discard)?;
        cleaned.unmerged = contents.is_unmerged();
        cleaned.ignored = contents.ignored;
        if !force {
            return Ok(());
        }
        if cleaned.unmerged {
            cleaned.saved = Some(member.save(&cleaned.thread.id).await?);
        }
        if is_discard { member.remove_by_force().await } else { member.remove().await }
    }
}
