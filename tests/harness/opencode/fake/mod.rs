//! A small OpenCode 2: the routes that thatch and the tests use, in the real service's shapes.
//! The live suite runs the same scenarios, so it cannot drift unnoticed.

mod threads;

use std::collections::HashMap;

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use self::threads::{Service, Thread};
use super::API_KEY;
use crate::harness::model::script::Gate;

pub const PASSWORD: &str = "fake-password";
/// `opencode:fake-password`
const AUTHORIZATION: &str = "Basic b3BlbmNvZGU6ZmFrZS1wYXNzd29yZA==";

type Parameters = HashMap<String, String>;

pub fn router(gate: Gate) -> Router {
    Router::new().fallback(route).layer(DefaultBodyLimit::disable()).with_state(Service::new(gate))
}

async fn route(
    State(service): State<Service>,
    method: Method,
    uri: Uri,
    Query(query): Query<Parameters>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let Some(path) = uri.path().strip_prefix("/api/") else {
        return Html("<!doctype html>").into_response();
    };
    if headers.get("authorization").is_none_or(|given| given != AUTHORIZATION) {
        return refusal(401, "UnauthorizedError", "Authentication required");
    }
    let body: Value = serde_json::from_str(&body).unwrap_or_default();
    match (method.as_str(), &path.split('/').collect::<Vec<_>>()[..]) {
        ("GET", ["info"]) => Json(json!({"version": "2.2.5", "pid": 1})).into_response(),
        ("GET", ["event"]) => events(&service, uri.query().unwrap_or_default().to_owned()),
        ("GET", ["model"]) => data([model("one", &["high"]), model("two", &["low", "high"])]),
        ("POST", ["session"]) if has_bad_rule(&body) => {
            refusal(400, "InvalidRequestError", "Missing key")
        }
        ("POST", ["session"]) => data(service.create(body)),
        ("GET", ["session"]) => {
            let is_wanted =
                |row: &Value| query.get("parentID").is_none_or(|id| row["parentID"] == *id);
            data(
                service
                    .threads()
                    .values()
                    .map(|thread| thread.row.clone())
                    .filter(is_wanted)
                    .collect::<Vec<_>>(),
            )
        }
        ("GET", ["session", "active"]) => {
            let threads = service.threads();
            let active = threads.iter().filter(|(_, thread)| thread.is_active());
            data(active.map(|(id, _)| (id, json!({"type": "running"}))).collect::<HashMap<_, _>>())
        }
        (_, ["session", id, ..]) if !service.threads().contains_key(*id) => {
            refusal(404, "SessionNotFoundError", &format!("Session not found: {id}"))
        }
        ("GET", ["session", id, rest @ ..]) => read(&service.threads()[*id], rest, &query),
        ("POST", ["session", id, "prompt"]) => data(service.prompt(id, &body)),
        ("POST", ["session", id, "interrupt"]) => {
            Json(json!({"interrupted": service.interrupt(id)})).into_response()
        }
        ("POST", ["session", id, _, _, "reply"]) => done(service.answer(id, body)),
        ("DELETE", ["session", id, "form", _]) => {
            done(service.answer(id, json!({"decision": "reject", "message": query.get("message")})))
        }
        ("DELETE", ["session", id, "inbox", message]) => done(service.withdraw(id, message)),
        ("DELETE", ["session", id]) => done(service.delete(id)),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

fn read(thread: &Thread, part: &[&str], query: &Parameters) -> Response {
    match part {
        [] => data(&thread.row),
        ["inbox"] => data(&thread.inbox),
        [kind @ ("permission" | "form")] => data(
            thread
                .ask
                .iter()
                .filter(|ask| ask.kind == *kind)
                .map(|ask| &ask.row)
                .collect::<Vec<_>>(),
        ),
        ["message"] => {
            let number = |name| query.get(name).map(|text: &String| text.parse().unwrap());
            let (before, limit) =
                (number("cursor").unwrap_or(thread.rows.len()), number("limit").unwrap_or(50));
            if limit > 200 {
                return refusal(
                    400,
                    "InvalidRequestError",
                    "Expected a value less than or equal to 200",
                );
            }
            let older = thread.rows[..before].iter().enumerate().rev();
            let wanted =
                older.filter(|(_, row)| query.get("type").is_none_or(|kind| row["type"] == *kind));
            let (places, rows): (Vec<_>, Vec<_>) = wanted.take(limit).unzip();
            Json(json!({"data": rows, "cursor": {"next": places.last().map(usize::to_string)}}))
                .into_response()
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

/// Streams the events of the `types` in the query, or all if it has none.
fn events(service: &Service, query: String) -> Response {
    let later = stream::unfold(service.subscribe(), async |mut events| {
        Some((events.recv().await.ok()?, events))
    });
    let later = later.filter(move |event: &Value| {
        let wanted = format!("types={}", event["type"].as_str().unwrap());
        std::future::ready(query.is_empty() || query.split('&').any(|pair| pair == wanted))
    });
    let all = stream::iter([json!({"type": "server.connected", "data": {}})]).chain(later);
    let frames =
        all.map(|event| Ok::<_, std::io::Error>(format!("data: {event}\n\n: heartbeat\n\n")));
    ([("content-type", "text/event-stream")], axum::body::Body::from_stream(frames)).into_response()
}

fn model(id: &str, variants: &[&str]) -> Value {
    let variants: Vec<_> = variants.iter().map(|id| json!({"id": id})).collect();
    json!({"id": id, "providerID": "stub", "settings": {"apiKey": API_KEY}, "variants": variants})
}

fn has_bad_rule(thread: &Value) -> bool {
    thread["permissions"].as_array().into_iter().flatten().any(|rule| rule["action"].is_null())
}

fn data(data: impl serde::Serialize) -> Response {
    Json(json!({"data": data})).into_response()
}

fn done(found: bool) -> Response {
    if found { StatusCode::NO_CONTENT } else { StatusCode::NOT_FOUND }.into_response()
}

fn refusal(status: u16, tag: &str, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"_tag": tag, "message": message})))
        .into_response()
}
