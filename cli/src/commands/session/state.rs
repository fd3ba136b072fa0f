//! `thatch session state`: how an agent's extension reports whether the agent can be woken now.

use thatch_core::Result;
use thatch_core::agent::route::HostState;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  thatch session state busy; ./turn.sh; thatch session state idle"
)]
pub struct Args {
    #[arg(ignore_case = true)]
    state: State,
}

#[derive(Clone, clap::ValueEnum)]
enum State {
    /// In a turn
    Busy,
    /// Free to be woken
    Idle,
    /// Shortening its context
    Compacting,
    /// Stopped by a person, who has not spoken since
    Aborted,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let state = match self.state {
            State::Busy => HostState::Busy,
            State::Idle => HostState::Idle,
            State::Compacting => HostState::Compacting,
            State::Aborted => HostState::Aborted,
        };
        let session = reply!(client.call(&Request::SessionState { state })?, Reply::Session)?;
        client.ui.result(&session, String::new)?;
        Ok(Exit::Success)
    }
}
