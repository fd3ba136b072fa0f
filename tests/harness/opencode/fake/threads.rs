//! The fake's threads, and how a run goes on one.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{SystemTime, UNIX_EPOCH};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::{broadcast, oneshot};
use tokio::task::AbortHandle;

use crate::harness::model::script::{Gate, Reply, play};

#[derive(Clone)]
pub struct Service {
    threads: Arc<Mutex<BTreeMap<String, Thread>>>,
    events: broadcast::Sender<Value>,
    gate: Gate,
}

#[derive(Default)]
pub struct Thread {
    pub row: Value,
    /// Oldest first.
    pub rows: Vec<Value>,
    pub inbox: Vec<Value>,
    pub ask: Option<Ask>,
    execution: Option<AbortHandle>,
}

pub struct Ask {
    pub kind: &'static str,
    pub row: Value,
    answer: oneshot::Sender<Value>,
}

/// Never the same twice, so it makes ids too.
fn now() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let clock = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    LAST.fetch_max(clock, Ordering::SeqCst);
    LAST.fetch_add(1, Ordering::SeqCst)
}

impl Thread {
    pub fn is_active(&self) -> bool {
        self.execution.is_some()
    }

    fn append(&mut self, mut row: Value) {
        row["time"] = json!({"created": now()});
        row.as_object_mut().unwrap().entry("id").or_insert(json!(format!("msg_{}", now())));
        self.rows.push(row);
    }
}

impl Service {
    pub fn new(gate: Gate) -> Self {
        Self { threads: Arc::default(), events: broadcast::Sender::new(1000), gate }
    }

    pub fn threads(&self) -> MutexGuard<'_, BTreeMap<String, Thread>> {
        self.threads.lock().unwrap()
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Value> {
        self.events.subscribe()
    }

    pub fn create(&self, mut row: Value) -> Value {
        let id = row["id"].as_str().map_or_else(|| format!("ses_{}", now()), str::to_owned);
        (row["id"], row["time"]) = (json!(id), json!({"created": now(), "updated": now()}));
        self.threads().entry(id).or_insert(Thread { row, ..Thread::default() }).row.clone()
    }

    pub fn prompt(&self, id: &str, prompt: &Value) -> Value {
        let message = prompt["id"].as_str().map_or_else(|| format!("msg_{}", now()), str::to_owned);
        let item = json!({"id": message, "type": "user", "payload": {"text": prompt["text"]}});
        self.with(id, |thread| {
            thread.inbox.push(item.clone());
            if !thread.is_active() && prompt["resume"] != false {
                thread.row["time"]["busy"] = json!(now());
                thread.execution =
                    Some(tokio::spawn(self.clone().execute(id.to_owned())).abort_handle());
            }
        });
        item
    }

    pub fn interrupt(&self, id: &str) -> bool {
        let execution = self.with(id, |thread| thread.execution.take());
        execution
            .inspect(AbortHandle::abort)
            .map(|_| self.settle(id, "interrupted", None))
            .is_some()
    }

    pub fn withdraw(&self, id: &str, message: &str) -> bool {
        self.with(id, |thread| {
            thread.inbox.extract_if(.., |item| item["id"] == message).count() > 0
        })
    }

    pub fn delete(&self, id: &str) -> bool {
        self.interrupt(id);
        self.emit("session.deleted", json!({"sessionID": id}));
        self.threads().remove(id).is_some()
    }

    pub fn answer(&self, id: &str, answer: Value) -> bool {
        let Some(ask) = self.with(id, |thread| thread.ask.take()) else { return false };
        self.emit(&format!("{}.replied", ask.kind), json!({"sessionID": id}));
        ask.answer.send(answer).is_ok()
    }

