//! The model that every real agent talks to. It plays the [`script`] in its prompt, and records
//! what it was sent.

pub mod script;
mod streams;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use self::script::{Gate, Reply, play};
use self::streams::Output;
use super::server;

/// How the model words its answers and errors.
#[derive(Clone, Copy)]
pub enum Wording {
    /// As the script says.
    Scripted,
    /// `ACK-N.` for the Nth request, so that a test can find each answer on an agent's screen.
    Numbered,
}

/// One request to the model.
#[derive(Clone, Debug)]
pub struct Sent {
    /// All that is new since the model last spoke.
    pub text: String,
    /// It carries a tool's result, and so is in the middle of a turn.
    pub is_mid_turn: bool,
    /// It offers tools, which a request for a title or a summary does not.
    pub has_tools: bool,
    pub body: Arc<Value>,
    #[allow(dead_code, reason = "the benchmark reads it")]
    pub at: SystemTime,
}

pub struct Model {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    wording: Wording,
    gate: Gate,
    sent: Mutex<Vec<Sent>>,
    is_holding: watch::Sender<bool>,
}

impl Model {
    pub fn start(wording: Wording, gate: Gate) -> Self {
        let is_holding = watch::Sender::new(false);
        let shared = Arc::new(Shared { wording, gate, sent: Mutex::default(), is_holding });
        let router = Router::new()
            .route("/v1/messages", routing::post(answer))
            .route("/v1/responses", routing::post(answer))
            .route("/v1/chat/completions", routing::post(answer))
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(&shared));
        let runtime = server::runtime();
        Self { address: server::serve(&runtime, router), shared, _runtime: runtime }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn sent(&self) -> Vec<Sent> {
        self.shared.sent.lock().unwrap().clone()
    }

    /// Stops or resumes answering requests, whatever their scripts say.
    pub fn hold(&self, is_holding: bool) {
        self.shared.is_holding.send_replace(is_holding);
    }
}

async fn answer(State(shared): State<Arc<Shared>>, uri: Uri, Json(body): Json<Value>) -> Response {
    let body = Arc::new(body);
    let messages = body["messages"].as_array().or(body["input"].as_array()).unwrap();
    let tools: Vec<_> = (body["tools"].as_array().into_iter().flatten())
        .filter_map(|tool| tool["name"].as_str().or(tool["function"]["name"].as_str()))
        .collect();
    let unanswered = &messages[messages.iter().rposition(is_answer).map_or(0, |last| last + 1)..];
    let number = {
        let mut sent = shared.sent.lock().unwrap();
        sent.push(Sent {
            text: new_text(unanswered),
            is_mid_turn: unanswered.iter().any(is_tool_result),
            has_tools: !tools.is_empty(),
            body: Arc::clone(&body),
            at: SystemTime::now(),
        });
        sent.len()
    };
    let _ = shared.is_holding.subscribe().wait_for(|is_holding| !is_holding).await;

    let reply = if tools.is_empty() {
        Reply::Say("Untitled".to_owned())
    } else {
        let (prompt, played) = newest_prompt(messages);
        play(&prompt, body["model"].as_str().unwrap(), played, &shared.gate).await
    };
    let worded = |scripted| match shared.wording {
        Wording::Scripted => scripted,
        Wording::Numbered => format!("ACK-{number}."),
    };
    let output = match reply {
        Reply::Say(text) => Output::Text(worded(text)),
        Reply::Tool(name, input) => tool_call(&name, input, &tools),
        Reply::Refuse { status, code, retry_after } => {
            let message = worded(format!("scripted {status}"));
            let error = json!({"error": {"message": message, "type": code, "code": code}});
            let headers = AppendHeaders(retry_after.map(|seconds| ("retry-after", seconds)));
            return (StatusCode::from_u16(status).unwrap(), headers, Json(error)).into_response();
        }
    };
    let id = format!("id_{number}");
    let stream = match uri.path() {
        "/v1/messages" => streams::messages(&id, output),
        "/v1/responses" => streams::responses(&id, output),
        _ => streams::chat_completions(&id, output),
    };
    ([("content-type", "text/event-stream")], stream).into_response()
}

/// Returns the newest prompt, and how many answers it has had.
fn newest_prompt(messages: &[Value]) -> (String, usize) {
    let is_prompt = |message: &Value| message["role"] == "user" && !is_tool_result(message);
    let newest = messages.iter().rposition(is_prompt).unwrap();
    let text = new_text(&messages[newest..=newest]);
    // An agent may add a wake-up to the message of a prompt that failed.
    let start = text.rfind("[thatch wake_").unwrap_or(0);
    let played = messages[newest..].iter().filter(|message| is_answer(message)).count();
    (text[start..].to_owned(), played)
}

/// Makes a call of a tool. A script's `shell` stands for whichever shell tool the agent offers.
fn tool_call(name: &str, input: Value, tools: &[&str]) -> Output {
    let shell = ["shell", "Bash", "bash", "exec_command"].into_iter().find(|it| tools.contains(it));
    let (name, input) = match (name, shell) {
        ("shell", Some("exec_command")) => ("exec_command", json!({"cmd": input["command"]})),
        ("shell", Some(shell)) => (shell, input),
        _ => (name, input),
    };
    Output::ToolCall { name: name.to_owned(), input: input.to_string() }
}

fn is_answer(message: &Value) -> bool {
    message["role"] == "assistant" || message["type"] == "function_call"
}

fn is_tool_result(message: &Value) -> bool {
    message["role"] == "tool"
        || message["type"] == "function_call_output"
        || message["content"][0]["type"] == "tool_result"
}

/// Returns the text of `messages`, from the last numbered answer that they quote. After a
/// compaction, that answer is in a summary which follows older messages.
fn new_text(messages: &[Value]) -> String {
    let text = messages.iter().flat_map(texts).collect::<Vec<_>>().join("\n");
    text.rsplit("ACK-").next().unwrap().to_owned()
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(parts) => parts.iter().flat_map(texts).collect(),
        Value::Object(_) => ["text", "content", "output"].map(|key| texts(&value[key])).concat(),
        _ => Vec::new(),
    }
}
