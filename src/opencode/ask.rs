//! What a thread stops to ask: a permission, or a form.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::id::{AskId, ThreadId};
use crate::report::quote;
use crate::{Code, Error, Result};

const LONGEST_PERMISSION: usize = 1200;
const LONGEST_FIELD: usize = 300;
const MOST_FIELDS: usize = 13;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub id: AskId,
    pub kind: AskKind,
    /// Who asks: the watched thread, or one of its subagents.
    pub thread: ThreadId,
    pub label: String,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AskKind {
    Permission,
    Form,
}

impl fmt::Display for AskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Once,
    Always,
    Reject,
    Form(Map<String, Value>),
}

/// The open ask `id`, if `answer` is of the kind that it takes.
pub fn answerable<'a>(open: &'a [Ask], id: &AskId, answer: &Answer) -> Result<&'a Ask> {
    let ask = open.iter().find(|ask| ask.id == *id).ok_or_else(|| {
        Error::new(Code::NotFound, format!("the thread has no open ask {id}"))
            .hint("it may be answered already; thatch oc wait shows the asks that are open")
    })?;
    let takes = match (ask.kind, answer) {
        (AskKind::Permission, Answer::Form(_)) => "once, always or reject",
        (AskKind::Form, Answer::Once | Answer::Always) => "--answer JSON, or reject",
        _ => return Ok(ask),
    };
    Err(Error::new(Code::Usage, format!("{id} is a {}, which takes {takes}", ask.kind)))
}

#[derive(Debug, Deserialize)]
pub struct Permission {
    id: AskId,
    #[serde(rename = "sessionID")]
    thread: ThreadId,
    action: String,
    #[serde(default)]
    resources: Vec<String>,
}

impl From<Permission> for Ask {
    fn from(Permission { id, thread, action, resources }: Permission) -> Self {
        // As JSON, so that a line break in a command is not mistaken for a space.
        let detail = quote::line(&Value::from(resources).to_string(), LONGEST_PERMISSION);
        Self { id, kind: AskKind::Permission, thread, label: action, detail }
    }
}

#[derive(Debug, Deserialize)]
pub struct Form {
    id: AskId,
    #[serde(rename = "sessionID")]
    thread: ThreadId,
    #[serde(default)]
    title: String,
    #[serde(default)]
    fields: Vec<Field>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Field {
    key: String,
    #[serde(rename = "type")]
    kind: String,
    title: String,
    description: String,
    options: Vec<Value>,
}

impl Field {
    fn describe(&self) -> String {
        let Self { key, kind, title, description, options } = self;
        let options: Vec<_> = options.iter().map(|option| option["value"].to_string()).collect();
        let choices =
            if options.is_empty() { String::new() } else { format!(": {}", options.join(" | ")) };
        quote::line(&format!("{key} ({kind}{choices}) {title}: {description}"), LONGEST_FIELD)
    }
}

impl From<Form> for Ask {
    fn from(Form { id, thread, title, fields }: Form) -> Self {
        let mut lines: Vec<_> = fields.iter().take(MOST_FIELDS).map(Field::describe).collect();
        if fields.len() > MOST_FIELDS {
            lines.push(format!("+{} more", fields.len() - MOST_FIELDS));
        }
        Self { id, kind: AskKind::Form, thread, label: title, detail: lines.join("\n") }
    }
}
