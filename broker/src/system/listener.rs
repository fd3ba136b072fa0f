//! The socket, which is bound again if it is deleted.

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
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use thatch_core::Result;
use tokio::sync::Notify;

use super::file_identity::FileIdentity;
use super::home::{Home, make_private_dir, unusable};
use super::lock::Lock;

/// Lets `rm -r` finish, so that a new socket does not make it fail.
const SETTLE: Duration = Duration::from_millis(100);

/// Whether the other end of `socket` runs as the same user. interprocess would not say of one that
/// is in another pid namespace.
pub fn is_same_user(socket: &impl AsFd) -> bool {
    #[cfg(target_os = "linux")]
    let peer = nix::sys::socket::getsockopt(socket, nix::sys::socket::sockopt::PeerCredentials)
        .map(|peer| peer.uid());
    #[cfg(not(target_os = "linux"))]
    let peer = nix::unistd::getpeereid(socket).map(|(user, _)| user.as_raw());
    peer == Ok(rustix::process::geteuid().as_raw())
}

/// [`is_same_user`], for one of the broker's connections.
pub(crate) fn is_own(Stream::UdSocket(socket): &Stream) -> bool {
    is_same_user(socket.inner())
}

pub struct Listener<'a> {
    lock: &'a Lock,
    socket: Socket,
    /// None once it is known to be gone, since the next file may get its number.
    file: Option<FileIdentity>,
    removals: Arc<Notify>,
    _watcher: Option<RecommendedWatcher>,
}

impl<'a> Listener<'a> {
    pub fn bind(home: &Home, lock: &'a Lock) -> Result<Self> {
        let path = home.socket().map_err(|cause| unusable(home.dir(), cause))?;
        let dir = path.parent().unwrap_or(home.dir());
        make_private_dir(dir)?;

        let removals = Arc::new(Notify::new());
        let watcher = watch_removals([home.dir(), dir].into(), Arc::clone(&removals))
            .inspect_err(|cause| tracing::warn!("a deleted socket will go unnoticed: {cause}"));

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

    /// The next client of this user. None once the state directory is no longer ours.
    pub async fn accept(&mut self, home: &Home) -> Option<Stream> {
        loop {
            tokio::select! {
                accepted = self.socket.accept() => match accepted {
                    Ok(stream) if is_own(&stream) => return Some(stream),
                    Ok(_) => tracing::warn!("refused a connection from another user"),
                    // Most likely out of descriptors, until a client leaves.
                    Err(_) => tokio::time::sleep(SETTLE).await,
                },
                () = self.removals.notified() => self.repair(home).await?,
            }
        }
    }

    async fn repair(&mut self, home: &Home) -> Option<()> {
        if self.own_file().is_some() && self.lock.file.is_in_place() {
            return Some(());
        }
        tokio::time::sleep(SETTLE).await;
        self.lock.file.is_in_place().then_some(())?;
        tracing::warn!("the socket was deleted; binding it again");
        self.file = None;
        *self = Self::bind(home, self.lock).inspect_err(|error| tracing::error!("{error}")).ok()?;
        Some(())
    }

    fn own_file(&self) -> Option<&Path> {
        self.file.as_ref().filter(|file| file.is_in_place()).map(FileIdentity::path)
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        let _ = self.own_file().map(fs::remove_file);
    }
}

/// The kernel says when a file goes, so an idle broker need not wake to check.
fn watch_removals(
    dirs: BTreeSet<&Path>,
    removals: Arc<Notify>,
) -> notify::Result<RecommendedWatcher> {
    let kinds = EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
    let config = notify::Config::default().with_event_kinds(kinds);
    let mut watcher = RecommendedWatcher::new(move |_| removals.notify_one(), config)?;
    dirs.into_iter().try_for_each(|dir| watcher.watch(dir, RecursiveMode::NonRecursive))?;
    Ok(watcher)
}
