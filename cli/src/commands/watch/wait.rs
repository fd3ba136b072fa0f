//! `thatch watch wait`: blocks until a wake-up, and acknowledges it only once it is printed.

use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::base::time::Period;
use thatch_core::protocol::request::{Request, Wait};

use crate::client::{Client, hint_watch_is_kept};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch watch wait --all \"$api\" \"$db\" && ./deploy.sh")]
pub struct Args {
    /// The watches to wait for; with --session, or for an agent, none means any
    #[arg(value_name = "ID")]
    #[arg(add = completion::watches())]
    ids: Vec<WatchId>,

    /// Wait until each has succeeded, or one has not
    #[arg(long)]
    all: bool,

    /// Give up after this long, with exit code 124; the watches go on
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Period>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { ids, all, timeout } = self;
        client.set_timeout(timeout);
        client.ui.waiting_for_ids(&ids, "the next wake-up");
        let request = |timeout| Request::Wait(Wait { ids: ids.clone(), all, timeout });
        let mut wake_up = client.wait(request).map_err(hint_watch_is_kept)?;
        // Quiet events are worth no turn of a headless agent. They ride along with the next.
        while client.is_loop() && wake_up.events.iter().all(|event| event.quiet) {
            client.acknowledge(&wake_up);
            let quiet = wake_up.events;
            wake_up = client.wait(request).map_err(hint_watch_is_kept)?;
            wake_up.events.splice(..0, quiet);
        }
        client.print_wake_up(&wake_up)?;
        client.acknowledge(&wake_up);
        Ok(wake_up.outcome.into())
    }
}
