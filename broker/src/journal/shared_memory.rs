//! Keeps a key in POSIX shared memory, which survives a crash but not a reboot, and is in no backup.

use std::io;
use std::os::fd::OwnedFd;
use std::ptr;

use rustix::fs::{Mode, fstat, ftruncate};
use rustix::io::Errno;
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use rustix::shm::{self, OFlags};

/// The length of a key, in bytes.
pub const KEY_SIZE: usize = 32;
/// A key as it is stored.
pub type KeyBytes = [u8; KEY_SIZE];

/// Returns the key of this name, if there is a complete one. Fails if others can read or write it.
pub fn read(name: &str) -> io::Result<Option<KeyBytes>> {
    let memory = match shm::open(name, OFlags::RDWR, Mode::empty()) {
        Err(Errno::NOENT) => return Ok(None),
        memory => memory?,
    };
    let found = fstat(&memory)?;
    // Anybody can see the name, and take it after a reboot.
    if found.st_uid != rustix::process::geteuid().as_raw() || found.st_mode & 0o077 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    // A broker may have died before it wrote the key.
    if found.st_size < KEY_SIZE as _ {
        return Ok(None);
    }
    Ok(Some(with_mapping(&memory, |key| *key)?).filter(|key| *key != [0; KEY_SIZE]))
}

/// Stores a key under this name, unless the name is already in use.
pub fn write(name: &str, key: &KeyBytes) -> io::Result<()> {
    let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
    let memory = match shm::open(name, flags, Mode::RUSR | Mode::WUSR) {
        Err(Errno::EXIST) => return Ok(()),
        memory => memory?,
    };
    let fill = || {
        // Without this, the write below would raise SIGBUS when shared memory is full.
        #[cfg(target_os = "linux")]
        rustix::fs::fallocate(&memory, rustix::fs::FallocateFlags::empty(), 0, KEY_SIZE as u64)?;
        ftruncate(&memory, KEY_SIZE as u64)?;
        with_mapping(&memory, |shared| *shared = *key)
    };
    let result = fill();
    if result.is_err() {
        remove(name);
    }
    result
}

/// Removes the key of this name, if there is one.
pub fn remove(name: &str) {
    let _ = shm::unlink(name);
}

/// Maps the key into memory and calls `access` on it. macOS has no other way to read or write it.
#[expect(unsafe_code, reason = "mapping memory has no safe form")]
fn with_mapping<T>(memory: &OwnedFd, access: impl FnOnce(&mut KeyBytes) -> T) -> io::Result<T> {
    let read_and_write = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the mapping is new, the object is at least as large, and only the broker that holds
    // the lock uses it. The reference ends before the mapping does.
    unsafe {
        let start = mmap(ptr::null_mut(), KEY_SIZE, read_and_write, MapFlags::SHARED, memory, 0)?;
        let result = access(&mut *start.cast());
        munmap(start, KEY_SIZE)?;
        Ok(result)
    }
}

/// Notices when a key is removed. systemd removes a user's shared memory when they log out.
#[cfg(target_os = "linux")]
pub struct RemovalWatcher(tokio::io::unix::AsyncFd<OwnedFd>);

#[cfg(target_os = "linux")]
impl RemovalWatcher {
    /// Returns a watcher, unless the system has no inotify instance to spare.
    pub fn new() -> Option<Self> {
        use rustix::fs::inotify::{CreateFlags, init};
        let inotify = init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        crate::system::process::other::register(inotify).map(Self)
    }

    /// Waits until the key of this name may have been removed.
    ///
    /// It watches the file and not its directory, where other programs would keep waking the broker.
    pub async fn wait(&self, name: &str) -> io::Result<()> {
        use rustix::fs::inotify::{WatchFlags, add_watch};
        let changes = WatchFlags::ATTRIB | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF;
        match add_watch(&self.0, format!("/dev/shm{name}"), changes) {
            Err(Errno::NOENT) => return Ok(()),
            watched => watched?,
        };
        let read = |events: &OwnedFd| Ok(rustix::io::read(events, &mut [0; 1024])?);
        self.0.async_io(tokio::io::Interest::READABLE, read).await.map(drop)
    }
}

/// A watcher that never fires. Only Linux shows shared memory as files, which could be removed.
#[cfg(not(target_os = "linux"))]
pub struct RemovalWatcher;

#[cfg(not(target_os = "linux"))]
impl RemovalWatcher {
    pub fn new() -> Option<Self> {
        Some(Self)
    }

    pub async fn wait(&self, _name: &str) -> io::Result<()> {
        std::future::pending().await
    }
}
