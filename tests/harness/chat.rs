//! OpenAI's chat completions, which both scripted models speak.

use serde_json::{Value, json};

pub fn saying(text: &str) -> Value {
    chunk(json!({"content": text}), "stop")
}

pub fn calling(id: &str, tool: &str, arguments: &str) -> Value {
    let function = json!({"name": tool, "arguments": arguments});
    let call = json!({"index": 0, "id": id, "type": "function", "function": function});
    chunk(json!({"tool_calls": [call]}), "tool_calls")
}

/// The whole stream of an answer that comes in one chunk.
pub fn stream(chunk: &Value) -> String {
    format!("data: {chunk}\n\ndata: [DONE]\n\n")
}

fn chunk(delta: Value, finish: &str) -> Value {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage})
}
