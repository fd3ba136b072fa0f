//! A model's answer as an event stream, in each of the three APIs that agents use.

use serde_json::{Value, json};

/// What the model answers with.
pub enum Output {
    Text(String),
    ToolCall { name: String, input: String },
}

/// Anthropic's Messages API.
pub fn messages(id: &str, output: Output) -> String {
    let (block, delta, stop) = match output {
        Output::ToolCall { name, input } => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input}),
            "tool_use",
        ),
        Output::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 2});
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant",
        "model": "one", "content": [], "usage": usage});
    named_events(&[
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ])
}

/// OpenAI's Responses API.
pub fn responses(id: &str, output: Output) -> String {
    let item = match output {
        Output::ToolCall { name, input } => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input})
        }
        Output::Text(text) => json!({"type": "message", "role": "assistant",
            "id": format!("msg_{id}"), "content": [{"type": "output_text", "text": text}]}),
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 2, "total_tokens": 12});
    named_events(&[
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ])
}

/// OpenAI's Chat Completions API.
pub fn chat_completions(id: &str, output: Output) -> String {
    let (delta, finish) = match output {
        Output::ToolCall { name, input } => {
            let function = json!({"name": name, "arguments": input});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"tool_calls": [call]}), "tool_calls")
        }
        Output::Text(text) => (json!({"content": text}), "stop"),
    };
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
    format!("data: {}\n\ndata: [DONE]\n\n", json!({"choices": [choice], "usage": usage}))
}

fn named_events(events: &[Value]) -> String {
    let frame =
        |data: &Value| format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap());
    events.iter().map(frame).collect()
}
