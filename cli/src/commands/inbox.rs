//! `thatch inbox`: shows a session's unread events. They stay in the inbox unless they are taken
//! and printed.

use serde_json::json;
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::{Code, Result};

use crate::client::{Client, reply};
use crate::exit::Exit;

#[derive(clap::Args)]
#[group(multiple = false)]
#[command(after_help = "Example:\n  thatch inbox --follow --json | jq -r '.events[].summary'")]
pub struct Args {
    /// Print only the number of unread events
    #[arg(long)]
    count: bool,

    /// Also remove them from the inbox
    #[arg(long)]
    take: bool,

    /// Print and remove each event as it comes, until interrupted
    #[arg(long)]
    follow: bool,
}

const EMPTY: &str = "The inbox is empty.";

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        if self.follow {
            while !client.ui.is_stdout_closed() {
                client.ui.waiting("the next wake-up");
                take(client)?;
            }
        } else if self.take {
            client.set_timeout(Some(Period::ZERO));
            match take(client) {
                Err(error) if error.code == Code::Timeout => client.ui.remark(EMPTY),
                taken => taken?,
            }
        } else {
            peek(client, self.count)?;
        }
        Ok(Exit::Success)
    }
}

fn peek(client: &mut Client, only_count: bool) -> Result<()> {
    match reply!(client.call(&Request::Inbox)?, Reply::Inbox)? {
        wake_up if only_count => {
            let pending = wake_up.map_or(0, |wake_up| wake_up.events.len());
            client.ui.result(&json!({"pending": pending}), || pending.to_string())
        }
        Some(wake_up) => client.print_wake_up(&wake_up),
        None => {
            client.ui.remark(EMPTY);
            Ok(())
        }
    }
}

fn take(client: &mut Client) -> Result<()> {
    let wake_up = client.wait(|timeout| Request::Take { timeout })?;
    client.print_wake_up(&wake_up)?;
    client.acknowledge(&wake_up);
    Ok(())
}
