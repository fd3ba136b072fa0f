//! `thatch watch cancel`: ends watches, and any jobs that they run.

use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
It returns once any job among them has ended. A job gets SIGTERM, and SIGKILL after 10s.

Example:
  thatch watch cancel \"$id\"")]
pub struct Args {
    /// If one of them is not found, none is cancelled
    #[arg(required = true, value_name = "ID")]
    #[arg(add = completion::watches())]
    ids: Vec<WatchId>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let cancelled =
            reply!(client.call(&Request::Cancel { watches: self.ids })?, Reply::Cancelled)?;
        client.ui.result(&cancelled, String::new)?;
        client.ui.cancelled(&cancelled);
        Ok(Exit::Success)
    }
}
