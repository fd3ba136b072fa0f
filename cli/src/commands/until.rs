use thatch_core::event::{Event, EventType};
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::{Create, Request, Wait};
use thatch_core::report::ci::troubles;
use thatch_core::time::Period;
use thatch_core::{Code, Error, Result};

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::source::{Context, Order};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Waiting",
    arg_required_else_help = true,
    mut_subcommand("branch", |branch| branch.hide(true)),
    after_help = "\
Examples:
  sha=$(thatch until ci) && gh pr merge --match-head-commit \"$sha\"
  npm start & thatch until port 3000 --while-pid $! --timeout 1m && npm run e2e"
)]
pub struct Args {
    /// After this long, take a last look of up to 5s, and else exit 124
    #[arg(long, global = true, value_name = "DURATION")]
    timeout: Option<Period>,

    #[command(flatten)]
    order: Order,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { timeout, order } = self;
        let context = Context { env: &client.caller.env, is_until: true, events: &[], once: true };
        let mut create = Create { ttl: timeout, private: true, ..order.into_create(&context)? };
        client.set_timeout(timeout);
        client.shows_progress = true;
        client.ui.waiting(create.source.target());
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

/// None if the watch was lost with its broker.
fn await_outcome(
    client: &mut Client,
    watch: &WatchDetail,
    has_timeout: bool,
) -> Result<Option<Exit>> {
    client.caller.session = watch.view.session.clone();
    let wait =
        |timeout| Request::Wait(Wait { ids: vec![watch.view.id.clone()], all: false, timeout });
    loop {
        // Such a watch is journalled, and does not expire.
        let wake_up = if watch.spec.owns_work() {
            let log = || watch.spec.log().map(ToString::to_string).unwrap_or_default();
            client.wait(wait).inspect_err(|_| drop(client.ui.results(None::<()>, log)))?
        } else {
            let Some(reply) = client.try_call(&wait(None))? else { return Ok(None) };
            reply!(reply, Reply::WakeUp)?
        };
        let end = wake_up.events.iter().find(|event| event.ends_watch);
        if let Some(end) = end.filter(|end| has_timeout && end.kind == EventType::WatchExpired) {
            return Err(Error::new(Code::Timeout, format!("timed out: {}", end.summary)));
        }
        if let Some(end) = end {
            client.ui.result(&wake_up, || product(end))?;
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
        let is_lost = client.try_call(&Request::acknowledging(&wake_up))?.is_none();
        if is_lost && !watch.spec.owns_work() {
            return Ok(None);
        }
    }
}

/// The one value that a script needs next.
fn product(end: &Event) -> String {
    let log = end.job.as_ref().map(|job| job.log.to_string());
    log.or(end.sha.as_ref().map(ToString::to_string)).unwrap_or_default()
}
