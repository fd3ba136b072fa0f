//! Sends GraphQL queries and reads their pages. In GraphQL a failure comes with status 200, and one
//! part of a response can fail alone.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use thatch_core::github::quota::{Priority, Resource};
use thatch_core::{Code, Error, Result};

use super::Client;
use super::http::{Permit, mentions_rate_limit, quote_message};
use super::query::with_fragments;

/// The data of a response, and the errors of the parts that failed.
#[derive(Clone)]
pub(super) struct GraphqlResponse {
    pub data: Value,
    pub errors: Vec<GraphqlError>,
}

/// An entry of a response's `errors`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct GraphqlError {
    #[serde(rename = "type")]
    kind: Option<String>,
    /// The path of the field that failed. It is empty if the whole query failed.
    path: Vec<Value>,
    message: String,
}

impl GraphqlError {
    /// Returns whether the error is about `field`, or anything within it.
    pub fn is_under(&self, field: &str) -> bool {
        self.path.iter().any(|step| step == field)
    }

    /// Returns thatch's code for this error. An unknown type counts as a passing fault.
    pub fn code(&self) -> Code {
        match self.kind.as_deref() {
            Some("NOT_FOUND") => Code::NotFound,
            Some("FORBIDDEN" | "INSUFFICIENT_SCOPES") => Code::Unauthorized,
            _ => Code::Unreachable,
        }
    }

    /// Returns the error to report, with a hint where there is one.
    pub fn to_error(&self) -> Error {
        let error =
            Error::new(self.code(), format!("GitHub answered {}", quote_message(&self.message)));
        match self.code() {
            Code::NotFound => {
                error.hint("check the number, --repo, and that the token can see the repository")
            }
            // The token was recognized, so another that is merely valid would not help.
            Code::Unauthorized => error.hint("check the token's permissions for this repository"),
            _ => error,
        }
    }

    /// Returns whether GitHub gave up on this part because the query was too much work.
    pub fn is_too_heavy(&self) -> bool {
        self.kind.as_deref() == Some("RESOURCE_LIMITS_EXCEEDED")
    }

    fn is_rate_limit(&self) -> bool {
        let is_typed = self.kind.as_deref().is_some_and(|kind| kind.starts_with("RATE_LIMIT"));
        is_typed || (self.path.is_empty() && mentions_rate_limit(&self.message))
    }
}

impl GraphqlResponse {
    /// Deserialises the value at a JSON pointer. It fails if the response has any error, so that a
    /// null which stands for an error is never read as empty.
    pub fn take<T: DeserializeOwned>(mut self, pointer: &str) -> Result<T> {
        if let Some(error) = self.errors.first() {
            return Err(error.to_error());
        }
        let value = self.data.pointer_mut(pointer).map(Value::take).unwrap_or_default();
        serde_json::from_value(value)
            .map_err(|_| Error::new(Code::Unreachable, "GitHub's answer lacks what was asked for"))
    }
}

impl Client {
    /// Sends a query when the quota allows it.
    pub(super) async fn query(
        &self,
        query: &str,
        variables: Value,
        priority: Priority,
    ) -> Result<GraphqlResponse> {
        self.query_with_permit(self.permit(Resource::Graphql, priority).await?, query, variables)
            .await
    }

    /// Sends a query now. An error of the whole query fails it, while the errors of its parts are
    /// left in the response.
    pub(super) async fn query_with_permit(
        &self,
        permit: Permit<'_>,
        query: &str,
        variables: Value,
    ) -> Result<GraphqlResponse> {
        #[derive(Deserialize)]
        struct Envelope {
            #[serde(default)]
            data: Value,
            errors: Option<Vec<GraphqlError>>,
        }
        let body = json!({"query": with_fragments(query), "variables": variables});
        let request = self.http.get().await?.post(self.access.api.graphql());
        let response = permit.send(request.json(&body)).await?;
        let Envelope { data, errors } = permit.parse(&response)?;
        let errors = errors.unwrap_or_default();
        if errors.iter().any(GraphqlError::is_rate_limit) {
            return Err(permit.record_rate_limit(&response));
        }
        let query_error = errors.iter().find(|error| error.path.is_empty());
        if let Some(error) = query_error
            && error.code() == Code::Unreachable
        {
            return Err(permit.record_failure(quote_message(&error.message)));
        }
        permit
            .record_response(&response, data["rateLimit"]["cost"].as_u64().unwrap_or(1).min(5000));
        if let Some(error) = query_error {
            return Err(error.to_error());
        }
        Ok(GraphqlResponse { data, errors })
    }

    /// Appends the remaining pages to `connection`, which is GraphQL's word for a paged list, and
    /// returns the errors that came with them. `query` must take `$cursor`, and have the same
    /// connection at `pointer`.
    pub(super) async fn read_remaining_pages(
        &self,
        connection: &mut Value,
        query: &str,
        pointer: &str,
        mut variables: Value,
        priority: Priority,
    ) -> Result<Vec<GraphqlError>> {
        const MAX_PAGES: usize = 100;
        let mut errors = Vec::new();
        for _ in 0..MAX_PAGES {
            if connection["pageInfo"]["hasNextPage"] != true {
                return Ok(errors);
            }
            variables["cursor"] = connection["pageInfo"]["endCursor"].take();
            let mut response =
                self.query(query, variables.clone(), priority.max(Priority::Urgent)).await?;
            let mut page = response.data.pointer_mut(pointer).map(Value::take).unwrap_or_default();
            // An item that came or went may have pushed another across the page's edge.
            let is_same_list = page["totalCount"] == connection["totalCount"];
            let nodes = connection["nodes"].as_array_mut();
            let more = page.get_mut("nodes").and_then(Value::as_array_mut);
            let (Some(nodes), Some(more), true) = (nodes, more, is_same_list) else {
                return Err(Error::new(
                    Code::Unreachable,
                    "a list on GitHub changed while it was read",
                ));
            };
            nodes.append(more);
            connection["pageInfo"] = page["pageInfo"].take();
            errors.append(&mut response.errors);
        }
        Err(Error::new(Code::Limit, "a list on GitHub has over 10,000 items"))
    }
}
