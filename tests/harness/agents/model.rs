//! A model for every agent's API, which remembers what it was sent.
//!
//! It answers `ACK-N`, unless the newest message holds `RUN<COMMAND>END`: then it calls the shell.
//! A message that holds `REFUSE` gets an error.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::harness::{chat, server};

#[derive(Clone, Debug)]
pub struct Sent {
    /// All that is new since the model last spoke.
    pub text: String,
    /// It carries a tool's result, and so is in the middle of a turn.
    pub is_mid_turn: bool,
    /// Titles and summaries are asked for without.
    pub has_tools: bool,
    pub body: Arc<Value>,
    #[allow(dead_code, reason = "the benchmark reads it")]
    pub at: SystemTime,
}

pub struct Model {
    pub url: String,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    sent: Mutex<Vec<Sent>>,
    is_holding: watch::Sender<bool>,
}

impl Model {
    pub fn start() -> Self {
        let shared =
            Arc::new(Shared { sent: Mutex::default(), is_holding: watch::Sender::new(false) });
        let paths = ["/v1/messages", "/v1/responses", "/v1/chat/completions"];
        let router =
            paths.iter().fold(Router::new(), |it, path| it.route(path, routing::post(answer)));
        let router = router.layer(DefaultBodyLimit::disable()).with_state(Arc::clone(&shared));
        let runtime = server::runtime();
        Self {
            url: format!("http://{}", server::serve(&runtime, router)),
            shared,
            _runtime: runtime,
        }
    }

    pub fn sent(&self) -> Vec<Sent> {
        self.shared.sent.lock().unwrap().clone()
    }

    /// While it holds, no request is answered.
    pub fn hold(&self, is_holding: bool) {
        self.shared.is_holding.send_replace(is_holding);
    }
}

async fn answer(State(shared): State<Arc<Shared>>, uri: Uri, Json(body): Json<Value>) -> Response {
    let items = body["messages"].as_array().or(body["input"].as_array()).unwrap();
    let is_own = |item: &Value| item["role"] == "assistant" || item["type"] == "function_call";
    let fresh = &items[items.iter().rposition(is_own).map_or(0, |last| last + 1)..];
    let is_result = |item: &Value| {
        item["role"] == "tool"
            || item["type"] == "function_call_output"
            || item["content"][0]["type"] == "tool_result"
    };
    let tools = body["tools"].as_array().into_iter().flatten();
    let names: Vec<_> = tools
        .filter_map(|tool| tool["name"].as_str().or(tool["function"]["name"].as_str()))
        .collect();
    let text: String = fresh.iter().map(text_of).collect();
    let sent = Sent {
        // After a compaction, its last words are in a summary that follows older messages.
        text: text.rsplit("ACK-").next().unwrap().to_owned(),
        at: SystemTime::now(),
        is_mid_turn: fresh.iter().any(is_result),
        has_tools: !names.is_empty(),
        body: Arc::new(body.clone()),
    };
    let shell = ["Bash", "bash", "shell", "exec_command"].into_iter().find(|it| names.contains(it));
    let command = sent.text.rsplit_once("RUN<").and_then(|(_, rest)| rest.split_once(">END"));
    let call = shell.zip(command.filter(|_| !sent.is_mid_turn)).map(|(name, (command, _))| {
        let key = if name == "exec_command" { "cmd" } else { "command" };
        (name, json!({key: command}).to_string())
    });
    let is_refused =
        sent.has_tools && sent.text.contains("REFUSE") && !sent.text.contains("[thatch wake_");
    let number = {
        let mut all = shared.sent.lock().unwrap();
        all.push(sent);
        all.len()
    };
    let _ = shared.is_holding.subscribe().wait_for(|is_holding| !is_holding).await;

    if is_refused {
        let error = json!({"type": "invalid_request_error", "message": format!("ACK-{number}.")});
        return (StatusCode::BAD_REQUEST, Json(json!({"type": "error", "error": error})))
            .into_response();
    }
    let (id, text) = (format!("id_{number}"), format!("ACK-{number}."));
    let frames = match uri.path() {
        "/v1/messages" => messages(&id, &text, call),
        "/v1/responses" => responses(&id, &text, call),
        _ => {
            vec![call.map_or(chat::saying(&text), |(tool, input)| chat::calling(&id, tool, &input))]
        }
    };
    let frame = |data: &Value| match data["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {data}\n\n"),
        None => chat::stream(data),
    };
    let stream: String = frames.iter().map(frame).collect();
    ([("content-type", "text/event-stream")], stream).into_response()
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(_) => ["text", "content", "output"].map(|key| text_of(&value[key])).concat(),
        _ => String::new(),
    }
}

/// A tool's name, and its input.
type Call<'a> = Option<(&'a str, String)>;

fn messages(id: &str, text: &str, call: Call) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 2});
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant",
        "model": "one", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(id: &str, text: &str, call: Call) -> Vec<Value> {
    let item = match call {
        Some((name, input)) => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input})
        }
        None => json!({"type": "message", "role": "assistant", "id": format!("msg_{id}"),
            "content": [{"type": "output_text", "text": text}]}),
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 2, "total_tokens": 12});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}
