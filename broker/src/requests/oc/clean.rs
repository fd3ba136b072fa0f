//! Deleting the idle threads that thatch made, with their worktrees.

use thatch_core::Result;
use thatch_core::base::time::Time;
use thatch_core::delegation::query;
use thatch_core::opencode::thread::{ThreadView, Worktree};
use thatch_core::opencode::{Thread, cleanup};
use thatch_core::protocol::oc::{Cleaned, CleanedThread};

use super::Root;
use crate::opencode::Service;
use crate::requests::dispatch::Dispatch;
use crate::system::git::Git;

impl Dispatch<'_> {
    /// Lists the threads that can be deleted, and with `force` deletes them.
    pub async fn clean(&self, force: bool) -> Result<Cleaned> {
        let (root, service) = (Root::of(&self.caller).await?, self.service().await?);
        let (all, mut active) =
            tokio::try_join!(service.threads(Time::default()), service.active())?;
        let mut threads = Vec::new();
        for (thread, mark) in all.iter().filter_map(|thread| Some((thread, thread.mark()?))) {
            if !root.holds(thread).await {
                continue;
            }
            // A long list takes a while, and a thread may have been sent work meanwhile.
            if force {
                active = service.active().await?;
            }
            let owed = self.hub.read(|registry| query::owed_threads(registry, None));
            let kept = match cleanup::reason_to_keep(thread, &all, &active, &owed) {
                None => self
                    .delete(&service, thread, mark.worktree.as_ref(), force)
                    .await
                    .err()
                    .map(|cause| cause.message),
                reason_to_keep => reason_to_keep,
            };
            let worktree = mark.worktree.map(|worktree| worktree.dir);
            threads.push(CleanedThread { thread: ThreadView::of(thread, &active), worktree, kept });
        }
        Ok(Cleaned { dry_run: !force, threads })
    }

    /// Deletes a thread and its worktree, or without `force` only checks that it could. The thread
    /// goes last, since it is the only record of its worktree.
    async fn delete(
        &self,
        service: &Service,
        thread: &Thread,
        worktree: Option<&Worktree>,
        force: bool,
    ) -> Result<()> {
        let git = Git::new(&self.caller.env);
        match (worktree, force) {
            (Some(worktree), false) => git.check_merged(worktree).await?,
            (Some(worktree), true) => git.remove(worktree).await?,
            (None, _) => {}
        }
        if force {
            service.delete(&thread.id).await?;
        }
        Ok(())
    }
}
