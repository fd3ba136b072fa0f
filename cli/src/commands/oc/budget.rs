//! `thatch oc budget`: shows the tokens that each of the session's threads has spent.

use thatch_core::Result;
use thatch_core::opencode::budget::Budget;
use thatch_core::opencode::thread::ThreadView;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use super::output::{model, state};
use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::table;

pub fn run(client: &mut Client) -> Result<Exit> {
    let budget = reply!(client.call(&Request::OcBudget)?, Reply::Budget)?;
    client.ui.result(&budget, || render(&budget))?;
    Ok(Exit::Success)
}

fn render(Budget { limit, spent, threads }: &Budget) -> String {
    let row = |thread: &ThreadView| {
        let tokens = thread.usage.tokens.to_string();
        let cost = format!("${:.4}", thread.usage.cost);
        [thread.id.to_string(), state(thread).to_owned(), model(thread), tokens, cost]
    };
    let limit = limit.map_or("; OC_BUDGET_TOKENS sets no limit".to_owned(), |limit| {
        format!(", of a budget of {limit} tokens")
    });
    let table = table(["THREAD", "STATE", "MODEL", "TOKENS", "COST"], threads.iter().map(row));
    format!("{table}{} tokens and ${:.4} in the last 24 hours{limit}", spent.tokens, spent.cost)
}
