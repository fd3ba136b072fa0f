//! Creating a watch. The broker may first ask which files the caller sees, and it leaves a job for
//! the caller to start.

use thatch_broker::{anchor_of, lineage, listeners_on, now, own_namespaces};
use thatch_core::base::outcome::Outcome;
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::{Create, Request};
use thatch_core::source::Spec;
use thatch_core::source::ci::HEAD_LAG;
use thatch_core::source::port::old_server;
use thatch_core::{Code, Result};

use super::job::StartedJob;
use super::{Client, reply};
use crate::git;

/// How often to try to start a job. An attempt fails if a new broker starts between the saving of
/// the watch and the start of the keeper, since that broker deletes the unclaimed record.
const MAX_START_ATTEMPTS: usize = 5;

/// A new watch, with its job if this command started one.
pub struct Created {
    pub watch: WatchDetail,
    pub job: Option<StartedJob>,
}

impl Client<'_> {
    /// Creates a watch, and starts its job if it has one.
    pub fn create(&mut self, create: Create) -> Result<Created> {
        let namespaces = Some(own_namespaces().clone());
        let caller_starts_job = create.source.as_job().is_some();
        let mut create = Box::new(Create { namespaces, caller_starts_job, ..create });
        self.caller.check_allowed(&Request::Create(create.clone()))?;
        let is_port = matches!(create.source, Spec::Port(_));
        if is_port {
            refuse_old_server(&create)?;
        }
        self.let_push_arrive(&create);
        let mut attempts = 0;
        loop {
            match self.call(&Request::Create(create.clone()))? {
                Reply::AnchorNeeded(path) if create.anchors.iter().all(|(at, _)| *at != path) => {
                    let anchor = anchor_of(path.as_path()).ok_or_else(super::unexpected_reply)?;
                    create.anchors.push((path, anchor));
                }
                Reply::StartJob(watch) => {
                    attempts += 1;
                    match self.start_job(*watch) {
                        Err(error)
                            if error.code == Code::BrokerUnavailable
                                && attempts < MAX_START_ATTEMPTS => {}
                        started => return started,
                    }
                }
                reply => {
                    let watch = *reply!(reply, Reply::Watch)?;
                    // An old listener behind a URL may be a proxy. That does not answer well until the
                    // new server is up.
                    let has_answered = watch.view.outcome == Some(Outcome::Succeeded);
                    if !is_port && create.private && has_answered {
                        refuse_old_server(&create)?;
                    }
                    return Ok(Created { watch, job: None });
                }
            }
        }
    }

    /// Pauses after a push from this checkout. For a moment, GitHub goes on showing the pull request's
    /// old head, whose green CI would pass for that of the new one.
    fn let_push_arrive(&self, create: &Create) {
        let pushed = create.source.judges_shown_head().then(git::last_push).flatten();
        let left = pushed.map_or(Period::ZERO, |at| (at + HEAD_LAG).since(now()));
        // A time in the future says only that the clock was set back.
        if left > Period::ZERO && left <= HEAD_LAG {
            self.ui.remark(format!("Giving GitHub {} to take in your push.", left.rough()));
            std::thread::sleep(left.into());
        }
    }

    fn start_job(&mut self, saved: WatchDetail) -> Result<Created> {
        let job = StartedJob::start(self.home(), &self.caller, &saved);
        let answer = self.call(&Request::JobStarted { watch: saved.view.id.clone() });
        match (job?, answer) {
            (job, Ok(Reply::Watch(watch))) => Ok(Created { watch: *watch, job: Some(job) }),
            (job, Err(error)) if saved.view.session.is_private() => job.stop().and(Err(error)),
            // The job runs and its watch is saved, so reporting a failure would only get it run
            // twice.
            (job, _) => Ok(Created { watch: saved, job: Some(job) }),
        }
    }
}

/// Refuses a new wait for one port or URL, on behalf of a server that cannot be the one which holds it.
fn refuse_old_server(Create { source, while_pids, created, .. }: &Create) -> Result<()> {
    let is_for_server = !while_pids.is_empty() && created.is_none();
    let Some(address) = source.awaited_server().filter(|_| is_for_server) else { return Ok(()) };
    let caller = lineage(std::process::id().cast_signed().try_into()?);
    old_server::check(&address, &listeners_on(address.port), while_pids, &caller)
}
