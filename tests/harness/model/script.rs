//! The prompt is the model's script. Each line that starts with `@` is one reply:
//!
//! | Line | The model |
//! |---|---|
//! | `@say TEXT` | answers and stops; `\n` and `\e` stand for a newline and an escape |
//! | `@hold TEXT` | the same, once the test releases it |
//! | `@slow SECONDS TEXT` | the same, after that long |
//! | `@tool NAME JSON` | calls a tool |
//! | `@run COMMAND # REMARK` | calls the shell tool; the remark is optional |
//! | `@fail` | refuses the request |
//! | `@quota SECONDS` | is out of quota for that long |
//! | `@busy` | is rate-limited, which OpenCode retries, until the test releases it |
//! | `@only MODEL LINE` | does as `@LINE`, if it is that model |
//!
//! With no script, the answer is `echo: ` and the prompt.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::SetOnce;

pub enum Reply {
    Say(String),
    Tool(String, Value),
    Refuse { status: u16, code: &'static str, retry_after: Option<u64> },
}

/// Where `@hold` and `@busy` wait until the test releases them.
#[derive(Clone, Default)]
pub struct Gate {
    opened: Arc<SetOnce<()>>,
    arrivals: Arc<AtomicUsize>,
}

impl Gate {
    pub fn open(&self) {
        let _ = self.opened.set(());
    }

    pub fn arrivals(&self) -> usize {
        self.arrivals.load(Ordering::SeqCst)
    }
}

/// The reply to `prompt` after `played` earlier ones.
pub async fn play(prompt: &str, model: &str, played: usize, gate: &Gate) -> Reply {
    let lines = prompt.lines().filter_map(|line| line.strip_prefix('@'));
    let own = format!("only {model} ");
    let lines = lines.map(|line| line.strip_prefix(&own).unwrap_or(line));
    let script: Vec<_> = lines.filter(|line| !line.starts_with("only ")).collect();
    if script.is_empty() {
        return Reply::Say(format!("echo: {prompt}"));
    }
    let line = script.get(played).unwrap_or(&"say done");
    let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
    if verb == "hold" {
        gate.arrivals.fetch_add(1, Ordering::SeqCst);
        gate.opened.wait().await;
    }
    match verb {
        "say" | "hold" => Reply::Say(rest.replace("\\n", "\n").replace("\\e", "\u{1b}")),
        "slow" => {
            let (seconds, text) = rest.split_once(' ').unwrap();
            tokio::time::sleep(Duration::from_secs(seconds.parse().unwrap())).await;
            Reply::Say(text.to_owned())
        }
        "tool" => {
            let (name, input) = rest.split_once(' ').unwrap();
            Reply::Tool(name.to_owned(), serde_json::from_str(input).unwrap())
        }
        "run" => {
            let command = rest.split_once(" # ").map_or(rest, |(command, _)| command);
            Reply::Tool("shell".to_owned(), json!({"command": command}))
        }
        "fail" => Reply::Refuse { status: 400, code: "scripted", retry_after: None },
        "quota" => Reply::Refuse {
            status: 429,
            code: "insufficient_quota",
            retry_after: Some(rest.parse().unwrap()),
        },
        "busy" if gate.opened.initialized() => Reply::Say("recovered".to_owned()),
        "busy" => {
            gate.arrivals.fetch_add(1, Ordering::SeqCst);
            Reply::Refuse { status: 429, code: "rate_limit_exceeded", retry_after: Some(1) }
        }
        _ => panic!("no such line of script: {line}"),
    }
}
