//! `thatch watch create`: leaves a watch with the broker, and prints its id.

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::text::relative;
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::{WatchDetail, WatchState};
use thatch_core::protocol::request::Create;

use crate::client::Client;
use crate::exit::Exit;
use crate::source::{Context, TARGETS_HELP, WatchArgs};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Watching",
    arg_required_else_help = true,
    override_usage = "thatch watch create [OPTIONS] <TARGET>...\n       thatch watch create [OPTIONS] <SOURCE>",
    after_help = format!("\
{TARGETS_HELP}

Examples:
  thatch watch create pr --note 'see it through review'
  id=$(thatch watch create job --note 'fix whatever fails' -- cargo test)")
)]
pub struct Args {
    /// A reminder of what to do next, which is shown with the outcome
    #[arg(long, global = true, value_name = "TEXT")]
    note: Option<String>,

    /// Stop watching after this long; a job goes on, and only says so [default: 8h; 1h for a job,
    /// 7 days for a pull request with no --state, never for time and all]
    #[arg(long, global = true, value_name = "DURATION")]
    ttl: Option<Period>,

    /// Report only these kinds of event, such as pr_comment,ci_verdict [default: all]
    #[arg(long, global = true, value_name = "TYPES", value_delimiter = ',')]
    events: Vec<String>,

    /// End with the first event; for CI, that is its overall result
    #[arg(long, global = true)]
    once: bool,

    #[command(flatten)]
    watch_args: WatchArgs,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { note, ttl, events, once, watch_args } = self;
        let context = Context { env: &client.caller.env, is_until: false, events: &events, once };
        let create = Create { note, ttl, ..watch_args.into_create(&context)? };
        client.ui.waiting(format!("a first look at {}", create.target()));
        let watch = client.create(create)?.watch;
        client.ui.result(&watch.public(), || watch.view.id.to_string())?;
        let wait = watch.view.session.command(format!("watch wait {}", watch.view.id));
        let needs_action =
            watch.description.present_state.as_ref().is_some_and(|state| state.needs_action);
        client.receipt(
            &client.ui.with_short_paths(&describe(&watch)),
            &format!("Get its outcome with: {wait}"),
            needs_action,
        );
        Ok(Exit::Success)
    }
}

/// Says what is watched and until when, and what there is to do about it now.
fn describe(WatchDetail { view, description, .. }: &WatchDetail) -> String {
    if view.state == WatchState::Ended {
        return format!("The watch has already ended: {}\n", view.status);
    }
    let state = description.present_state.as_ref();
    let status = state.map_or_else(|| view.status_at(now()), |state| state.summary.clone());
    let expiry =
        view.expiry().map(|at| format!(" It expires {}.", relative(at, now()))).unwrap_or_default();
    let mut lines = vec![format!("Watching {} ({status}).{expiry}", view.target)];
    if let Some(command) = state.and_then(|state| state.read.as_ref()) {
        lines.push(format!("  read: {command}"));
    }
    lines.extend(description.notes.iter().cloned());
    lines.join("\n") + "\n"
}
