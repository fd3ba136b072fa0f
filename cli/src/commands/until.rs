use thatch_core::event::EventType;
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::{Create, Request, Wait};
use thatch_core::source::Source;
use thatch_core::time::Period;
use thatch_core::{Code, Error, Result};

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::source::SourceArgs;

#[derive(clap::Args)]
#[command(
    next_help_heading = "Waiting",
    arg_required_else_help = true,
    after_help = "\
Example:
  thatch until command --timeout 2m -- curl -fs localhost:3000/health && npm run e2e"
)]
pub struct Args {
    /// Give up after this long, with exit code 124
    #[arg(long, global = true, value_name = "DURATION")]
    timeout: Option<Period>,

    /// Look at this interval [default: every second at first, slowing to every minute]
    #[arg(long, global = true, value_name = "DURATION")]
    poll: Option<Period>,

    #[command(subcommand)]
    source: SourceArgs,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { timeout, poll, source } = self;
        let source = Source::from(source);
        client.set_timeout(timeout);
        client.ui.waiting(source.target());
        let mut create =
            Create { source, note: None, ttl: timeout, poll, private: true, created: None };
        loop {
            let watch = reply!(client.call(&Request::Create(create.clone()))?, Reply::Watch)?;
            if create.created.is_none() && watch.outcome.is_none() {
                client
                    .ui
                    .remark(format!("Waiting for {} ({})", watch.view.target, watch.view.status));
            }
            if let Some(exit) = await_outcome(client, &watch, timeout.is_some())? {
                return Ok(exit);
            }
            // The watch was never journalled, so the next broker has to be told of it.
            create = Create { source: watch.spec, created: Some(watch.view.created), ..create };
        }
    }
}

/// None if the broker was lost.
fn await_outcome(
    client: &mut Client,
    watch: &WatchDetail,
    has_timeout: bool,
) -> Result<Option<Exit>> {
    client.caller.session = watch.view.session.clone();
    let wait = Request::Wait(Wait { ids: vec![watch.view.id.clone()], all: false, timeout: None });
    loop {
        let Some(reply) = client.try_call(&wait)? else { return Ok(None) };
        let wake_up = reply!(reply, Reply::WakeUp)?;
        let end = wake_up.events.iter().find(|event| event.ends_watch);
        if let Some(end) = end.filter(|end| has_timeout && end.kind == EventType::WatchExpired) {
            return Err(Error::new(Code::Timeout, format!("timed out: {}", end.summary)));
        }
        client.ui.result(&wake_up, String::new)?;
        wake_up.events.iter().for_each(|event| client.ui.verdict(event.outcome, &event.summary));
        if end.is_some() {
            return Ok(Some(wake_up.outcome.into()));
        }
        client.ui.waiting(&watch.view.target);
        if client.try_call(&Request::acknowledging(&wake_up))?.is_none() {
            return Ok(None);
        }
    }
}
