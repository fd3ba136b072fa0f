//! `thatch oc open`: creates a thread and sends it a brief, without waiting for the run.

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::Value;
use thatch_core::Result;
use thatch_core::protocol::oc::{Delegated, Open};
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use super::{output, text};
use crate::client::{Client, reply};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  t=$(thatch oc open 'Add a test for the parser'); thatch oc wait \"$t\"")]
pub struct Args {
    #[command(flatten)]
    thread: NewThread,

    /// Show the thread in a tmux pane until the run settles
    #[arg(long)]
    pane: bool,
}

// The arguments that describe a new thread, shared with `oc run`. A doc comment would be help text.
#[derive(clap::Args)]
pub struct NewThread {
    /// PROVIDER/MODEL, or a MODEL that only one provider serves [default: OpenCode's]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,

    /// One of the model's variants, such as high
    #[arg(long, requires = "model")]
    variant: Option<String>,

    /// The thread's title [default: the brief's first line]
    #[arg(long)]
    title: Option<String>,

    #[command(flatten)]
    work: Work,
}

// The arguments that describe the work, shared with `oc run` and `oc fanout`.
#[derive(clap::Args)]
pub struct Work {
    /// Where to work [default: here]
    #[arg(long, value_hint = ValueHint::Other)]
    pub dir: Option<PathBuf>,

    /// OpenCode's rules, as in '[{"action":"shell","resource":"*","effect":"ask"}]'
    #[arg(long, value_name = "JSON", value_parser = parse_rules)]
    pub permissions: Option<Value>,

    /// What to do with the result; the report repeats it
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,

    /// What to do. A - adds stdin after it
    pub brief: Vec<String>,
}

/// Parses `--permissions`, which is a list of rules or a single one.
fn parse_rules(text: &str) -> serde_json::Result<Value> {
    Ok(match serde_json::from_str(text)? {
        rule @ Value::Object(_) => Value::Array(vec![rule]),
        _ => Value::Array(serde_json::from_str(text)?),
    })
}

impl NewThread {
    /// Builds the request, and reads stdin if the brief asks for that.
    pub fn into_request(self, client: &Client) -> Result<Open> {
        let Self { model, variant, title, work: Work { dir, permissions, note, brief } } = self;
        let brief = text::gather(&brief, client.ui)?;
        let dir = dir.unwrap_or_default().into();
        Ok(Open { brief, title, model, variant, dir, permissions, note, ..Open::default() })
    }
}

/// Has the broker create the thread, and send it the brief if there is one.
pub fn open(client: &mut Client, open: Open) -> Result<Box<Delegated>> {
    client.ui.waiting("OpenCode");
    let opened = reply!(client.call(&Request::OcOpen(open))?, Reply::Thread)?;
    text::warn_of_unread_stdin(client.ui);
    Ok(opened)
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let request = Open { pane: self.pane, ..self.thread.into_request(client)? };
        let thread = open(client, request)?;
        client.ui.result(&thread, || thread.id.to_string())?;
        output::receipt(client, &thread);
        Ok(Exit::Success)
    }
}
