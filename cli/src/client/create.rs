//! Creating a watch. The broker may first ask which files the caller sees, and it leaves a job for
//! the caller to start.

use thatch_broker::{anchor_of, own_namespaces};
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::{Create, Request};
use thatch_core::source::namespace::Origin;
use thatch_core::{Code, Result};

use super::job::StartedJob;
use super::{Client, reply};

/// A job is given up if a broker starts between its watch and its keeper.
const MOST_STARTS: usize = 5;

pub struct Created {
    pub watch: WatchDetail,
    pub job: Option<StartedJob>,
}

impl Client<'_> {
    pub fn create(&mut self, create: Create) -> Result<Created> {
        let origin = Origin { namespaces: own_namespaces().clone(), anchor: None };
        let caller_starts_job = create.source.is_bound_to_watch();
        let mut create = Box::new(Create { origin: Some(origin), caller_starts_job, ..create });
        let mut starts = 0;
        loop {
            match (self.call(&Request::Create(create.clone()))?, &mut create.origin) {
                (Reply::AnchorNeeded(path), Some(Origin { anchor: anchor @ None, .. })) => {
                    *anchor = Some(anchor_of(path.as_path()).ok_or_else(super::unexpected_reply)?);
                }
                (Reply::StartJob(watch), _) => {
                    starts += 1;
                    match self.start_job(*watch) {
                        Err(error)
                            if error.code == Code::BrokerUnavailable && starts < MOST_STARTS => {}
                        started => return started,
                    }
                }
                (reply, _) => {
                    return Ok(Created { watch: *reply!(reply, Reply::Watch)?, job: None });
                }
            }
        }
    }

    fn start_job(&mut self, saved: WatchDetail) -> Result<Created> {
        let job = StartedJob::start(self.home(), &self.caller, &saved);
        let answer = self.call(&Request::JobStarted { watch: saved.view.id.clone() });
        match (job?, answer) {
            (job, Ok(Reply::Watch(watch))) => Ok(Created { watch: *watch, job: Some(job) }),
            (job, Err(error)) if saved.view.session.is_private() => job.stop().and(Err(error)),
            // The job runs and its watch is saved, so a failure would only have it run twice.
            (job, _) => Ok(Created { watch: saved, job: Some(job) }),
        }
    }
}
