//! Keeping the end of what a child writes to a pipe, in bounded memory.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::os::fd::AsFd;

use tokio::io::{AsyncRead, AsyncReadExt};

const CHUNK_SIZE: usize = 8 << 10;
/// The most bytes that any pipe holds, so that one read of this size empties it.
pub const PIPE_CAPACITY: usize = 1 << 20;

/// A pipe, and the last `max_size` bytes that were read from it.
pub struct Tail<Pipe> {
    pipe: Option<Pipe>,
    bytes: VecDeque<u8>,
    max_size: usize,
}

impl<Pipe: AsyncRead + AsFd + Unpin + Send + 'static> Tail<Pipe> {
    pub fn of(pipe: Option<Pipe>, max_size: usize) -> Self {
        Self { pipe, bytes: VecDeque::new(), max_size }
    }

    /// Reads the pipe as data comes. It never returns, so that it can race the child's exit in a
    /// `select!`.
    pub async fn read_forever(&mut self) -> Infallible {
        let mut chunk = Vec::new();
        while let Some(pipe) = &mut self.pipe {
            chunk.resize(CHUNK_SIZE, 0);
            match pipe.read(&mut chunk).await {
                Ok(read @ 1..) => self.keep(&chunk[..read]),
                _ => self.pipe = None,
            }
        }
        std::future::pending().await
    }

    /// Reads what is left in the pipe and returns the tail. Call it once the child has ended.
    pub fn finish(mut self) -> Vec<u8> {
        if let Some(mut pipe) = self.pipe.take() {
            // The pipe does not block, and the runtime may not yet know that it is readable.
            let mut rest = Vec::with_capacity(PIPE_CAPACITY);
            let _ = rustix::io::read(&pipe, rustix::buffer::spare_capacity(&mut rest));
            self.keep(&rest);
            // Closing it would kill a grandchild that writes to it.
            tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        }
        self.bytes.into()
    }

    fn keep(&mut self, chunk: &[u8]) {
        self.bytes.extend(chunk);
        self.bytes.drain(..self.bytes.len().saturating_sub(self.max_size));
    }
}
