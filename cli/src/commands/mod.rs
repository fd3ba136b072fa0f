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

/// Wait for CI, a pull request, a server, a file or a build, and learn how it really ended
#[derive(clap::Parser)]
#[command(
    name = "thatch",
    version,
    max_term_width = 100,
    after_help = "\
Exit codes:
  0  It succeeded                  4    It is blocked until somebody acts
  1  It failed                     5    Its outcome is not known
  2  The command was wrong         6    There is news, but no outcome yet
  3  thatch could not do it        124  The wait timed out

Examples:
  thatch until 5432 http://localhost:3000/health --timeout 1m && npm run e2e
  thatch until ci --fail-fast
  thatch watch create job --note 'fix whatever fails' -- cargo test"
)]
pub struct Cli {
    /// Print one JSON value per line
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,

    /// A name that keeps your watches apart from others' [default: $THATCH_SESSION, the calling agent, or "default"]
    #[arg(long, global = true, value_name = "ID", help_heading = "Global options")]
    session: Option<SessionId>,

    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Wait here for something, and exit with its outcome
    Until(until::Args),
    /// Have something watched in the background, and get its outcome later
    #[command(
        after_help = "Examples:\n  id=$(thatch watch create job -- make)\n  thatch watch wait \"$id\""
    )]
    Watch(Group<watch::Command>),
    /// Give a task to the coding agent OpenCode, and get its answer
    #[command(
        after_help = "Example:\n  git diff | thatch oc run 'Review this patch' - > review.md"
    )]
    Oc(Group<oc::Command>),
    /// Show what the watches have found that nobody has read yet
    Inbox(inbox::Args),
    /// Print one line about what is being watched, for a prompt or a status bar
    Status(status::Args),
    /// Manage a session: the watches of one person, script or agent, and how it is notified
    #[command(after_help = "\
An agent's extension also has `session state`, `session relay` and `session footer`.

Example:
  thatch session route desktop")]
    Session(Group<session::Command>),
    /// Let thatch wake a coding agent, or install thatch as a service
    Setup(setup::Args),
    /// Check the installation, and say how to fix what is wrong
    Doctor(doctor::Args),
    /// Manage the broker: the background process that does the watching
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
