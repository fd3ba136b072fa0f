//! `thatch session end`: cancels a session's watches. Its unread events stay in its inbox.

use thatch_core::Result;
use thatch_core::base::text::count;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;

pub fn run(client: &mut Client) -> Result<Exit> {
    let ended = reply!(client.call(&Request::SessionEnd)?, Reply::Cancelled)?;
    client.ui.result(&ended, String::new)?;
    client.ui.cancelled(&ended);
    let session = &client.caller.session;
    client.ui.remark(format!("Session {session} has no watches now."));
    if ended.pending > 0 {
        let unread = count(ended.pending, "unread event");
        let take = session.command("inbox --take");
        client.ui.remark(format!("Its inbox still holds {unread}. Collect with: {take}"));
    }
    Ok(Exit::Success)
}
