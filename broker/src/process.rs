//! Running a program in a caller's world, with a time limit that holds for all that it starts.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use rustix::fs::Mode;
use rustix::process::{Pid, Signal, kill_process_group};
use thatch_core::environment::{Environment, OsText, Umask};
use thatch_core::{Code, Error, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

/// For a caller that has no `PATH`.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Between SIGTERM, which lets a program remove its lock files, and SIGKILL.
const KILL_GRACE: Duration = Duration::from_millis(200);
const STDERR_TAIL: usize = 2000;
const PIPE_CAPACITY: usize = 64 << 10;

/// Where the caller's shell would find `program`.
pub fn find(program: &OsStr, env: &Environment, dir: &Path) -> Option<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return Some(dir.join(program)).filter(|path| path.exists());
    }
    let path = env.get("PATH").unwrap_or(DEFAULT_PATH.as_ref());
    let dirs = std::env::split_paths(path).map(|entry| dir.join(entry));
    which::which_in(program, std::env::join_paths(dirs).ok(), dir).ok()
}

/// A command that reads nothing, whose output goes nowhere, and that sees only `env`.
pub fn command(program: &Path, env: &Environment, dir: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env.iter()).env("PWD", dir).current_dir(dir).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// One word is a script for bash; several are a program and its arguments.
pub fn program_of(words: &[OsText]) -> &OsStr {
    if let [name, _, ..] = words { name.as_os_str() } else { "bash".as_ref() }
}

/// A [`command`] that the user typed. None if there is no such program.
pub fn of_words(words: &[OsText], env: &Environment, dir: &Path) -> Option<Command> {
    let name = program_of(words);
    let mut command = command(&find(name, env, dir)?, env, dir);
    match words {
        [script] => command.arg("-c").arg(script.as_os_str()),
        _ => command.args(words.iter().skip(1).map(OsText::as_os_str)),
    };
    command.arg0(name);
    Some(command)
}

/// What a helper such as git prints. If it fails, the error has what it said of that.
pub async fn output(
    program: &OsStr,
    arguments: &[impl AsRef<OsStr>],
    env: &Environment,
    dir: &Path,
    limit: Duration,
) -> Result<String> {
    let name = Path::new(program).file_name().unwrap_or(program).display();
    let failure = |cause: String| Error::new(Code::CannotRun, format!("{name} failed: {cause}"));
    let found = find(program, env, dir).ok_or_else(|| failure("it is not on PATH".to_owned()))?;
    let mut command = command(&found, env, dir);
    command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group =
        Group::spawn(&mut command, env.umask).map_err(|cause| failure(cause.to_string()))?;

    let (stdout, mut printed) = (group.0.stdout.take(), Vec::new());
    let read = async { timeout(limit, stdout?.read_to_end(&mut printed)).await.ok() };
    match tokio::join!(group.finish(limit), read).0.map_err(|cause| failure(cause.to_string()))? {
        Finished { exit: Some(0), .. } => Ok(String::from_utf8_lossy(&printed).into_owned()),
        Finished { exit: None, .. } => Err(failure("it timed out".to_owned())),
        Finished { stderr_tail, .. } => Err(failure(stderr_tail)),
    }
}

/// This process's. It can be read only by setting it.
pub fn umask() -> Umask {
    let mask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
    rustix::process::umask(mask);
    Umask(mask.as_raw_mode() as u16)
}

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
        rustix::process::umask(Mode::from_raw_mode((umask.0 & 0o077).into()));
        command.spawn().map(Self)
    }

    /// Ends with the child, and does not wait for a grandchild that holds its stderr.
    pub async fn finish(mut self, limit: Duration) -> io::Result<Finished> {
        let (mut stderr, mut tail) = (self.0.stderr.take(), Vec::new());
        let status = tokio::select! {
            status = timeout(limit, self.0.wait()) => status.ok().transpose()?,
            never = keep_tail(stderr.as_mut(), &mut tail) => match never {},
        };
        if status.is_none() {
            self.terminate().await;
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

    async fn terminate(&mut self) {
        let group = self.id();
        signal(group, Signal::TERM);
        let _ = timeout(KILL_GRACE, self.0.wait()).await;
        signal(group, Signal::KILL);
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
