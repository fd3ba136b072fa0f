//! GraphQL's answer about one subject, turned into a [`GitHubState`].

mod checks;
mod pull;

use serde::Deserialize;
use thatch_core::github::ci::check::Check;
use thatch_core::github::ci::commit::Commit;
use thatch_core::github::ci::wanted::Wanted;
use thatch_core::github::names::{Login, Sha};
use thatch_core::github::pull::PullState;
use thatch_core::github::state::GitHubState;
use thatch_core::github::target::Target;
use thatch_core::{Code, Error, Result};

use self::checks::Object;
pub use self::checks::{State, Status};
use self::pull::{PullRequest, Ref};
use super::graphql::{Problem, Reply};

#[derive(Deserialize)]
pub struct Nodes<T> {
    nodes: Vec<Option<T>>,
}

impl<T> Default for Nodes<T> {
    fn default() -> Self {
        Self { nodes: Vec::new() }
    }
}

impl<T> Nodes<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.nodes.iter().flatten()
    }

    pub fn into_items(self) -> impl Iterator<Item = T> {
        self.nodes.into_iter().flatten()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    name_with_owner: String,
    pull_request: Option<PullRequest>,
    r#ref: Option<Ref>,
    object: Option<Object>,
}

#[derive(Deserialize)]
pub struct Oid {
    pub oid: Sha,
}

/// Also as REST has it.
#[derive(Clone, Deserialize)]
pub struct Account {
    pub login: Login,
}

/// The commit on which GitHub tries the merge of a pull request, if something has reported on it.
pub struct TestMerge {
    pub sha: Sha,
    pub statuses: Vec<Check>,
}

/// Fills in `blank` from the answer about its target.
pub(super) fn state(
    mut part: Reply,
    blank: GitHubState,
) -> Result<(GitHubState, Option<TestMerge>)> {
    let are_checks_hidden = take_hidden_checks(&mut part);
    // Not every token may read these. REST is asked for the same rules.
    part.problems.retain(|problem| !problem.is_below("refUpdateRule"));
    let repository: Repository = part.take("").map_err(|error| explained(error, &blank.target))?;
    let Repository { name_with_owner, pull_request, r#ref, object } = repository;

    let of_commit = object.iter().flat_map(|object| {
        let pulls = object.associated_pull_requests.iter().flat_map(Nodes::iter);
        pulls.filter(|pull| pull.state == PullState::Open && pull.head_ref_oid == object.oid)
    });
    let pull = pull_request.as_ref().or(of_commit.last());
    let governing = pull.map_or(r#ref, |pull| pull.base_ref.clone());
    let required = governing.and_then(|of| of.ref_update_rule?.required_status_check_contexts);
    let required = required.into_iter().flatten().flatten().map(|name| Wanted::Check(name, None));
    let github = GitHubState {
        target: Target { repo: blank.target.repo.sibling(&name_with_owner)?, ..blank.target },
        pull: pull.map(PullRequest::pull),
        commit: object.as_ref().map(|object| object.commit(are_checks_hidden)),
        required: required.collect(),
        discussion: pull.map(PullRequest::discussion).unwrap_or_default(),
        ..blank
    };
    Ok((github, pull.and_then(PullRequest::test_merge)))
}

pub(super) fn earlier_commit(mut part: Reply) -> Result<Commit> {
    let are_checks_hidden = take_hidden_checks(&mut part);
    Ok(part.take::<Object>("/object")?.commit(are_checks_hidden))
}

/// Removes the errors that say that the token cannot read checks, and says whether there were any.
fn take_hidden_checks(part: &mut Reply) -> bool {
    let hides_checks = |problem: &mut Problem| {
        problem.code() == Code::Unauthorized
            && (problem.is_below("statusCheckRollup") || problem.is_below("checkSuites"))
    };
    part.problems.extract_if(.., hides_checks).count() > 0
}

pub fn explained(error: Error, target: &Target) -> Error {
    match error.code {
        Code::NotFound => Error { message: format!("{target} is not found: {error}"), ..error },
        _ => error,
    }
}
