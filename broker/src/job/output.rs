//! A job's output, on its way to the log. Given the file itself, a script's `> /dev/stderr` would
//! open it anew and empty it.

use std::convert::Infallible;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{Receiver, pipe};

use crate::process::PIPE_CAPACITY;

pub struct Output {
    pipe: Receiver,
    piece: Vec<u8>,
}

impl Output {
    /// With the end that the job writes to.
    pub fn open() -> io::Result<(Self, OwnedFd)> {
        let (writer, pipe) = pipe()?;
        Ok((Self { pipe, piece: vec![0; PIPE_CAPACITY] }, writer.into_blocking_fd()?))
    }

    pub async fn copy(&mut self) -> Infallible {
        while let Ok(read @ 1..) = self.pipe.read(&mut self.piece).await {
            self.log(read);
        }
        std::future::pending().await
    }

    /// Logs all that was written so far. What the job left in the background may go on writing.
    pub fn finish(mut self) {
        let first = rustix::io::read(&self.pipe, &mut self.piece).inspect(|&read| self.log(read));
        let rest = first.and_then(|_| rustix::io::read(&self.pipe, &mut self.piece));
        if rest.inspect(|&read| self.log(read)) != Ok(0)
            && let Ok(pipe) = self.pipe.into_blocking_fd()
        {
            let _ =
                Command::new("cat").stdin(pipe).stdout(io::stderr()).stderr(Stdio::null()).spawn();
        }
    }

    /// A full disk loses output, and leaves the job alone.
    fn log(&self, size: usize) {
        let _ = io::stderr().write_all(&self.piece[..size]);
    }
}
