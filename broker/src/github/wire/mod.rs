//! The shapes of GraphQL's responses, and their conversion to a [`GitHubState`].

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
use super::graphql::{GraphqlError, GraphqlResponse};

/// The items of a GraphQL list. Iterating skips the nulls, which stand for items that cannot be
/// read.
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

/// A git object, of which only the id was selected.
#[derive(Deserialize)]
pub struct Oid {
    pub oid: Sha,
}

/// A user or a bot, from either API.
#[derive(Clone, Deserialize)]
pub struct Account {
    pub login: Login,
}

/// The commit on which GitHub tries the merge of a pull request, with the statuses that were
/// reported on it.
pub struct TestMerge {
    pub sha: Sha,
    pub statuses: Vec<Check>,
}

/// Fills in `empty` from the response about its target. Also returns the pull request's test merge
/// commit, if that has statuses.
pub(super) fn github_state(
    mut response: GraphqlResponse,
    empty: GitHubState,
) -> Result<(GitHubState, Option<TestMerge>)> {
    let are_checks_hidden = take_hidden_checks(&mut response);
    // Not every token may read branch protection here. REST is asked for the same rules.
    response.errors.retain(|error| !error.is_under("refUpdateRule"));
    let repository: Repository =
        response.take("").map_err(|error| with_target_named(error, &empty.target))?;
    let Repository { name_with_owner, pull_request, r#ref, object } = repository;

    let of_commit = object.iter().flat_map(|object| {
        let pulls = object.associated_pull_requests.iter().flat_map(Nodes::iter);
        pulls.filter(|pull| pull.state == PullState::Open && pull.head_ref_oid == object.oid)
    });
    let pull = pull_request.as_ref().or(of_commit.last());
    let governing = pull.map_or(r#ref, |pull| pull.base_ref.clone());
    let required =
        governing.and_then(|branch| branch.ref_update_rule?.required_status_check_contexts);
    let required = required.into_iter().flatten().flatten().map(|name| Wanted::Check(name, None));
    let github = GitHubState {
        target: Target { repo: empty.target.repo.sibling(&name_with_owner)?, ..empty.target },
        pull: pull.map(PullRequest::pull),
        commit: object.as_ref().map(|object| object.commit(are_checks_hidden)),
        required: required.collect(),
        discussion: pull.map(PullRequest::discussion).unwrap_or_default(),
        ..empty
    };
    Ok((github, pull.and_then(PullRequest::test_merge)))
}

/// Converts the response about the results of an earlier commit.
pub(super) fn earlier_commit(mut response: GraphqlResponse) -> Result<Commit> {
    let are_checks_hidden = take_hidden_checks(&mut response);
    Ok(response.take::<Object>("/object")?.commit(are_checks_hidden))
}

/// Removes the errors that say that the token cannot read checks, and returns whether there were
/// any.
fn take_hidden_checks(response: &mut GraphqlResponse) -> bool {
    let hides_checks = |error: &mut GraphqlError| {
        error.code() == Code::Unauthorized
            && (error.is_under("statusCheckRollup") || error.is_under("checkSuites"))
    };
    response.errors.extract_if(.., hides_checks).count() > 0
}

/// Adds the target's name to a "not found" error.
pub fn with_target_named(error: Error, target: &Target) -> Error {
    match error.code {
        Code::NotFound => Error { message: format!("{target} is not found: {error}"), ..error },
        _ => error,
    }
}
