//! `thatch status`: one line for a prompt or a status bar. It never starts or replaces a broker.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;
use thatch_broker::{Home, now};
use thatch_core::base::id::SessionId;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::report::status::Overview;
use thatch_core::{Code, Error, Result};

use crate::caller;
use crate::client::connection::{Connection, RequestLine};
use crate::client::reply;
use crate::exit::Exit;
use crate::ui::Ui;

/// The longest that a prompt is kept waiting.
const TIMEOUT: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(after_help = "\
An agent, or a call that names a session, sees that session. Anybody else sees every session. \
\
Nothing is printed if there is no watch and no unread event.

Examples:
  thatch status
  tmux set -g status-right '#(thatch status)'")]
pub struct Args {}

impl Args {
    pub fn run(self, ui: &Ui, flag: Option<SessionId>) -> Result<Exit> {
        let is_named = flag.is_some();
        let session = caller::identify(flag)?.session;
        let session = (is_named || !session.is_default()).then_some(session);

        // A broker that is suspended can make even connecting block.
        let (sender, answer) = mpsc::channel();
        thread::spawn(move || sender.send(ask(session)));
        let overview = answer.recv_timeout(TIMEOUT).map_err(|_| {
            Error::new(Code::BrokerUnavailable, "the broker does not answer")
                .hint("thatch doctor says what to do")
        })??;
        let Overview { active, pending, dormant, .. } = overview;
        let counts = json!({"active": active, "pending": pending, "dormant": dormant});
        ui.result(&counts, || overview.line(now()))?;
        Ok(Exit::Success)
    }
}

/// Asks the broker that is running, if one is. With no greeting, an earlier build answers too.
fn ask(session: Option<SessionId>) -> Result<Overview> {
    let Some(mut connection) = Connection::without_hello(&Home::locate()?)? else {
        return Ok(Overview::default());
    };
    let request = Request::Overview { session, unlike: None, timeout: None };
    connection.send(&RequestLine::of(None, &request)?)?;
    match connection.receive(None)? {
        None | Some(Reply::Bye { .. }) => Ok(Overview::default()),
        Some(Reply::Error(error)) => Err(error),
        Some(reply) => reply!(reply, Reply::Overview),
    }
}
