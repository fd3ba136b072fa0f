//! `thatch session relay`: how an agent's extension receives wake-ups. Each call prints one, and
//! the next call acknowledges it with `--taken`.

use thatch_core::Result;
use thatch_core::base::id::WakeId;
use thatch_core::protocol::request::Request;

use super::extension::serve_extension;
use crate::client::Client;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "\
Waits until the session is idle and has a wake-up, and prints that. Run it again at once, with --taken if \
the host accepted it; otherwise it is offered again.

Example:
  thatch session relay --json --session my-host --taken \"$id\"")]
pub struct Args {
    /// The wake-up that the host accepted since the last relay
    #[arg(long, value_name = "ID")]
    taken: Option<WakeId>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let wake_up =
            serve_extension(|| client.wait(|_| Request::Relay { taken: self.taken.clone() }))?;
        client.ui.result(&wake_up, || wake_up.text.clone())?;
        Ok(Exit::Success)
    }
}
