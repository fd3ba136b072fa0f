//! What the commands share that an agent's extension leaves waiting for as long as the agent runs.

use std::time::Duration;
use std::{io, process, thread};

use rustix::event::{PollFd, PollFlags, poll};
use thatch_broker::Home;
use thatch_core::{Code, Result};

use crate::exit::Exit;

const BROKER_POLL_INTERVAL: Duration = Duration::from_millis(250);
const STDOUT_POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Runs `wait` until it has a result, sitting out any `broker stop`. The process exits if the
/// extension goes first.
pub fn serve_extension<T>(mut wait: impl FnMut() -> Result<T>) -> Result<T> {
    thread::spawn(exit_when_stdout_closes);
    loop {
        match wait() {
            Err(error) if error.code == Code::BrokerStopped => await_broker()?,
            result => return result,
        }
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
    // Linux always reports errors and hang-ups. macOS watches only for what is asked, and there a
    // request for HUP would also report a reader that has merely closed its own side for writing.
    let flags = if cfg!(target_os = "macos") { PollFlags::OUT } else { PollFlags::empty() };
    let mut watched = [PollFd::new(&stdout, flags)];
    while rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok() {
        if watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            process::exit(Exit::Unable as i32);
        }
        thread::sleep(STDOUT_POLL_INTERVAL);
    }
}
