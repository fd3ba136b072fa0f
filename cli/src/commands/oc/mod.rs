//! `thatch oc`: the commands that delegate work to OpenCode. Only the broker talks to OpenCode
//! itself.

mod ask;
mod attach;
mod budget;
mod clean;
mod diff;
mod fanout;
mod list;
mod models;
mod open;
mod output;
mod pick;
mod read;
mod reply;
mod rewind;
mod run;
mod send;
mod steer;
mod stop;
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
    /// Give one brief to several models at once, and print the fan-out's id
    Fanout(fanout::Args),
    /// Show what the models of a fan-out have changed
    Diff(diff::Args),
    /// Apply one model's changes from a fan-out to your checkout
    Pick(pick::Args),
    /// Start another run on a thread
    Send(send::Args),
    /// Add to the run that is in flight
    Steer(steer::Args),
    /// Block until a run settles, print its report, and exit with its outcome
    Wait(wait::Args),
    /// Show a thread's latest messages, newest first
    Read(read::Args),
    /// Answer a thread's permission request or form
    Reply(reply::Args),
    /// Watch a run that somebody else started
    Attach(attach::Args),
    /// Interrupt a run or a fan-out, and drop its watch
    Stop(stop::Args),
    /// Take a thread, and its files, back to before its latest prompt
    Rewind(rewind::Args),
    /// List the threads of this project
    #[command(alias = "ls")]
    List(list::Args),
    /// List the models and their variants
    #[command(after_help = "Example:\n  thatch oc models")]
    Models,
    /// Show the tokens that this session has delegated in the last 24 hours
    #[command(after_help = "Example:\n  OC_BUDGET_TOKENS=2M thatch oc budget")]
    Budget,
    /// Delete the idle threads that thatch made here; a dry run without --force
    Clean(clean::Args),
}

impl Command {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        match self {
            Self::Run(args) => args.run(client),
            Self::Open(args) => args.run(client),
            Self::Fanout(args) => args.run(client),
            Self::Diff(args) => args.run(client),
            Self::Pick(args) => args.run(client),
            Self::Send(args) => args.run(client),
            Self::Steer(args) => args.run(client),
            Self::Wait(args) => args.run(client),
            Self::Read(args) => args.run(client),
            Self::Reply(args) => args.run(client),
            Self::Attach(args) => args.run(client),
            Self::Stop(args) => args.run(client),
            Self::Rewind(args) => args.run(client),
            Self::List(args) => args.run(client),
            Self::Models => models::run(client),
            Self::Budget => budget::run(client),
            Self::Clean(args) => args.run(client),
        }
    }
}
