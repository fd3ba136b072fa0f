//! Showing what the members of a fan-out have changed, and applying one's work.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use thatch_core::base::environment::OsText;
use thatch_core::base::id::{DelegationId, FanId, ThreadId};
use thatch_core::base::quote;
use thatch_core::base::time::Time;
use thatch_core::delegation::query;
use thatch_core::opencode::Thread;
use thatch_core::opencode::changes::{Changes, Inspection};
use thatch_core::opencode::thread::Worktree;
use thatch_core::protocol::oc::{MemberDiff, Picked};
use thatch_core::{Code, Error, Result};

use super::Root;
use crate::opencode::{Fault, Service};
use crate::requests::dispatch::Dispatch;
use crate::system::git::{Git, Member, Pick};

impl Dispatch<'_> {
    /// Reads the patch of one member, or a summary of each member of a fan-out.
    pub async fn diff(&self, id: &DelegationId, binary: bool) -> Result<Vec<MemberDiff>> {
        let id = match id {
            DelegationId::Fan(fan) => return self.summaries(*fan).await,
            DelegationId::Thread(id) => id,
        };
        let (service, thread) = self.addressed_thread(id).await?;
        let (worktree, active) = (thread.worktree()?, service.active().await?);
        let member = Member::of(&self.caller.env, &worktree).await?;
        let work = member.work().await?;
        let patch = OsText::from_bytes(&member.patch(&work, binary).await?);
        let summary = summary(&thread, &worktree, &active, member.inspect(&work).await);
        Ok(vec![MemberDiff { patch: Some(patch), ..summary }])
    }

    async fn summaries(&self, fan: FanId) -> Result<Vec<MemberDiff>> {
        let (root, service) = (Root::of(&self.caller).await?, self.service().await?);
        let (all, active) = tokio::try_join!(service.threads(Time::default()), service.active())?;
        let threads = root.fan(&all, fan).await?;
        let members = threads.iter().filter_map(|thread| Some((thread, thread.worktree().ok()?)));
        let summaries = join_all(members.map(async |(thread, worktree)| {
            let inspect = async {
                let member = Member::of(&self.caller.env, &worktree).await?;
                Ok(member.inspect(&member.work().await?).await)
            };
            let inspection = inspect.await.unwrap_or_else(|error| Inspection::failed(&error));
            summary(thread, &worktree, &active, inspection)
        }))
        .await;
        if summaries.is_empty() {
            return Err(Error::new(Code::Refused, format!("no member of {fan} has a worktree"))
                .hint("members that share a directory make their edits there"));
        }
        Ok(summaries)
    }

    /// Applies a member's work to the checkout that the caller is in.
    pub async fn pick(&self, id: &ThreadId) -> Result<Picked> {
        let here = self.caller.resolve(&OsText::default())?;
        let checkout = Git::around(&self.caller.env, here.as_path()).await?.ok_or_else(|| {
            let here = quote::path(here.as_path());
            Error::new(Code::Refused, format!("{here} is not in a git repository"))
                .hint("run the command in the checkout that is to get the work")
        })?;
        let (service, thread) = self.addressed_thread(id).await?;
        let worktree = thread.worktree()?;
        if let Some(running) = self.running_in(&service, id, &worktree).await? {
            let wait = self.caller.session.command(format!("oc wait {running}"));
            return Err(Error::new(Code::Refused, format!("thread {running} is still running"))
                .hint(format!("wait for it with {wait}, or end it with oc stop")));
        }
        let member = Member::of(&self.caller.env, &worktree).await?;
        let (files, conflicts) = match checkout.pick(&member).await? {
            Pick::Applied(files) => (files, Vec::new()),
            Pick::Conflicts(conflicts) => (Vec::new(), conflicts),
        };
        Ok(Picked { thread: thread.id, changes: Changes::of(files), conflicts })
    }

    /// Finds a thread that may still write to the member's worktree: the member, a subagent of it,
    /// or any other.
    async fn running_in(
        &self,
        service: &Service,
        member: &ThreadId,
        worktree: &Worktree,
    ) -> Result<Option<ThreadId>> {
        if self.hub.read(|registry| query::is_awaited(registry, member)) {
            return Ok(Some(member.clone()));
        }
        for id in service.active().await? {
            match service.thread(&id).await {
                Ok(thread) if thread.works_in(&worktree.dir) => return Ok(Some(id)),
                Ok(_) | Err(Fault::ThreadGone) => {}
                Err(fault) => return Err(fault.into()),
            }
        }
        Ok(None)
    }
}

fn summary(
    thread: &Thread,
    worktree: &Worktree,
    active: &BTreeSet<ThreadId>,
    inspection: Inspection,
) -> MemberDiff {
    MemberDiff {
        thread: thread.id.clone(),
        model: thread.model.as_ref().map(ToString::to_string),
        running: active.contains(&thread.id),
        worktree: worktree.dir.clone(),
        inspection,
        patch: None,
    }
}
