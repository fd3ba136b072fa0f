//! `thatch oc stop`: interrupts a run or a fan-out, and prints any unread report.

use thatch_core::Result;
use thatch_core::base::id::DelegationId;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use super::output;
use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
No wake-up follows. Any unread report is printed.

Example:
  thatch oc stop \"$t\" && thatch oc rewind \"$t\"")]
pub struct Args {
    /// The id of the thread or fan-out; a unique prefix is enough
    #[arg(value_name = "THREAD | FAN", add = completion::delegations())]
    id: DelegationId,

    /// Drop only the watch, and let the run go on
    #[arg(long)]
    detach: bool,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { id, detach } = self;
        let stopped =
            reply!(client.call(&Request::OcStop { id: id.clone(), detach })?, Reply::Stopped)?;
        client.ui.result(&stopped, || {
            stopped
                .unread
                .as_ref()
                .map(|unread| output::reports_text(client, unread))
                .unwrap_or_default()
        })?;
        if let Some(unread) = &stopped.unread {
            client.acknowledge(unread);
        }
        client.ui.remark(match (stopped.interrupted, stopped.was_watched) {
            (true, _) => format!("Interrupted {id}."),
            (false, true) if detach => format!("Dropped the watch on {id}. Its run goes on."),
            (false, false) if detach => format!("There was no watch on {id} to drop."),
            (false, _) => format!("{id} had no run to interrupt."),
        });
        Ok(Exit::Success)
    }
}
