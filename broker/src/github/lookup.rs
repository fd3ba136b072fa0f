//! Filling in a target: the pull request of a branch, the commit of a name, the default branch.

use serde::Deserialize;
use serde_json::{Value, json};
use thatch_core::github::names::{PullNumber, RefName, Sha};
use thatch_core::github::pull::PullState;
use thatch_core::github::quota::Haste;
use thatch_core::github::target::{Head, Lookup, Target};
use thatch_core::report::quote;
use thatch_core::{Code, Error, Result};

use super::Client;
use super::wire::{Nodes, Oid, explained};

const PULLS: &str = "query($owner: String!, $name: String!, $branch: String!) {
    repository(owner: $owner, name: $name) { ...PullsOfBranch parent { ...PullsOfBranch } } }";
const COMMIT: &str = "query($owner: String!, $name: String!, $revision: String!) {
    repository(owner: $owner, name: $name) {
        object(expression: $revision) { ... on Commit { oid } ... on Tag { target { oid } } } } }";
const DEFAULT_BRANCH: &str = "query($owner: String!, $name: String!) {
    repository(owner: $owner, name: $name) { defaultBranchRef { name } } }";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pulls {
    name_with_owner: String,
    /// Newest first.
    pull_requests: Nodes<Candidate>,
    /// A fork's pull requests are usually there.
    parent: Option<Box<Pulls>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    number: PullNumber,
    state: PullState,
    is_cross_repository: bool,
    head_repository_owner: Option<Owner>,
}

#[derive(Deserialize)]
struct Owner {
    login: String,
}

#[derive(Deserialize)]
struct Object {
    oid: Option<Sha>,
    target: Option<Oid>,
}

impl Client {
    /// The target with its lookup answered.
    pub async fn locate(&self, asked: &Target) -> Result<Target> {
        let mut target = Target { lookup: None, ..asked.clone() };
        match &asked.lookup {
            None => {}
            Some(Lookup::OpenPull(head)) => {
                self.find_pull(&mut target, head, true).await?;
                target.pushed_to = target.pr.is_none().then(|| head.branch.clone());
            }
            Some(Lookup::Pull(head)) => {
                self.find_pull(&mut target, head, false).await?.ok_or_else(|| {
                    let branch = quote::name(head.branch.as_str());
                    Error::new(
                        Code::NotFound,
                        format!("{} has no pull request for branch {branch}", asked.repo),
                    )
                    .hint("open one with gh pr create, or give its number or URL")
                })?
            }
            Some(Lookup::Commit(name)) => {
                let object: Option<Object> =
                    self.ask(asked, COMMIT, json!({"revision": name}), "/object").await?;
                let found =
                    object.and_then(|object| object.oid.or(object.target.map(|tagged| tagged.oid)));
                target.commit = Some(found.or(target.commit).ok_or_else(|| asked.absent())?);
            }
            Some(Lookup::DefaultBranch) => {
                let name: Option<RefName> =
                    self.ask(asked, DEFAULT_BRANCH, json!({}), "/defaultBranchRef/name").await?;
                target.branch = Some(name.ok_or_else(|| asked.absent())?);
            }
        }
        Ok(target)
    }

    async fn find_pull(
        &self,
        target: &mut Target,
        head: &Head,
        only_open: bool,
    ) -> Result<Option<()>> {
        let own: Pulls = self.ask(target, PULLS, json!({"branch": head.branch}), "").await?;
        let candidates = [&own].into_iter().chain(own.parent.as_deref()).flat_map(|repo| {
            let is_own = std::ptr::eq(repo, &own);
            let asked = target.repo.owner();
            repo.pull_requests.iter().map(move |pull| {
                let owner = match &pull.head_repository_owner {
                    // The remote may still have the name that the repository had before a transfer.
                    _ if is_own && !pull.is_cross_repository => Some(asked),
                    owner => owner.as_ref().map(|owner| owner.login.as_str()),
                };
                (owner, pull.state, (repo, pull))
            })
        });
        let Some((repo, pull)) = head.choose(candidates, only_open) else { return Ok(None) };
        target.repo = target.repo.sibling(&repo.name_with_owner)?;
        target.pr = Some(pull.number);
        Ok(Some(()))
    }

    async fn ask<T: serde::de::DeserializeOwned>(
        &self,
        target: &Target,
        query: &str,
        mut variables: Value,
        pointer: &str,
    ) -> Result<T> {
        variables["owner"] = json!(target.repo.owner());
        variables["name"] = json!(target.repo.name());
        let mut reply = self.query(query, variables, Haste::Urgent).await?;
        // A token that is limited to a fork cannot see its parent.
        reply.problems.retain(|problem| !problem.is_below("parent"));
        reply.take(&format!("/repository{pointer}")).map_err(|error| explained(error, target))
    }
}
