//! Conditional requests that notice news between two full reads, and cost no quota until there is any.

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

/// Of each kind. With more, probes would crowd GitHub's limit on requests, and a shared query is cheaper.
const MOST_PROBES: usize = 8;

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
    /// Notes that these are wanted, and says whether there are few enough in all to make them.
    fn has_room_for(&self, probes: impl IntoIterator<Item = Key>) -> bool {
        let (mut wanted, now) = (self.0.borrow_mut(), now());
        // A watch that finds no room asks again with its next heartbeat.
        wanted.retain(|_, last| now.since(*last) < pace::HEARTBEAT + pace::EXPECTANT);
        wanted.extend(probes.into_iter().map(|probe| (probe, now)));
        wanted.len() <= MOST_PROBES
    }
}

impl Client {
    pub fn may_probe_ci(&self, sha: &Sha, probes: &[Probe]) -> bool {
        self.probes.of_ci.has_room_for(probes.iter().map(|&probe| (sha.clone(), probe)))
    }

    /// GitHub's answer holds the whole repository, so on a popular one it often changes and costs.
    pub fn may_probe_pull(&self, repo: &Repo, number: PullNumber) -> bool {
        self.probes.of_pulls.has_room_for([(repo.clone(), number)])
            && self.quota.borrow().has_slack(Resource::Rest, now())
    }
}

impl Rest<'_> {
    /// When the pull request last had a comment, a review, a push or an edit.
    pub async fn last_activity(&self, number: PullNumber) -> Result<Time> {
        let pull: Rc<PullRequest> = self.get(&["pulls", &number.to_string()]).await?;
        Ok(pull.updated_at)
    }

    /// A list that is behind can show the end of the attempt before for hours.
    async fn has_really_ended(&self, listed: &Run) -> Result<bool> {
        let lately = self.client.clock.get().on_github(now()) - pace::AWAITED;
        Ok(listed.ended() >= Some(lately) || self.run(listed.id).await?.conclusion.is_some())
    }

    /// Only what has finished is listed, so that a job's start does not change the answer.
    pub async fn finished(&self, ci: &Tracker, probe: Probe) -> Result<Vec<Finished>> {
        let sha = &ci.sha;
        let completed = ("status", "completed".to_owned());
        match probe {
            Probe::Run(id) => {
                Ok(self.run(id).await?.conclusion.map(|_| Finished::Run(id)).into_iter().collect())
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
                let app = app.map(|app| ("app_id", app.to_string()));
                let filter: Vec<_> = app.into_iter().chain([completed]).collect();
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
