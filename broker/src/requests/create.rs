//! Creating a watch: checking that the broker sees what its caller means, and then taking its
//! baseline or starting its job.

use std::mem;

use futures_util::future::join_all;
use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::Create;
use thatch_core::registry::Draft;
use thatch_core::source::namespace::Origin;
use thatch_core::source::{Reading, Source, job};

use super::dispatch::Dispatch;
use crate::system::namespace::{self, own_namespaces, own_origin};

impl Dispatch<'_> {
    /// Carries out a `create` request.
    pub async fn create(&self, mut create: Create) -> Result<Reply> {
        let Self { hub, client, caller } = self;
        let (namespaces, anchors) = (create.namespaces.take(), mem::take(&mut create.anchors));
        let (is_private, caller_starts_job) = (create.private, create.caller_starts_job);
        let mut draft = hub.step(|registry| registry.admit(caller.clone(), create))?;

        if let Some(theirs) = &namespaces {
            for source in draft.with_members().map(|draft| &draft.task.source) {
                match Origin::of(source, theirs, &anchors, own_namespaces()) {
                    Err(path) => return Ok(Reply::AnchorNeeded(path.clone())),
                    Ok(origin) if source.needs().is_local() => {
                        namespace::check(&origin, source).await?
                    }
                    Ok(_) => {}
                }
            }
            if caller_starts_job && !is_private {
                theirs.check_job_can_stay(own_namespaces())?;
            }
        }
        // A private one is created again with the next broker, and checked then.
        if !is_private {
            record_origin(&mut draft).await?;
            for member in &mut draft.members {
                record_origin(member).await?;
            }
        }

        if let Some(renewed) = hub.transact(|registry| registry.renew(&draft))? {
            return Ok(Reply::Watch(renewed.into()));
        }
        hub.fetchers.check_while_pids(&draft.task)?;
        if let Source::Job(job) = &draft.task.source {
            let job = job.spec.clone();
            return self.create_job(draft, job, caller_starts_job).await;
        }
        let fetch = async |draft: &Draft| hub.fetchers.fetch(&draft.task).await;
        let (baseline, of_members) =
            (fetch(&draft).await, join_all(draft.members.iter().map(fetch)).await);
        let reply = hub.transact(|registry| {
            registry.create_with_members(*client, draft, baseline, of_members)
        });
        reply.map(created)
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

/// Notes what the watch's addresses and paths mean, if it is on this machine.
async fn record_origin(draft: &mut Draft) -> Result<()> {
    if draft.task.source.needs().is_local() {
        draft.set_origin(own_origin(&draft.task.source).await?);
    }
    Ok(())
}

fn created(watch: WatchDetail) -> Reply {
    tracing::info!(watch = %watch.view.id, source = %watch.view.source, "watch created");
    Reply::Watch(watch.into())
}
