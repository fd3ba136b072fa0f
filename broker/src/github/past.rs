//! Reading the commits before the one that is judged: first which have results, then what those are.

use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use thatch_core::Result;
use thatch_core::github::ci::commit::Commit;
use thatch_core::github::ci::usual::{COMMITS_COMPARED, COMMITS_SEARCHED, FEWEST_COMMITS};
use thatch_core::github::names::{PullNumber, Sha};
use thatch_core::github::quota::Priority;
use thatch_core::github::repo::Repo;

use super::query::{Subject, ancestor_alias};
use super::wire::{self, Nodes};
use super::{Client, Rest, Terms};
use crate::now;

/// An ancestor may have results only of another branch, so a few more are read than are compared.
const ANCESTORS_READ: usize = COMMITS_COMPARED + 2;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reported {
    oid: Sha,
    status_check_rollup: Option<IgnoredAny>,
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
    /// The latest commits with results before `sha`, latest first: those of `pull`, or else its
    /// ancestors.
    pub async fn earlier_commits(
        self: &Rc<Self>,
        repo: &Repo,
        sha: &Sha,
        pull: Option<PullNumber>,
    ) -> Result<Vec<Commit>> {
        let (earlier, most) = match pull {
            Some(number) => (self.commits_of_pull(repo, number, sha).await?, COMMITS_COMPARED),
            None => (self.ancestors(repo, sha).await?, ANCESTORS_READ),
        };
        let with_results = earlier.into_iter().filter(|it| it.status_check_rollup.is_some());
        let shas: Vec<_> = with_results.take(most).map(|commit| commit.oid).collect();
        if shas.len() < FEWEST_COMMITS {
            return Ok(Vec::new());
        }
        try_join_all(shas.into_iter().map(|sha| self.results(repo, sha))).await
    }

    async fn commits_of_pull(
        self: &Rc<Self>,
        repo: &Repo,
        number: PullNumber,
        before: &Sha,
    ) -> Result<Vec<Reported>> {
        let part =
            self.read(Subject::CommitsOfPull(repo.clone(), number), Priority::Urgent).await?;
        let pull: PullRequest = part.reply.take("/pullRequest")?;
        // Just after a push, the list may not have the head yet.
        let earlier =
            pull.commits.into_items().map(|node| node.commit).take_while(|it| it.oid != *before);
        Ok(earlier.collect::<Vec<_>>().into_iter().rev().collect())
    }

    async fn ancestors(self: &Rc<Self>, repo: &Repo, sha: &Sha) -> Result<Vec<Reported>> {
        let part =
            self.read(Subject::Ancestors(repo.clone(), sha.clone()), Priority::Urgent).await?;
        let mut by_alias: HashMap<String, Option<Reported>> = part.reply.take("")?;
        Ok((1..=COMMITS_SEARCHED)
            .filter_map(|back| by_alias.remove(&ancestor_alias(back))?)
            .collect())
    }

    async fn results(self: &Rc<Self>, repo: &Repo, sha: Sha) -> Result<Commit> {
        let part = self.read(Subject::Results(repo.clone(), sha), Priority::Urgent).await?;
        let mut commit = wire::earlier_commit(part.reply)?;
        // Such a token sees no runs in GraphQL.
        if commit.hidden.take().is_some() {
            let terms = Terms { priority: Priority::Urgent, since: now() };
            let runs = Rest { client: self, repo, terms }.runs(&commit.sha).await?;
            runs.into_iter().for_each(|run| commit.add_run(run));
        }
        Ok(commit)
    }
}
