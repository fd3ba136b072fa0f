//! The rows of a thread, as OpenCode sends them: prompts, the model's steps, and markers such as
//! the end of an execution.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::usage::Usage;
use crate::base::id::MessageId;
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::base::time::{Period, Time};

/// One row of a thread.
#[derive(Clone, Debug, Deserialize)]
pub struct Message {
    pub id: MessageId,
    time: Created,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, Deserialize)]
struct Created {
    created: u64,
}

/// A row's type, and what a row of that type holds.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    User {
        text: String,
    },
    System {
        text: String,
    },
    /// Input that is not the user's, such as a wake-up.
    Synthetic {
        text: String,
    },
    Skill {
        name: String,
        text: String,
    },
    Shell {
        command: String,
        status: String,
        #[serde(default)]
        exit: Value,
    },
    /// A summary that replaces the earlier rows in the model's context.
    Compaction {
        #[serde(default)]
        status: String,
        #[serde(default)]
        reason: String,
        #[serde(default)]
        summary: String,
    },
    Assistant(Step),
    /// The end of an execution.
    Idle {
        outcome: IdleOutcome,
        error: Option<Failure>,
    },
    #[serde(other)]
    Other,
}

impl Message {
    /// Returns when the row was created.
    pub fn at(&self) -> Time {
        Time::from_unix_millis(self.time.created)
    }

    #[cfg(test)]
    pub(crate) fn numbered(self, number: u64) -> Self {
        let id = format!("msg_{number}").parse().unwrap();
        Self { id, time: Created { created: number }, ..self }
    }

    pub(crate) fn is_idle(&self) -> bool {
        matches!(self.body, Body::Idle { .. })
    }

    /// Returns the call of the model that this row records, if it is an assistant's row.
    pub fn step(&self) -> Option<&Step> {
        if let Body::Assistant(step) = &self.body { Some(step) } else { None }
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        let parts = self.step().into_iter().flat_map(|step| &step.content);
        parts.filter_map(|part| if let Part::Tool(call) = part { Some(&**call) } else { None })
    }
}

/// How OpenCode says that an execution ended.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdleOutcome {
    Succeeded,
    Failed,
    Interrupted,
    #[serde(other)]
    Other,
}

impl IdleOutcome {
    pub fn verdict(self) -> Outcome {
        match self {
            Self::Succeeded => Outcome::Succeeded,
            Self::Failed => Outcome::Failed,
            Self::Interrupted => Outcome::Interrupted,
            Self::Other => Outcome::Unknown,
        }
    }
}

/// One call of the model.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Step {
    pub content: Vec<Part>,
    /// Why the model stopped, such as `stop` when it had no more to say.
    pub finish: Option<String>,
    pub error: Option<Failure>,
    pub tokens: Option<Tokens>,
    pub cost: f64,
    /// What the step changed on disk. It is absent outside a git repository.
    pub snapshot: Option<Snapshot>,
}

/// The files that a step changed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    pub files: Vec<String>,
}

impl Step {
    pub fn usage(&self) -> Usage {
        Usage::of(&self.tokens.clone().unwrap_or_default(), self.cost)
    }

    pub(crate) fn was_aborted(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.kind == "aborted")
    }

    /// Whether the model had nothing more to do for the prompt.
    pub(crate) fn is_final_answer(&self) -> bool {
        self.finish.as_deref() == Some("stop") && self.error.is_none()
    }

    /// Joins what the model said, without its reasoning and tool calls.
    pub fn text(&self) -> String {
        text_of(&self.content)
    }
}

fn text_of(parts: &[Part]) -> String {
    let texts = parts.iter().filter_map(|part| match part {
        Part::Text { text } if !text.is_empty() => Some(text.as_str()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// Counts of tokens by kind.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub input: f64,
    pub output: f64,
    pub reasoning: f64,
    pub cache: CacheTokens,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CacheTokens {
    pub read: f64,
    pub write: f64,
}

/// A piece of a step's content, or of a tool's result.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text {
        text: String,
    },
    Reasoning {
        text: String,
    },
    Tool(Box<ToolCall>),
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ToolCall {
    pub name: String,
    pub state: ToolState,
}

/// How far a tool call has got, with its input and result.
#[derive(Clone, Debug, Deserialize)]
pub struct ToolState {
    pub status: ToolStatus,
    /// The tool's arguments: an object, or a string while they are still streaming.
    #[serde(default)]
    pub input: Value,
    #[serde(default)]
    content: Vec<Part>,
    #[serde(default)]
    metadata: Value,
    pub error: Option<Failure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Streaming,
    Running,
    Completed,
    Error,
    #[serde(other)]
    Other,
}

impl fmt::Display for ToolStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl ToolCall {
    pub(crate) fn is_unfinished(&self) -> bool {
        matches!(self.state.status, ToolStatus::Streaming | ToolStatus::Running)
    }

    /// Whether the call failed. That includes a shell command with a non-zero exit code, which
    /// OpenCode calls `completed`.
    pub(crate) fn has_failed(&self) -> bool {
        let exited_badly = self.shell_exit().is_some_and(|exit| exit != 0);
        self.state.status == ToolStatus::Error || (exited_badly && !self.is_unfinished())
    }

    /// Returns the exit code, if this is a shell command that has one.
    pub(crate) fn shell_exit(&self) -> Option<i64> {
        self.state.metadata["exit"].as_i64().filter(|_| self.name == "shell")
    }

    pub(crate) fn is_edit(&self) -> bool {
        matches!(self.name.as_str(), "write" | "edit")
    }

    /// Returns the file that the call names, if any.
    pub fn path(&self) -> Option<&str> {
        self.state.input["path"].as_str()
    }

    /// Returns the text that the tool gave back.
    pub fn result(&self) -> String {
        text_of(&self.state.content)
    }
}

/// An error of a step, a tool call or an execution.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    #[serde(default)]
    pub message: String,
    #[serde(rename = "type", default)]
    kind: String,
    retry_after_ms: Option<f64>,
}

impl Failure {
    /// Returns the message as one safe line.
    pub(super) fn reason(&self) -> String {
        quote::line(&self.message, 1000)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason())?;
        if let Some(millis) = self.retry_after_ms {
            write!(f, ", retry after {} min", Period::millis(millis as u64).whole_minutes_up())?;
        }
        Ok(())
    }
}
