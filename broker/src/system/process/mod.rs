//! Finding and running a program with a caller's environment, directory and umask.

pub mod children;
mod group;
pub mod list;
pub mod other;
mod tail;

use std::ffi::OsStr;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::Mode;
use rustix::io::Errno;
use thatch_core::base::command_line::CommandLine;
use thatch_core::base::environment::{Environment, Umask};
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};
use tokio::process::Command;

use self::group::SIGNAL_EXIT_BASE;
pub use self::group::{Finished, Group};
pub use self::tail::PIPE_CAPACITY;
use super::blocking::run_unless_stuck;

/// The search path for a caller that has no `PATH`.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Finds `program` as the caller's shell would in `dir`.
pub fn find(program: &OsStr, env: &Environment, dir: &Path) -> Option<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return Some(dir.join(program)).filter(|path| path.exists());
    }
    let path = env.get("PATH").unwrap_or(DEFAULT_PATH.as_ref());
    let dirs = std::env::split_paths(path).map(|entry| dir.join(entry));
    which::which_in(program, std::env::join_paths(dirs).ok(), dir).ok()
}

/// Finds `program` on the caller's PATH, with no working directory in particular.
pub async fn installed(program: &'static str, env: &Environment) -> Option<PathBuf> {
    let search = move |env: &Environment, dir: &Path| find(program.as_ref(), env, dir);
    launch(program.as_ref(), &Arc::new(env.clone()), Path::new("/"), search).await.ok().flatten()
}

/// Runs `start` off the broker's thread, since the program, its directory or part of PATH may be
/// on a dead mount.
pub async fn launch<T: Send + 'static>(
    program: &OsStr,
    env: &Arc<Environment>,
    dir: &Path,
    start: impl FnOnce(&Environment, &Path) -> T + Send + 'static,
) -> io::Result<T> {
    let own_env = Arc::clone(env);
    let own_dir = dir.to_owned();
    run_unless_stuck((program, dir, env.get("PATH")), move || start(&own_env, &own_dir)).await
}

/// Builds a command in a process group of its own, with no input or output, that sees only `env`.
fn command(program: &Path, env: &Environment, dir: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env.iter()).env("PWD", dir).current_dir(dir).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Builds the command that the user typed. Fails if its directory or its program is missing.
pub fn user_command(words: &CommandLine, env: &Environment, dir: &Path) -> Result<Command> {
    // A spawn in a missing directory would blame the program.
    if let Err(cause) = check_dir(dir) {
        return Err(spawn_error(&format!("a command in {}", quote::path(dir)), cause));
    }
    let program = find(words.program(), env, dir).ok_or_else(|| {
        Error::new(Code::CommandNotFound, format!("there is no program {}", name_of(words)))
            .hint("check its spelling, PATH and directory")
    })?;
    let mut command = command(&program, env, dir);
    command.arg0(words.program()).args(words.arguments());
    Ok(command)
}

/// Fails if the directory is missing, or if macOS's privacy rules keep this process from reading it.
/// A command would start in such a directory, and its failure to read would pass for its answer.
fn check_dir(dir: &Path) -> io::Result<()> {
    if cfg!(target_os = "macos")
        && let Err(cause) = dir.read_dir()
        && Errno::from_io_error(&cause) == Some(Errno::PERM)
    {
        return Err(cause);
    }
    dir.join(".").metadata().map(drop)
}

/// Returns the error for a command that could not be spawned.
pub fn cannot_run(words: &CommandLine, cause: io::Error) -> Error {
    spawn_error(&name_of(words), cause)
}

fn name_of(words: &CommandLine) -> String {
    quote::name(&words.program().to_string_lossy())
}

fn spawn_error(what: &str, cause: io::Error) -> Error {
    let error = Error::new(Code::CannotRun, format!("cannot run {what}: {cause}"));
    match Errno::from_io_error(&cause) {
        Some(Errno::PERM) => error.hint(
            "on macOS, the broker may be denied this folder: allow it under Privacy & Security, \
             or run thatch broker stop and start it again from this terminal",
        ),
        Some(Errno::NOEXEC) => error.hint("a script needs a first line such as #!/bin/sh"),
        _ => error,
    }
}

