//! `thatch watch`: the commands for watches that outlive the command that created them.

mod cancel;
mod create;
mod list;
mod logs;
mod show;
mod wait;

use thatch_core::Result;

use crate::client::Client;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start watching something, and print the watch's id
    Create(Box<create::Args>),
    /// List the watches that have not ended
    #[command(alias = "ls")]
    List(list::Args),
    /// Show one watch in full
    Show(show::Args),
    /// Print a job's output
    Logs(logs::Args),
    /// End watches
    Cancel(cancel::Args),
    /// Wait until a watch finds something, print that, and exit with its outcome
    Wait(wait::Args),
}

impl Command {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        match self {
            Self::Create(args) => args.run(client),
            Self::List(args) => args.run(client),
            Self::Show(args) => args.run(client),
            Self::Logs(args) => args.run(client),
            Self::Cancel(args) => args.run(client),
            Self::Wait(args) => args.run(client),
        }
    }
}
