use thatch_core::Result;
use thatch_core::base::text::count;
use thatch_core::protocol::reply::{Reply, Resumed, WatchView};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;

pub fn run(client: &mut Client) -> Result<Exit> {
    let resumed = reply!(client.call(&Request::SessionResume)?, Reply::Resumed)?;
    client.ui.result(&resumed, || story(&resumed))?;
    if resumed.is_empty() {
        client.ui.remark("No watch was dormant.");
    }
    Ok(Exit::Success)
}

fn story(Resumed { rearmed, expired_unchecked, left_dormant }: &Resumed) -> String {
    let section = |(watches, what): (&Vec<WatchView>, &str)| {
        let lines = watches
            .iter()
            .map(|watch| format!("\n  {} {} ({})", watch.id, watch.target, watch.status));
        let head = format!("{} {what}:", count(watches.len(), "watch"));
        (!watches.is_empty()).then(|| head + &lines.collect::<String>())
    };
    let sections = [
        (rearmed, "re-armed"),
        (expired_unchecked, "expired unchecked"),
        (left_dormant, "left dormant"),
    ];
    sections.into_iter().filter_map(section).collect::<Vec<_>>().join("\n")
}
