use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::base::quote;
use thatch_core::base::text::{count, relative};
use thatch_core::protocol::reply::{Reply, WatchDetail, WatchState};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;
use crate::ui::layout::fields;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch watch show k3x")]
pub struct Args {
    /// A watch of this session, live or ended in the last 24 hours; a unique prefix is enough
    #[arg(add = completion::watches())]
    id: WatchId,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let watch = reply!(client.call(&Request::Show { watch: self.id })?, Reply::Watch)?;
        client.ui.result(&watch.public(), || render(&watch))?;
        Ok(Exit::Success)
    }
}

fn render(
    WatchDetail { view, next_poll, poll, while_pids, pending, description, .. }: &WatchDetail,
) -> String {
    let now = now();
    let mut lines = vec![
        ("id", view.id.to_string()),
        ("session", view.session.to_string()),
        ("state", view.state.to_string()),
    ];
    lines.extend(view.outcome.map(|outcome| ("outcome", outcome.to_string())));
    lines.push(("status", view.status_at(now)));
    lines.extend(description.details.iter().map(|(label, fact)| (label.as_str(), fact.clone())));
    lines.extend(while_pids.iter().map(|process| ("only while", process.to_string())));
    lines.extend(view.note.as_deref().map(|note| ("note", quote::printable(note))));
    lines.push(("created", relative(view.created, now)));
    if description.is_polled && view.state != WatchState::Ended {
        lines.extend(poll.map(|poll| ("polled every", poll.to_string())));
        lines.extend(next_poll.map(|next| ("next poll", relative(next, now))));
    }
    if view.state != WatchState::Ended {
        lines.extend(view.expiry().map(|at| ("expires", relative(at, now))));
    }
    if *pending > 0 {
        lines.push(("unread", count(*pending, "event")));
    }
    fields(&lines)
}
