use thatch_broker::now;
use thatch_core::Result;
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::{Create, Request};
use thatch_core::source::Source;
use thatch_core::time::Period;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::source::SourceArgs;
use crate::ui::layout::relative;

#[derive(clap::Args)]
#[command(
    next_help_heading = "Watching",
    arg_required_else_help = true,
    after_help = "\
Example:
  id=$(thatch watch create command --note 'then deploy' -- ./healthy.sh)"
)]
pub struct Args {
    /// What to do when it fires; the wake-up repeats it
    #[arg(long, global = true, value_name = "TEXT")]
    note: Option<String>,

    /// Expire after this long [default: 8h]
    #[arg(long, global = true, value_name = "DURATION")]
    ttl: Option<Period>,

    /// Look at this interval [default: every second at first, slowing to every minute]
    #[arg(long, global = true, value_name = "DURATION")]
    poll: Option<Period>,

    /// End with the first event, as a command watch always does
    #[arg(long, global = true)]
    once: bool,

    #[command(subcommand)]
    source: SourceArgs,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { note, ttl, poll, source, once: _ } = self;
        let source = Source::from(source);
        client.ui.waiting(format!("a first look at {}", source.target()));
        let create = Create { source, note, ttl, poll, private: false, created: None };
        let watch = reply!(client.call(&Request::Create(create))?, Reply::Watch)?;
        client.ui.result(&watch, || watch.view.id.to_string())?;
        client.ui.remark(receipt(&watch));
        Ok(Exit::Success)
    }
}

fn receipt(WatchDetail { view, next_poll, poll, outcome, .. }: &WatchDetail) -> String {
    let collect = view.session.command(format!("watch wait {}", view.id));
    if outcome.is_some() {
        return format!(
            "The watch has already ended: {}\nCollect its wake-up with: {collect}",
            view.status
        );
    }
    let now = now();
    let first_poll = relative(next_poll.unwrap_or(now), now);
    let cadence = poll.map_or("less often as it ages".to_owned(), |poll| format!("every {poll}"));
    format!(
        "Watching {} ({})\nFirst poll {first_poll}, then {cadence}; expires {}.\n\
         Collect its wake-up with: {collect}",
        view.target,
        view.status,
        relative(view.deadline, now),
    )
}
