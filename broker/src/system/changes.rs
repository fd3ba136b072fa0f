//! Subscriptions to changes of a path, as the kernel reports them. The path need not exist yet.
//!
//! All paths share one watcher, since Linux gives each user only 128.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::runtime::Handle;
use tokio::sync::Notify;

use crate::run_blocking;

/// The least time between two notifications, which lets a busy log gather some lines.
const DEBOUNCE: Duration = Duration::from_millis(10);
/// How often a path is polled when the kernel cannot watch it, as when it has no watches left.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const MAX_SYMLINKS: usize = 8;

/// The broker's file watcher and its subscribers. Clones share them.
#[derive(Clone, Default)]
pub struct Changes {
    watcher: Arc<Mutex<Option<RecommendedWatcher>>>,
    /// The subscribers to each directory. The watcher's own thread reads them, so they have their
    /// own lock.
    subscribers: Arc<Mutex<HashMap<PathBuf, Vec<Subscriber>>>>,
}

/// A signal to raise when `entry` changes or, with no `entry`, when anything in the directory does.
struct Subscriber {
    entry: Option<PathBuf>,
    signal: Arc<Notify>,
}

/// A directory that exists, and the entry in it that matters. With no `entry`, all of them matter.
#[derive(Clone, PartialEq)]
struct WatchPoint {
    dir: PathBuf,
    entry: Option<PathBuf>,
    /// The directory's inode and change time, which differ if it was replaced.
    version: (u64, i64, i64),
}

/// The watch points of one path. They are unwatched when this is dropped.
struct Subscription {
    changes: Changes,
    watch_points: Vec<WatchPoint>,
    signal: Arc<Notify>,
    /// Whether the kernel watches every one of them. If not, the path is polled as well.
    is_complete: bool,
}

impl Changes {
    /// Calls `on_change` whenever the path may have changed, until the future is dropped.
    pub async fn subscribe(&self, path: &Path, on_change: impl Fn()) {
        let mut current = None::<Subscription>;
        loop {
            let changes = self.clone();
            let path = path.to_owned();
            let last = current.take();
            let (subscription, is_new) = run_blocking(move || changes.renew(last, &path)).await;
            let subscription = current.insert(subscription);
            // Something may have happened before the kernel was watching.
            if is_new {
                on_change();
            }
            tokio::time::sleep(DEBOUNCE).await;
            if subscription.is_complete {
                subscription.signal.notified().await;
            } else {
                let _ = tokio::time::timeout(POLL_INTERVAL, subscription.signal.notified()).await;
            }
            on_change();
        }
    }

    /// Subscribes to the path's present watch points, unless `last` already covers them. Returns
    /// the subscription, and whether it is a new one.
    fn renew(&self, last: Option<Subscription>, path: &Path) -> (Subscription, bool) {
        let watch_points = watch_points(path);
        let last = match last {
            Some(last) if last.watch_points == watch_points && last.is_complete => {
                return (last, false);
            }
            last => last,
        };
        let signal = Arc::<Notify>::default();
        let mut is_complete = true;
        for watch_point in &watch_points {
            is_complete &= self.watch(watch_point, &signal).is_ok();
        }
        // A directory may have been made meanwhile.
        if self::watch_points(path) != watch_points {
            signal.notify_one();
        }
        drop(last);
        (Subscription { changes: self.clone(), watch_points, signal, is_complete }, true)
    }

    fn watch(&self, watch_point: &WatchPoint, signal: &Arc<Notify>) -> notify::Result<()> {
        let mut watcher = lock(&self.watcher);
        let subscriber =
            Subscriber { entry: watch_point.entry.clone(), signal: Arc::clone(signal) };
        lock(&self.subscribers).entry(watch_point.dir.clone()).or_default().push(subscriber);
        let watcher = match &mut *watcher {
            Some(watcher) => watcher,
            None => watcher.insert(self.start_watcher()?),
        };
        watcher.watch(&watch_point.dir, RecursiveMode::NonRecursive)
    }

    fn unwatch(&self, watch_point: &WatchPoint, signal: &Arc<Notify>) {
        let mut watcher = lock(&self.watcher);
        let mut subscribers = lock(&self.subscribers);
        let Some(of_dir) = subscribers.get_mut(&watch_point.dir) else { return };
        of_dir.retain(|subscriber| !Arc::ptr_eq(&subscriber.signal, signal));
        if of_dir.is_empty() {
            subscribers.remove(&watch_point.dir);
            drop(subscribers);
            if let Some(watcher) = watcher.as_mut() {
                let _ = watcher.unwatch(&watch_point.dir);
            }
        }
    }

    fn start_watcher(&self) -> notify::Result<RecommendedWatcher> {
        let subscribers = Arc::clone(&self.subscribers);
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        RecommendedWatcher::new(move |event| dispatch(event, &lock(&subscribers)), config)
    }
}

/// Signals the subscribers whom `event` concerns, or all of them if events may have been lost.
fn dispatch(event: notify::Result<notify::Event>, subscribers: &HashMap<PathBuf, Vec<Subscriber>>) {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        for subscriber in subscribers.values().flatten() {
            subscriber.signal.notify_one();
        }
        return;
    };
    let of_dir =
        |dir: Option<&Path>| dir.and_then(|dir| subscribers.get(dir)).into_iter().flatten();
    for path in &event.paths {
        for subscriber in of_dir(path.parent()) {
            if subscriber.entry.as_ref().is_none_or(|entry| entry == path) {
                subscriber.signal.notify_one();
            }
        }
        for subscriber in of_dir(Some(path)) {
            subscriber.signal.notify_one();
        }
    }
}

impl Drop for Subscription {
    /// Unwatches off the broker's thread, since the watcher may be stuck on a dead mount.
    fn drop(&mut self) {
        let Ok(runtime) = Handle::try_current() else { return };
        let changes = self.changes.clone();
        let signal = Arc::clone(&self.signal);
        let watch_points = std::mem::take(&mut self.watch_points);
        runtime.spawn_blocking(move || {
            for watch_point in &watch_points {
                changes.unwatch(watch_point, &signal);
            }
        });
    }
}

/// Lists where a change of the path would show: in the nearest directory above it that exists, in
/// the same for each symlink on the way and at its end, and in the path itself if it is a
/// directory.
fn watch_points(path: &Path) -> Vec<WatchPoint> {
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let links = std::iter::successors(Some(path.to_owned()), target).take(MAX_SYMLINKS);
    let above = |path: PathBuf| {
        path.ancestors().find_map(|entry| watch_point(entry.parent()?, entry.file_name()))
    };
    let linked_parents =
        path.ancestors().skip(1).filter(|dir| dir.is_symlink()).map(Path::to_owned);
    links.chain(linked_parents).filter_map(above).chain(watch_point(path, None)).collect()
}

fn watch_point(dir: &Path, name: Option<&std::ffi::OsStr>) -> Option<WatchPoint> {
    let found = dir.metadata().ok().filter(|found| found.is_dir())?;
    let dir = dir.canonicalize().ok()?;
    let version = (found.ino(), found.ctime(), found.ctime_nsec());
    Some(WatchPoint { entry: name.map(|name| dir.join(name)), dir, version })
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
