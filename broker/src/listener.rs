//! The socket, and the lock that makes this broker the only one.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener as Socket, Stream};
use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use thatch_core::{Code, Error, Result};
use tokio::sync::Notify;

use crate::home::{FileIdentity, Home, make_private_dir, unusable};

/// Lets `rm -r` finish, so that a new socket does not make it fail.
const SETTLE: Duration = Duration::from_millis(100);

/// Whether the other end of `stream` runs as the same user.
pub fn is_same_user(stream: &impl StreamCommon) -> bool {
    let peer = stream.peer_creds().ok().and_then(|peer| peer.euid());
    peer == Some(rustix::process::geteuid().as_raw())
}

/// Held for the broker's whole life. The kernel frees it however that ends.
pub struct Lock {
    _file: File,
    path: PathBuf,
    identity: Option<FileIdentity>,
}

impl Lock {
    pub fn acquire(home: &Home) -> Result<Self> {
        let path = home.lifetime_lock();
        let file = home.open_lock(&path)?;
        // A client that asks whether a broker is alive holds the lock for a moment.
        for _ in 0..40 {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file, identity: FileIdentity::of(&path), path }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(cause)) => return Err(unusable(&path, cause)),
            }
        }
        Err(Error::new(Code::BrokerUnavailable, "a broker is already running")
            .hint("thatch broker status shows it, and thatch broker stop ends it"))
    }

    /// A lock on a deleted file keeps nobody out.
    fn is_in_place(&self) -> bool {
        FileIdentity::of(&self.path) == self.identity
    }
}

pub struct Listener<'a> {
    lock: &'a Lock,
    socket: Socket,
    path: PathBuf,
    identity: Option<FileIdentity>,
    removals: Arc<Notify>,
    _watcher: Option<RecommendedWatcher>,
}

impl<'a> Listener<'a> {
    pub fn bind(home: &Home, lock: &'a Lock) -> Result<Self> {
        let path = home.socket().map_err(|cause| unusable(home.dir(), cause))?;
        let dir = path.parent().unwrap_or(home.dir());
        make_private_dir(dir)?;

        let removals = Arc::new(Notify::new());
        let watcher = watch_removals([home.dir(), dir], Arc::clone(&removals))
            .inspect_err(|cause| tracing::warn!("a deleted socket will go unnoticed: {cause}"));

        let bind = || {
            // Whatever is there is stale, since we hold the lock.
            let _ = fs::remove_file(&path);
            let name = path.as_path().to_fs_name::<GenericFilePath>()?;
            let socket = ListenerOptions::new().name(name).reclaim_name(false).create_tokio()?;
            fs::set_permissions(&path, Permissions::from_mode(0o600)).map(|()| socket)
        };
        let socket = bind().map_err(|cause| unusable(&path, cause))?;
        let identity = FileIdentity::of(&path);
        Ok(Self { lock, socket, path, identity, removals, _watcher: watcher.ok() })
    }

    /// The next client of this user. None once the state directory is no longer ours.
    pub async fn accept(&mut self, home: &Home) -> Option<Stream> {
        loop {
            tokio::select! {
                accepted = self.socket.accept() => match accepted {
                    Ok(stream) if is_same_user(&stream) => return Some(stream),
                    Ok(_) => tracing::warn!("refused a connection from another user"),
                    // Most likely out of descriptors, until a client leaves.
                    Err(_) => tokio::time::sleep(SETTLE).await,
                },
                () = self.removals.notified() => self.repair(home).await?,
            }
        }
    }

    async fn repair(&mut self, home: &Home) -> Option<()> {
        if self.is_in_place() && self.lock.is_in_place() {
            return Some(());
        }
        tokio::time::sleep(SETTLE).await;
        self.lock.is_in_place().then_some(())?;
        tracing::warn!("the socket was deleted; binding it again");
        self.identity = None;
        *self = Self::bind(home, self.lock).inspect_err(|error| tracing::error!("{error}")).ok()?;
        Some(())
    }

    fn is_in_place(&self) -> bool {
        self.identity.is_some() && FileIdentity::of(&self.path) == self.identity
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        if self.is_in_place() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// The kernel says when a file goes, so an idle broker need not wake to check.
fn watch_removals(dirs: [&Path; 2], removals: Arc<Notify>) -> notify::Result<RecommendedWatcher> {
    let kinds = EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
    let config = notify::Config::default().with_event_kinds(kinds);
    let mut watcher = RecommendedWatcher::new(move |_| removals.notify_one(), config)?;
    dirs.into_iter().try_for_each(|dir| watcher.watch(dir, RecursiveMode::NonRecursive))?;
    Ok(watcher)
}
