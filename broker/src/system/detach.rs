//! Cutting a standby, a broker or a keeper loose from the command that started it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::signal::{SIGCHLD, SigHandler, SigSet};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use thatch_core::Error;
use tokio::signal::unix::{SignalKind, signal};

/// The one line that a detached process writes to its starter, which so learns the cause of a
/// failure and not only a timeout.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Startup {
    Ready { warning: Option<String> },
    Failed(Error),
}

impl Startup {
    /// None if the process died without a word.
    pub fn read(pipe: impl Read) -> Option<Self> {
        serde_json::from_str(&BufReader::new(pipe).lines().next()?.ok()?).ok()
    }

    pub(crate) fn report(&self) {
        // The starter may be gone, and the broker is of use without it.
        let _ = serde_json::to_string(self).map(|line| writeln!(io::stdout(), "{line}"));
        let _ = File::create("/dev/null").map(rustix::stdio::dup2_stdout);
    }
}

/// This very program, with no variables. On Linux that holds even once an upgrade has replaced its
/// file.
pub(crate) fn own_program() -> io::Result<Command> {
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0("thatch").env_clear();
    Ok(command)
}

/// Leaves the starter's session, and returns the descriptors above stderr that it passed on. They
/// are to be dropped: whoever reads such a pipe, as `make` does, waits for it to close.
///
/// It must come before anything opens a file.
pub(crate) fn detach() -> io::Result<Vec<OwnedFd>> {
    rustix::process::setsid()?;
    // A signal that the starter had blocked would reach neither this process nor its children.
    SigSet::empty().thread_set_mask()?;
    // `ps` would call a process that [`own_program`] started "exe".
    #[cfg(target_os = "linux")]
    rustix::thread::set_name(c"thatch")?;
    let mut inherited = Vec::new();
    let names = fs::read_dir("/dev/fd")?.map(|entry| Ok(entry?.file_name()));
    for name in names.collect::<io::Result<Vec<_>>>()? {
        // The listing had a descriptor of its own, which is closed by now.
        let is_open = fs::symlink_metadata(std::path::Path::new("/dev/fd").join(&name)).is_ok();
        let descriptor = name.to_str().and_then(|name| name.parse::<RawFd>().ok());
        if let Some(descriptor) = descriptor.filter(|&descriptor| descriptor > 2 && is_open) {
            #[expect(unsafe_code, reason = "taking a descriptor by its number has no safe form")]
            // SAFETY: it is open and was inherited, so nothing in this process owns it.
            inherited.push(unsafe { OwnedFd::from_raw_fd(descriptor) });
        }
    }
    Ok(inherited)
}

/// Takes this process's stdin, and leaves an empty one in its place.
pub(crate) fn take_stdin() -> io::Result<File> {
    let stdin = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(stdin.into())
}

/// Lets this process learn how its children end, which it would not if its starter ignored SIGCHLD.
pub(crate) fn heed_children() -> io::Result<()> {
    #[expect(unsafe_code, reason = "setting what a signal does has no safe form")]
    // SAFETY: the default action runs no code of ours.
    unsafe { nix::sys::signal::signal(SIGCHLD, SigHandler::SigDfl) }?;
    Ok(())
}

/// A signal that the starter ignored, as under `nohup`, would be ignored by every command too. One
/// that has a handler is not.
pub(crate) fn reclaim_signals() -> io::Result<()> {
    use Signal as S;
    let often_ignored =
        [S::HUP, S::INT, S::QUIT, S::USR1, S::USR2, S::TSTP, S::TTIN, S::TTOU, S::XFSZ];
    often_ignored.into_iter().try_for_each(|it| signal(SignalKind::from_raw(it.as_raw())).map(drop))
}
