//! `thatch oc models`: lists the models that OpenCode offers.

use serde_json::json;
use thatch_core::Result;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::table;

pub fn run(client: &mut Client) -> Result<Exit> {
    let models = reply!(client.call(&Request::OcModels)?, Reply::Models)?;
    let rows = || models.iter().map(|model| [model.id.clone(), model.variants.join(", ")]);
    client.ui.result(&json!({"models": models}), || table(["MODEL", "VARIANTS"], rows()))?;
    if models.is_empty() {
        client.ui.remark("OpenCode has no models. Connect a provider with: opencode auth login");
    }
    Ok(Exit::Success)
}
