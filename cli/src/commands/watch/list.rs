//! `thatch watch list`: lists the live watches or the ended ones, and the events that wait to be
//! delivered.

use std::collections::BTreeMap;

use console::style;
use serde::Serialize;
use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::base::text::{capped, count, relative};
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::{Listing, Pending, Reply, WatchState, WatchView};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::{screen_width, table};
use crate::ui::{Ui, outcome_word};

const MAX_CELL_LENGTH: usize = 80;
/// A terminal with fewer columns is narrow.
const MIN_WIDE_SCREEN: usize = 100;
const MAX_TARGETS: usize = 5;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  thatch watch list --ended\n  thatch watch list --json | jq -r '.watches[].id'"
)]
pub struct Args {
    /// Those of every session
    #[arg(long)]
    all: bool,

    /// Those that ended in the last 24 hours, with their outcomes
    #[arg(long)]
    ended: bool,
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
        let Self { all, ended } = self;
        let listing = reply!(client.call(&Request::List { all, ended })?, Reply::Listing)?;
        let output = Output { listing: &listing, left_behind: client.left_behind.as_deref() };
        client.ui.result(&output, || {
            self.render(client.ui, &listing.watches) + &pending(client.ui, &listing)
        })?;
        if listing.watches.is_empty() && ended {
            client.ui.remark("No watch has ended in the last 24 hours.");
        } else if listing.watches.is_empty() && client.caller.is_agent && !all {
            client.ui.remark("No watches in this conversation. --all lists those of others.");
        } else if listing.watches.is_empty() {
            client.ui.remark("No watches.");
        }
        if listing.watches.iter().any(|watch| watch.state == WatchState::Dormant) {
            client.ui.remark(
                "A dormant watch is not being checked. To start it again, run: thatch session resume",
            );
        }
        Ok(Exit::Success)
    }

    /// Renders the table. A narrow terminal gets short ids and fewer columns, which leaves room for
    /// each target and its status.
    fn render(&self, ui: &Ui, watches: &[WatchView]) -> String {
        let (now, is_narrow) = (now(), screen_width().is_some_and(|width| width < MIN_WIDE_SCREEN));
        let if_wide = |cell: String| if is_narrow { String::new() } else { cell };
        let cell = |text: &str| quote::line(&ui.with_short_paths(text), MAX_CELL_LENGTH);
        let id = |watch: &WatchView| {
            if is_narrow { watch.id.short() } else { watch.id.as_str() }.to_owned()
        };
        let session =
            |watch: &WatchView| if self.all { watch.session.to_string() } else { String::new() };
        let note = |watch: &WatchView| if_wide(cell(watch.note.as_deref().unwrap_or_default()));
        if self.ended {
            let row = |watch: &WatchView| {
                let ended = watch.ended.unwrap_or(now);
                let repeated = format!("the watch on {} ", watch.target);
                [
                    id(watch),
                    session(watch),
                    outcome_word(watch.outcome).to_string(),
                    relative(ended, now),
                    ended.since(watch.created).rough().to_string(),
                    ui.with_short_paths(&watch.target),
                    if_wide(cell(watch.status.strip_prefix(&repeated).unwrap_or(&watch.status))),
                ]
            };
            let header = ["ID", "SESSION", "OUTCOME", "ENDED", "TOOK", "TARGET", "STATUS"];
            return table(header, watches.iter().map(row));
        }
        let row = |watch: &WatchView| {
            let (state, status) = (style(watch.state), style(cell(&watch.status_at(now))));
            let (state, status) = match watch.state {
                WatchState::Active => (state.green(), status),
                _ => (state.yellow(), status.yellow()),
            };
            [
                id(watch),
                session(watch),
                if_wide(state.to_string()),
                now.since(watch.created).max(Period::seconds(1)).rough().to_string(),
                if_wide(watch.expiry().map_or("-".to_owned(), |at| relative(at, now))),
                ui.with_short_paths(&watch.target),
                status.to_string(),
                note(watch),
            ]
        };
        let header = ["ID", "SESSION", "STATE", "AGE", "EXPIRES", "TARGET", "STATUS", "NOTE"];
        table(header, watches.iter().map(row))
    }
}

/// Renders a line for each reason why events are waiting.
fn pending(ui: &Ui, listing: &Listing) -> String {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for pending in &listing.pending_by_target {
        by_reason.entry(&pending.reason).or_default().push(pending);
    }
    let line = |(reason, targets): (&String, Vec<&Pending>)| {
        let events = count(targets.iter().map(|pending| pending.events).sum(), "event");
        let each = targets.iter().map(|pending| format!("{} x{}", pending.target, pending.events));
        let targets = capped(each, MAX_TARGETS).join(", ");
        ui.with_short_paths(&format!("{events} detected, {reason}: {targets}\n"))
    };
    by_reason.into_iter().map(line).collect()
}
