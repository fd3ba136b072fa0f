//! Cutting a broker or a keeper loose from the command that started it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::RawFd;

use nix::sys::signal::SigSet;
use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use thatch_core::Error;
use tokio::signal::unix::{SignalKind, signal};

/// The one line that a detached broker writes to its starter, which so learns the cause of a
/// failure and not only a timeout.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Startup {
    Ready { warning: Option<String> },
    Failed(Error),
}

impl Startup {
    pub(crate) fn report(&self) {
        // The starter may be gone, and the broker is of use without it.
        let _ = serde_json::to_string(self).map(|line| writeln!(io::stdout(), "{line}"));
        let _ = File::create("/dev/null").map(rustix::stdio::dup2_stdout);
    }
}

/// Must come before anything opens a file.
pub(crate) fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    // A signal that the starter had blocked would reach neither this process nor its children.
    SigSet::empty().thread_set_mask()?;
    // Whoever reads a pipe that we inherited, such as `make`, would wait for it to close.
    let names = fs::read_dir("/dev/fd")?.map(|entry| Ok(entry?.file_name()));
    for name in names.collect::<io::Result<Vec<_>>>()? {
        // The listing had a descriptor of its own, which is closed by now.
        let is_open = fs::symlink_metadata(std::path::Path::new("/dev/fd").join(&name)).is_ok();
        let descriptor = name.to_str().and_then(|name| name.parse::<RawFd>().ok());
        if let Some(descriptor) = descriptor.filter(|&descriptor| descriptor > 2 && is_open) {
            #[expect(unsafe_code, reason = "closing by number has no safe form")]
            // SAFETY: it is open and was inherited, so nothing in this process owns it.
            unsafe {
                rustix::io::close(descriptor);
            }
        }
    }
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
