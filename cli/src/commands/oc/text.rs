//! The text of a message: typed words, then stdin if one of them is `-`.

use std::io::{self, IsTerminal, Read};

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
