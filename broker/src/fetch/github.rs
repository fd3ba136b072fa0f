//! Looks at a pull request, a branch or a commit, spending as little as its state allows.

use std::rc::Rc;

use thatch_core::github::ci::rules::Rules;
use thatch_core::github::ci::tracker::Tracker;
use thatch_core::github::pace::Plan;
use thatch_core::github::quota::Haste;
use thatch_core::github::sight::{Interest, Look, Reviews, Sight};
use thatch_core::registry::Errand;
use thatch_core::time::Period;
use thatch_core::{Code, Error, Result};
use tokio::time::timeout;

use crate::github::{Client, Clients, Detail, Freshness, Rest, Subject, Terms};
use crate::now;

/// A first look has no next one to make up for a passing fault.
const FIRST_LOOK_TRIES: usize = 6;
const FIRST_LOOK_PATIENCE: Period = Period::seconds(20);
/// Of a head that moves again each time that it is read.
const MOST_HEADS: usize = 3;
/// Watches that came due together share a probe.
const TOGETHER: Period = Period::millis(100);

pub async fn look(clients: &Clients, interest: &Interest<'_>, errand: &Errand) -> Result<Look> {
    let Some(limit) = errand.time_limit else {
        return look_with_some_token(clients, interest, errand, Freshness::Any).await;
    };
    // The user may have logged in as somebody else since the last watch.
    let (began, mut last_fault) = (now(), None);
    let tries = async {
        let mut tries_left = FIRST_LOOK_TRIES;
        loop {
            tries_left -= 1;
            let look =
                look_with_some_token(clients, interest, errand, Freshness::Since(began)).await;
            let may_retry = tries_left > 0 && now().since(began) < FIRST_LOOK_PATIENCE;
            match look {
                Err(fault)
                    if may_retry && matches!(fault.code, Code::Unreachable | Code::Limit) =>
                {
                    last_fault = Some(fault);
                }
                look => return look,
            }
        }
    };
    let look = timeout(limit.into(), tries).await;
    look.unwrap_or_else(|_| {
        let cause = last_fault.map_or("GitHub does not answer".to_owned(), |fault| fault.message);
        Err(Error::new(Code::Timeout, format!("timed out: {cause}")))
    })
}

/// A refusal stands only once a freshly read token has met it too.
async fn look_with_some_token(
    clients: &Clients,
    interest: &Interest<'_>,
    errand: &Errand,
    freshness: Freshness,
) -> Result<Look> {
    let (target, env, began) = (interest.target, &errand.env, now());
    let (api, host) = (target.api(env)?, &target.repo.host);
    let client = clients.get(api.clone(), host, env, freshness).await?;
    let mut look = look_with(&client, interest, errand).await;
    if look.as_ref().is_err_and(|error| matches!(error.code, Code::Unauthorized | Code::NotFound)) {
        let fresh = clients.get(api.clone(), host, env, Freshness::Since(began)).await?;
        if !Rc::ptr_eq(&fresh, &client) {
            look = look_with(&fresh, interest, errand).await;
        }
    }
    look.map_err(|error| api.token_search(host, env).advise(error))
}

async fn look_with(client: &Rc<Client>, interest: &Interest<'_>, errand: &Errand) -> Result<Look> {
    let haste = match interest.plan(errand.poll, errand.last_look, now()) {
        Plan::Read(haste) => haste,
        Plan::Probe { last_look } => {
            let has_finished = has_anything_finished(client, interest).await?;
            let Some(haste) = interest.after_probes(has_finished, last_look, now()) else {
                return Ok(Look::Unchanged);
            };
            haste
        }
    };
    let mut sight = read(client, interest, haste).await?;
    let repo = sight.target.repo.clone();
    let rest = Rest { client, repo: &repo, terms: Terms { haste, since: now() } };
    if let Some(rules) = &interest.rules {
        complete_ci(&rest, &mut sight, rules).await?;
    }
    if let Some(pull) = sight.pull.as_mut().filter(|pull| pull.approvals > Some(0)) {
        pull.require_approvals(rest.required_approvals(&pull.base).await?);
    }
    if let Reviews::Talk(Some(seen)) = interest.reviews {
        sight.remarks =
            client.remarks(&sight.talk.posts_since(seen), haste.max(Haste::Urgent)).await?;
    }
    if let (Some(workflows), Some(branch)) = (interest.workflows, &sight.target.branch) {
        sight.branch_runs = rest.branch_runs(branch, workflows.oldest_needed()).await?;
    }
    Ok(Look::Seen(Box::new(sight)))
}

/// None if probes cannot tell.
async fn has_anything_finished(client: &Client, interest: &Interest<'_>) -> Result<Option<bool>> {
    let (Some(ci), Some(rules)) = (interest.ci, &interest.rules) else { return Ok(None) };
    let probes = ci.probes(rules);
    if probes.is_empty() || !client.has_room_for(&ci.sha, &probes) {
        return Ok(None);
    }
    let terms = Terms { haste: Haste::Routine, since: now() - TOGETHER };
    let rest = Rest { client, repo: &interest.target.repo, terms };
    for probe in probes {
        match rest.probe(&ci.sha, probe).await {
            Ok(finished) if finished.iter().any(|finished| ci.was_awaiting(finished)) => {
                return Ok(Some(true));
            }
            Ok(_) => {}
            Err(fault) if fault.code == Code::Unreachable => return Err(fault),
            // The query has a quota of its own, and says better what is wrong.
            Err(_) => return Ok(None),
        }
    }
    Ok(Some(false))
}

async fn read(client: &Rc<Client>, interest: &Interest<'_>, mut haste: Haste) -> Result<Sight> {
    let mut subject = Subject {
        target: client.locate(interest.target).await?,
        head: interest.ci.map(|ci| ci.sha.clone()),
        detail: match interest.reviews {
            Reviews::None => Detail::Plain,
            Reviews::Decision => Detail::Decision,
            Reviews::Talk(_) => Detail::Talk,
        },
    };
    let follows_pull = subject.target.pr.is_some() && subject.target.commit.is_none();
    for _ in 0..MOST_HEADS {
        let sight = client.read(subject.clone(), haste).await?;
        let head = sight.pull.as_ref().map(|pull| pull.head.clone());
        if !follows_pull || head.as_ref() == sight.commit.as_ref().map(|commit| &commit.sha) {
            return Ok(sight);
        }
        (subject.head, haste) = (head, haste.max(Haste::Urgent));
    }
    Err(Error::new(Code::Unreachable, "GitHub does not show the pull request's head yet"))
}

async fn complete_ci(rest: &Rest<'_>, sight: &mut Sight, rules: &Rules) -> Result<()> {
    if let Some(branch) = sight.governing_branch(rules) {
        sight.required.extend(rest.required(branch).await?);
    } else {
        sight.required.clear();
    }
    let needs_runs = |commit: &_| Tracker::needs_runs(sight, commit, rules);
    let Some(mut commit) = sight.commit.clone().filter(needs_runs) else { return Ok(()) };
    commit.add_listed(rest.runs(&commit.sha).await?);
    if commit.hidden.is_some() {
        commit.checks = rest.statuses(&commit.sha).await?;
        for run in &commit.runs {
            commit.checks.extend(rest.jobs(run).await?);
        }
    }
    sight.commit = Some(commit);
    Ok(())
}
