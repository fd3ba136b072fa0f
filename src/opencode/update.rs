//! What a run is doing just now, as OpenCode's event stream tells it. It is only ever shown: the
//! outcome is read from the thread's rows.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json;
use super::message::Failure;
use crate::base::id::ThreadId;
use crate::base::quote;
use crate::base::time::Time;

/// The events that end an execution or a thread. Each affects the thread that it names.
pub const END_EVENTS: [&str; 4] = [
    "session.execution.succeeded",
    "session.execution.failed",
    "session.execution.interrupted",
    "session.deleted",
];
/// The events from which updates are made.
pub const UPDATE_EVENTS: [&str; 5] = [TOOL_NAMED, TOOL_CALLED, RETRY, TEXT, TEXT_ENDED];

const TOOL_NAMED: &str = "session.tool.input.started";
const TOOL_CALLED: &str = "session.tool.called";
const RETRY: &str = "session.retry.scheduled";
const TEXT: &str = "session.text.delta";
const TEXT_ENDED: &str = "session.text.ended";

/// The arguments that say most about a tool call, best first.
const TELLING_ARGUMENTS: [&str; 5] = ["command", "pattern", "path", "url", "description"];
const MAX_TOOL_CHARS: usize = 60;
const MAX_INPUT_CHARS: usize = 200;

/// One thing that a run did. Its texts hold no control codes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    /// It calls a tool. `input` is one line about the arguments.
    Tool { name: String, input: String },
    /// A call of the model failed, and will be made again at this time.
    Retry { attempt: u32, at: Time, error: String },
    /// The model said a little more.
    Text { text: String },
}

/// Turns the events of one thread into updates.
pub struct Follower {
    thread: ThreadId,
    /// The tool of each call whose arguments are still coming. Only its first event names it.
    tools: HashMap<String, String>,
    has_ended: bool,
}

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    #[serde(rename = "sessionID")]
    thread: Option<ThreadId>,
    id: String,
    name: String,
    input: Value,
    delta: String,
    attempt: u32,
    at: u64,
    error: Option<Failure>,
}

impl Follower {
    pub fn new(thread: ThreadId) -> Self {
        Self { thread, tools: HashMap::new(), has_ended: false }
    }

    /// Whether an event has said that the thread stopped.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Reads one event of any thread, and returns the update that it brings, if any.
    pub fn read(&mut self, event: String) -> Option<Update> {
        let Event { kind, data } = json::parse(event.into_bytes()).ok()?;
        if data.thread.as_ref() != Some(&self.thread) {
            return None;
        }
        self.has_ended |= END_EVENTS.contains(&kind.as_str());
        match kind.as_str() {
            TOOL_NAMED => {
                self.tools.insert(data.id, quote::line(&data.name, MAX_TOOL_CHARS));
                None
            }
            TOOL_CALLED => Some(Update::Tool {
                name: self.tools.remove(&data.id).unwrap_or_else(|| "tool".to_owned()),
                input: describe(&data.input),
            }),
            RETRY => Some(Update::Retry {
                attempt: data.attempt,
                at: Time::from_unix_millis(data.at),
                error: data.error.map(|error| error.reason()).unwrap_or_default(),
            }),
            TEXT => Some(Update::Text { text: quote::printable(&data.delta) }),
            TEXT_ENDED => Some(Update::Text { text: "\n".to_owned() }),
            _ => None,
        }
    }
}

fn describe(input: &Value) -> String {
    let telling = TELLING_ARGUMENTS.iter().find_map(|name| input[name].as_str());
    quote::line(&telling.map_or_else(|| input.to_string(), str::to_owned), MAX_INPUT_CHARS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn event(thread: &str, kind: &str, mut data: Value) -> String {
        data["sessionID"] = json!(thread);
        json!({"type": kind, "data": data}).to_string()
    }

    #[test]
    fn calls_that_overlap_keep_their_names_and_other_threads_are_passed_over() {
        let mut follower = Follower::new("ses_1".parse().unwrap());
        let events = [
            event("ses_1", TOOL_NAMED, json!({"id": "a", "name": "shell"})),
            event("ses_1", TOOL_NAMED, json!({"id": "b", "name": "mine"})),
            event("ses_2", TEXT, json!({"delta": "theirs"})),
            event("ses_2", END_EVENTS[0], json!({})),
            event("ses_1", TOOL_CALLED, json!({"id": "a", "input": {"command": "a\n\u{1b}[2J"}})),
            event("ses_1", TOOL_CALLED, json!({"id": "b", "input": {"depth": 2}})),
        ];
        let updates: Vec<_> = events.into_iter().filter_map(|event| follower.read(event)).collect();
        let tool =
            |name: &str, input: &str| Update::Tool { name: name.into(), input: input.into() };
        assert_eq!(updates, [tool("shell", "a [2J"), tool("mine", r#"{"depth":2}"#)]);
        assert!(!follower.has_ended());
    }
}
