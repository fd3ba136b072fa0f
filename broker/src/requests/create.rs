//! Creating a watch: checking that the broker sees what its caller means, and then taking its
//! baseline or starting its job.

use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::Create;
use thatch_core::registry::{Draft, FetchTask};
use thatch_core::source::{Reading, Source};

use super::dispatch::Dispatch;
use crate::system::namespace::{self, own_namespaces, own_origin};

impl Dispatch<'_> {
    pub async fn create(&self, mut create: Create) -> Result<Reply> {
        let Self { hub, client, caller } = self;
        let (origin, is_private, caller_starts_job) =
            (create.origin.take(), create.private, create.caller_starts_job);
        let mut draft = hub.step(|registry| registry.admit(caller.clone(), create))?;

        let source = &draft.task.source;
        if let Some(origin) = &origin {
            if let Some(path) = origin.missing_anchor(source, own_namespaces()) {
                return Ok(Reply::AnchorNeeded(path.clone()));
            }
            if source.is_local() {
                namespace::check(origin, source).await?;
            }
            if caller_starts_job && !is_private {
                origin.namespaces.check_job_can_stay(own_namespaces())?;
            }
        }
        // A private one is created again with the next broker, and checked then.
        if source.is_local() && !is_private {
            draft.set_origin(own_origin(source).await?);
        }

        if let Some(renewed) = hub.transact(|registry| registry.renew(&draft))? {
            return Ok(Reply::Watch(renewed.into()));
        }
        hub.fetchers.check_while_pids(&draft.task)?;
        if draft.task.source.is_bound_to_watch() {
            return self.create_job(draft, caller_starts_job).await;
        }
        let baseline = hub.fetchers.fetch(&draft.task).await;
        hub.transact(|registry| registry.create(*client, draft, baseline)).map(created)
    }

    /// Takes the first look at a job that was to be started. Fails if it was not.
    pub fn job_started(&self, id: &WatchId) -> Result<Reply> {
        let first = self.hub.fetchers.jobs.look(id).map(Reading::Job);
        self.hub.step(|registry| registry.work_started(id, first)).map(created)
    }

    async fn create_job(&self, draft: Draft, caller_starts_job: bool) -> Result<Reply> {
        let (FetchTask { watch: id, source, env, .. }, jobs) =
            (draft.task.clone(), &self.hub.fetchers.jobs);
        let Source::Job(job) = source else { unreachable!("only a job is bound to its watch") };
        let enlisted = self.hub.transact(|registry| registry.enlist(self.client, draft))?;
        let started = match jobs.prepare(&id) {
            Ok(()) if caller_starts_job => return Ok(Reply::StartJob(enlisted.into())),
            Ok(()) => jobs.start(&id, *job, env).await,
            Err(error) => Err(error),
        };
        // After a failure too, since this is what removes the watch.
        let watch = self.job_started(&id);
        started.and(watch)
    }
}

fn created(watch: WatchDetail) -> Reply {
    tracing::info!(watch = %watch.view.id, source = %watch.view.source, "watch created");
    Reply::Watch(watch.into())
}
