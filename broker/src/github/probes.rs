//! Probes: conditional requests that notice a change between two full reads, and cost no quota
//! until there is one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use serde::Deserialize;
use thatch_core::Result;
use thatch_core::base::time::Time;
use thatch_core::github::ci::probe::{Finished, Probe};
use thatch_core::github::ci::run::Run;
use thatch_core::github::ci::tracker::Tracker;
use thatch_core::github::names::{PullNumber, Sha};
use thatch_core::github::pace;
use thatch_core::github::quota::Resource;
use thatch_core::github::repo::Repo;

use super::actions::Job;
use super::{Client, Rest};
use crate::now;

/// The maximum number of probes of each kind, for CI and for pull requests. More would crowd
/// GitHub's limit on requests, and a shared query is cheaper.
const MAX_PROBES: usize = 8;

/// The probes that a client's watches have recently asked for.
#[derive(Default)]
pub(super) struct Probes {
    of_ci: Demand<(Sha, Probe)>,
    of_pulls: Demand<(Repo, PullNumber)>,
}

/// When each probe was last wanted.
struct Demand<Key>(RefCell<HashMap<Key, Time>>);

#[derive(Deserialize)]
struct PullRequest {
    updated_at: Time,
}

impl<Key> Default for Demand<Key> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<Key: Eq + Hash> Demand<Key> {
    /// Records that these probes are wanted, and returns whether there are few enough in all to
    /// make them.
    fn register(&self, probes: impl IntoIterator<Item = Key>) -> bool {
        let now = now();
        let mut wanted = self.0.borrow_mut();
        // A watch whose probes were refused asks again with its next full read.
        wanted.retain(|_, last| {
            now.since(*last) < pace::FULL_READ_INTERVAL + pace::SETTLING_INTERVAL
        });
        wanted.extend(probes.into_iter().map(|probe| (probe, now)));
        wanted.len() <= MAX_PROBES
    }
}

impl Client {
    /// Registers the probes of a commit, and returns whether they may be made.
    pub fn may_probe_ci(&self, sha: &Sha, probes: &[Probe]) -> bool {
        self.probes.of_ci.register(probes.iter().map(|&probe| (sha.clone(), probe)))
    }

    /// Registers the probe of a pull request, and returns whether it may be made. That also takes
    /// spare quota, since the response describes the whole repository, and on a popular one it
    /// often changes.
    pub fn may_probe_pull(&self, repo: &Repo, number: PullNumber) -> bool {
        self.probes.of_pulls.register([(repo.clone(), number)])
            && self.quota.borrow().can_afford_probe(Resource::Rest, now())
    }
}

impl Rest<'_> {
    /// Reads when the pull request last had a comment, a review, a push or an edit.
    pub async fn last_activity(&self, number: PullNumber) -> Result<Time> {
        let pull: Rc<PullRequest> = self.get(&["pulls", &number.to_string()]).await?;
        Ok(pull.updated_at)
    }

    /// Confirms that a run which is listed as finished has ended. A list that is behind can show
    /// the end of the previous attempt for hours.
    async fn has_really_ended(&self, listed: &Run) -> Result<bool> {
        let recently = self.client.clock.get().on_github(now()) - pace::WAITING_INTERVAL;
        Ok(listed.ended() >= Some(recently) || self.run(listed.id).await?.conclusion.is_some())
    }

    /// Makes a probe, and returns what has finished. Where it can, it asks only for finished items,
    /// so that a job's start does not change the response.
    pub async fn finished(&self, ci: &Tracker, probe: Probe) -> Result<Vec<Finished>> {
        let sha = &ci.sha;
        let completed = ("status", "completed".to_owned());
        match probe {
            Probe::Run(id) => {
                let has_ended = self.run(id).await?.conclusion.is_some();
                Ok(if has_ended { vec![Finished::Run(id)] } else { Vec::new() })
            }
            Probe::Runs => {
                let filter = [("head_sha", sha.to_string()), completed];
                let awaited = &ci.tally.awaited_runs;
                let mut finished = Vec::new();
                for run in self.runs_of(&filter, awaited.first().copied()).await? {
                    if awaited.contains(&run.id) && self.has_really_ended(&run).await? {
                        finished.push(Finished::Run(run.id));
                    }
                }
                Ok(finished)
            }
            Probe::Checks(app) => {
                let filter = match app {
                    Some(app) => vec![("app_id", app.to_string()), completed],
                    None => vec![completed],
                };
                let path = ["commits", sha.as_str(), "check-runs"];
                self.list(&path, &filter, |check: &Job| Finished::Check(check.id), |_| false).await
            }
            Probe::Statuses => {
                let statuses = self.statuses(sha).await?.into_iter();
                let done = statuses.filter(|status| status.conclusion.is_some());
                Ok(done.map(|status| Finished::Status(status.name)).collect())
            }
        }
    }
}
