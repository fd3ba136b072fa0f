//! `thatch oc diff`: prints a member's patch, or a summary of each member of a fan-out.

use std::io::{self, IsTerminal};

use console::style;
use thatch_core::Result;
use thatch_core::base::id::DelegationId;
use thatch_core::base::quote;
use thatch_core::protocol::oc::MemberDiff;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::report::changes;

use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
It shows all that a model changed since the fan-out began, committed or not, with new files.

Example:
  thatch oc diff \"$fan\"
  thatch oc diff \"$thread\" > attempt.patch")]
pub struct Args {
    /// One model's thread, for its patch; or the fan-out, for each model's list of files
    #[arg(value_name = "THREAD | FAN", add = completion::delegations())]
    id: DelegationId,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let is_on_screen = io::stdout().is_terminal() && !client.ui.is_json();
        client.ui.waiting("git");
        let request = Request::OcDiff { id: self.id, binary: !is_on_screen };
        let diffs = reply!(client.call(&request)?, Reply::Diffs)?;
        let ui = client.ui;
        let [diff @ MemberDiff { patch: Some(patch), thread, .. }] = &diffs[..] else {
            ui.results(&diffs, || diffs.iter().map(summary).collect::<Vec<_>>().join("\n\n"))?;
            return Ok(Exit::Success);
        };
        if is_on_screen || ui.is_json() {
            ui.result(diff, || coloured(&patch.to_string()))?;
        } else {
            ui.write_to_stdout(patch.as_os_str().as_encoded_bytes())?;
        }
        if diff.running {
            ui.remark(format!("{thread} is still running, so this may not be all of its work."));
        } else if !diff.inspection.has_changes() {
            ui.remark(format!("{thread} has changed no file."));
        }
        Ok(Exit::Success)
    }
}

fn summary(MemberDiff { thread, model, running, inspection, .. }: &MemberDiff) -> String {
    let model = quote::word(model.as_deref().unwrap_or("default"));
    let state = if *running { "  (still running)" } else { "" };
    let changes = changes::block(inspection, usize::MAX).unwrap_or_default();
    format!("{}  {model}{state}\n{changes}", style(thread).bold())
}

/// Renders a patch for a terminal, which gets none of its control codes.
fn coloured(patch: &str) -> String {
    let colour = |line: &str| {
        let text = style(quote::printable(line).replace('\n', ""));
        let text = match line.as_bytes().first() {
            Some(b'+') => text.green(),
            Some(b'-') => text.red(),
            Some(b'@') => text.cyan(),
            Some(b' ') => text,
            _ => text.bold(),
        };
        format!("{text}\n")
    };
    patch.lines().map(colour).collect()
}
