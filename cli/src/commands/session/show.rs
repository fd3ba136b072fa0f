//! `thatch session show`: describes the caller's session.

use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::fields;

pub fn run(client: &mut Client) -> Result<Exit> {
    let session = reply!(client.call(&Request::SessionShow)?, Reply::Session)?;
    client.ui.result(&session, || {
        let mut lines = vec![
            ("session", session.id.to_string()),
            ("active watches", session.active.to_string()),
            ("dormant watches", session.dormant.to_string()),
            ("unread events", session.pending.to_string()),
            ("woken by", session.route.clone().unwrap_or_else(|| "nothing".to_owned())),
        ];
        if let Some(state) = session.state {
            lines.push(("state", state.to_string()));
        }
        lines.extend(session.dir.iter().map(|dir| ("directory", quote::shell_path(dir.as_path()))));
        fields(&lines)
    })?;
    Ok(Exit::Success)
}
