use thatch_core::Result;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::story::resumption;

pub fn run(client: &mut Client) -> Result<Exit> {
    let resumed = reply!(client.call(&Request::SessionResume)?, Reply::Resumed)?;
    client.ui.result(&resumed, || resumption(&resumed))?;
    if resumed.is_empty() {
        client.ui.remark("No watch was dormant.");
    }
    Ok(Exit::Success)
}
