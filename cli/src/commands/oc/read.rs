//! `thatch oc read`: prints a page of a thread's transcript.

use thatch_core::Result;
use thatch_core::base::id::ThreadId;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::report::transcript::Paging;

use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  thatch oc read \"$t\" --limit 1 --json | jq -r '.messages[0].text'"
)]
pub struct Args {
    /// Its id; a unique prefix is enough
    #[arg(add = completion::threads())]
    thread: ThreadId,

    /// How many messages
    #[arg(long, value_name = "N", default_value_t = Paging::default().limit)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=200))]
    limit: u8,

    /// Start each message at this character, to read on where one was cut
    #[arg(long, value_name = "N", default_value_t)]
    offset: usize,

    /// Also show reasoning and tool calls
    #[arg(long)]
    full: bool,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { thread, limit, offset, full } = self;
        let request = Request::OcRead { thread, paging: Paging { limit, offset, full } };
        let transcript = reply!(client.call(&request)?, Reply::Transcript)?;
        client.ui.result(&transcript, || transcript.text.clone())?;
        Ok(Exit::Success)
    }
}
