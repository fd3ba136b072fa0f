//! `thatch oc send`: starts another run on a thread, without waiting for it.

use thatch_core::Result;
use thatch_core::base::id::ThreadId;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use super::{output, text};
use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cargo test 2>&1 | thatch oc send \"$t\" 'Fix these failures' -"
)]
pub struct Args {
    /// Its id; a unique prefix is enough
    #[arg(add = completion::threads())]
    thread: ThreadId,

    /// What to do. A - adds stdin after it
    #[arg(required = true)]
    text: Vec<String>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let text = text::gather(&self.text, client.ui)?.unwrap_or_default();
        client.ui.waiting("OpenCode");
        let thread =
            reply!(client.call(&Request::OcSend { thread: self.thread, text })?, Reply::Thread)?;
        text::warn_of_unread_stdin(client.ui);
        client.ui.result(&thread, String::new)?;
        output::receipt(client, &thread);
        Ok(Exit::Success)
    }
}
