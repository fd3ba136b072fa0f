//! The broker's log. It names watches and events, and never a command line, URL or variable.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tracing_subscriber::fmt::writer::{BoxMakeWriter, MakeWriterExt};

use super::home::{Home, append_privately};

/// Past this size the log is rotated. One earlier log is kept.
const MAX_LOG_SIZE: u64 = 1 << 20;

/// Sends this process's `tracing` output and panics to the log.
pub fn start(home: &Home, also_stderr: bool) {
    let path = home.log();
    let to_file = move || -> Box<dyn Write> {
        open(&path).map_or(Box::new(io::sink()), |file| Box::new(file))
    };
    let writer = if also_stderr {
        BoxMakeWriter::new(to_file.and(io::stderr))
    } else {
        BoxMakeWriter::new(to_file)
    };
    tracing_subscriber::fmt()
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false)
        .init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

fn open(path: &Path) -> io::Result<fs::File> {
    if path.metadata().is_ok_and(|log| log.len() > MAX_LOG_SIZE) {
        fs::rename(path, path.with_extension("log.old"))?;
    }
    append_privately(path)
}
