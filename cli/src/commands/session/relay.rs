//! `thatch session relay`: how an agent's extension receives wake-ups. Each call prints one, and
//! the next call acknowledges it with `--taken`.

use std::time::Duration;
use std::{io, process, thread};

use rustix::event::{PollFd, PollFlags, poll};
use thatch_broker::Home;
use thatch_core::base::id::WakeId;
use thatch_core::protocol::request::Request;
use thatch_core::{Code, Result};

use crate::client::Client;
use crate::exit::Exit;

const BROKER_POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[command(after_help = "\
Waits until the gate lets a wake-up through, and prints it. Run it again at once, with --taken if \
the host accepted it; otherwise it is offered again.

Example:
  thatch session relay --json --session my-host --taken \"$id\"")]
pub struct Args {
    /// The wake-up that the host accepted since the last relay
    #[arg(long, value_name = "ID")]
    taken: Option<WakeId>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        thread::spawn(exit_when_stdout_closes);
        let wake_up = loop {
            match client.wait(|_| Request::Relay { taken: self.taken.clone() }) {
                Err(error) if error.code == Code::BrokerStopped => await_broker()?,
                relayed => break relayed?,
            }
        };
        client.ui.result(&wake_up, || wake_up.text.clone())?;
        Ok(Exit::Success)
    }
}

/// Waits until somebody else starts a broker. Starting one here would undo the stop, and exiting
/// would leave nothing to wake the agent.
fn await_broker() -> Result<()> {
    let home = Home::locate()?;
    // A broker that is exiting has given up its socket, but not yet its lock.
    while !(home.socket().is_ok_and(|socket| socket.exists()) && home.has_broker()) {
        thread::sleep(BROKER_POLL_INTERVAL);
    }
    Ok(())
}

/// Exits the process once nothing reads its stdout. An agent that is killed does not end its
/// children, and a relay that stayed would make it seem alive.
fn exit_when_stdout_closes() {
    let stdout = io::stdout();
    // No flags are needed: poll(2) always reports errors and hang-ups.
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    {
        process::exit(Exit::Unable as i32);
    }
}
