//! Rows for tests, in the shape that the service sends.

use serde_json::{Value, json};

use super::message::Message;

/// Parses a row, with a default id and time.
pub fn row(mut fields: Value) -> Message {
    let object = fields.as_object_mut().unwrap();
    object.entry("id").or_insert(json!("msg_row"));
    object.entry("time").or_insert(json!({"created": 1}));
    serde_json::from_value(fields).unwrap()
}

pub fn user(id: &str) -> Message {
    row(json!({"type": "user", "id": id, "text": "go"}))
}

/// Makes a step that is the model's final answer.
pub fn said(text: &str) -> Message {
    row(json!({"type": "assistant", "finish": "stop", "content": [{"type": "text", "text": text}]}))
}

pub fn tool(name: &str, state: Value) -> Message {
    row(json!({"type": "assistant", "content": [{"type": "tool", "name": name, "state": state}]}))
}

pub fn compaction() -> Message {
    row(json!({"type": "compaction", "status": "completed", "reason": "manual"}))
}

pub fn idle(outcome: &str) -> Message {
    row(json!({"type": "idle", "outcome": outcome}))
}
