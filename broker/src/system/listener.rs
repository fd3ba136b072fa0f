//! The broker's listening socket. It accepts only this user's connections, and is bound again if it
//! is deleted.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener as Socket, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use nix::sys::socket::{getsockopt, sockopt};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use thatch_core::Result;
use tokio::sync::Notify;

use super::file_identity::FileIdentity;
use super::home::{Home, make_private_dir, unusable};
use super::lock::Lock;

/// The pause before accepting or binding again. It lets an `rm -r` finish, which a new socket would
/// make fail.
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// Whether the other end of `socket` runs as the same user. The `interprocess` crate cannot tell
/// this of a peer in another pid namespace.
pub fn is_same_user(socket: &impl AsFd) -> bool {
    #[cfg(target_os = "linux")]
    let peer = getsockopt(socket, sockopt::PeerCredentials).map(|peer| peer.uid());
    #[cfg(not(target_os = "linux"))]
    let peer = nix::unistd::getpeereid(socket).map(|(user, _)| user.as_raw());
    peer == Ok(rustix::process::geteuid().as_raw())
}

/// Returns the id of the process at the other end of `socket`, unless that is in another pid
/// namespace. The `interprocess` crate cannot tell it on macOS.
pub fn peer_pid(socket: &impl AsFd) -> Option<i32> {
    #[cfg(target_os = "linux")]
    let pid = getsockopt(socket, sockopt::PeerCredentials).map(|peer| peer.pid());
    #[cfg(target_os = "macos")]
    let pid = getsockopt(socket, sockopt::LocalPeerPid);
    pid.ok().filter(|&pid| pid > 0)
}

/// Applies [`is_same_user`] to one of the broker's connections.
pub(crate) fn is_own(Stream::UdSocket(socket): &Stream) -> bool {
    is_same_user(socket.inner())
}

/// The bound socket. Dropping this deletes its file.
pub struct Listener<'a> {
    lock: &'a Lock,
    socket: Socket,
    /// The socket's file. It is `None` once that is known to be gone, since the next file may get
    /// the same inode.
    file: Option<FileIdentity>,
    /// Signalled when a file in the socket's directory or the state directory is deleted or
    /// renamed.
    removals: Arc<Notify>,
    _watcher: Option<RecommendedWatcher>,
}

impl<'a> Listener<'a> {
    /// Binds the socket, replacing any that an earlier broker left.
    pub fn bind(home: &Home, lock: &'a Lock) -> Result<Self> {
        let path = home.socket().map_err(|cause| unusable(home.dir(), cause))?;
        let dir = path.parent().unwrap_or(home.dir());
        make_private_dir(dir)?;

        let removals = Arc::new(Notify::new());
        let watcher = watch_removals([home.dir(), dir].into(), Arc::clone(&removals));
        if let Err(cause) = &watcher {
            tracing::warn!("a deleted socket will go unnoticed: {cause}");
        }

        let bind = || {
            // Whatever is there is stale, since we hold the lock.
            let _ = fs::remove_file(&path);
            let name = path.as_path().to_fs_name::<GenericFilePath>()?;
            let socket = ListenerOptions::new().name(name).reclaim_name(false).create_tokio()?;
            fs::set_permissions(&path, Permissions::from_mode(0o600)).map(|()| socket)
        };
        let socket = bind().map_err(|cause| unusable(&path, cause))?;
        Ok(Self {
            lock,
            socket,
            file: Some(FileIdentity::at(path)),
            removals,
            _watcher: watcher.ok(),
        })
    }

    /// Waits for the next client of this user. Returns `None` once the state directory is no longer
    /// this broker's.
    pub async fn accept(&mut self, home: &Home) -> Option<Stream> {
        loop {
            tokio::select! {
                accepted = self.socket.accept() => match accepted {
                    Ok(stream) if is_own(&stream) => return Some(stream),
                    Ok(_) => tracing::warn!("refused a connection from another user"),
                    // Most likely out of descriptors, until a client disconnects.
                    Err(_) => tokio::time::sleep(RETRY_DELAY).await,
                },
                () = self.removals.notified() => {
                    if !self.ensure_bound(home).await {
                        return None;
                    }
                }
            }
        }
    }

    /// Binds the socket again if it was deleted. Returns false if that fails, or if the lock is
    /// gone too.
    async fn ensure_bound(&mut self, home: &Home) -> bool {
        if self.own_file().is_some() && self.lock.file.is_in_place() {
            return true;
        }
        tokio::time::sleep(RETRY_DELAY).await;
        if !self.lock.file.is_in_place() {
            return false;
        }
        tracing::warn!("the socket was deleted; binding it again");
        self.file = None;
        match Self::bind(home, self.lock) {
            Ok(listener) => {
                *self = listener;
                true
            }
            Err(error) => {
                tracing::error!("{error}");
                false
            }
        }
    }

    fn own_file(&self) -> Option<&Path> {
        self.file.as_ref().filter(|file| file.is_in_place()).map(FileIdentity::path)
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        if let Some(path) = self.own_file() {
            let _ = fs::remove_file(path);
        }
    }
}

/// Has the kernel signal `removals` when a file goes from `dirs`, so that an idle broker need not
/// wake to check.
fn watch_removals(
    dirs: BTreeSet<&Path>,
    removals: Arc<Notify>,
) -> notify::Result<RecommendedWatcher> {
    let kinds = EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
    let config = notify::Config::default().with_event_kinds(kinds);
    let mut watcher = RecommendedWatcher::new(move |_| removals.notify_one(), config)?;
    for dir in dirs {
        watcher.watch(dir, RecursiveMode::NonRecursive)?;
    }
    Ok(watcher)
}
