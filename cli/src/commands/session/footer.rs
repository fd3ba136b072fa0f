//! `thatch session footer`: how an agent's extension keeps its host's footer up to date. Each call
//! waits until the session's status line differs from the one on screen, and prints it.

use serde_json::json;
use thatch_broker::now;
use thatch_core::Result;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::report::status::Overview;

use super::extension::serve_extension;
use crate::client::{Client, reply};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
Waits until this session's status line is another than --shown, and prints it.

Example:
  thatch session footer --json --session my-host --shown \"$line\"")]
pub struct Args {
    /// The line that the footer has now
    #[arg(long, value_name = "LINE", default_value = "", hide_default_value = true)]
    shown: String,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let line = serve_extension(|| self.next_line(client))?;
        client.ui.result(&json!({"line": line}), || line.clone())?;
        Ok(Exit::Success)
    }

    fn next_line(&self, client: &mut Client) -> Result<String> {
        let (mut unlike, mut timeout) = (None, None);
        loop {
            let session = Some(client.caller.session.clone());
            let request = Request::Overview { session, unlike, timeout };
            let overview: Overview = reply!(client.call(&request)?, Reply::Overview)?;
            let now = now();
            let line = overview.line(now);
            if line != self.shown {
                return Ok(line);
            }
            (timeout, unlike) = (overview.ages_in(now), Some(overview));
        }
    }
}
