//! The end of what a child writes to a pipe.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::os::fd::AsFd;

use tokio::io::{AsyncRead, AsyncReadExt};

const PIECE: usize = 8 << 10;
/// No pipe holds more.
pub const PIPE_CAPACITY: usize = 1 << 20;

pub struct Tail<Pipe> {
    pipe: Option<Pipe>,
    bytes: VecDeque<u8>,
    size: usize,
}

impl<Pipe: AsyncRead + AsFd + Unpin + Send + 'static> Tail<Pipe> {
    pub fn of(pipe: Option<Pipe>, size: usize) -> Self {
        Self { pipe, bytes: VecDeque::new(), size }
    }

    pub async fn follow(&mut self) -> Infallible {
        let mut piece = Vec::new();
        while let Some(pipe) = &mut self.pipe {
            piece.resize(PIECE, 0);
            match pipe.read(&mut piece).await {
                Ok(read @ 1..) => self.keep(&piece[..read]),
                _ => self.pipe = None,
            }
        }
        std::future::pending().await
    }

    /// Once the child has ended.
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

    fn keep(&mut self, piece: &[u8]) {
        self.bytes.extend(piece);
        self.bytes.drain(..self.bytes.len().saturating_sub(self.size));
    }
}
