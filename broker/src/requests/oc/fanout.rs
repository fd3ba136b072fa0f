//! Starting a fan-out: everything is checked before anything is made.

use futures_util::future::join_all;
use thatch_core::base::id::MessageId;
use thatch_core::delegation::fan::{self, Plan};
use thatch_core::opencode::locator::Locator;
use thatch_core::opencode::model;
use thatch_core::opencode::thread::NewThread;
use thatch_core::protocol::oc::{FannedOut, Fanout};
use thatch_core::{Code, Error, Result};

use super::Root;
use crate::opencode::{Fault, Service};
use crate::requests::dispatch::Dispatch;
use crate::system::git::Repository;

impl Dispatch<'_> {
    /// Makes each member's worktree and thread, and sends it the brief.
    pub async fn fan_out(&self, fanout: Fanout) -> Result<FannedOut> {
        let Self { hub, client, caller } = self;
        hub.step(|registry| fan::check(registry, caller, &fanout))?;
        let directory = Root::of(caller).await?.directory(caller, &fanout.dir).await?;
        let repository = if fanout.in_place { None } else { self.repository(&directory).await? };

        let service = self.service().await?;
        let _events = service.events();
        self.check_budget(&service).await?;
        let offered = service.models(&directory).await?;
        let choose = |name: &String| model::choose(&offered, name, fanout.variant.as_deref());
        let models = fanout.models.iter().map(choose).collect::<Result<Vec<_>>>()?;
        let judge =
            fanout.judge.as_ref().map(|name| model::choose(&offered, name, None)).transpose()?;

        let taken = repository.as_ref().map(|repository| repository.last_fan).unwrap_or_default();
        let id = hub.transact(|registry| fan::number(registry, &models, taken))?;
        let worktrees = match &repository {
            Some(repository) => repository.plan(&hub.home, id, &models)?,
            None => Vec::new(),
        };
        let places = worktrees.into_iter().map(Some).chain(std::iter::repeat(None));
        let plan = Plan { id, directory, members: models.into_iter().zip(places).collect(), judge };
        let armed = hub.transact(|registry| fan::arm(registry, *client, caller, &fanout, plan))?;
        tracing::info!(watch = %armed.watch(), %id, "fan-out armed");

        // Each member starts as soon as its own worktree is ready.
        let starts = armed.prompts.iter().map(async |(thread, prompt)| {
            let start = start(&service, thread, prompt, &fanout.brief);
            let Some((repository, worktree)) =
                repository.as_ref().zip(thread.metadata.thatch.worktree.as_ref())
            else {
                return start.await;
            };
            repository.add(worktree).await?;
            let started = start.await;
            if started.is_err() {
                repository.take_back(worktree).await;
            }
            started
        });
        let starts = join_all(starts).await;
        let started = hub.step(|registry| armed.posted(registry, &starts))?;
        let changes_left_behind = repository.is_some_and(|repository| repository.is_dirty);
        Ok(FannedOut { changes_left_behind, ..started })
    }

    async fn repository(&self, directory: &str) -> Result<Option<Repository>> {
        let repository = if Locator::of(&self.caller.env)?.is_local() {
            Repository::around(&self.caller.env, directory).await
        } else {
            let cause = "worktrees cannot be made for a service on another machine";
            Err(Error::new(Code::Refused, cause))
        };
        repository
            .map_err(|error| error.hint("pass --in-place, and the members share the directory"))
    }
}

/// Creates a member's thread and posts its prompt. A prompt that may have arrived counts as
/// started: the watch finds out.
async fn start(
    service: &Service,
    thread: &NewThread,
    prompt: &MessageId,
    brief: &str,
) -> Result<()> {
    let thread = service.create_thread(thread).await?;
    match service.prompt(&thread.id, prompt, brief).await {
        Ok(()) | Err(Fault::InDoubt(_)) => Ok(()),
        Err(fault) => Err(fault.into()),
    }
}
