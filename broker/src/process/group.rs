//! A child, with a time limit that holds for all that it starts.

use std::convert::Infallible;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Mutex;
use std::time::Duration;

use rustix::fs::Mode;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use thatch_core::environment::Umask;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

/// Between SIGTERM, which lets a program remove its lock files, and SIGKILL.
const KILL_GRACE: Duration = Duration::from_millis(200);
/// Nothing announces that a group is empty.
const GROUP_POLL: Duration = Duration::from_millis(10);
const STDERR_TAIL: usize = 2000;
const PIPE_CAPACITY: usize = 64 << 10;

pub struct Finished {
    /// As a shell reports it. None if it ran out of time.
    pub exit: Option<u8>,
    /// Empty unless stderr was piped.
    pub stderr_tail: String,
}

/// A child and its process group, which is killed if this is dropped before the child ends.
pub struct Group(Child);

impl Group {
    /// A child can only inherit its umask. The broker's own files are given their modes outright.
    pub fn spawn(command: &mut Command, umask: Umask) -> io::Result<Self> {
        static SPAWNING: Mutex<()> = Mutex::new(());
        let _only_one = SPAWNING.lock();
        // The owner's bits stay, or the broker could not use the files that it makes meanwhile.
        rustix::process::umask(Mode::from_raw_mode((umask.0 & 0o077) as _));
        command.spawn().map(Self)
    }

    pub fn stdout(&mut self) -> Option<ChildStdout> {
        self.0.stdout.take()
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait().await
    }

    /// Ends with the child, and does not wait for a grandchild that holds its stderr.
    pub async fn finish(mut self, limit: Duration) -> io::Result<Finished> {
        let (mut stderr, mut tail) = (self.0.stderr.take(), Vec::new());
        let status = tokio::select! {
            status = timeout(limit, self.0.wait()) => status.ok().transpose()?,
            never = keep_tail(stderr.as_mut(), &mut tail) => match never {},
        };
        if status.is_none() {
            self.terminate(KILL_GRACE).await;
        }
        if let Some(mut stderr) = stderr {
            // The pipe does not block, and the runtime may not yet know that it is readable.
            let mut rest = vec![0; PIPE_CAPACITY];
            let read = rustix::io::read(&stderr, &mut rest).unwrap_or(0);
            append(&mut tail, &rest[..read]);
            // Closing it would kill a grandchild that writes to it.
            tokio::spawn(async move { tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await });
        }
        let exit = status.and_then(|status| status.code().or_else(|| Some(128 + status.signal()?)));
        let stderr_tail = String::from_utf8_lossy(&tail).into_owned();
        Ok(Finished { exit: exit.map(|exit| exit as u8), stderr_tail })
    }

    /// As [`Self::finish`], with `input` on its stdin. It need not read it.
    pub async fn feed(mut self, input: String, limit: Duration) -> io::Result<Finished> {
        let stdin = self.0.stdin.take();
        let writer = tokio::spawn(async move { stdin?.write_all(input.as_bytes()).await.ok() });
        let _writer = AbortOnDropHandle::new(writer);
        self.finish(limit).await
    }

    pub async fn terminate(&mut self, grace: Duration) {
        let group = self.id();
        signal(group, Signal::TERM);
        let emptied = timeout(grace, async {
            let _ = self.0.wait().await;
            while group.is_some_and(|group| test_kill_process_group(group).is_ok()) {
                sleep(GROUP_POLL).await;
            }
        });
        // The id of an empty group may be another's by now.
        if emptied.await.is_err() {
            signal(group, Signal::KILL);
        }
    }

    /// None once the child is reaped.
    fn id(&self) -> Option<Pid> {
        Pid::from_raw(self.0.id()?.try_into().ok()?)
    }
}

impl Drop for Group {
    /// tokio reaps the child.
    fn drop(&mut self) {
        signal(self.id(), Signal::KILL);
    }
}

/// A failure means that nothing is left to signal: ESRCH, or on macOS EPERM for a lone zombie.
fn signal(group: Option<Pid>, signal: Signal) {
    let _ = group.map(|group| kill_process_group(group, signal));
}

async fn keep_tail(stderr: Option<&mut ChildStderr>, tail: &mut Vec<u8>) -> Infallible {
    if let Some(stderr) = stderr {
        let mut chunk = vec![0; 8 << 10];
        while let Ok(read @ 1..) = stderr.read(&mut chunk).await {
            append(tail, &chunk[..read]);
        }
    }
    std::future::pending().await
}

fn append(tail: &mut Vec<u8>, bytes: &[u8]) {
    tail.extend(bytes);
    tail.drain(..tail.len().saturating_sub(STDERR_TAIL));
}
