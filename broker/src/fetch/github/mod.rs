//! Fetches a pull request, a branch or a commit, spending as little quota as its state allows.

mod ci;
mod probe;

use std::rc::Rc;

use thatch_core::base::time::Period;
use thatch_core::github::pace::Plan;
use thatch_core::github::quota::Priority;
use thatch_core::github::state::{GitHubQuery, GitHubReading, GitHubState, Reviews};
use thatch_core::github::target::Target;
use thatch_core::registry::FetchTask;
use thatch_core::{Code, Error, Result};
use tokio::time::timeout;

use crate::github::{
    Client, Clients, Freshness, Located, ReadOptions, Rest, ReviewDetail, TargetRead,
};
use crate::now;

/// How often a first fetch is tried. It has no next one to make up for a passing fault.
const FIRST_FETCH_TRIES: usize = 6;
const FIRST_FETCH_RETRY_TIME: Period = Period::seconds(20);
/// How often a pull request is read again whose head has moved each time.
const MAX_HEADS: usize = 3;
/// How long a fetch waits to learn who changed a pull request.
const ACTORS_TIMEOUT: Period = Period::seconds(2);

/// Reads what the query asks for. A watch's first fetch is retried, within its time limit.
pub async fn fetch(
    clients: &Clients,
    query: &GitHubQuery<'_>,
    task: &FetchTask,
) -> Result<GitHubReading> {
    let Some(limit) = task.time_limit else {
        return fetch_with_some_token(clients, query, task, Freshness::Any).await;
    };
    // The user may have logged in as somebody else since the last watch.
    let (began, mut last_fault) = (now(), None);
    let tries = async {
        let mut tries_left = FIRST_FETCH_TRIES;
        loop {
            tries_left -= 1;
            let fetch = fetch_with_some_token(clients, query, task, Freshness::Since(began)).await;
            let may_retry = tries_left > 0 && now().since(began) < FIRST_FETCH_RETRY_TIME;
            match fetch {
                Err(fault)
                    if may_retry && matches!(fault.code, Code::Unreachable | Code::Limit) =>
                {
                    last_fault = Some(fault);
                }
                fetch => return fetch,
            }
        }
    };
    let fetch = timeout(limit.into(), tries).await;
    fetch.unwrap_or_else(|_| {
        let cause = last_fault.map_or("GitHub does not answer".to_owned(), |fault| fault.message);
        Err(Error::new(Code::Timeout, format!("timed out: {cause}")))
    })
}

/// Fetches with a cached token, and with a freshly read one if that is refused.
async fn fetch_with_some_token(
    clients: &Clients,
    query: &GitHubQuery<'_>,
    task: &FetchTask,
    freshness: Freshness,
) -> Result<GitHubReading> {
    let (target, env, began) = (query.target, &task.env, now());
    let (api, host) = (target.api(env)?, &target.repo.host);
    let client = clients.get(api.clone(), host, env, freshness).await?;
    let mut fetch = fetch_with(&client, query, task).await;
    if fetch.as_ref().is_err_and(|error| matches!(error.code, Code::Unauthorized | Code::NotFound))
    {
        let fresh = clients.get(api.clone(), host, env, Freshness::Since(began)).await?;
        if !Rc::ptr_eq(&fresh, &client) {
            fetch = fetch_with(&fresh, query, task).await;
        }
    }
    fetch.map_err(|error| api.token_search(host, env).advise(error))
}

