//! Copying a job's output from a pipe to its log. If the job wrote to the file itself, a script's
//! `> /dev/stderr` would open it anew and empty it, and nothing could cap it.

use std::convert::Infallible;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{Receiver, pipe};

use super::log::{Layout, Log};
use crate::system::detach::{detach, own_program};
use crate::system::process::PIPE_CAPACITY;

/// The reading end of a job's pipe, and the log that it is copied to.
pub struct Output {
    pipe: Receiver,
    buffer: Vec<u8>,
    log: Log,
    path: PathBuf,
}

impl Output {
    /// Opens the log at `path` and makes the pipe. Also returns the end that the job writes to.
    pub fn open(path: &Path) -> io::Result<(Self, OwnedFd)> {
        let log = Log::open(path, Layout::default())?;
        let (writer, pipe) = pipe()?;
        let output = Self { pipe, buffer: vec![0; PIPE_CAPACITY], log, path: path.to_owned() };
        Ok((output, writer.into_blocking_fd()?))
    }

    /// Copies output as it comes. It never returns, so that it can race the job's exit in a
    /// `select!`.
    pub async fn copy_forever(&mut self) -> Infallible {
        while let Ok(read @ 1..) = self.pipe.read(&mut self.buffer).await {
            self.log.append(&self.buffer[..read]);
        }
        std::future::pending().await
    }

    /// Logs all that was written so far. If the job left something in the background that may go on
    /// writing, a process of [`keep_log`] takes over, so that the keeper can exit.
    pub fn finish(mut self) -> io::Result<()> {
        // The first read takes all that the pipe holds, and the second shows whether it has ended.
        for _ in 0..2 {
            match rustix::io::read(&self.pipe, &mut self.buffer) {
                Ok(0) => return Ok(()),
                Ok(read) => self.log.append(&self.buffer[..read]),
                Err(_) => break,
            }
        }
        let mut command = own_program()?;
        command.arg("keep-log").arg(self.path).arg(serde_json::to_string(&self.log.layout)?);
        command.stdin(self.pipe.into_blocking_fd()?).stdout(Stdio::null()).spawn().map(drop)
    }
}

/// Copies stdin to the end of the log at `path`. `layout` is that log's [`Layout`] as JSON.
pub fn keep_log(path: &Path, layout: &str) -> io::Result<()> {
    detach()?;
    let mut log = Log::open(path, serde_json::from_str(layout)?)?;
    let mut buffer = vec![0; 64 << 10];
    while let read @ 1.. = io::stdin().read(&mut buffer)? {
        log.append(&buffer[..read]);
    }
    Ok(())
}
