//! An OpenAI-compatible model that plays scripts, for the real service to call.

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::{Json, Router, routing};
use serde_json::{Value, json};

use super::script::{Gate, Reply, play};
use crate::harness::chat;

pub fn router(gate: Gate) -> Router {
    let router = Router::new().route("/v1/chat/completions", routing::post(complete));
    router.layer(DefaultBodyLimit::disable()).with_state(gate)
}

async fn complete(State(gate): State<Gate>, Json(request): Json<Value>) -> Response {
    let messages = request["messages"].as_array().unwrap();
    let newest = messages.iter().rposition(|message| message["role"] == "user").unwrap();
    let played = messages[newest..].iter().filter(|message| message["role"] == "assistant").count();
    // A request with no tools is for a title.
    let prompt = if request["tools"].is_null() {
        "@say Untitled".to_owned()
    } else {
        text(&messages[newest])
    };

    let chunk = match play(&prompt, request["model"].as_str().unwrap(), played, &gate).await {
        Reply::Say(text) => chat::saying(&text),
        Reply::Tool(name, input) => {
            chat::calling(&format!("call_{}", messages.len()), &name, &input.to_string())
        }
        Reply::Refuse { status, code, retry_after } => {
            let error = json!({"error": {"message": format!("scripted {status}"), "type": code, "code": code}});
            let headers = AppendHeaders(retry_after.map(|seconds| ("retry-after", seconds)));
            return (StatusCode::from_u16(status).unwrap(), headers, Json(error)).into_response();
        }
    };
    ([("content-type", "text/event-stream")], chat::stream(&chunk)).into_response()
}

fn text(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        text => text.as_str().unwrap().to_owned(),
    }
}
