//! Asks: the questions that a thread stops on until they are answered. Each is a request for a
//! permission, or a form.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::id::{AskId, ThreadId};
use crate::base::quote;
use crate::{Code, Error, Result};

const MAX_PERMISSION_LENGTH: usize = 1200;
const MAX_FIELD_LENGTH: usize = 300;
const MAX_FIELDS: usize = 13;

/// An open ask of either kind, as thatch shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub id: AskId,
    pub kind: AskKind,
    /// The thread that asks: the watched one, or one of its subagents.
    pub thread: ThreadId,
    /// The action that needs permission, or the form's title.
    pub label: String,
    /// What the action would touch, or a line for each of the form's fields.
    pub detail: String,
    /// The fields of a form. A permission has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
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

/// An answer to an ask. `Once` and `Always` grant a permission, and `Reject` suits either kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Once,
    Always,
    Reject,
    /// The values of a form's fields, by key.
    Form(Map<String, Value>),
}

/// Finds the open ask `id`. Fails if there is none, or if `answer` is not of the kind that it
/// takes.
pub fn find_answerable<'a>(open: &'a [Ask], id: &AskId, answer: &Answer) -> Result<&'a Ask> {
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

/// A request for permission, as OpenCode sends it.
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
        let detail = quote::line(&Value::from(resources).to_string(), MAX_PERMISSION_LENGTH);
        Self { id, kind: AskKind::Permission, thread, label: action, detail, fields: Vec::new() }
    }
}

/// A form, as OpenCode sends it.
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

/// One question of a form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Field {
    pub key: String,
    #[serde(rename = "type")]
    kind: String,
    pub required: bool,
    title: String,
    description: String,
    options: Vec<Value>,
    default: Value,
}

impl Field {
    /// Describes the field on one line, with its type, options and default.
    pub fn describe(&self) -> String {
        let Self { key, kind, required, title, description, options, default } = self;
        let options: Vec<_> = options.iter().map(|option| option["value"].to_string()).collect();
        let notes = [
            required.then(|| ", required".to_owned()),
            (!options.is_empty()).then(|| format!(": {}", options.join(" | "))),
            (!default.is_null()).then(|| format!(", default {default}")),
        ];
        let notes: String = notes.into_iter().flatten().collect();
        quote::line(&format!("{key} ({kind}{notes}) {title}: {description}"), MAX_FIELD_LENGTH)
    }

    /// Parses what a person typed. Returns `None` if it is no value of this field's type.
    pub fn parse(&self, typed: &str) -> Option<Value> {
        let choice = |typed: &str| {
            let mut values = self.options.iter().filter_map(|option| option["value"].as_str());
            Value::from(
                values
                    .find(|value| value.eq_ignore_ascii_case(typed.trim()))
                    .unwrap_or(typed.trim()),
            )
        };
        match (self.kind.as_str(), typed.trim().to_lowercase().as_str()) {
            ("boolean", "y" | "yes" | "true") => Some(true.into()),
            ("boolean", "n" | "no" | "false") => Some(false.into()),
            ("boolean", _) => None,
            ("integer", digits) => digits.parse::<i64>().ok().map(Into::into),
            ("number", digits) => digits.parse::<serde_json::Number>().ok().map(Into::into),
            ("multiselect", _) => Some(typed.split(',').map(choice).collect()),
            _ => Some(choice(typed)),
        }
    }
}

impl From<Form> for Ask {
    fn from(Form { id, thread, title, fields }: Form) -> Self {
        let lines = crate::base::text::capped(fields.iter().map(Field::describe), MAX_FIELDS);
        Self { id, kind: AskKind::Form, thread, label: title, detail: lines.join("\n"), fields }
    }
}
