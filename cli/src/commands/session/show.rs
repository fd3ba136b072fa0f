use thatch_core::Result;
use thatch_core::protocol::reply::{Reply, SessionView};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::fields;

pub fn run(client: &mut Client) -> Result<Exit> {
    let sessions = reply!(client.call(&Request::SessionList)?, Reply::Sessions)?;
    let id = client.caller.session.clone();
    let held = sessions.into_iter().find(|session| session.id == id);
    let session = held.unwrap_or(SessionView { id, ..SessionView::default() });
    client.ui.result(&session, || {
        fields(&[
            ("session", session.id.to_string()),
            ("active watches", session.active.to_string()),
            ("dormant watches", session.dormant.to_string()),
            ("unread events", session.pending.to_string()),
        ])
    })?;
    Ok(Exit::Success)
}
