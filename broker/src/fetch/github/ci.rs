//! Reading what a CI verdict needs besides GitHub's status check rollup. The core says what that is.

use std::rc::Rc;

use thatch_core::base::time::Period;
use thatch_core::github::ci::commit::Commit;
use thatch_core::github::ci::criteria::Criteria;
use thatch_core::github::ci::rules::Rules;
use thatch_core::github::ci::run::Run;
use thatch_core::github::ci::tracker::Tracker;
use thatch_core::github::names::RunId;
use thatch_core::github::state::{EarlierCommits, GitHubState};
use thatch_core::{Code, Result};
use tokio::time::timeout;

use crate::github::{Client, Rest};

/// Time enough for two queries in turn, on a slow day.
const EARLIER_COMMITS_TIMEOUT: Period = Period::seconds(20);

/// Adds the required checks, and the workflow runs and jobs that the rollup lacks.
pub(super) async fn complete(
    rest: &Rest<'_>,
    github: &mut GitHubState,
    rules: &Rules,
) -> Result<()> {
    match github.governing_branch(rules) {
        Some(branch) => github.required.extend(rest.required(branch).await?),
        None => github.required.clear(),
    }
    let Some(mut commit) = github.commit.take() else { return Ok(()) };
    let criteria = Criteria::of(github, rules);
    if commit.needs_list_of_runs(&criteria) {
        match github.target.run {
            Some(id) => commit.add_run(rest.run(id).await?),
            None => add_runs(rest, &mut commit, &criteria).await?,
        }
        for run in commit.runs_lacking_jobs(&criteria) {
            commit.set_jobs(run.id, rest.jobs(&run).await?);
        }
        for id in commit.waiting_runs(&criteria) {
            commit.set_pending_deployments(id, &rest.pending_deployments(id).await?, &criteria);
        }
    }
    github.commit = Some(commit);
    Ok(())
}

async fn add_runs(rest: &Rest<'_>, commit: &mut Commit, criteria: &Criteria<'_>) -> Result<()> {
    let mut runs = rest.runs(&commit.sha).await?;
    for id in commit.runs_unconfirmed_by_list(&runs) {
        match run_unless_gone(rest, id).await? {
            Some(run) => runs.push(run),
            // Then the rollup stands.
            None => runs.retain(|run| run.id != id),
        }
    }
    for run in runs {
        commit.add_run(run);
    }
    for id in commit.live_runs_unconfirmed(criteria) {
        match run_unless_gone(rest, id).await? {
            Some(run) => commit.add_run(run),
            None => commit.runs.retain(|run| run.id != id),
        }
    }
    for run in commit.runs_lacking_attempts() {
        commit.set_earlier_attempts(run.id, rest.earlier_attempts(&run).await?);
    }
    Ok(())
}

/// Reads one run, unless it was deleted or the server has no Actions API.
async fn run_unless_gone(rest: &Rest<'_>, id: RunId) -> Result<Option<Run>> {
    match rest.run(id).await {
        Err(error) if error.code == Code::NotFound => Ok(None),
        run => run.map(Some),
    }
}

/// Reads earlier commits, which show what usually reports. If that fails, the fetch goes on and the
/// verdict goes by its timers. It takes at most half of a first fetch's `time_limit`.
pub(super) async fn read_earlier_commits(
    client: &Rc<Client>,
    github: &mut GitHubState,
    last: Option<&Tracker>,
    rules: &Rules,
    time_limit: Option<Period>,
) {
    let is_needed = |commit: &&Commit| Tracker::needs_earlier_commits(last, github, commit, rules);
    let Some(commit) = github.commit.as_ref().filter(is_needed) else { return };
    let pull = github.own_pull().map(|pull| pull.number);
    let earlier = client.earlier_commits(&github.target.repo, &commit.sha, pull);
    let limit =
        time_limit.map_or(EARLIER_COMMITS_TIMEOUT, |limit| EARLIER_COMMITS_TIMEOUT.min(limit / 2));
    github.past = match timeout(limit.into(), earlier).await {
        Ok(Ok(earlier)) => earlier,
        Ok(Err(error)) => {
            tracing::warn!("cannot read the earlier commits of {}: {error}", github.target);
            EarlierCommits::Unreadable
        }
        Err(_) => EarlierCommits::Unreadable,
    };
}
