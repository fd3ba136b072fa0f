mod end;
mod list;
mod resume;
mod show;

use thatch_core::Result;

use crate::client::Client;
use crate::exit::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the sessions that hold a watch or an unread event
    List,
    /// Show which session this is, and what it holds
    Show,
    /// Re-arm the watches that have been dormant since a broker restart
    Resume,
    /// Cancel all of this session's watches
    End,
}

impl Command {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        match self {
            Self::List => list::run(client),
            Self::Show => show::run(client),
            Self::Resume => resume::run(client),
            Self::End => end::run(client),
        }
    }
}
