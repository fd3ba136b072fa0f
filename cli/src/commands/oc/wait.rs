use thatch_core::Result;
use thatch_core::id::ThreadId;
use thatch_core::protocol::request::{Request, Wait};
use thatch_core::time::Period;

use super::output;
use crate::client::{Client, watch_is_kept};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch oc wait --all \"$docs\" \"$tests\" --timeout 20m")]
pub struct Args {
    /// Needed in the default session; elsewhere, none means any of the session's
    #[arg(value_name = "THREAD")]
    threads: Vec<ThreadId>,

    /// Wait for every one, not only the first
    #[arg(long)]
    all: bool,

    /// Give up after this long, with exit code 124; the runs go on
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Period>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { threads, all, timeout } = self;
        client.set_timeout(timeout);
        client.ui.waiting_for_ids(&threads, "the next run to settle");
        let request = |timeout| Request::OcWait(Wait { ids: threads.clone(), all, timeout });
        let wake_up = output::await_report(client, request).map_err(watch_is_kept)?;
        client.ui.results(output::reports(&wake_up), || wake_up.text.clone())?;
        client.acknowledge(&wake_up);
        Ok(wake_up.outcome.into())
    }
}