/// Fetches with this client: by conditional requests if they may be enough, and else in full.
async fn fetch_with(
    client: &Rc<Client>,
    query: &GitHubQuery<'_>,
    task: &FetchTask,
) -> Result<GitHubReading> {
    let priority = match query.plan(task.poll, task.previous_fetch, now()) {
        Plan::Read(priority) => priority,
        Plan::Probe { previous_fetch } => {
            let probed = probe::probe(client, query).await?;
            let Some(priority) = query.after_probes(probed, previous_fetch, now()) else {
                return Ok(GitHubReading::Unchanged);
            };
            priority
        }
    };
    let target = match client.locate(query.target, priority).await? {
        Located::Found(target) => with_commit_of_run(client, *target).await?,
        Located::NotYet(ended_pulls) => return Ok(GitHubReading::Absent(ended_pulls)),
    };
    let mut github = read(client, query, target, priority).await?;
    if github.commit.is_none() && query.target.arrival.is_some() {
        return Ok(GitHubReading::Absent(Vec::new()));
    }
    let repo = github.target.repo.clone();
    let rest = Rest { client, repo: &repo, options: ReadOptions { priority, since: now() } };
    if let Some(rules) = &query.rules {
        ci::complete(&rest, &mut github, rules).await?;
        ci::read_earlier_commits(client, &mut github, query.ci, rules, task.time_limit).await;
    }
    let is_readiness = matches!(query.reviews, Reviews::Readiness);
    if let Some(pull) = github.pull.as_mut().filter(|pull| is_readiness || pull.approvals > Some(0))
    {
        pull.apply(rest.review_rules(&pull.base).await?);
    }
    if let (Some(_), Some(number)) = (query.activity, github.target.pr) {
        github.can_probe_activity = client.may_probe_pull(&repo, number);
    }
    if let Reviews::Discussion(Some(seen)) = query.reviews {
        github.comments = client
            .comments(&github.discussion.posts_since(seen), priority.max(Priority::Urgent))
            .await?;
    }
    if let (Some(wanted), Some(branch)) = (query.branch_runs, &github.target.branch) {
        github.branch_runs = rest.branch_runs(branch, wanted.oldest).await?;
    }
    read_actors(&rest, query, &mut github).await;
    Ok(GitHubReading::Seen(Box::new(github)))
}

/// Reads who made the changes that the fetch has seen. If that fails or is slow, the fetch goes on,
/// and they count as somebody else's.
async fn read_actors(rest: &Rest<'_>, query: &GitHubQuery<'_>, github: &mut GitHubState) {
    let (Some(wanted), Some(number)) = (query.actors(github), github.target.pr) else { return };
    let read = rest.read_actors(number, &wanted, &mut github.actors);
    if let Ok(Err(error)) = timeout(ACTORS_TIMEOUT.into(), read).await {
        tracing::warn!("cannot read who changed {}: {error}", github.target);
    }
}

/// Runs the GraphQL query, until it has the CI of the right commit.
async fn read(
    client: &Rc<Client>,
    query: &GitHubQuery<'_>,
    target: Target,
    mut priority: Priority,
) -> Result<GitHubState> {
    let mut snapshot = TargetRead {
        target: Box::new(target),
        head: query.ci.map(|ci| ci.sha.clone()),
        detail: match query.reviews {
            Reviews::None => ReviewDetail::Plain,
            Reviews::Decision => ReviewDetail::Decision,
            Reviews::Readiness => ReviewDetail::Readiness,
            Reviews::Discussion(_) => ReviewDetail::Discussion,
        },
    };
    let follows_pull = snapshot.target.pr.is_some() && snapshot.target.commit.is_none();
    for _ in 0..MAX_HEADS {
        let github = client.snapshot(&snapshot, priority).await?;
        // The commit's pull request is read whole, and its rules still apply once it has moved on.
        let is_bare_commit = snapshot.target.commit.is_some() && snapshot.target.pr.is_none();
        if let Some(pull) = github.own_pull().filter(|_| is_bare_commit) {
            (snapshot.target.pr, priority) = (Some(pull.number), priority.max(Priority::Urgent));
            continue;
        }
        let head = github.pull.as_ref().map(|pull| pull.head.clone());
        if !follows_pull || head.as_ref() == github.commit.as_ref().map(|commit| &commit.sha) {
            return Ok(github);
        }
        (snapshot.head, priority) = (head, priority.max(Priority::Urgent));
    }
    Err(Error::new(Code::Unreachable, "GitHub does not show the pull request's head yet"))
}

/// Fills in the commit of a target that is a workflow run.
async fn with_commit_of_run(client: &Client, mut target: Target) -> Result<Target> {
    if let (Some(run), None) = (target.run, &target.commit) {
        let options = ReadOptions { priority: Priority::Urgent, since: now() };
        target.commit = Some(Rest { client, repo: &target.repo, options }.run(run).await?.sha);
    }
    Ok(target)
}
