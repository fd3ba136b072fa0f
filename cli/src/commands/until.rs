use thatch_core::event::EventType;
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::{Create, Request, Wait};
use thatch_core::report::ci::troubles;
use thatch_core::time::Period;
use thatch_core::{Code, Error, Result};

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::source::{Context, SourceArgs};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Waiting",
    arg_required_else_help = true,
    after_help = "\
Examples:
  sha=$(thatch until ci) && gh pr merge --match-head-commit \"$sha\"
  thatch until command --timeout 2m -- curl -fs localhost:3000/health && npm run e2e"
)]
pub struct Args {
    /// After this long, take a last look of up to 5s, and else exit 124
    #[arg(long, global = true, value_name = "DURATION")]
    timeout: Option<Period>,

    /// Look at this interval [default: as the source and its state call for]
    #[arg(long, global = true, value_name = "DURATION")]
    poll: Option<Period>,

    #[command(subcommand)]
    source: SourceArgs,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { timeout, poll, source } = self;
        let context = Context { env: &client.caller.env, is_until: true, events: &[], once: true };
        let source = source.into_source(&context)?;
        client.set_timeout(timeout);
        client.shows_progress = true;
        client.ui.waiting(source.target());
        let mut create =
            Create { source, note: None, ttl: timeout, poll, private: true, created: None };
        loop {
            let watch = reply!(client.call(&Request::Create(create.clone()))?, Reply::Watch)?;
            if create.created.is_none() {
                watch.spec.remarks().iter().for_each(|remark| client.ui.remark(remark));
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
        if let Some(end) = end {
            client.ui.result(&wake_up, || end.sha.iter().map(ToString::to_string).collect())?;
            client.ui.verdict(end.outcome, &end.summary);
            troubles(end.checks.as_deref().unwrap_or_default())
                .iter()
                .for_each(|line| client.ui.remark(line));
            return Ok(Some(end.outcome.into()));
        }
        if let Some(refusal) = wake_up.events.iter().find_map(|event| event.refusal.clone()) {
            return Err(refusal);
        }
        wake_up.events.iter().for_each(|event| client.ui.warn(&event.summary));
        if client.try_call(&Request::acknowledging(&wake_up))?.is_none() {
            return Ok(None);
        }
    }
}
