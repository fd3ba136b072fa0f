//! Subscriptions to changes of a path, as the kernel reports them. The path need not exist yet.
//!
//! All paths share one watcher, since Linux gives each user only 128.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::activity::Activity;
use crate::run_blocking;

/// The least time between two notifications, which lets a busy log gather some lines.
const DEBOUNCE: Duration = Duration::from_millis(10);
/// How often a path is polled when the kernel cannot watch it, as when it has no watches left.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// How long the watcher's thread gets to take in a change that has been made, or to begin watching.
const REPORT_DELAY: Duration = Duration::from_millis(50);
/// How long a path's activity is noted for a subscriber that is yet to come.
const HANDOVER: Duration = Duration::from_secs(5);
const MAX_SYMLINKS: usize = 8;

/// The broker's file watcher and its subscribers. Clones share them.
#[derive(Clone, Default)]
pub struct Changes {
    watcher: Arc<Mutex<Option<RecommendedWatcher>>>,
    /// The watcher's own thread uses these, so they have their own lock.
    directories: Arc<Mutex<HashMap<PathBuf, Directory>>>,
}

/// What a subscriber wants to hear of.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Path,
    /// Also the files that the path may have been rotated to. Its [`Activity`] is noted.
    Log,
}

/// A directory that is watched.
#[derive(Default)]
struct Directory {
    subscribers: Vec<Subscriber>,
    /// The activity of each entry that is subscribed to as a log.
    logs: HashMap<PathBuf, Activity>,
}

/// A signal to raise when `entry` changes or, with no `entry`, when anything in the directory does.
struct Subscriber {
    entry: Option<PathBuf>,
    scope: Scope,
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
    pub async fn subscribe(&self, path: &Path, scope: Scope, on_change: impl Fn()) {
        let mut current = None::<Subscription>;
        loop {
            let changes = self.clone();
            let path = path.to_owned();
            let last = current.take();
            let (subscription, is_new) =
                run_blocking(move || changes.renew(last, &path, scope)).await;
            let subscription = current.insert(subscription);
            // Something may have happened before the kernel was watching.
            if is_new {
                on_change();
            }
            tokio::time::sleep(DEBOUNCE).await;
            if subscription.is_complete {
                subscription.signal.notified().await;
            } else {
                let _ = timeout(POLL_INTERVAL, subscription.signal.notified()).await;
            }
            on_change();
        }
    }

    /// Notes a log's activity from now on, so that none is missed before its watch has subscribed.
    pub async fn begin_noting_activity(&self, path: &Path) {
        let (changes, path, begun) = (self.clone(), path.to_owned(), Arc::<Notify>::default());
        let signal = Arc::clone(&begun);
        tokio::spawn(timeout(HANDOVER, async move {
            changes.subscribe(&path, Scope::Log, || signal.notify_one()).await;
        }));
        // The watcher may be stuck on another path's dead mount.
        let _ = timeout(REPORT_DELAY, begun.notified()).await;
    }

    /// Returns what has been reported of a log. It blocks a moment, for reports that are on their way.
    pub fn activity(&self, path: &Path) -> Activity {
        std::thread::sleep(REPORT_DELAY);
        let noted =
            |path: PathBuf| lock(&self.directories).get(path.parent()?)?.logs.get(&path).copied();
        path.canonicalize().ok().and_then(noted).unwrap_or_default()
    }

