use thatch_core::base::id::DelegationId;
use thatch_core::base::time::{Period, Time};
use thatch_core::event::{Event, WakeUp};
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::{Request, Wait};
use thatch_core::{Code, Error, Result};

use super::output;
use crate::client::{Client, hint_watch_is_kept, reply};
use crate::completion;
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch oc wait --all \"$docs\" \"$tests\" --timeout 20m")]
pub struct Args {
    /// Needed in the default session; elsewhere, none means any of the session's
    #[arg(value_name = "THREAD | FAN", add = completion::delegations())]
    ids: Vec<DelegationId>,

    /// Wait for every one, not only the first
    #[arg(long)]
    all: bool,

    /// Give up after this long, with exit code 124; the runs go on
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Period>,

    /// Report what has settled since this time (Unix milliseconds or RFC 3339; 0 for all), even if
    /// it was collected before
    #[arg(long, value_name = "TIME")]
    since: Option<Time>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { ids, all, timeout, since } = self;
        client.set_timeout(timeout);
        client.ui.waiting_for_ids(&ids, "the next run to settle");
        if let Some(record) = since.map(|since| record(client, &ids, since)).transpose()?.flatten()
        {
            output::print_reports(client, &record)?;
            return Ok(record.outcome.into());
        }
        let request = |timeout| Request::OcWait(Wait { ids: ids.clone(), all, timeout });
        let wake_up = await_report(client, request).map_err(hint_watch_is_kept)?;
        output::print_reports(client, &wake_up)?;
        client.acknowledge(&wake_up);
        Ok(wake_up.outcome.into())
    }
}

/// Gets the report of what has settled since then, unless the first such run is still in flight.
fn record(client: &mut Client, ids: &[DelegationId], since: Time) -> Result<Option<WakeUp>> {
    let [DelegationId::Thread(thread)] = ids else {
        return Err(Error::new(Code::Usage, "--since takes exactly one thread"));
    };
    reply!(client.call(&Request::OcRecord { thread: thread.clone(), since })?, Reply::Record)
}

/// Waits for the next wake-up that holds a report. One that only says that the service is
/// unreachable is passed on as a warning, since the run may well go on.
pub fn await_report(
    client: &mut Client,
    request: impl Fn(Option<Period>) -> Request,
) -> Result<WakeUp> {
    loop {
        let wake_up = client.wait(&request);
        client.ui.end_text();
        let wake_up = wake_up?;
        if wake_up.events.iter().any(Event::is_report) {
            return Ok(wake_up);
        }
        for event in &wake_up.events {
            client.ui.warn(&event.summary);
        }
        client.acknowledge(&wake_up);
    }
}
