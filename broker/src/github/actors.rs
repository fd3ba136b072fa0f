//! Reads who pushed to a pull request, edited it or resolved its threads.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use thatch_core::Result;
use thatch_core::base::time::Time;
use thatch_core::github::actors::{Act, Actors, ActorsQuery, Push};
use thatch_core::github::names::{NodeId, PullNumber, Sha};
use thatch_core::github::quota::Priority;

use super::Rest;
use super::wire::Nodes;

/// The most threads that one query can ask about. Any further ones count as somebody else's.
const MAX_THREADS: usize = 100;
const ACTORS: &str = "query($owner: String!, $name: String!, $number: Int!, $threads: [ID!]!) {
    viewer { login }
    nodes(ids: $threads) { ... on PullRequestReviewThread { id resolvedBy { ...Actor } } }
    repository(owner: $owner, name: $name) { pullRequest(number: $number) {
        createdAt headRefName headRepository { nameWithOwner }
        userContentEdits(first: 100) { nodes { at: editedAt actor: editor { ...Actor } } }
        renames: timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) { nodes {
            ... on RenamedTitleEvent { at: createdAt actor { ...Actor } } } }
        drafts: timelineItems(last: 100, itemTypes: [CONVERT_TO_DRAFT_EVENT, READY_FOR_REVIEW_EVENT]) { nodes {
            ... on ConvertToDraftEvent { at: createdAt actor { ...Actor } }
            ... on ReadyForReviewEvent { at: createdAt actor { ...Actor } } } } } } }
    fragment Actor on Actor { type: __typename login }";

#[derive(Deserialize)]
struct Response {
    viewer: Viewer,
    nodes: Vec<Option<Thread>>,
    repository: Repository,
}

#[derive(Deserialize)]
struct Viewer {
    login: String,
}

/// An account, from either API.
#[derive(Deserialize)]
struct Actor {
    r#type: String,
    login: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: NodeId,
    resolved_by: Option<Actor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    pull_request: PullRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullRequest {
    created_at: Time,
    head_ref_name: String,
    head_repository: Option<HeadRepository>,
    user_content_edits: Option<Nodes<Change>>,
    renames: Nodes<Change>,
    drafts: Nodes<Change>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HeadRepository {
    name_with_owner: String,
}

#[derive(Deserialize)]
struct Change {
    at: Time,
    actor: Option<Actor>,
}

/// An entry of a repository's activity, which names the pusher and not the commit's author.
#[derive(Deserialize)]
struct Activity {
    before: Sha,
    after: Sha,
    timestamp: Time,
    activity_type: String,
    actor: Option<Actor>,
}

impl Viewer {
    /// Returns whether this is `actor`. A bot never is, since many jobs act under its name.
    fn is(&self, actor: &Option<Actor>) -> bool {
        actor.as_ref().is_some_and(|actor| actor.r#type == "User" && actor.login == self.login)
    }
}

impl Rest<'_> {
    /// Fills in `actors` with what the query asks for. After a failure, they have what was read.
    pub async fn read_actors(
        &self,
        number: PullNumber,
        query: &ActorsQuery,
        actors: &mut Actors,
    ) -> Result<()> {
        let threads = &query.threads[..query.threads.len().min(MAX_THREADS)];
        let (owner, name) = (self.repo.owner(), self.repo.name());
        let variables = json!({"owner": owner, "name": name, "number": number, "threads": threads});
        let priority = self.options.priority.max(Priority::Urgent);
        let Response { viewer, nodes, repository } =
            self.client.query(ACTORS, variables, priority).await?.take("")?;
        let pull = repository.pull_request;

        let act = |change: &Change| Act { at: change.at, is_own: viewer.is(&change.actor) };
        let of_body = pull.user_content_edits.iter().flat_map(Nodes::iter);
        actors.edits = of_body.chain(pull.renames.iter()).map(act).collect();
        actors.draft_changes = pull.drafts.iter().map(act).collect();
        let own = nodes.into_iter().flatten().filter(|thread| viewer.is(&thread.resolved_by));
        actors.own_resolves = own.map(|thread| thread.id).collect();

        let Some(head) = pull.head_repository.filter(|_| query.needs_pushes) else { return Ok(()) };
        let fork = Rest { repo: &self.repo.sibling(&head.name_with_owner)?, ..*self };
        let url = fork.url(&["activity"], &[("ref", format!("refs/heads/{}", pull.head_ref_name))]);
        let activity: Rc<Vec<Activity>> = self.client.get(url, self.options).await?;
        let is_push = |entry: &&Activity| {
            entry.timestamp >= pull.created_at && !entry.activity_type.starts_with("branch_")
        };
        let push = |entry: &Activity| Push {
            before: entry.before.clone(),
            after: entry.after.clone(),
            is_own: viewer.is(&entry.actor),
        };
        actors.pushes = activity.iter().filter(is_push).map(push).collect();
        Ok(())
    }
}
