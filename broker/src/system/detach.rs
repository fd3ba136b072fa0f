//! Detaching a standby, a broker or a keeper from the process that started it, so that it depends
//! on none of that process's terminal, descriptors or signal settings.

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

/// The one line that a detached process writes to the process that started it. That one then learns
/// the cause of a failure, and does not just time out.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Startup {
    Ready { warning: Option<String> },
    Failed(Error),
}

impl Startup {
    /// Reads the line from the child's stdout. Returns `None` if the child died without writing
    /// one.
    pub fn read(pipe: impl Read) -> Option<Self> {
        serde_json::from_str(&BufReader::new(pipe).lines().next()?.ok()?).ok()
    }

    /// Writes the line to stdout, and then redirects stdout to `/dev/null`.
    pub(crate) fn report(&self) {
        // Errors are ignored: the parent may be gone, and the broker is of use without it.
        if let Ok(line) = serde_json::to_string(self) {
            let _ = writeln!(io::stdout(), "{line}");
        }
        if let Ok(null) = File::create("/dev/null") {
            let _ = rustix::stdio::dup2_stdout(null);
        }
    }
}

/// Returns a command that runs this same binary with an empty environment. On Linux it is the same
/// binary even after an upgrade has replaced its file.
pub(crate) fn own_program() -> io::Result<Command> {
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0("thatch").env_clear();
    Ok(command)
}

/// Starts a new Unix session, and returns the inherited descriptors above stderr. Drop those that
/// are not needed: whoever reads such a pipe, as `make` does, waits for it to close.
///
/// Call this before anything opens a file.
pub(crate) fn detach() -> io::Result<Vec<OwnedFd>> {
    rustix::process::setsid()?;
    // A signal that the parent had blocked would reach neither this process nor its children.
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

/// Restores the default action of SIGCHLD. If the parent ignored it, this process could not learn
/// how its children end.
pub(crate) fn reset_sigchld() -> io::Result<()> {
    #[expect(unsafe_code, reason = "setting what a signal does has no safe form")]
    // SAFETY: the default action runs no code of ours.
    unsafe { nix::sys::signal::signal(SIGCHLD, SigHandler::SigDfl) }?;
    Ok(())
}

/// Installs a handler for each signal that a parent often ignores, as `nohup` does. Every command
/// would inherit an ignored signal, but a handled one goes back to its default action.
pub(crate) fn handle_ignored_signals() -> io::Result<()> {
    use Signal as S;
    let often_ignored =
        [S::HUP, S::INT, S::QUIT, S::USR1, S::USR2, S::TSTP, S::TTIN, S::TTOU, S::XFSZ];
    for ignored in often_ignored {
        // tokio leaves the handler installed when the stream is dropped.
        drop(signal(SignalKind::from_raw(ignored.as_raw()))?);
    }
    Ok(())
}
