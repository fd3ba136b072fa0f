//! `thatch session adopt`: moves another session's watches and inbox to the caller's.

use thatch_core::Result;
use thatch_core::base::id::SessionId;
use thatch_core::base::quote;
use thatch_core::base::text::{capped, count};
use thatch_core::protocol::reply::{Adopted, Reply, WatchState, WatchView};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;

const MAX_WATCHES_SHOWN: usize = 25;
const MAX_NOTE_CHARS: usize = 200;

#[derive(clap::Args)]
#[command(after_help = "\
Use it after /clear or /new, to go on hearing of what the last conversation was waiting for. Jobs \
and runs go on undisturbed.

Example:
  thatch session adopt claude:4f2a")]
pub struct Args {
    /// The session to take them from, or the beginning of its name
    #[arg(value_name = "SESSION")]
    from: SessionId,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let request = Request::SessionAdopt { from: self.from };
        let adopted = reply!(client.call(&request)?, Reply::Adopted)?;
        let Adopted { from, watches, pending } = &adopted;
        client
            .ui
            .result(&adopted, || capped(watches.iter().map(line), MAX_WATCHES_SHOWN).join("\n"))?;

        let (live, unread) = (count(watches.len(), "watch"), count(*pending, "unread event"));
        let mut summary = format!("Adopted {live} and {unread} from {from}.\n");
        let session = &client.caller.session;
        if watches.iter().any(|watch| watch.state == WatchState::Dormant) {
            summary += &format!(
                "Re-arm those that are dormant with: {}\n",
                session.command("session resume")
            );
        }
        if watches.is_empty() && *pending == 0 {
            client.ui.remark(summary.trim_end());
        } else {
            let wait = if session.is_default() { "inbox --follow" } else { "watch wait" };
            client.receipt(
                &summary,
                &format!("Collect wake-ups with: {}", session.command(wait)),
                false,
            );
        }
        Ok(Exit::Success)
    }
}

/// Describes a watch with its note, which is all that its new owner knows of why it was made.
fn line(WatchView { id, target, note, .. }: &WatchView) -> String {
    let note = note.as_ref().map(|note| format!("  note: {}", quote::line(note, MAX_NOTE_CHARS)));
    format!("{id}  {target}{}", note.unwrap_or_default())
}
