//! `thatch oc reply`: answers one of a thread's open asks.

use serde_json::{Map, Value, json};
use thatch_core::Result;
use thatch_core::base::id::{AskId, ThreadId};
use thatch_core::opencode::ask::Answer;
use thatch_core::protocol::request::Request;

use crate::client::Client;
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  thatch oc reply \"$t\" per_2d53cc once
  thatch oc reply \"$t\" frm_2d53cc --answer '{\"q0\": \"Red\"}'")]
pub struct Args {
    /// Its id; a unique prefix is enough
    #[arg(add = completion::threads())]
    thread: ThreadId,

    /// As the thread's report gives it
    ask: AskId,

    #[arg(required_unless_present = "answer", conflicts_with = "answer", ignore_case = true)]
    decision: Option<Decision>,

    /// A form's fields, by key
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Map<_, _>>(text))]
    answer: Option<Map<String, Value>>,
}

#[derive(Clone, clap::ValueEnum)]
enum Decision {
    /// Allow it this time
    Once,
    /// Allow it from now on, in the whole project
    Always,
    /// Decline; the run goes on without it
    Reject,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { thread, ask, decision, answer } = self;
        let answer = match decision {
            Some(Decision::Once) => Answer::Once,
            Some(Decision::Always) => Answer::Always,
            Some(Decision::Reject) => Answer::Reject,
            None => Answer::Form(answer.unwrap_or_default()),
        };
        client.call(&Request::OcReply { thread: thread.clone(), ask: ask.clone(), answer })?;
        client.ui.result(&json!({"thread": thread, "ask": ask}), String::new)?;
        let wait = client.caller.session.command(format!("oc wait {thread}"));
        client.ui.remark(format!("Answered. Collect the run with: {wait}"));
        Ok(Exit::Success)
    }
}
