//! `thatch session`: the commands that act on a whole session, and the hidden ones that agents'
//! extensions call.

mod adopt;
mod end;
mod extension;
mod footer;
mod list;
mod relay;
mod resume;
mod route;
mod show;
mod state;

use thatch_core::Result;

use crate::client::Client;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the sessions that are in use
    #[command(after_help = "Example:\n  thatch session list")]
    List,
    /// Show which session this is, and what it holds
    #[command(after_help = "Example:\n  thatch session show --session nightly")]
    Show,
    /// Take over another session's watches and unread events
    Adopt(adopt::Args),
    /// After a reboot, restart the watches that need your environment variables
    #[command(after_help = "Example:\n  thatch session resume")]
    Resume,
    /// Cancel all of this session's watches
    #[command(after_help = "Example:\n  thatch session end --session nightly")]
    End,
    /// Choose how you are notified when no command is waiting
    Route(route::Args),
    /// Say what this session is doing; wake-ups are pushed only while it is idle
    #[command(hide = true)]
    State(state::Args),
    /// Pass the next wake-up to a host's extension
    #[command(hide = true)]
    Relay(relay::Args),
    /// Pass the next status line to a host's extension
    #[command(hide = true)]
    Footer(footer::Args),
}

impl Command {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        match self {
            Self::List => list::run(client),
            Self::Show => show::run(client),
            Self::Adopt(args) => args.run(client),
            Self::Resume => resume::run(client),
            Self::End => end::run(client),
            Self::Route(args) => args.run(client),
            Self::State(args) => args.run(client),
            Self::Relay(args) => args.run(client),
            Self::Footer(args) => args.run(client),
        }
    }
}
