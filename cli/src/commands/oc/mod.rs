mod open;
mod output;
mod read;
mod reply;
mod run;
mod send;
mod text;
mod wait;

use thatch_core::Result;

use crate::client::Client;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run a brief in a new thread, wait, and print the whole answer
    Run(run::Args),
    /// Open a thread, send it a brief, and print the thread's id
    Open(open::Args),
    /// Start another run on a thread
    Send(send::Args),
    /// Block until a run settles, print its report, and exit with its outcome
    Wait(wait::Args),
    /// Show a thread's latest messages, newest first
    Read(read::Args),
    /// Answer a thread's permission request or form
    Reply(reply::Args),
}

impl Command {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        match self {
            Self::Run(args) => args.run(client),
            Self::Open(args) => args.run(client),
            Self::Send(args) => args.run(client),
            Self::Wait(args) => args.run(client),
            Self::Read(args) => args.run(client),
            Self::Reply(args) => args.run(client),
        }
    }
}
