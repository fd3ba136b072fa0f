//! `thatch oc steer`: adds a message to the run in flight.

use thatch_core::Result;
use thatch_core::base::id::ThreadId;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use super::text;
use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
The run sees it at its next step, and its watch and deadline stay as they are.

Example:
  thatch oc steer \"$t\" 'Leave the public API alone'")]
pub struct Args {
    /// Its id; a unique prefix is enough
    #[arg(add = completion::threads())]
    thread: ThreadId,

    /// What to add. A - adds stdin after it
    #[arg(required = true)]
    text: Vec<String>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let text = text::gather(&self.text, client.ui)?.unwrap_or_default();
        let steered =
            reply!(client.call(&Request::OcSteer { thread: self.thread, text })?, Reply::Steered)?;
        text::warn_of_unread_stdin(client.ui);
        client.ui.result(&steered, String::new)?;
        client.ui.remark(format!("Steered {}. The run sees it at its next step.", steered.thread));
        if !steered.watched {
            let attach = client.caller.session.command(format!("oc attach {}", steered.thread));
            client.ui.warn(format!("no wake-up will follow, unless you run: {attach}"));
        }
        Ok(Exit::Success)
    }
}
