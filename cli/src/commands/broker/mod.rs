//! `thatch broker`: runs a broker in this process or, with a subcommand, manages the one in the
//! background.

mod logs;
mod run;
mod start;
mod status;
mod stop;

use thatch_broker::Home;
use thatch_core::Result;
use thatch_core::base::time::Period;

use crate::client::launcher::Launcher;
use crate::exit::Exit;
use crate::ui::Ui;

#[derive(clap::Args)]
#[command(after_help = "\
Commands start the broker when they need it, so this is for service managers and for debugging.

Example:
  thatch broker --idle-exit 1h")]
pub struct Args {
    /// Leave after this long with no client and no active watch
    #[arg(long, value_name = "DURATION")]
    idle_exit: Option<Period>,

    /// For a service manager: take over from a broker that a command started
    #[arg(long)]
    service: bool,

    // A command starts a standby with `--detach`, and that starts a broker with `--under-standby`.
    #[arg(long, hide = true)]
    detach: bool,
    #[arg(long, hide = true)]
    under_standby: bool,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Start a broker in the background, unless one is running
    #[command(after_help = "Example:\n  thatch broker start")]
    Start,
    /// Stop the broker; its watches are kept, and commands that are waiting exit 3
    #[command(after_help = "Example:\n  thatch broker stop")]
    Stop,
    /// Say whether a broker is running, without starting one
    #[command(after_help = "Example:\n  thatch broker status --json | jq .running")]
    Status,
    /// Print the broker's log
    #[command(after_help = "Example:\n  thatch broker logs | tail")]
    Logs,
}

impl Args {
    pub fn run(self, ui: &Ui) -> Result<Exit> {
        let Self { idle_exit, service, detach, under_standby, command } = self;
        match command {
            None if detach => run::standby(idle_exit),
            None if under_standby => run::under_standby(idle_exit),
            None if service => run::service(ui, idle_exit),
            None => run::in_foreground(idle_exit, None),
            Some(Command::Start) => start::run(ui, &Launcher::new(ui)?, idle_exit),
            Some(Command::Stop) => stop::run(ui, &Launcher::new(ui)?),
            Some(Command::Status) => status::run(ui, &Launcher::new(ui)?),
            Some(Command::Logs) => logs::run(ui, &Home::locate()?),
        }?;
        Ok(Exit::Success)
    }
}
