//! `thatch session list`: lists the sessions that the broker knows.

use serde_json::json;
use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::protocol::reply::{Reply, SessionView};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::table;

pub fn run(client: &mut Client) -> Result<Exit> {
    let sessions = reply!(client.call(&Request::SessionList)?, Reply::Sessions)?;
    let row = |SessionView { id, active, dormant, pending, route, dir, .. }: &SessionView| {
        [
            id.to_string(),
            active.to_string(),
            dormant.to_string(),
            pending.to_string(),
            route.clone().unwrap_or_default(),
            dir.as_ref().map(|dir| quote::shell_path(dir.as_path())).unwrap_or_default(),
        ]
    };
    let header = ["SESSION", "ACTIVE", "DORMANT", "UNREAD", "WOKEN BY", "DIRECTORY"];
    let text = || table(header, sessions.iter().map(row));
    client.ui.result(&json!({"sessions": sessions}), text)?;
    if sessions.is_empty() {
        client.ui.remark("No session holds anything.");
    }
    Ok(Exit::Success)
}
