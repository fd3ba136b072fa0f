//! `thatch oc pick`: applies one member's work to the caller's checkout, all or nothing.

use thatch_core::base::id::DelegationId;
use thatch_core::base::outcome::Outcome;
use thatch_core::protocol::oc::Picked;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::report::changes;
use thatch_core::{Code, Error, Result};

use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
The changes are merged with your own, and nothing is staged or committed. If they conflict, no \
file changes and the exit code is 4.

Example:
  thatch oc pick \"$thread\" && thatch oc clean --discard \"$fan\" --force")]
pub struct Args {
    /// The thread of the model whose changes you want; a unique prefix is enough
    #[arg(add = completion::threads())]
    thread: DelegationId,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let thread = self.thread.thread().cloned().ok_or_else(|| {
            Error::new(Code::Usage, format!("{} is a whole fan-out, and not a thread", self.thread))
                .hint(format!("thatch oc diff {} lists the threads to pick from", self.thread))
        })?;
        client.ui.waiting("git");
        let picked = reply!(client.call(&Request::OcPick { thread })?, Reply::Picked)?;
        let (ui, Picked { thread, changes, conflicts }) = (client.ui, &picked);
        if !conflicts.is_empty() {
            let line = |file| format!("conflict: {}\n", changes::path(file));
            ui.result(&picked, || conflicts.iter().map(line).collect())?;
            let summary =
                format!("the work of {thread} conflicts with yours, so nothing was changed");
            ui.verdict(Some(Outcome::Blocked), &summary);
            ui.remark(format!(
                "To merge it by hand, commit your changes, and run this at the top of the checkout: \
                 thatch oc diff {thread} | git apply --3way"
            ));
            return Ok(Exit::Blocked);
        }
        ui.result(&picked, || format!("changes: {}", changes::summary(changes, usize::MAX)))?;
        ui.remark(match changes.count {
            0 => format!("{thread} has no changes that your checkout lacks."),
            _ => format!("Applied the work of {thread}. Nothing is staged or committed."),
        });
        Ok(Exit::Success)
    }
}
