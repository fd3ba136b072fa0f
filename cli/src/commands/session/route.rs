//! `thatch session route`: chooses a session's route, or tests it.

use std::ffi::OsString;

use clap::ValueHint;
use serde_json::json;
use thatch_core::Result;
use thatch_core::agent::route::Route;
use thatch_core::protocol::reply::{Reach, Reply};
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Examples:
  thatch session route desktop
  thatch session route --session nightly command -- mail -s thatch \"$USER\""
)]
pub struct Args {
    #[command(subcommand)]
    route: Choice,
}

#[derive(clap::Subcommand)]
enum Choice {
    /// Run a command with the notification on its stdin; it is tried again unless it exits 0
    #[command(after_help = "\
It also gets THATCH_SUMMARY (one line), THATCH_OUTCOME and THATCH_WAKE_ID.

Examples:
  thatch session route command -- 'cat >> wake-ups.txt'
  thatch session route command -- 'curl -fsS --data-raw \"$THATCH_SUMMARY\" ntfy.sh/my-topic'")]
    Command {
        /// One word runs under `bash -c`; several run as they are. Put -- before them
        #[arg(required = true, value_hint = ValueHint::CommandName)]
        command: Vec<OsString>,
    },
    /// Show a desktop notification
    #[command(after_help = "Example:\n  thatch session route desktop")]
    Desktop,
    /// Do not notify; `thatch inbox` still shows what was found
    #[command(after_help = "Example:\n  thatch session route none")]
    None,
    /// Go back to waking the coding agent whose session this is
    #[command(after_help = "Example:\n  thatch session route agent")]
    Agent,
    /// Send a test notification; exit 3 if that fails
    #[command(after_help = "Example:\n  thatch session route test")]
    Test,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let route = match self.route {
            Choice::Command { command } => {
                let words = command.into_iter().collect();
                Some(Route::Command { words, dir: Default::default() })
            }
            Choice::Desktop => Some(Route::Desktop),
            Choice::None => Some(Route::None),
            Choice::Agent => None,
            Choice::Test => return test(client),
        };
        let can_fail_silently = route.as_ref().is_some_and(Route::can_fail_silently);
        let session = reply!(client.call(&Request::SessionRoute { route })?, Reply::Session)?;
        client.ui.result(&session, String::new)?;
        client.ui.remark(match &session.route {
            Some(route) => format!("Session {} is woken by {route}.", session.id),
            None => format!("Wake-ups for session {} stay in its inbox.", session.id),
        });
        if can_fail_silently {
            client.ui.warn(
                "macOS does not say whether a notification was shown, so wake-ups also stay in the \
                 inbox. If you saw none just now, run `display notification \"test\"` in Script \
                 Editor, and allow its notifications",
            );
        }
        Ok(Exit::Success)
    }
}

fn test(client: &mut Client) -> Result<Exit> {
    let (route, is_delivered) =
        match reply!(client.call(&Request::SessionRouteTest)?, Reply::RouteTested)? {
            Reach::Push(route) => (route, true),
            Reach::Turn(route) => (route, false),
            Reach::Blocked(error) => return Err(error),
        };
    client.ui.result(&json!({"route": route, "delivered": is_delivered}), String::new)?;
    client.ui.remark(if is_delivered {
        format!("A test wake-up was delivered by {route}.")
    } else {
        format!("A test wake-up will start a new turn, by {route}, once this one has ended.")
    });
    Ok(Exit::Success)
}
