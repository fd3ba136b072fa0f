//! `thatch watch list`: lists the watches that have not ended, and the events that wait to be
//! delivered.

use std::collections::BTreeMap;

use console::style;
use serde::Serialize;
use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::base::text::{capped, count, relative};
use thatch_core::protocol::reply::{Listing, Pending, Reply, WatchState, WatchView};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::table;

const MAX_CELL_LENGTH: usize = 80;
const MAX_TARGETS: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch watch list --json | jq -r '.watches[].id'")]
pub struct Args {
    /// Those of every session
    #[arg(long)]
    all: bool,
}

/// What `--json` prints.
#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    listing: &'a Listing,
    #[serde(skip_serializing_if = "Option::is_none")]
    left_behind: Option<&'a str>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let listing = reply!(client.call(&Request::List { all: self.all })?, Reply::Listing)?;
        let output = Output { listing: &listing, left_behind: client.left_behind.as_deref() };
        client.ui.result(&output, || render(&listing, self.all))?;
        if listing.watches.is_empty() && client.caller.is_agent && !self.all {
            client.ui.remark("No watches in this conversation. --all lists those of others.");
        } else if listing.watches.is_empty() {
            client.ui.remark("No watches.");
        }
        if listing.watches.iter().any(|watch| watch.state == WatchState::Dormant) {
            client.ui.remark(
                "Dormant watches are not being checked. thatch session resume re-arms a session's.",
            );
        }
        Ok(Exit::Success)
    }
}

fn render(listing: &Listing, with_sessions: bool) -> String {
    let now = now();
    let row = |watch: &WatchView| {
        let state = match watch.state {
            WatchState::Active => style(watch.state).green(),
            _ => style(watch.state).yellow(),
        };
        [
            watch.id.to_string(),
            if with_sessions { watch.session.to_string() } else { String::new() },
            state.to_string(),
            watch.expiry().map_or("-".to_owned(), |at| relative(at, now)),
            watch.target.clone(),
            quote::line(&watch.status_at(now), MAX_CELL_LENGTH),
            quote::line(watch.note.as_deref().unwrap_or_default(), MAX_CELL_LENGTH),
        ]
    };
    let header = ["ID", "SESSION", "STATE", "EXPIRES", "TARGET", "STATUS", "NOTE"];
    table(header, listing.watches.iter().map(row)) + &pending(listing)
}

/// Renders a line for each reason why events are waiting.
fn pending(listing: &Listing) -> String {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for pending in &listing.pending_by_target {
        by_reason.entry(&pending.reason).or_default().push(pending);
    }
    let line = |(reason, targets): (&String, Vec<&Pending>)| {
        let events = count(targets.iter().map(|pending| pending.events).sum(), "event");
        let each = targets.iter().map(|pending| format!("{} x{}", pending.target, pending.events));
        let targets = capped(each, MAX_TARGETS).join(", ");
        format!("{events} detected, {reason}: {targets}\n")
    };
    by_reason.into_iter().map(line).collect()
}