    /// Subscribes to the path's present watch points, unless `last` already covers them. Returns
    /// the subscription, and whether it is a new one.
    fn renew(&self, last: Option<Subscription>, path: &Path, scope: Scope) -> (Subscription, bool) {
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
            is_complete &= self.watch(watch_point, scope, &signal).is_ok();
        }
        // A directory may have been made meanwhile.
        if self::watch_points(path) != watch_points {
            signal.notify_one();
        }
        drop(last);
        (Subscription { changes: self.clone(), watch_points, signal, is_complete }, true)
    }

    fn watch(
        &self,
        watch_point: &WatchPoint,
        scope: Scope,
        signal: &Arc<Notify>,
    ) -> notify::Result<()> {
        let mut watcher = lock(&self.watcher);
        let subscriber =
            Subscriber { entry: watch_point.entry.clone(), scope, signal: Arc::clone(signal) };
        lock(&self.directories).entry(watch_point.dir.clone()).or_default().add(subscriber);
        let watcher = match &mut *watcher {
            Some(watcher) => watcher,
            None => watcher.insert(self.start_watcher()?),
        };
        watcher.watch(&watch_point.dir, RecursiveMode::NonRecursive)
    }

    fn unwatch(&self, watch_point: &WatchPoint, signal: &Arc<Notify>) {
        let mut watcher = lock(&self.watcher);
        let mut directories = lock(&self.directories);
        let Some(directory) = directories.get_mut(&watch_point.dir) else { return };
        directory.remove(signal, watch_point.entry.as_ref());
        if directory.subscribers.is_empty() {
            directories.remove(&watch_point.dir);
            drop(directories);
            if let Some(watcher) = watcher.as_mut() {
                let _ = watcher.unwatch(&watch_point.dir);
            }
        }
    }

    fn start_watcher(&self) -> notify::Result<RecommendedWatcher> {
        let directories = Arc::clone(&self.directories);
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        RecommendedWatcher::new(move |event| dispatch(event, &mut lock(&directories)), config)
    }
}

/// Signals the subscribers whom `event` concerns, or all of them if events may have been lost.
fn dispatch(event: notify::Result<notify::Event>, directories: &mut HashMap<PathBuf, Directory>) {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        for directory in directories.values_mut() {
            directory.logs.values_mut().for_each(|activity| *activity = Activity::default());
            directory.signal(|_| true);
        }
        return;
    };
    for path in &event.paths {
        if let Some(parent) = path.parent().and_then(|parent| directories.get_mut(parent)) {
            if let Some(activity) = parent.logs.get_mut(path) {
                activity.note(event.kind);
            }
            parent.signal(|subscriber| subscriber.wants(path));
        }
        if let Some(directory) = directories.get(path) {
            directory.signal(|_| true);
        }
    }
}

impl Directory {
    fn add(&mut self, subscriber: Subscriber) {
        if let (Some(entry), Scope::Log) = (&subscriber.entry, subscriber.scope) {
            self.logs.entry(entry.clone()).or_default();
        }
        self.subscribers.push(subscriber);
    }

    fn remove(&mut self, signal: &Arc<Notify>, entry: Option<&PathBuf>) {
        self.subscribers.retain(|subscriber| !Arc::ptr_eq(&subscriber.signal, signal));
        if let Some(log) = entry.filter(|&entry| self.logs.contains_key(entry))
            && self.subscribers.iter().all(|subscriber| subscriber.entry.as_ref() != entry)
        {
            self.logs.remove(log);
        }
    }

    fn signal(&self, is_concerned: impl Fn(&Subscriber) -> bool) {
        for subscriber in self.subscribers.iter().filter(|subscriber| is_concerned(subscriber)) {
            subscriber.signal.notify_one();
        }
    }
}

impl Subscriber {
    /// Whether a change of `path`, an entry of its directory, concerns it.
    fn wants(&self, path: &Path) -> bool {
        self.entry.as_ref().is_none_or(|entry| match self.scope {
            Scope::Path => entry.as_os_str() == path.as_os_str(),
            Scope::Log => may_be_rotation(path, entry),
        })
    }
}

/// Whether `path` is named as `log` is before or after a rotation: `app.log`, `app.log.1` or
/// `app-1.log`.
fn may_be_rotation(path: &Path, log: &Path) -> bool {
    let (path, log) = (path.as_os_str().as_bytes(), log.as_os_str().as_bytes());
    let (stem, extension) = log.split_at(log.iter().rposition(|&byte| byte == b'.').unwrap_or(0));
    path.starts_with(log) || (path.starts_with(stem) && path.ends_with(extension))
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
