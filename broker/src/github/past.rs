//! Reads the commits before the one that is judged, which show what results to expect. One query
//! finds the commits that have results, and a second reads those results.

use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use thatch_core::Result;
use thatch_core::github::ci::commit::Commit;
use thatch_core::github::ci::usual::{
    MAX_COMMITS_COMPARED, MAX_COMMITS_SEARCHED, MIN_COMMITS_COMPARED,
};
use thatch_core::github::names::{PullNumber, Sha};
use thatch_core::github::quota::Priority;
use thatch_core::github::repo::Repo;
use thatch_core::github::state::EarlierCommits;

use super::query::{Subject, ancestor_alias};
use super::wire::{self, Nodes};
use super::{Client, ReadOptions, Rest};
use crate::now;

/// How many ancestors' results are read. An ancestor may have results only for another branch, so a
/// few more are read than are compared.
const MAX_ANCESTORS_READ: usize = MAX_COMMITS_COMPARED + 2;

/// A commit, which has a rollup if anything has reported on it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reported {
    oid: Sha,
    status_check_rollup: Option<IgnoredAny>,
}

/// The answer to [`Subject::CommitsOfPull`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pulls {
    pull_request: PullRequest,
    #[serde(default)]
    pull_requests: Nodes<Merged>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Merged {
    head_ref_oid: Sha,
}

#[derive(Deserialize)]
struct PullRequest {
    #[serde(default)]
    commits: Nodes<PullCommit>,
}

#[derive(Deserialize)]
struct PullCommit {
    commit: Reported,
}

impl Client {
    /// Reads the latest commits before `sha` that have results, latest first. They are the commits
    /// of `pull`, or else the ancestors of `sha`. A pull request with too few gets those of others.
    pub async fn earlier_commits(
        self: &Rc<Self>,
        repo: &Repo,
        sha: &Sha,
        pull: Option<PullNumber>,
    ) -> Result<EarlierCommits> {
        let ((earlier, merged), max) = match pull {
            Some(number) => (self.commits_of_pull(repo, number, sha).await?, MAX_COMMITS_COMPARED),
            None => ((self.ancestors(repo, sha).await?, Vec::new()), MAX_ANCESTORS_READ),
        };
        let with_results =
            earlier.into_iter().filter(|commit| commit.status_check_rollup.is_some());
        let own: Vec<_> = with_results.take(max).map(|commit| commit.oid).collect();
        let read =
            |shas: Vec<Sha>| try_join_all(shas.into_iter().map(|sha| self.results(repo, sha)));
        if own.len() >= MIN_COMMITS_COMPARED {
            read(own).await.map(EarlierCommits::Read)
        } else if merged.len() >= MIN_COMMITS_COMPARED {
            read(merged).await.map(EarlierCommits::OfOtherPulls)
        } else {
            Ok(EarlierCommits::Read(Vec::new()))
        }
    }

    /// Returns the pull request's earlier commits, and the heads of the latest merged pull requests.
    async fn commits_of_pull(
        self: &Rc<Self>,
        repo: &Repo,
        number: PullNumber,
        before: &Sha,
    ) -> Result<(Vec<Reported>, Vec<Sha>)> {
        let read =
            self.read(Subject::CommitsOfPull(repo.clone(), number), Priority::Urgent).await?;
        let Pulls { pull_request, pull_requests } = read.response.take("")?;
        // Just after a push, the list may not have the head yet.
        let commits = pull_request.commits.into_items().map(|node| node.commit);
        let mut earlier: Vec<_> = commits.take_while(|commit| commit.oid != *before).collect();
        earlier.reverse();
        Ok((earlier, pull_requests.into_items().map(|pull| pull.head_ref_oid).collect()))
    }

    async fn ancestors(self: &Rc<Self>, repo: &Repo, sha: &Sha) -> Result<Vec<Reported>> {
        let read =
            self.read(Subject::Ancestors(repo.clone(), sha.clone()), Priority::Urgent).await?;
        let mut by_alias: HashMap<String, Option<Reported>> = read.response.take("")?;
        Ok((1..=MAX_COMMITS_SEARCHED)
            .filter_map(|back| by_alias.remove(&ancestor_alias(back))?)
            .collect())
    }

    async fn results(self: &Rc<Self>, repo: &Repo, sha: Sha) -> Result<Commit> {
        let read = self.read(Subject::Results(repo.clone(), sha), Priority::Urgent).await?;
        let mut commit = wire::earlier_commit(read.response)?;
        // A token that cannot read checks sees no runs in GraphQL.
        if commit.hidden.take().is_some() {
            let options = ReadOptions { priority: Priority::Urgent, since: now() };
            let runs = Rest { client: self, repo, options }.runs(&commit.sha).await?;
            for run in runs {
                commit.add_run(run);
            }
        }
        Ok(commit)
    }
}
