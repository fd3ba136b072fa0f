//! A child in a process group of its own, so that a timeout or a drop also ends all that it
//! started.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Duration;

use rustix::fs::Mode;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use thatch_core::base::environment::Umask;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::children::Entry;
use super::tail::Tail;

/// The time between SIGTERM, which lets a program remove its lock files, and SIGKILL.
const KILL_GRACE: Duration = Duration::from_millis(200);
/// How often to check whether a group is empty, since nothing announces that.
const GROUP_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A shell adds this to the number of the signal that killed a command.
pub(super) const SIGNAL_EXIT_BASE: u8 = 128;
const STDERR_TAIL_SIZE: usize = 2000;
const MAX_STDOUT: usize = 64 << 20;

/// How a child ended, and what it printed.
pub struct Finished {
    /// The exit code as a shell reports it, or `None` if the child timed out.
    pub exit: Option<u8>,
    /// All of its stdout, if that was piped.
    pub stdout: Vec<u8>,
    /// The end of its stderr, if that was piped.
    pub stderr_tail: String,
}

/// A child and its process group, which is killed if this is dropped before the child ends.
pub struct Group {
    child: Child,
    _entry: Option<Entry>,
}

impl Group {
    /// Spawns `command` under the caller's `umask`.
    ///
    /// The fast way to spawn can only pass on this process's umask, so this process takes on the
    /// first caller's. The broker's own files are given their modes explicitly.
    pub fn spawn(command: &mut Command, umask: Umask) -> io::Result<Self> {
        static OWN_UMASK: OnceLock<Umask> = OnceLock::new();
        let set_umask = move || {
            // The owner's bits stay, or the broker could not use the files that it makes.
            rustix::process::umask(Mode::from_raw_mode((umask.0 & 0o077) as _));
            umask
        };
        if *OWN_UMASK.get_or_init(set_umask) != umask {
            #[expect(unsafe_code, reason = "a child's umask can only be set between fork and exec")]
            // SAFETY: umask(2) is async-signal-safe, and nothing is allocated or locked.
            unsafe {
                command.pre_exec(move || {
                    set_umask();
                    Ok(())
                });
            }
        }
        let child = command.spawn()?;
        Ok(Self { _entry: child.id().and_then(Entry::of), child })
    }

    /// Takes the child's stdin and stdout, if both were piped.
    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.child.stdin.take().zip(self.child.stdout.take())
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Collects the child's output until it exits, or ends its group after `limit`. It does not
    /// wait for a grandchild that holds the pipes.
    pub async fn finish(mut self, limit: Duration) -> io::Result<Finished> {
        let mut stdout = Tail::of(self.child.stdout.take(), MAX_STDOUT);
        let mut stderr = Tail::of(self.child.stderr.take(), STDERR_TAIL_SIZE);
        let status = tokio::select! {
            status = timeout(limit, self.child.wait()) => status.ok().transpose()?,
            never = stdout.read_forever() => match never {},
            never = stderr.read_forever() => match never {},
        };
        if status.is_none() {
            self.terminate().await;
        }
        let exit = status.and_then(shell_exit_code);
        let stdout = stdout.finish();
        let stderr_tail = String::from_utf8_lossy(&stderr.finish()).into_owned();
        if stdout.len() == MAX_STDOUT {
            return Err(io::Error::other("it prints too much"));
        }
        Ok(Finished { exit, stdout, stderr_tail })
    }

    /// Writes `input` to the child's stdin, and otherwise acts as [`Self::finish`]. The child need
    /// not read it.
    pub async fn feed(mut self, input: String, limit: Duration) -> io::Result<Finished> {
        let stdin = self.child.stdin.take();
        let writer = tokio::spawn(async move {
            if let Some(mut stdin) = stdin {
                let _ = stdin.write_all(input.as_bytes()).await;
            }
        });
        let _writer = AbortOnDropHandle::new(writer);
        self.finish(limit).await
    }

    async fn terminate(&mut self) {
        let group = self.id();
        signal(group, Signal::TERM);
        let emptied = timeout(KILL_GRACE, async {
            let _ = self.child.wait().await;
            while group.is_some_and(|group| test_kill_process_group(group).is_ok()) {
                sleep(GROUP_POLL_INTERVAL).await;
            }
        });
        // The id of an empty group may be another's by now.
        if emptied.await.is_err() {
            signal(group, Signal::KILL);
        }
    }

    /// Returns the group's id, or `None` once the child is reaped.
    pub fn id(&self) -> Option<Pid> {
        Pid::from_raw(self.child.id()?.try_into().ok()?)
    }
}

impl Drop for Group {
    /// Ends the group, and leaves it to tokio to reap the child.
    fn drop(&mut self) {
        if let Some(group) = self.id() {
            end_group(group);
        }
    }
}

fn shell_exit_code(status: ExitStatus) -> Option<u8> {
    match status.code() {
        Some(code) => Some(code as u8),
        None => status.signal().map(|signal| SIGNAL_EXIT_BASE + signal as u8),
    }
}

/// Sends the group SIGTERM now, and SIGKILL a moment later.
pub(super) fn end_group(group: Pid) {
    signal(Some(group), Signal::TERM);
    // A runtime that is ending drops the task, and so kills at once.
    let kill = KillOnDrop(group);
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn(async move {
            sleep(KILL_GRACE).await;
            drop(kill);
        });
    }
}

struct KillOnDrop(Pid);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        signal(Some(self.0), Signal::KILL);
    }
}

/// Signals the group. A failure means that nothing is left to signal: ESRCH, or on macOS EPERM for
/// a lone zombie.
fn signal(group: Option<Pid>, signal: Signal) {
    if let Some(group) = group {
        let _ = kill_process_group(group, signal);
    }
}
