//! Finding out by conditional requests whether a full read is called for.

use thatch_core::base::time::Period;
use thatch_core::github::pace::Probed;
use thatch_core::github::quota::Haste;
use thatch_core::github::sight::Interest;
use thatch_core::{Code, Result};

use crate::github::{Client, Rest, Terms};
use crate::now;

/// Watches that came due together share a probe.
const TOGETHER: Period = Period::millis(100);

pub(super) async fn probe(client: &Client, interest: &Interest<'_>) -> Result<Probed> {
    let terms = Terms { haste: Haste::Routine, since: now() - TOGETHER };
    let rest = Rest { client, repo: &interest.target.repo, terms };
    Ok(Probed {
        has_ci_finished: or_undecided(has_ci_finished(&rest, interest).await)?,
        has_activity: or_undecided(has_activity(&rest, interest).await)?,
    })
}

/// A probe that is refused decides nothing. The query has a quota of its own, and says better what
/// is wrong.
fn or_undecided(answer: Result<Option<bool>>) -> Result<Option<bool>> {
    answer.or_else(|fault| if fault.code == Code::Unreachable { Err(fault) } else { Ok(None) })
}

async fn has_ci_finished(rest: &Rest<'_>, interest: &Interest<'_>) -> Result<Option<bool>> {
    let (Some(ci), Some(rules)) = (interest.ci, &interest.rules) else { return Ok(None) };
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

async fn has_activity(rest: &Rest<'_>, interest: &Interest<'_>) -> Result<Option<bool>> {
    let read_up_to = interest.activity.and_then(|activity| activity.read_up_to);
    let (Some(read_up_to), Some(number)) = (read_up_to, interest.target.pr) else {
        return Ok(None);
    };
    if !rest.client.may_probe_pull(rest.repo, number) {
        return Ok(None);
    }
    Ok(Some(rest.last_activity(number).await? > read_up_to))
}
