//! Printing a job's log, also while it grows. The file is read directly, so its size costs the broker
//! nothing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde::Serialize;
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

/// How often a log that is followed is checked for more.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(50);
/// A longer line is printed in pieces.
const MAX_LINE_BYTES: u64 = 1 << 20;
const CHUNK_BYTES: u64 = 64 << 10;
const WAS_CUT: &[u8] = b"\n[thatch: the log was cut, so some output may be missing here]\n";

/// A log, and how far it has been printed.
pub struct JobLog {
    file: BufReader<File>,
    /// What has been read of a line that is not printed yet.
    line: Vec<u8>,
    format: Format,
}

/// How output is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// Byte for byte.
    Raw,
    /// Without control codes.
    Terminal,
    /// As a JSON object for each line.
    Json,
}

/// What `--json` prints for each line.
#[derive(Serialize)]
struct JsonLine<'a> {
    line: &'a str,
}

impl Format {
    pub fn of(stream: &impl IsTerminal, is_json: bool) -> Self {
        match (is_json, stream.is_terminal()) {
            (true, _) => Self::Json,
            (false, true) => Self::Terminal,
            (false, false) => Self::Raw,
        }
    }
}

impl JobLog {
    /// Opens the log at its start, or at the last `tail` lines.
    pub fn open(path: &Path, tail: Option<usize>, format: Format) -> Result<Self> {
        let open = || -> io::Result<File> {
            let mut file = File::open(path)?;
            if let Some(lines) = tail {
                file.seek(SeekFrom::Start(start_of_last(&file, lines)?))?;
            }
            Ok(file)
        };
        let file = open().map_err(|cause| {
            Error::new(Code::NotFound, format!("cannot read {}: {cause}", quote::path(path)))
        })?;
        Ok(Self {
            file: BufReader::with_capacity(CHUNK_BYTES as usize, file),
            line: Vec::new(),
            format,
        })
    }

    /// Prints all that is left.
    pub fn print(mut self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        self.print_new(&mut out)?;
        self.print_line(&mut out)?;
        out.flush()
    }

    /// Prints the log as it grows, for as long as `work` takes, and then all that is left. If it cannot
    /// be printed, `on_error` is told at once.
    pub fn follow<T>(
        mut self,
        mut out: impl Write + Send,
        on_error: impl FnOnce(io::Error) + Send,
        work: impl FnOnce() -> T,
    ) -> T {
        let (done, is_done) = mpsc::channel::<()>();
        let print = move || {
            loop {
                self.print_new(&mut io::BufWriter::new(&mut out))?;
                if is_done.recv_timeout(FOLLOW_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                    return self.print(out);
                }
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| print().unwrap_or_else(on_error));
            let _done = done;
            work()
        })
    }

    /// Prints what has been added since the last call.
    fn print_new(&mut self, out: &mut impl Write) -> io::Result<()> {
        // A log that reaches its cap loses its middle, in place.
        if self.file.get_ref().metadata()?.len() < self.file.stream_position()? {
            self.file.seek(SeekFrom::End(0))?;
            self.line.extend(WAS_CUT);
            self.print_line(out)?;
        }
        if self.format == Format::Raw {
            io::copy(&mut self.file, out)?;
        }
        while self.file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)? > 0 {
            let is_whole = self.line.ends_with(b"\n") || self.line.len() as u64 >= MAX_LINE_BYTES;
            if is_whole || self.format != Format::Json {
                self.print_line(out)?;
            }
        }
        out.flush()
    }

    fn print_line(&mut self, out: &mut impl Write) -> io::Result<()> {
        let text = || String::from_utf8_lossy(&self.line);
        match self.format {
            _ if self.line.is_empty() => {}
            Format::Raw => out.write_all(&self.line)?,
            Format::Terminal => {
                write!(out, "{}", quote::printable(&console::strip_ansi_codes(&text())))?
            }
            Format::Json => {
                let text = text();
                serde_json::to_writer(
                    &mut *out,
                    &JsonLine { line: text.trim_end_matches(['\r', '\n']) },
                )?;
                out.write_all(b"\n")?
            }
        }
        self.line.clear();
        Ok(())
    }
}

/// Finds where the file's last few lines begin, reading it from its end.
fn start_of_last(file: &File, lines: usize) -> io::Result<u64> {
    let size = file.metadata()?.len();
    let Some(mut breaks_to_skip) = lines.checked_sub(1) else { return Ok(size) };
    // The last byte may be a line break, but it begins no line.
    let mut end = size.saturating_sub(1);
    while end > 0 {
        let start = end.saturating_sub(CHUNK_BYTES);
        let mut chunk = vec![0; (end - start) as usize];
        file.read_exact_at(&mut chunk, start)?;
        for (index, _) in chunk.iter().enumerate().rev().filter(|&(_, &byte)| byte == b'\n') {
            if breaks_to_skip == 0 {
                return Ok(start + index as u64 + 1);
            }
            breaks_to_skip -= 1;
        }
        end = start;
    }
    Ok(0)
}
