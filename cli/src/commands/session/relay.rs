use std::time::Duration;
use std::{io, process, thread};

use rustix::event::{PollFd, PollFlags, poll};
use thatch_broker::Home;
use thatch_core::base::id::WakeId;
use thatch_core::protocol::request::Request;
use thatch_core::{Code, Result};

use crate::client::Client;
use crate::exit::Exit;

const BROKER_POLL: Duration = Duration::from_millis(250);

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
        thread::spawn(exit_with_reader);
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

/// Starting one would undo the stop, and exiting would leave the agent asleep.
fn await_broker() -> Result<()> {
    let home = Home::locate()?;
    // The one that is leaving has given up its socket, but not yet its lock.
    while !(home.socket().is_ok_and(|socket| socket.exists()) && home.has_broker()) {
        thread::sleep(BROKER_POLL);
    }
    Ok(())
}

/// A host that is killed ends no children, and a relay that stayed would pass for it.
fn exit_with_reader() {
    let stdout = io::stdout();
    // Errors and hang-ups are reported unasked.
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    {
        process::exit(Exit::Unable as i32);
    }
}
