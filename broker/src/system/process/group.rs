//! A child, with a time limit that holds for all that it starts.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::FutureExt;
use rustix::fs::Mode;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use thatch_core::base::environment::Umask;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::children::Entry;
use super::tail::Tail;

/// Between SIGTERM, which lets a program remove its lock files, and SIGKILL.
const KILL_GRACE: Duration = Duration::from_millis(200);
/// Nothing announces that a group is empty.
const GROUP_POLL: Duration = Duration::from_millis(10);
/// A shell adds this to the number of the signal that killed a command.
pub(super) const SIGNALLED: u8 = 128;
const STDERR_TAIL: usize = 2000;
const LARGEST_STDOUT: usize = 64 << 20;

pub struct Finished {
    /// As a shell reports it. None if it ran out of time.
    pub exit: Option<u8>,
    /// These are empty unless they were piped.
    pub stdout: Vec<u8>,
    pub stderr_tail: String,
}

/// A child and its process group, which is killed if this is dropped before the child ends.
pub struct Group {
    child: Child,
    _entry: Option<Entry>,
}

impl Group {
    /// The quick way to spawn can only pass on this process's umask, so that becomes the first
    /// caller's. The broker's own files are given their modes outright.
    pub fn spawn(command: &mut Command, umask: Umask) -> io::Result<Self> {
        static INHERITED: OnceLock<Umask> = OnceLock::new();
        let adopt = move || {
            // The owner's bits stay, or the broker could not use the files that it makes.
            rustix::process::umask(Mode::from_raw_mode((umask.0 & 0o077) as _));
            umask
        };
        if *INHERITED.get_or_init(adopt) != umask {
            #[expect(unsafe_code, reason = "a child's umask can only be set between fork and exec")]
            // SAFETY: umask(2) is async-signal-safe, and nothing is allocated or locked.
            unsafe {
                command.pre_exec(move || {
                    adopt();
                    Ok(())
                });
            }
        }
        let child = command.spawn()?;
        Ok(Self { _entry: child.id().and_then(Entry::of), child })
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Ends with the child, and does not wait for a grandchild that holds its pipes.
    pub async fn finish(mut self, limit: Duration) -> io::Result<Finished> {
        let mut stdout = Tail::of(self.child.stdout.take(), LARGEST_STDOUT);
        let mut stderr = Tail::of(self.child.stderr.take(), STDERR_TAIL);
        let status = tokio::select! {
            status = timeout(limit, self.child.wait()) => status.ok().transpose()?,
            never = stdout.follow() => match never {},
            never = stderr.follow() => match never {},
        };
        if status.is_none() {
            self.terminate().await;
        }
        let exit = status.and_then(|status| {
            status.code().map(|code| code as u8).or(status.signal().map(|it| SIGNALLED + it as u8))
        });
        let (stdout, stderr_tail) =
            (stdout.finish(), String::from_utf8_lossy(&stderr.finish()).into_owned());
        if stdout.len() == LARGEST_STDOUT {
            return Err(io::Error::other("it prints too much"));
        }
        Ok(Finished { exit, stdout, stderr_tail })
    }

    /// As [`Self::finish`], with `input` on its stdin. It need not read it.
    pub async fn feed(mut self, input: String, limit: Duration) -> io::Result<Finished> {
        let stdin = self.child.stdin.take();
        let writer = tokio::spawn(async move { stdin?.write_all(input.as_bytes()).await.ok() });
        let _writer = AbortOnDropHandle::new(writer);
        self.finish(limit).await
    }

    async fn terminate(&mut self) {
        let group = self.id();
        signal(group, Signal::TERM);
        let emptied = timeout(KILL_GRACE, async {
            let _ = self.child.wait().await;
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
    pub fn id(&self) -> Option<Pid> {
        Pid::from_raw(self.child.id()?.try_into().ok()?)
    }
}

impl Drop for Group {
    /// tokio reaps the child.
    fn drop(&mut self) {
        if let Some(group) = self.id() {
            end_group(group);
        }
    }
}

/// Sends the group SIGTERM now, and SIGKILL a moment later.
pub(super) fn end_group(group: Pid) {
    signal(Some(group), Signal::TERM);
    // A runtime that is ending drops the task, and so kills at once.
    let doomed = Doomed(group);
    let kill = async move { sleep(KILL_GRACE).map(|()| drop(doomed)).await };
    let _ = tokio::runtime::Handle::try_current().map(|runtime| runtime.spawn(kill));
}

struct Doomed(Pid);

impl Drop for Doomed {
    fn drop(&mut self) {
        signal(Some(self.0), Signal::KILL);
    }
}

/// A failure means that nothing is left to signal: ESRCH, or on macOS EPERM for a lone zombie.
fn signal(group: Option<Pid>, signal: Signal) {
    let _ = group.map(|group| kill_process_group(group, signal));
}
