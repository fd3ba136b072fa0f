//! The state directory: socket, locks, journal and log.
//!
//! They sit together, and not in `XDG_RUNTIME_DIR`, so that cron, ssh and desktop shells find the
//! same broker and a logout removes nothing.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use rustix::fs::Access;
use rustix::io::Errno;
use thatch_core::base::digest::Digest;
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

const SOCKET: &str = "broker.sock";
/// What `sun_path` holds on macOS, which is the least of any system.
const MAX_SOCKET_PATH: usize = 103;
const STICKY: u32 = 0o1000;

/// The state directory, and the paths in it.
#[derive(Clone, Debug)]
pub struct Home {
    dir: PathBuf,
    is_temporary: bool,
}

impl Home {
    /// The environment variable that chooses the directory.
    pub const VARIABLE: &str = "THATCH_HOME";

    /// Finds the directory, and creates nothing.
    pub fn locate() -> Result<Self> {
        if let Some(dir) = std::env::var_os(Self::VARIABLE).filter(|dir| !dir.is_empty()) {
            let absolute = std::path::absolute(&dir);
            return absolute.map(Self::at).map_err(|cause| unusable(dir.as_ref(), cause));
        }
        let base = etcetera::choose_base_strategy().ok().and_then(|base| base.state_dir());
        Ok(match base.map(|base| Self::at(base.join("thatch"))) {
            // A sandbox that may not write there can still use a broker that is outside it.
            Some(usual) if can_write(&usual.dir) || usual.has_broker() => usual,
            usual => Self::temporary(usual.map(|usual| usual.dir).unwrap_or_default()),
        })
    }

    pub(crate) fn at(dir: PathBuf) -> Self {
        Self { dir, is_temporary: false }
    }

    /// Chooses a directory in `/tmp` instead of `usual`, for a user who cannot write there, as in
    /// many containers.
    fn temporary(usual: PathBuf) -> Self {
        let user = rustix::process::geteuid().as_raw();
        let name = Digest::of_bytes(usual.as_os_str().as_encoded_bytes());
        Self { dir: format!("/tmp/thatch-{user}-{name}").into(), is_temporary: true }
    }

    /// Whether it stands in for a directory that cannot be written, and may not outlast a reboot.
    pub fn is_temporary(&self) -> bool {
        self.is_temporary
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn log(&self) -> PathBuf {
        self.dir.join("broker.log")
    }

    pub(crate) fn journal(&self) -> PathBuf {
        self.dir.join("journal.db")
    }

    /// Returns the directory of fan-outs' worktrees by its real path, which is how OpenCode will
    /// name what is in it.
    pub(crate) fn worktrees(&self) -> PathBuf {
        self.dir.canonicalize().as_ref().unwrap_or(&self.dir).join("worktrees")
    }

    pub(crate) fn jobs(&self) -> PathBuf {
        self.dir.join("jobs")
    }

    /// Returns the path of the lock that a broker holds for its whole life.
    pub(crate) fn lifetime_lock(&self) -> PathBuf {
        self.dir.join("broker.lock")
    }

    pub(crate) fn standby_lock(&self) -> PathBuf {
        self.dir.join("standby.lock")
    }

    /// Returns the path of the list of commands that the broker is running.
    pub(crate) fn children(&self) -> PathBuf {
        self.dir.join("broker.children")
    }

    /// Returns the socket's path, which is the same however the directory is spelled. Fails if the
    /// directory does not exist.
    pub fn socket(&self) -> io::Result<PathBuf> {
        let beside_journal = self.dir.canonicalize()?.join(SOCKET);
        if beside_journal.as_os_str().len() <= MAX_SOCKET_PATH {
            return Ok(beside_journal);
        }
        // Not `TMPDIR`, which differs between shells and is long on macOS.
        let dir = self.dir.metadata()?;
        let user = rustix::process::geteuid().as_raw();
        Ok(format!("/tmp/thatch-{user}/{:x}-{:x}.sock", dir.dev(), dir.ino()).into())
    }

    /// Binds a trial socket beside the broker's, connects to it, and removes it.
    pub fn try_socket(&self) -> io::Result<()> {
        create_private_dir(&self.dir)?;
        let path = self.socket()?.with_extension("try");
        create_private_dir(path.parent().unwrap_or(&self.dir))?;
        let tried = UnixListener::bind(&path).and_then(|_listener| UnixStream::connect(&path));
        let _ = fs::remove_file(path);
        tried.map(drop)
    }

    /// Whether a broker is alive. Only its lock can tell: a socket outlives a crash, and a live
    /// broker may be slow to answer.
    pub fn has_broker(&self) -> bool {
        is_locked(&self.lifetime_lock())
    }

    /// Takes the lock that is held while a broker is started, replaced or stopped. Returns `None`
    /// if another process has it.
    pub fn try_startup_lock(&self) -> Result<Option<File>> {
        let lock = self.open_lock(&self.dir.join("startup.lock"))?;
        Ok(lock.try_lock().is_ok().then_some(lock))
    }

    /// Opens a lock file without locking it, and creates it and the state directory if need be.
    pub(crate) fn open_lock(&self, path: &Path) -> Result<File> {
        make_private_dir(&self.dir)?;
        append_privately(path).map_err(|cause| unusable(path, cause))
    }
}

/// Whether files could be made in `dir`, once it and its parents have been.
fn can_write(dir: &Path) -> bool {
    for dir in dir.ancestors() {
        match rustix::fs::access(dir, Access::WRITE_OK | Access::EXEC_OK) {
            Err(Errno::NOENT) => {}
            Err(_) => return false,
            // Root passes that test also where nobody can write, as in /proc.
            Ok(()) => return dir.metadata().is_ok_and(|found| !found.permissions().readonly()),
        }
    }
    false
}

/// Whether some process holds the file's exclusive lock.
pub(crate) fn is_locked(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Opens a file that only this user can read, creating it if need be.
pub(crate) fn append_privately(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

/// Creates `dir` if need be, and makes sure that only this user can enter it, since access to the
/// socket is access to the user's shell.
pub(crate) fn make_private_dir(dir: &Path) -> Result<()> {
    create_private_dir(dir).map_err(|cause| unusable(dir, cause))
}

fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(|cause| {
        let is_file = cause.kind() == io::ErrorKind::AlreadyExists;
        if is_file { io::ErrorKind::NotADirectory.into() } else { cause }
    })?;
    let user = rustix::process::geteuid().as_raw();
    let found = dir.metadata()?;
    let link = dir.symlink_metadata()?;
    if found.uid() != user || ![user, 0].contains(&link.uid()) {
        return Err(io::Error::other("it belongs to another user"));
    }
    match found.mode() {
        mode if mode & STICKY != 0 => Err(io::Error::other("it is shared between users")),
        mode if mode & 0o077 != 0 => fs::set_permissions(dir, Permissions::from_mode(0o700)),
        _ => Ok(()),
    }
}

/// Returns the error for a state directory, or a file in it, that cannot be used.
pub(crate) fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::BrokerUnavailable, format!("cannot use {}: {cause}", quote::path(path)))
        .hint("set THATCH_HOME to a directory of your own that you can write")
}
