//! GraphQL, in which a failure is a 200 and one part of an answer can fail alone.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use thatch_core::github::quota::{Priority, Resource};
use thatch_core::{Code, Error, Result};

use super::Client;
use super::http::{Turn, said, speaks_of_a_limit};
use super::query::with_fragments;

#[derive(Clone)]
pub(super) struct Reply {
    pub data: Value,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Problem {
    #[serde(rename = "type")]
    kind: Option<String>,
    path: Vec<Value>,
    message: String,
}

impl Problem {
    pub fn is_below(&self, field: &str) -> bool {
        self.path.iter().any(|step| step == field)
    }

    pub fn code(&self) -> Code {
        match self.kind.as_deref() {
            Some("NOT_FOUND") => Code::NotFound,
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => Code::Unauthorized,
            _ => Code::Unreachable,
        }
    }

    pub fn error(&self) -> Error {
        let error = Error::new(self.code(), format!("GitHub answered {}", said(&self.message)));
        match self.code() {
            Code::NotFound => {
                error.hint("check the number, --repo, and that the token can see the repository")
            }
            // The token was recognized, so another that is merely valid would not help.
            Code::Unauthorized => error.hint("check the token's permissions for this repository"),
            _ => error,
        }
    }

    /// GitHub gave up on this part, because the query was too much work.
    pub fn is_too_heavy(&self) -> bool {
        self.kind.as_deref() == Some("RESOURCE_LIMITS_EXCEEDED")
    }

    fn is_limit(&self) -> bool {
        let is_typed = self.kind.as_deref().is_some_and(|kind| kind.starts_with("RATE_LIMIT"));
        is_typed || (self.path.is_empty() && speaks_of_a_limit(&self.message))
    }
}

impl Reply {
    /// The value at a JSON pointer. A null that stands for an error is never read as empty.
    pub fn take<T: DeserializeOwned>(mut self, pointer: &str) -> Result<T> {
        if let Some(problem) = self.problems.first() {
            return Err(problem.error());
        }
        let value = self.data.pointer_mut(pointer).map(Value::take).unwrap_or_default();
        serde_json::from_value(value)
            .map_err(|_| Error::new(Code::Unreachable, "GitHub's answer lacks what was asked for"))
    }
}

impl Client {
    pub(super) async fn query(
        &self,
        query: &str,
        variables: Value,
        priority: Priority,
    ) -> Result<Reply> {
        self.query_in(self.turn(Resource::Graphql, priority).await?, query, variables).await
    }

    pub(super) async fn query_in(
        &self,
        turn: Turn<'_>,
        query: &str,
        variables: Value,
    ) -> Result<Reply> {
        #[derive(Deserialize)]
        struct Envelope {
            #[serde(default)]
            data: Value,
            errors: Option<Vec<Problem>>,
        }
        let body = json!({"query": with_fragments(query), "variables": variables});
        let request = self.http.get().await?.post(self.access.api.graphql());
        let answer = turn.send(request.json(&body)).await?;
        let Envelope { data, errors } = turn.parse(&answer)?;
        let problems = errors.unwrap_or_default();
        if problems.iter().any(Problem::is_limit) {
            return Err(turn.limited(&answer));
        }
        let of_the_whole = problems.iter().find(|problem| problem.path.is_empty());
        if let Some(problem) = of_the_whole.filter(|problem| problem.code() == Code::Unreachable) {
            return Err(turn.failed(said(&problem.message)));
        }
        turn.answered(&answer, data["rateLimit"]["cost"].as_u64().unwrap_or(1).min(5000));
        of_the_whole.map_or(Ok(()), |problem| Err(problem.error()))?;
        Ok(Reply { data, problems })
    }

    /// Reads the rest of `connection` into it, with a query that takes `$cursor` and has the
    /// same connection at `pointer`. Returns their problems.
    pub(super) async fn read_rest(
        &self,
        connection: &mut Value,
        (query, pointer): (&str, &str),
        mut variables: Value,
        priority: Priority,
    ) -> Result<Vec<Problem>> {
        const MOST_PAGES: usize = 100;
        let mut problems = Vec::new();
        for _ in 0..MOST_PAGES {
            if connection["pageInfo"]["hasNextPage"] != true {
                return Ok(problems);
            }
            variables["cursor"] = connection["pageInfo"]["endCursor"].take();
            let mut reply =
                self.query(query, variables.clone(), priority.max(Priority::Urgent)).await?;
            let mut page = reply.data.pointer_mut(pointer).map(Value::take).unwrap_or_default();
            // An item that came or went may have pushed another across the page's edge.
            let is_same_list = page["totalCount"] == connection["totalCount"];
            match (
                connection["nodes"].as_array_mut(),
                page.get_mut("nodes").and_then(Value::as_array_mut),
            ) {
                (Some(nodes), Some(more)) if is_same_list => nodes.append(more),
                _ => {
                    return Err(Error::new(
                        Code::Unreachable,
                        "a list on GitHub changed while it was read",
                    ));
                }
            }
            connection["pageInfo"] = page["pageInfo"].take();
            problems.append(&mut reply.problems);
        }
        Err(Error::new(Code::Limit, "a list on GitHub has over 10,000 items"))
    }
}
