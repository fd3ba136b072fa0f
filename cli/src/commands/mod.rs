//! One file for each command: its arguments, and what it does with them.

mod broker;
mod completions;
mod doctor;
mod generate;
mod inbox;
mod oc;
mod session;
mod setup;
mod status;
mod until;
mod watch;

use std::path::PathBuf;

use thatch_core::Result;
use thatch_core::base::id::SessionId;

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
Exit codes: 0 succeeded, 1 failed, 2 wrong usage, 3 thatch could not do it, 4 blocked, \
5 unknown, 6 news, 124 timed out.

Examples:
  thatch until port 3000 --timeout 1m && npm run e2e
  thatch watch create job --note 'fix whatever fails' -- cargo test"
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
    #[command(
        after_help = "Examples:\n  id=$(thatch watch create job -- make)\n  thatch watch wait \"$id\""
    )]
    Watch(Group<watch::Command>),
    /// Delegate work to OpenCode
    #[command(
        after_help = "Example:\n  git diff | thatch oc run 'Review this patch' - > review.md"
    )]
    Oc(Group<oc::Command>),
    /// Show the wake-ups that nobody has collected
    Inbox(inbox::Args),
    /// Print one line about what is armed or held, for a prompt or a status bar
    Status(status::Args),
    /// Look after sessions, which own watches and are owed wake-ups
    #[command(after_help = "\
An agent's extension also has `session state`, `session relay` and `session footer`.

Example:
  thatch session route desktop")]
    Session(Group<session::Command>),
    /// Let a coding agent be woken by thatch, or run the broker as a service
    Setup(setup::Args),
    /// Check the broker, tokens and agents, and say how to fix what is wrong
    Doctor(doctor::Args),
    /// Run the broker in the foreground, or manage the one in the background
    Broker(broker::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
    /// Hold one job; thatch starts this itself
    #[command(hide = true)]
    KeepJob,
    /// Log what a job has left in the background; its keeper starts this
    #[command(hide = true)]
    KeepLog { log: PathBuf, shape: String },
    /// Write the completions, the man pages and the command reference
    #[command(hide = true)]
    Generate(generate::Args),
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
        let client = || Client::new(ui, caller::identify(self.session.clone())?);
        match self.command {
            Command::Until(args) => args.run(&mut client()?),
            Command::Watch(group) => group.command.run(&mut client()?),
            Command::Oc(group) => group.command.run(&mut client()?),
            Command::Inbox(args) => args.run(&mut client()?),
            Command::Status(args) => args.run(ui, self.session),
            Command::Session(group) => group.command.run(&mut client()?),
            Command::Setup(args) => args.run(ui),
            Command::Doctor(args) => args.run(ui, self.session),
            Command::Generate(args) => args.run(),
            Command::Broker(args) => args.run(ui),
            Command::Completions(args) => args.run(ui),
            Command::KeepJob => thatch_broker::keep_job().map(|()| Exit::Success),
            Command::KeepLog { log, shape } => {
                Ok(thatch_broker::keep_log(&log, &shape).map_or(Exit::Unable, |()| Exit::Success))
            }
        }
    }
}
