//! Filling in a target: the pull request of a checkout, the commit of a name, the default branch.

use serde::Deserialize;
use serde_json::{Value, json};
use thatch_core::github::names::{PullNumber, RefName, Sha};
use thatch_core::github::pull::PullState;
use thatch_core::github::quota::Priority;
use thatch_core::github::repo::Repo;
use thatch_core::github::target::{Candidate, Head, Lookup, Target};
use thatch_core::{Code, Error, Result};

use super::Client;
use super::wire::{Nodes, Oid, explained};

const PULLS: &str = "query($owner: String!, $name: String!, $branch: String!) {
    repository(owner: $owner, name: $name) { ...PullsOfBranch parent { ...PullsOfBranch } } }";
const PULLS_OF_COMMIT: &str = "query($owner: String!, $name: String!, $revision: String!) {
    repository(owner: $owner, name: $name) { ...Associated parent { ...Associated } } }
    fragment Associated on Repository {
        nameWithOwner
        defaultBranchRef { target { oid } }
        object(expression: $revision) { ... on Commit {
            associatedPullRequests(first: 100, orderBy: {field: CREATED_AT, direction: DESC}) {
                nodes {
                    number state isCrossRepository headRepositoryOwner { login }
                    headRefOid mergeCommit { oid } baseRepository { nameWithOwner } } } } } }";
const COMMIT: &str = "query($owner: String!, $name: String!, $revision: String!) {
    repository(owner: $owner, name: $name) {
        object(expression: $revision) { ... on Commit { oid } ... on Tag { target { oid } } } } }";
const DEFAULT_BRANCH: &str = "query($owner: String!, $name: String!) {
    repository(owner: $owner, name: $name) { defaultBranchRef { name } } }";

/// A repository with the pull requests of a branch or of a commit, newest first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pulls {
    name_with_owner: String,
    pull_requests: Option<Nodes<Pull>>,
    object: Option<Commit>,
    default_branch_ref: Option<Object>,
    /// A fork's pull requests are usually there.
    parent: Option<Box<Pulls>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commit {
    associated_pull_requests: Option<Nodes<Pull>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    number: PullNumber,
    state: PullState,
    is_cross_repository: bool,
    head_repository_owner: Option<Owner>,
    head_ref_oid: Option<Sha>,
    merge_commit: Option<Oid>,
    base_repository: Option<Repository>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    name_with_owner: String,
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

impl Pulls {
    fn and_parent(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.parent.as_deref())
    }

    /// Leaves out a commit's pull requests in other repositories of the same network.
    fn own(&self) -> impl Iterator<Item = &Pull> {
        let of_commit = self.object.iter().flat_map(|commit| &commit.associated_pull_requests);
        self.pull_requests.iter().chain(of_commit).flat_map(Nodes::iter).filter(|pull| {
            pull.base_repository
                .as_ref()
                .is_none_or(|of| of.name_with_owner == self.name_with_owner)
        })
    }

    fn has_default_branch_at(&self, sha: &Sha) -> bool {
        self.default_branch_ref.iter().flat_map(|branch| &branch.target).any(|tip| tip.oid == *sha)
    }

    fn candidates(&self, asked: &Repo) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for listing in self.and_parent() {
            let repo = asked.sibling(&listing.name_with_owner)?;
            let is_asked = std::ptr::eq(listing, self);
            candidates.extend(listing.own().map(|pull| Candidate {
                repo: repo.clone(),
                number: pull.number,
                state: pull.state,
                owner: match &pull.head_repository_owner {
                    // The remote may still have the name that the repository had before a transfer.
                    _ if is_asked && !pull.is_cross_repository => Some(asked.owner().to_owned()),
                    owner => owner.as_ref().map(|owner| owner.login.clone()),
                },
                head: pull.head_ref_oid.clone(),
                merge_commit: pull.merge_commit.as_ref().map(|commit| commit.oid.clone()),
            }));
        }
        Ok(candidates)
    }
}

impl Client {
    /// The target with its lookup answered.
    pub async fn locate(&self, asked: &Target) -> Result<Target> {
        let mut target = Target { lookup: None, ..asked.clone() };
        match &asked.lookup {
            None => {}
            Some(Lookup::OpenPull(head)) => {
                match self.find_pull(asked, head).await?.filter(Candidate::is_open) {
                    Some(pull) => (target.repo, target.pr) = (pull.repo, Some(pull.number)),
                    None => target.pushed_to.clone_from(&head.branch),
                }
            }
            Some(Lookup::Pull(head)) => {
                let pull = self.find_pull(asked, head).await?.ok_or_else(|| {
                    let cause = format!("{} has no pull request for {head}", asked.repo);
                    Error::new(Code::NotFound, cause)
                        .hint("open one with gh pr create, or give its number or URL")
                })?;
                (target.repo, target.pr) = (pull.repo, Some(pull.number));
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

    async fn find_pull(&self, target: &Target, head: &Head) -> Result<Option<Candidate>> {
        let (mut of_branch, mut of_commit) = (Vec::new(), Vec::new());
        if let Some(branch) = &head.branch {
            let pulls: Pulls = self.ask(target, PULLS, json!({"branch": branch}), "").await?;
            of_branch = pulls.candidates(&target.repo)?;
        }
        let is_found = head.choose(&of_branch, &[]).is_some_and(Candidate::is_open);
        if let Some(commit) = head.commit.as_ref().filter(|_| !is_found) {
            let pulls: Pulls =
                self.ask(target, PULLS_OF_COMMIT, json!({"revision": commit.sha}), "").await?;
            // Whoever is at the tip of main has no pull request, whichever ones it heads. A fork's
            // own main may well be the head of one.
            if !pulls.parent.as_deref().unwrap_or(&pulls).has_default_branch_at(&commit.sha) {
                of_commit = pulls.candidates(&target.repo)?;
            }
        }
        Ok(head.choose(&of_branch, &of_commit).cloned())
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
        let mut reply = self.query(query, variables, Priority::Urgent).await?;
        // A token that is limited to a fork cannot see its parent.
        reply.problems.retain(|problem| !problem.is_below("parent"));
        reply.take(&format!("/repository{pointer}")).map_err(|error| explained(error, target))
    }
}
