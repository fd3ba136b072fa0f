//! `thatch watch create`: leaves a watch with the broker, and prints its id.

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::text::relative;
use thatch_core::base::time::Period;
use thatch_core::github::pace;
use thatch_core::protocol::reply::{Schedule, WatchDetail, WatchState};
use thatch_core::protocol::request::Create;

use crate::client::Client;
use crate::exit::Exit;
use crate::source::{Context, WatchArgs};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Watching",
    arg_required_else_help = true,
    after_help = "\
Examples:
  thatch watch create pr --ignore-bots --note 'answer reviews'
  id=$(thatch watch create job --note 'fix whatever fails' -- cargo test)"
)]
pub struct Args {
    /// What to do when it fires; the wake-up repeats it
    #[arg(long, global = true, value_name = "TEXT")]
    note: Option<String>,

    /// Expire after this long [default: 8h]
    #[arg(long, global = true, value_name = "DURATION")]
    ttl: Option<Period>,

    /// Report only these kinds of event, such as pr_comment,ci_verdict [default: all]
    #[arg(long, global = true, value_name = "TYPES", value_delimiter = ',')]
    events: Vec<String>,

    /// End with the first event; of CI, only the verdict counts as one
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
        client.ui.waiting(format!("a first look at {}", create.source.target()));
        let watch = client.create(create)?.watch;
        client.ui.result(&watch.public(), || watch.view.id.to_string())?;
        let wait = watch.view.session.command(format!("watch wait {}", watch.view.id));
        client.receipt(&describe(&watch), &format!("Collect its wake-up with: {wait}"));
        Ok(Exit::Success)
    }
}

fn describe(WatchDetail { view, next_poll, poll, description, .. }: &WatchDetail) -> String {
    if view.state == WatchState::Ended {
        return format!("The watch has already ended: {}\n", view.status);
    }
    let now = now();
    let adaptive = if description.schedule == Schedule::Github {
        pace::DESCRIPTION
    } else {
        "less often as it ages"
    };
    let cadence = poll.map_or(adaptive.to_owned(), |poll| format!("every {poll}"));
    let first_poll = match *next_poll {
        Some(next) if next > now => relative(next, now),
        _ => "now".to_owned(),
    };
    let expiry = relative(view.deadline, now);
    let schedule = match (description.schedule == Schedule::Announced, view.working) {
        (_, true) => "It does not expire while it runs".to_owned(),
        (true, _) => format!("A change is noticed at once; expires {expiry}"),
        _ => format!("First poll {first_poll}, then {cadence}; expires {expiry}"),
    };
    let remarks: String = description.notes.iter().map(|remark| format!("{remark}\n")).collect();
    format!("Watching {} ({})\n{remarks}{schedule}.\n", view.target, view.status)
}
