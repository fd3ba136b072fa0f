use std::path::PathBuf;

use clap::ValueHint;
use serde_json::Value;
use thatch_core::Result;
use thatch_core::protocol::reply::{Delegated, Reply};
use thatch_core::protocol::request::{Open, Request};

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
}

// Shared with `oc run`.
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

    /// Where the thread works [default: here]
    #[arg(long, value_hint = ValueHint::DirPath)]
    dir: Option<PathBuf>,

    /// OpenCode's rules, as in '[{"action":"shell","resource":"*","effect":"ask"}]'
    #[arg(long, value_name = "JSON", value_parser = rules)]
    permissions: Option<Value>,

    /// What to do with the result; the report repeats it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// What to do. A - adds stdin after it
    brief: Vec<String>,
}

fn rules(text: &str) -> serde_json::Result<Value> {
    Ok(match serde_json::from_str(text)? {
        rule @ Value::Object(_) => Value::Array(vec![rule]),
        _ => Value::Array(serde_json::from_str(text)?),
    })
}

impl NewThread {
    pub fn open(self, client: &mut Client, private: bool) -> Result<Box<Delegated>> {
        let Self { model, variant, title, dir, permissions, note, brief } = self;
        let (brief, dir) = (text::gather(&brief, client.ui)?, dir.unwrap_or_default().into());
        let open = Open { brief, title, model, variant, dir, permissions, note, private };
        client.ui.waiting("OpenCode");
        reply!(client.call(&Request::OcOpen(open))?, Reply::Thread)
    }
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let thread = self.thread.open(client, false)?;
        client.ui.result(&thread, || thread.id.to_string())?;
        output::receipt(client, &thread);
        Ok(Exit::Success)
    }
}
