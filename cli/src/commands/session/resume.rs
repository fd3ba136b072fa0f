//! `thatch session resume`: gives the caller's environment to the session's dormant watches, which
//! have lost theirs.

use thatch_core::Result;
use thatch_core::base::text::count;
use thatch_core::protocol::reply::{Reply, Resumed};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;

pub fn run(client: &mut Client) -> Result<Exit> {
    let resumed = reply!(client.call(&Request::SessionResume)?, Reply::Resumed)?;
    client.ui.result(&resumed, || render(&resumed))?;
    if resumed.is_empty() {
        client.ui.remark("No watch was dormant.");
    }
    Ok(Exit::Success)
}

fn render(Resumed { rearmed, expired_unchecked, left_dormant }: &Resumed) -> String {
    let sections = [
        (rearmed, "re-armed"),
        (expired_unchecked, "expired unchecked"),
        (left_dormant, "left dormant"),
    ];
    let mut lines = Vec::new();
    for (watches, what) in sections {
        if !watches.is_empty() {
            lines.push(format!("{} {what}:", count(watches.len(), "watch")));
        }
        for watch in watches {
            lines.push(format!("  {} {} ({})", watch.id, watch.target, watch.status));
        }
    }
    lines.join("\n")
}