    fn execute(self, id: String) -> BoxFuture<'static, ()> {
        let execution = async move {
            let (mut prompt, mut played) = (String::new(), 0);
            loop {
                // Input is delivered between steps.
                self.with(&id, |thread| {
                    for item in std::mem::take(&mut thread.inbox) {
                        (prompt, played) =
                            (item["payload"]["text"].as_str().unwrap().to_owned(), 0);
                        thread.append(json!({"id": item["id"], "type": "user", "text": prompt}));
                    }
                });
                let model = self.with(&id, |thread| thread.row["model"]["id"].clone());
                match play(&prompt, model.as_str().unwrap_or("one"), played, &self.gate).await {
                    Reply::Say(text) => {
                        self.emit("session.text.delta", json!({"sessionID": id, "delta": text}));
                        self.emit("session.text.ended", json!({"sessionID": id, "text": text}));
                        self.step(&id, "stop", json!([{"type": "text", "text": text}]));
                        if self.with(&id, |thread| thread.inbox.is_empty()) {
                            return self.settle(&id, "succeeded", None);
                        }
                    }
                    Reply::Refuse { status, retry_after, .. } => {
                        self.step(&id, "error", json!([]));
                        let wait = retry_after.map(|seconds| seconds * 1000);
                        let error =
                            json!({"message": format!("scripted {status}"), "retryAfterMs": wait});
                        return self.settle(&id, "failed", Some(error));
                    }
                    Reply::Tool(name, input) => {
                        let call = format!("call_{}", now());
                        let named = json!({"sessionID": id, "id": call, "name": name});
                        self.emit("session.tool.input.started", named);
                        let called = json!({"sessionID": id, "id": call, "input": input});
                        self.emit("session.tool.called", called);
                        let running = json!({"status": "running", "input": input});
                        self.step(
                            &id,
                            "tool-calls",
                            json!([{"type": "tool", "name": name, "state": running}]),
                        );
                        let Some(mut state) = self.call_tool(&id, &name, &input).await else {
                            // A rejection with no message ends the execution with no idle row.
                            self.with(&id, |thread| {
                                thread.execution = None;
                                thread.rows.last_mut().unwrap()["error"] =
                                    json!({"type": "aborted", "message": "Step interrupted"});
                            });
                            return self
                                .emit("session.execution.interrupted", json!({"sessionID": id}));
                        };
                        state["input"] = input;
                        self.with(&id, |thread| {
                            thread.rows.last_mut().unwrap()["content"][0]["state"] = state
                        });
                    }
                }
                played += 1;
            }
        };
        execution.boxed()
    }

    /// The call's final state. None if it stopped the run.
    async fn call_tool(&self, id: &str, name: &str, input: &Value) -> Option<Value> {
        let row = self.with(id, |thread| thread.row.clone());
        let failure = |message: String| json!({"status": "error", "error": {"message": message}});
        let answer = match name {
            "question" => {
                let question = &input["questions"][0];
                let options = question["options"].as_array().unwrap().iter();
                let options: Vec<_> =
                    options.map(|option| json!({"value": option["label"]})).collect();
                let field = json!({"key": "q0", "type": "string", "title": question["header"],
                    "description": question["question"], "options": options});
                self.ask(
                    id,
                    "form",
                    json!({"id": "frm_1", "title": "Questions", "fields": [field]}),
                )
                .await
            }
            _ if row["permissions"][0]["action"] == name => {
                self.ask(
                    id,
                    "permission",
                    json!({"id": "per_1", "action": name, "resources": [input["command"]]}),
                )
                .await
            }
            _ => Value::Null,
        };
        if answer["decision"] == "reject" {
            return Some(failure(answer["message"].as_str()?.to_owned()));
        }

        let text = |key: &str| input[key].as_str().unwrap();
        let dir = Path::new(row["location"]["directory"].as_str().unwrap());
        let mut state = json!({"status": "completed", "content": [{"type": "text", "text": answer.to_string()}]});
        match name {
            "shell" => {
                let mut shell = std::process::Command::new("/bin/sh");
                shell.env_clear().env("PATH", "/usr/bin:/bin").current_dir(dir);
                shell.args(["-c", text("command")]);
                let output = tokio::task::spawn_blocking(move || shell.output()).await;
                state["metadata"] = json!({"exit": output.unwrap().unwrap().status.code()})
            }
            "write" => std::fs::write(dir.join(text("path")), text("content")).unwrap(),
            "read" if !dir.join(text("path")).exists() => {
                state = failure(format!("File not found: {}", text("path")))
            }
            "subagent" => {
                let child = json!({"parentID": id, "permissions": row["permissions"], "location": row["location"]});
                let child = self.create(child)["id"].as_str().unwrap().to_owned();
                let mut events = self.subscribe();
                self.prompt(&child, &json!({"text": input["prompt"]}));
                while self.with(&child, |thread| thread.is_active()) {
                    events.recv().await.unwrap();
                }
            }
            _ => {}
        }
        Some(state)
    }

    async fn ask(&self, id: &str, kind: &'static str, mut row: Value) -> Value {
        row["sessionID"] = json!(id);
        let (answer, answered) = oneshot::channel();
        self.with(id, |thread| thread.ask = Some(Ask { kind, row: row.clone(), answer }));
        match kind {
            "form" => self.emit("form.created", json!({"form": row})),
            _ => self.emit("permission.asked", row),
        }
        answered.await.unwrap()
    }

    fn step(&self, id: &str, finish: &str, content: Value) {
        let tokens =
            json!({"input": 100, "output": 10, "reasoning": 0, "cache": {"read": 0, "write": 0}});
        let row = json!({"type": "assistant", "content": content, "finish": finish, "tokens": tokens, "cost": 0});
        self.with(id, |thread| {
            thread.append(row);
            let steps = thread.rows.iter().filter(|row| row["type"] == "assistant").count();
            thread.row["tokens"] = json!({"input": 100 * steps, "output": 10 * steps});
        });
    }

    fn settle(&self, id: &str, outcome: &str, error: Option<Value>) {
        self.with(id, |thread| {
            thread.append(json!({"type": "idle", "outcome": outcome, "error": error}));
            thread.row["time"]["idle"] = thread.rows.last().unwrap()["time"]["created"].clone();
            (thread.execution, thread.ask) = (None, None);
        });
        self.emit(&format!("session.execution.{outcome}"), json!({"sessionID": id}));
    }

    fn emit(&self, kind: &str, data: Value) {
        let _ = self.events.send(json!({"type": kind, "data": data}));
    }

    fn with<T>(&self, id: &str, change: impl FnOnce(&mut Thread) -> T) -> T {
        change(self.threads().get_mut(id).unwrap())
    }
}
