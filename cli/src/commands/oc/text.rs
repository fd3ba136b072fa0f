//! The text of a message: typed words, then stdin if one of them is `-`.

use std::io::{self, IsTerminal, Read};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::ioctl_fionread;
use thatch_core::protocol::MAX_REQUEST;
use thatch_core::{Code, Error, Result};

use crate::client::connection::too_large;
use crate::ui::Ui;

/// Joins the words, and stdin if one of them is `-`. Returns `None` if there are no words at all.
pub fn gather(words: &[String], ui: &Ui) -> Result<Option<String>> {
    if words.is_empty() {
        return Ok(None);
    }
    let (dashes, typed): (Vec<_>, Vec<_>) =
        words.iter().map(String::as_str).partition(|&word| word == "-");
    let piped = if dashes.is_empty() { String::new() } else { read_stdin(ui)? };
    let parts = [typed.join(" "), piped].into_iter().filter(|part| !part.trim().is_empty());
    Ok(Some(parts.collect::<Vec<_>>().join("\n\n")))
}

fn read_stdin(ui: &Ui) -> Result<String> {
    if io::stdin().is_terminal() {
        ui.remark("Type the message, and end it with Ctrl-D.");
    }
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_REQUEST as u64).read_to_end(&mut bytes);
    match read.map_err(|cause| Error::new(Code::Other, format!("cannot read stdin: {cause}")))? {
        MAX_REQUEST => Err(too_large()),
        _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

/// Warns of input that was redirected to the command and not sent. It is not read, since it may be
/// meant for a loop around the command.
pub fn warn_of_unread_stdin(ui: &Ui) {
    if has_unread_input() {
        ui.warn("stdin was not sent: add a - to send it, or </dev/null if it is not for thatch");
    }
}

fn has_unread_input() -> bool {
    let stdin = io::stdin();
    let is_pipe = fstat(&stdin).is_ok_and(|it| FileType::from_raw_mode(it.st_mode).is_fifo());
    // A writer that is slow has written nothing yet, but keeps the pipe open.
    let mut ready = [PollFd::new(&stdin, PollFlags::IN)];
    let has_writer = is_pipe && poll(&mut ready, Some(&Timespec::default())) == Ok(0);
    has_writer || (!stdin.is_terminal() && ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0))
}
