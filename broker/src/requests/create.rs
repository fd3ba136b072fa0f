//! Creating a watch: checking that the broker sees what its caller means, and then taking its
//! baseline or starting its job.

use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::Create;
use thatch_core::registry::Draft;
use thatch_core::source::{Reading, Source, job};

use super::dispatch::Dispatch;
use crate::system::namespace::{self, own_namespaces, own_origin};

impl Dispatch<'_> {
    /// Carries out a `create` request.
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
            if source.needs().is_local() {
                namespace::check(origin, source).await?;
            }
            if caller_starts_job && !is_private {
                origin.namespaces.check_job_can_stay(own_namespaces())?;
            }
        }
        // A private one is created again with the next broker, and checked then.
        if source.needs().is_local() && !is_private {
            draft.set_origin(own_origin(source).await?);
        }

        if let Some(renewed) = hub.transact(|registry| registry.renew(&draft))? {
            return Ok(Reply::Watch(renewed.into()));
        }
        hub.fetchers.check_while_pids(&draft.task)?;
        if let Source::Job(job) = &draft.task.source {
            let job = job.spec.clone();
            return self.create_job(draft, job, caller_starts_job).await;
        }
        let baseline = hub.fetchers.fetch(&draft.task).await;
        hub.transact(|registry| registry.create(*client, draft, baseline)).map(created)
    }

    /// Fetches a job that was to be started for the first time. Fails if it was not started.
    pub fn job_started(&self, id: &WatchId) -> Result<Reply> {
        let first = self.hub.fetchers.jobs.fetch(id).map(Reading::Job);
        self.hub.step(|registry| registry.work_started(id, first)).map(created)
    }

    /// Saves the job's watch, and then starts the job or has the caller do so.
    async fn create_job(
        &self,
        draft: Draft,
        job: job::Spec,
        caller_starts_job: bool,
    ) -> Result<Reply> {
        let (id, env) = (draft.task.watch.clone(), draft.task.env.clone());
        let saved = self.hub.transact(|registry| registry.register_work(self.client, draft))?;
        let jobs = &self.hub.fetchers.jobs;
        let started = match jobs.prepare(&id) {
            Ok(()) if caller_starts_job => return Ok(Reply::StartJob(saved.into())),
            Ok(()) => jobs.start(&id, job, env).await,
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
