//! Finding out by conditional requests whether a full read is called for.

use thatch_core::base::time::Period;
use thatch_core::github::pace::Probed;
use thatch_core::github::quota::Priority;
use thatch_core::github::state::GitHubQuery;
use thatch_core::{Code, Result};

use crate::github::{Client, ReadOptions, Rest};
use crate::now;

/// Watches that come due within this time share a request.
const SHARED_WITHIN: Period = Period::millis(100);

/// Asks whether CI has finished, and whether the pull request has new activity.
pub(super) async fn probe(client: &Client, query: &GitHubQuery<'_>) -> Result<Probed> {
    let options = ReadOptions { priority: Priority::Routine, since: now() - SHARED_WITHIN };
    let rest = Rest { client, repo: &query.target.repo, options };
    Ok(Probed {
        has_ci_finished: or_undecided(has_ci_finished(&rest, query).await)?,
        has_activity: or_undecided(has_activity(&rest, query).await)?,
    })
}

/// Takes a refused request for one that decides nothing. The full query has a quota of its own, and
/// says better what is wrong.
fn or_undecided(answer: Result<Option<bool>>) -> Result<Option<bool>> {
    answer.or_else(|fault| if fault.code == Code::Unreachable { Err(fault) } else { Ok(None) })
}

async fn has_ci_finished(rest: &Rest<'_>, query: &GitHubQuery<'_>) -> Result<Option<bool>> {
    let (Some(ci), Some(rules)) = (query.ci, &query.rules) else { return Ok(None) };
    let probes = ci.probes(rules);
    if probes.is_empty() || !rest.client.may_probe_ci(&ci.sha, &probes) {
        return Ok(None);
    }
    for probe in probes {
        if rest.finished(ci, probe).await?.iter().any(|finished| ci.was_awaiting(finished)) {
            return Ok(Some(true));
        }
    }
    Ok(Some(false))
}

async fn has_activity(rest: &Rest<'_>, query: &GitHubQuery<'_>) -> Result<Option<bool>> {
    let read_up_to = query.activity.and_then(|activity| activity.read_up_to);
    let (Some(read_up_to), Some(number)) = (read_up_to, query.target.pr) else {
        return Ok(None);
    };
    if !rest.client.may_probe_pull(rest.repo, number) {
        return Ok(None);
    }
    Ok(Some(rest.last_activity(number).await? > read_up_to))
}
