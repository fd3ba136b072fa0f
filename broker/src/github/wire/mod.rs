//! GraphQL's answer about one subject, turned into a [`Sight`].

mod checks;
mod pull;

use serde::Deserialize;
use thatch_core::github::names::Sha;
use thatch_core::github::sight::{PullState, Sight};
use thatch_core::github::target::Target;
use thatch_core::time::Time;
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

pub(super) fn sight(mut part: Reply, target: &Target, at: Time) -> Result<Sight> {
    let hides_checks = |problem: &mut Problem| {
        problem.code() == Code::Unauthorized && problem.is_below("statusCheckRollup")
    };
    let are_checks_hidden = part.problems.extract_if(.., hides_checks).count() > 0;
    let repository: Repository = part.take("").map_err(|error| explained(error, target))?;
    let Repository { name_with_owner, pull_request, r#ref, object } = repository;

    let of_commit = object.iter().flat_map(|object| {
        let pulls = object.associated_pull_requests.iter().flat_map(Nodes::iter);
        pulls.filter(|pull| pull.state == PullState::Open && pull.head_ref_oid == object.oid)
    });
    let pull = pull_request.as_ref().or(of_commit.last());
    let governing = pull.map_or(r#ref, |pull| pull.base_ref.clone());
    let required = governing.and_then(|of| of.ref_update_rule?.required_status_check_contexts);
    Ok(Sight {
        at,
        target: Target { repo: target.repo.sibling(&name_with_owner)?, ..target.clone() },
        pull: pull.map(PullRequest::pull),
        commit: object.as_ref().map(|object| object.commit(are_checks_hidden)),
        required: required.into_iter().flatten().flatten().collect(),
        talk: pull.map(PullRequest::talk).unwrap_or_default(),
        remarks: Vec::new(),
        branch_runs: Vec::new(),
    })
}

pub fn explained(error: Error, target: &Target) -> Error {
    match error.code {
        Code::NotFound => Error { message: format!("{target} is not found: {error}"), ..error },
        _ => error,
    }
}
