//! One file for each command: its arguments, and what it does with them.

mod broker;
mod completions;
mod inbox;
mod oc;
mod session;
mod setup;
mod until;
mod watch;

use thatch_core::Result;
use thatch_core::id::SessionId;

use crate::caller;
use crate::client::Client;
use crate::exit::Exit;
use crate::ui::Ui;

/// Say what you are waiting for, and get one wake-up with the true outcome
#[derive(clap::Parser)]
#[command(
    name = "thatch",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  thatch until command -- test -f ready.flag && echo go
  git diff | thatch oc run 'Review this patch' - > review.md

Exit codes: 0 succeeded, 1 failed, 2 wrong usage, 3 thatch could not do it, 4 blocked, \
5 unknown, 6 news, 124 timed out."
)]
pub struct Cli {
    /// Print one JSON value per line
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,

    /// Whose watches and wake-ups these are [default: $THATCH_SESSION, the calling agent, or "default"]
    #[arg(long, global = true, value_name = "ID", help_heading = "Global options")]
    session: Option<SessionId>,

    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Wait here for a condition, and exit with its outcome
    Until(until::Args),
    /// Leave a watch with the broker, and collect its wake-up later
    Watch(Group<watch::Command>),
    /// Delegate work to OpenCode
    Oc(Group<oc::Command>),
    /// Show the wake-ups that nobody has collected
    Inbox(inbox::Args),
    /// Look after sessions, which own watches and are owed wake-ups
    Session(Group<session::Command>),
    /// Teach a coding agent to use thatch, and let thatch wake it
    Setup(setup::Args),
    /// Run the broker in the foreground, or manage the one in the background
    Broker(broker::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
}

// A command that only holds others. As arguments, they are built only if it is the one chosen.
#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
struct Group<Commands: clap::Subcommand> {
    #[command(subcommand)]
    command: Commands,
}

impl Cli {
    pub fn run(self, ui: &Ui) -> Result<Exit> {
        let client = || Client::new(ui, caller::identify(self.session)?);
        match self.command {
            Command::Until(args) => args.run(&mut client()?),
            Command::Watch(group) => group.command.run(&mut client()?),
            Command::Oc(group) => group.command.run(&mut client()?),
            Command::Inbox(args) => args.run(&mut client()?),
            Command::Session(group) => group.command.run(&mut client()?),
            Command::Setup(args) => args.run(ui),
            Command::Broker(args) => args.run(ui),
            Command::Completions(args) => args.run(ui),
        }
    }
}
