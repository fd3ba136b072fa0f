//! A job's output, on its way to the log. Given the file itself, a script's `> /dev/stderr` would
//! open it anew and empty it, and nothing could cap it.

use std::convert::Infallible;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{Receiver, pipe};

use super::log::{Log, Shape};
use crate::system::detach::{detach, own_program};
use crate::system::process::PIPE_CAPACITY;

pub struct Output {
    pipe: Receiver,
    piece: Vec<u8>,
    log: Log,
    path: PathBuf,
}

impl Output {
    /// With the end that the job writes to.
    pub fn open(path: &Path) -> io::Result<(Self, OwnedFd)> {
        let (log, (writer, pipe)) = (Log::open(path, Shape::default())?, pipe()?);
        let output = Self { pipe, piece: vec![0; PIPE_CAPACITY], log, path: path.to_owned() };
        Ok((output, writer.into_blocking_fd()?))
    }

    pub async fn copy(&mut self) -> Infallible {
        while let Ok(read @ 1..) = self.pipe.read(&mut self.piece).await {
            self.log.append(&self.piece[..read]);
        }
        std::future::pending().await
    }

    /// Logs all that was written so far. If the job left something in the background that may go on
    /// writing, a process of [`keep_log`] takes over, so that the keeper can leave.
    pub fn finish(mut self) -> io::Result<()> {
        // The first read takes all that the pipe holds, and the second shows whether it has ended.
        for _ in 0..2 {
            match rustix::io::read(&self.pipe, &mut self.piece) {
                Ok(0) => return Ok(()),
                Ok(read) => self.log.append(&self.piece[..read]),
                Err(_) => break,
            }
        }
        let mut command = own_program()?;
        command.arg("keep-log").arg(self.path).arg(serde_json::to_string(&self.log.shape)?);
        command.stdin(self.pipe.into_blocking_fd()?).stdout(Stdio::null()).spawn().map(drop)
    }
}

/// Copies stdin to the end of the log at `path`, whose `shape` is JSON.
pub fn keep_log(path: &Path, shape: &str) -> io::Result<()> {
    detach()?;
    let (mut log, mut piece) = (Log::open(path, serde_json::from_str(shape)?)?, vec![0; 64 << 10]);
    while let read @ 1.. = io::stdin().read(&mut piece)? {
        log.append(&piece[..read]);
    }
    Ok(())
}
