//! `thatch oc list`: lists the project's threads.

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::text::{count, relative};
use thatch_core::protocol::oc::ListedThread;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use super::output::{model, state};
use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::table;

const MAX_IDLE_THREADS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch oc list --all")]
pub struct Args {
    /// Every idle thread too, and not only the latest ten
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let mut listing = reply!(client.call(&Request::OcList)?, Reply::Threads)?;
        let total = listing.threads.len();
        let now = now();
        if !self.all {
            listing.shorten(MAX_IDLE_THREADS);
        }
        let row = |ListedThread { thread, watched }: &ListedThread| {
            let watch = match (watched, thread.running) {
                (false, _) => "",
                (true, true) => ", watched",
                (true, false) => ", report owed",
            };
            let state = format!("{}{watch}", state(thread));
            [
                thread.id.to_string(),
                state,
                relative(thread.updated, now),
                model(thread),
                thread.title.clone(),
            ]
        };
        let header = ["THREAD", "STATE", "UPDATED", "MODEL", "TITLE"];
        client.ui.result(&listing, || table(header, listing.threads.iter().map(row)))?;
        match total - listing.threads.len() {
            _ if total == 0 => client.ui.remark("No threads here."),
            0 => {}
            more => client.ui.remark(format!("--all shows {}.", count(more, "more thread"))),
        }
        Ok(Exit::Success)
    }
}
