//! Resolves the part of a target that only GitHub knows: the pull request of a checkout, the commit
//! of a name, or the default branch.

use serde::Deserialize;
use serde_json::{Value, json};
use thatch_core::github::arrival::EndedPulls;
use thatch_core::github::names::{PullNumber, RefName, Sha};
use thatch_core::github::pull::PullState;
use thatch_core::github::quota::Priority;
use thatch_core::github::repo::Repo;
use thatch_core::github::target::{Candidate, Head, Lookup, Search, Target};
use thatch_core::{Code, Error, Result};

use super::Client;
use super::wire::{Nodes, Oid, with_target_named};

const PULLS_OF_BRANCH: &str = "query($owner: String!, $name: String!, $branch: String!) {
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

/// The result of a lookup.
pub enum Located {
    /// The target, with nothing left to look up.
    Found(Box<Target>),
    /// There is no pull request yet, and the watch may wait for one.
    NotYet(EndedPulls),
}

/// A repository with the pull requests of a branch or of a commit, newest first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pulls {
    name_with_owner: String,
    pull_requests: Option<Nodes<Pull>>,
    object: Option<Commit>,
    default_branch_ref: Option<Branch>,
    /// The repository that this one is a fork of. A fork's pull requests are usually there.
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
struct Branch {
    name: Option<String>,
    target: Option<Oid>,
}

#[derive(Deserialize)]
struct Object {
    oid: Option<Sha>,
    target: Option<Oid>,
}

impl Pulls {
    fn with_parent(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.parent.as_deref())
    }

    /// Returns this repository's pull requests. A commit's list also has those in other
    /// repositories of the same fork network.
    fn own(&self) -> impl Iterator<Item = &Pull> {
        let of_commit = self.object.iter().flat_map(|commit| &commit.associated_pull_requests);
        self.pull_requests.iter().chain(of_commit).flat_map(Nodes::iter).filter(|pull| {
            pull.base_repository
                .as_ref()
                .is_none_or(|base| base.name_with_owner == self.name_with_owner)
        })
    }

    fn has_default_branch_at(&self, sha: &Sha) -> bool {
        let tip = self.default_branch_ref.as_ref().and_then(|branch| branch.target.as_ref());
        tip.is_some_and(|tip| tip.oid == *sha)
    }

    /// Returns the pull requests of this repository and its parent. `asked` is this repository as
    /// the caller named it.
    fn candidates(&self, asked: &Repo) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for listing in self.with_parent() {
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
    /// Resolves the target's lookup, with queries of this priority.
    pub async fn locate(&self, asked: &Target, priority: Priority) -> Result<Located> {
        let mut target = Target { lookup: None, arrival: None, ..asked.clone() };
        match &asked.lookup {
            None => {}
            Some(Lookup::OpenPull(head)) => {
                let search = self.search(asked, head, priority).await?;
                match search.choose(head, None).filter(Candidate::is_open) {
                    Some(pull) => {
                        target.repo = pull.repo;
                        target.pr = Some(pull.number);
                    }
                    None => target.pushed_to.clone_from(&head.branch),
                }
            }
            Some(Lookup::Pull(head)) => {
                let search = self.search(asked, head, priority).await?;
                let arrival = asked.arrival.as_ref().filter(|it| search.allows_waiting(head, it));
                let pull = search.choose(head, arrival);
                if pull.is_none() && arrival.is_some() {
                    return Ok(Located::NotYet(search.ended_pulls()));
                }
                let pull = pull.ok_or_else(|| {
                    let cause = format!("{} has no pull request for {head}", asked.repo);
                    Error::new(Code::NotFound, cause)
                        .hint("open one with gh pr create, or give its number or URL")
                })?;
                target.repo = pull.repo;
                target.pr = Some(pull.number);
            }
            Some(Lookup::Commit(name)) => {
                let object: Option<Object> = self
                    .query_repo(asked, COMMIT, json!({"revision": name}), "/object", priority)
                    .await?;
                let found =
                    object.and_then(|object| object.oid.or(object.target.map(|tagged| tagged.oid)));
                target.commit = Some(found.or(target.commit).ok_or_else(|| asked.absent())?);
            }
            Some(Lookup::DefaultBranch) => {
                let name: Option<RefName> = self
                    .query_repo(
                        asked,
                        DEFAULT_BRANCH,
                        json!({}),
                        "/defaultBranchRef/name",
                        priority,
                    )
                    .await?;
                target.branch = Some(name.ok_or_else(|| asked.absent())?);
            }
        }
        Ok(Located::Found(target.into()))
    }

    /// Searches for the pull request of `head` by its branch, and by its commit if the branch has
    /// no open one.
    async fn search(&self, target: &Target, head: &Head, priority: Priority) -> Result<Search> {
        let mut search = Search::default();
        if let Some(branch) = &head.branch {
            let variables = json!({"branch": branch});
            let pulls: Pulls =
                self.query_repo(target, PULLS_OF_BRANCH, variables, "", priority).await?;
            search.of_branch = pulls.candidates(&target.repo)?;
            let default = pulls.default_branch_ref.and_then(|branch| branch.name);
            search.is_default_branch = default.as_deref() == Some(branch.as_str());
        }
        let is_found = head.choose(&search.of_branch, &[]).is_some_and(Candidate::is_open);
        if !is_found && let Some(commit) = &head.commit {
            let variables = json!({"revision": commit.sha});
            let pulls: Pulls =
                self.query_repo(target, PULLS_OF_COMMIT, variables, "", priority).await?;
            search.of_commit = pulls.candidates(&target.repo)?;
            // A fork's own main may well be the head of a pull request.
            search.is_default_tip =
                pulls.parent.as_deref().unwrap_or(&pulls).has_default_branch_at(&commit.sha);
        }
        Ok(search)
    }

    /// Sends a query about the target's repository, and returns the value at `pointer` below it.
    async fn query_repo<T: serde::de::DeserializeOwned>(
        &self,
        target: &Target,
        query: &str,
        mut variables: Value,
        pointer: &str,
        priority: Priority,
    ) -> Result<T> {
        variables["owner"] = json!(target.repo.owner());
        variables["name"] = json!(target.repo.name());
        let mut response = self.query(query, variables, priority).await?;
        // A token that is limited to a fork cannot see its parent.
        response.errors.retain(|error| !error.is_under("parent"));
        response
            .take(&format!("/repository{pointer}"))
            .map_err(|error| with_target_named(error, target))
    }
}