/// Runs a helper such as git and returns its stdout. If it fails, the error quotes its stderr.
pub async fn output(
    program: &OsStr,
    arguments: &[impl AsRef<OsStr>],
    env: &Environment,
    dir: &Path,
    limit: Duration,
) -> Result<String> {
    answer(program, arguments, env, dir, limit).await?
}

/// Runs a helper as [`output`] does, but tells two kinds of failure apart.
///
/// The inner error would be the same next time: the helper is missing, or chose its exit code. The
/// outer error settles nothing: the helper could not start, was killed or timed out.
pub async fn answer(
    program: &OsStr,
    arguments: &[impl AsRef<OsStr>],
    env: &Environment,
    dir: &Path,
    limit: Duration,
) -> Result<Result<String>> {
    let captured = capture(program, arguments, env, dir, limit, 0).await?;
    Ok(captured.map(|(_, stdout)| String::from_utf8_lossy(&stdout).into_owned()))
}

/// Runs a helper as [`answer`] does, and returns its exit code and the bytes of its stdout. An exit
/// code up to `max_exit` is no failure.
pub async fn capture(
    program: &OsStr,
    arguments: &[impl AsRef<OsStr>],
    env: &Environment,
    dir: &Path,
    limit: Duration,
    max_exit: u8,
) -> Result<Result<(u8, Vec<u8>)>> {
    let name = Path::new(program).file_name().unwrap_or(program).display();
    let failure = |cause: &dyn Display| Error::new(Code::CannotRun, format!("{name} {cause}"));
    let arguments: Vec<_> = arguments.iter().map(|word| word.as_ref().to_owned()).collect();
    let own_program = program.to_owned();
    let start = move |env: &Environment, dir: &Path| {
        let mut command = command(&find(&own_program, env, dir)?, env, dir);
        command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
        Some(Group::spawn(&mut command, env.umask))
    };
    let broken = |cause| failure(&format!("cannot run: {cause}"));
    let env = Arc::new(env.clone());
    let Some(group) = launch(program, &env, dir, start).await.map_err(broken)? else {
        return Ok(Err(failure(&"is not on PATH")));
    };
    let Finished { exit, stdout, stderr_tail } =
        group.map_err(broken)?.finish(limit).await.map_err(broken)?;
    match exit {
        Some(exit) if exit <= max_exit => Ok(Ok((exit, stdout))),
        Some(exit @ ..=SIGNAL_EXIT_BASE) => {
            Ok(Err(failure(&format!("exited {exit}: {stderr_tail}"))))
        }
        Some(exit) => Err(failure(&format!("was killed by signal {}", exit - SIGNAL_EXIT_BASE))),
        None => Err(failure(&"timed out")),
    }
}

/// Starts a helper with pipes for its stdin and stdout. It runs until the result is dropped.
pub async fn converse(
    program: &'static str,
    arguments: &'static [&'static str],
    env: Environment,
    dir: &Path,
) -> Result<Group> {
    let start = move |env: &Environment, dir: &Path| {
        let found = find(program.as_ref(), env, dir).ok_or(io::ErrorKind::NotFound)?;
        let mut command = command(&found, env, dir);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        Group::spawn(&mut command, env.umask)
    };
    let started = launch(program.as_ref(), &Arc::new(env), dir, start).await;
    started.and_then(|group| group).map_err(|cause| spawn_error(program, cause))
}

/// Returns this process's umask, which can be read only by setting it.
pub fn umask() -> Umask {
    let mask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
    rustix::process::umask(mask);
    Umask(mask.as_raw_mode() as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_by_privacy_rules_has_its_own_hint() {
        let hint = |errno: Errno| spawn_error("it", errno.into()).hint;
        assert!(hint(Errno::PERM).unwrap().contains("Privacy & Security"));
        assert_eq!(hint(Errno::ACCESS), None);
    }
}
