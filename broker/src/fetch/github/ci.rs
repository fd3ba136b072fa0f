//! Reading what a CI verdict needs besides the rollup. The core says what that is.

use std::rc::Rc;
use std::time::Duration;

use thatch_core::github::ci::commit::Commit;
use thatch_core::github::ci::criteria::Criteria;
use thatch_core::github::ci::rules::Rules;
use thatch_core::github::ci::tracker::Tracker;
use thatch_core::github::sight::{Past, Sight};
use thatch_core::{Code, Result};
use tokio::time::timeout;

use crate::github::{Client, Rest};

/// Less than a last look may take, so that the past never costs a verdict.
const PATIENCE_WITH_THE_PAST: Duration = Duration::from_secs(3);

pub(super) async fn complete(rest: &Rest<'_>, sight: &mut Sight, rules: &Rules) -> Result<()> {
    match sight.governing_branch(rules) {
        Some(branch) => sight.required.extend(rest.required(branch).await?),
        None => sight.required.clear(),
    }
    let Some(mut commit) = sight.commit.take() else { return Ok(()) };
    let criteria = Criteria::of(sight, rules);
    if commit.needs_list_of_runs(&criteria) {
        match sight.target.run {
            Some(id) => commit.add_run(rest.run(id).await?),
            None => add_runs(rest, &mut commit).await?,
        }
        for run in commit.runs_lacking_jobs(&criteria) {
            commit.set_jobs(run.id, rest.jobs(&run).await?);
        }
        for id in commit.waiting_runs(&criteria) {
            commit.set_pending(id, &rest.pending_deployments(id).await?, &criteria);
        }
    }
    sight.commit = Some(commit);
    Ok(())
}

async fn add_runs(rest: &Rest<'_>, commit: &mut Commit) -> Result<()> {
    let mut runs = rest.runs(&commit.sha).await?;
    for id in commit.runs_in_dispute(&runs) {
        match rest.run(id).await {
            Ok(run) => runs.push(run),
            // It was deleted, or the server has no Actions API. Then the rollup stands.
            Err(error) if error.code == Code::NotFound => runs.retain(|run| run.id != id),
            Err(error) => return Err(error),
        }
    }
    runs.into_iter().for_each(|run| commit.add_run(run));
    for run in commit.runs_lacking_attempts() {
        commit.set_earlier_attempts(run.id, rest.earlier_attempts(&run).await?);
    }
    Ok(())
}

/// A failure here fails no look. The verdict then goes by its timers.
pub(super) async fn read_the_past(
    client: &Rc<Client>,
    sight: &mut Sight,
    last: Option<&Tracker>,
    rules: &Rules,
) {
    let is_needed = |commit: &&Commit| Tracker::needs_the_past(last, sight, commit, rules);
    let Some(commit) = sight.commit.as_ref().filter(is_needed) else { return };
    let pull = sight.own_pull().map(|pull| pull.number);
    let earlier = client.earlier_commits(&sight.target.repo, &commit.sha, pull);
    sight.past = match timeout(PATIENCE_WITH_THE_PAST, earlier).await {
        Ok(Ok(earlier)) => Past::Read(earlier),
        Ok(Err(error)) => {
            tracing::warn!("cannot read the earlier commits of {}: {error}", sight.target);
            Past::Unreadable
        }
        Err(_) => Past::Unreadable,
    };
}
