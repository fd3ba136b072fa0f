//! `thatch oc attach`: watches a run that somebody else started. An idle thread gets no watch.

use thatch_core::Result;
use thatch_core::base::id::ThreadId;
use thatch_core::base::quote;
use thatch_core::protocol::oc::Attached;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use super::output::{model, state};
use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch oc attach \"$t\" --pane && thatch oc wait \"$t\"")]
pub struct Args {
    /// Its id; a unique prefix is enough
    #[arg(add = completion::threads())]
    thread: ThreadId,

    /// Show the thread in a tmux pane until the run settles
    #[arg(long)]
    pane: bool,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { thread, pane } = self;
        let wait = client.caller.session.command(format!("oc wait {thread}"));
        let attached = reply!(client.call(&Request::OcAttach { thread, pane })?, Reply::Attached)?;
        client.ui.result(&attached, || render(&attached))?;
        if let Some(warning) = &attached.warning {
            client.ui.warn(warning);
        }
        if attached.watched {
            client.receipt(
                "The thread is watched.\n",
                &format!("Collect its report with: {wait}"),
                false,
            );
        } else {
            client.ui.remark("The thread is idle, so it gets no watch.");
        }
        Ok(Exit::Success)
    }
}

fn render(Attached { thread, open_asks, .. }: &Attached) -> String {
    let asks = match open_asks {
        None => "unreadable".to_owned(),
        Some(0) => "none".to_owned(),
        Some(count) => count.to_string(),
    };
    format!(
        "attached {} {}\nmodel: {} · {} · open asks: {asks} · {}",
        thread.id,
        quote::name(&thread.title),
        model(thread),
        thread.usage,
        state(thread)
    )
}
