//! Answers every snapshot query with one repository, which the test edits. It has one pull request,
//! and one commit with one legacy status.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Json, Redirect, Response};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::harness::server;

pub const SHA: &str = "abc1234000000000000000000000000000000000";

pub struct Fake {
    pub url: String,
    state: Arc<Mutex<Contents>>,
    _runtime: Runtime,
}

#[derive(Default)]
struct Contents {
    repository: Value,
    /// Only this one is accepted.
    token: String,
    redirect: Option<String>,
    /// The headers and body of a 403 to every query.
    forbidden: Option<(HeaderMap, String)>,
    /// The path, the token and the variables of each request.
    requests: Vec<(String, String, Value)>,
}

impl Fake {
    pub fn start(token: &str) -> Self {
        let status = json!({"__typename": "StatusContext", "context": "build", "state": "PENDING"});
        let repository = json!({
            "nameWithOwner": "acme/app",
            "pullRequest": {
                "number": 7, "url": "https://github.com/acme/app/pull/7", "state": "OPEN",
                "isDraft": false, "title": "", "body": "", "headRefOid": SHA, "baseRefName": "main",
                "mergeable": "MERGEABLE", "isInMergeQueue": false,
            },
            "object": {"oid": SHA, "statusCheckRollup": {"state": "PENDING", "contexts": {"nodes": [status]}}},
        });
        let state = Contents { repository, token: token.to_owned(), ..Contents::default() };
        let (state, runtime) = (Arc::new(Mutex::new(state)), server::runtime());
        let address =
            server::serve(&runtime, Router::new().fallback(answer).with_state(Arc::clone(&state)));
        Self { url: format!("http://{address}"), state, _runtime: runtime }
    }

    pub fn edit(&self, change: impl FnOnce(&mut Value)) {
        change(&mut self.state.lock().unwrap().repository);
    }

    pub fn set_status(&self, state: &str) {
        self.edit(|repo| {
            repo["object"]["statusCheckRollup"]["contexts"]["nodes"][0]["state"] = state.into()
        });
    }

    pub fn accept_only(&self, token: &str) {
        self.state.lock().unwrap().token = token.to_owned();
    }

    pub fn redirect_to(&self, url: &str) {
        self.state.lock().unwrap().redirect = Some(url.to_owned());
    }

    pub fn forbid_queries(&self, headers: &[(&str, &str)], body: &str) {
        let parsed =
            headers.iter().map(|(name, text)| (name.parse().unwrap(), text.parse().unwrap()));
        self.state.lock().unwrap().forbidden = Some((parsed.collect(), body.to_owned()));
    }

    pub fn allow_queries(&self) {
        self.state.lock().unwrap().forbidden = None;
    }

    pub fn requests(&self) -> Vec<(String, String, Value)> {
        self.state.lock().unwrap().requests.clone()
    }
}

async fn answer(
    State(state): State<Arc<Mutex<Contents>>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let mut state = state.lock().unwrap();
    let token = headers.get("authorization").map_or("", |value| value.to_str().unwrap());
    let token = token.trim_start_matches("Bearer ");
    let variables = serde_json::from_str::<Value>(&body).unwrap_or_default()["variables"].clone();
    state.requests.push((uri.path().to_owned(), token.to_owned(), variables.clone()));

    if let Some(elsewhere) = &state.redirect {
        return Redirect::temporary(&format!("{elsewhere}{uri}")).into_response();
    }
    if token != state.token {
        return (StatusCode::UNAUTHORIZED, Json(json!({"message": "Bad credentials"})))
            .into_response();
    }
    if !uri.path().ends_with("/graphql") {
        return Json(json!([])).into_response();
    }
    if let Some((headers, body)) = state.forbidden.clone() {
        return (StatusCode::FORBIDDEN, headers, body).into_response();
    }
    let asked = (0..).take_while(|index| variables.get(format!("owner{index}")).is_some());
    let data: Value = asked.map(|index| (format!("t{index}"), state.repository.clone())).collect();
    Json(json!({"data": data})).into_response()
}
