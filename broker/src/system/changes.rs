//! Being told by the kernel when a path may have changed.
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

use crate::off_thread;

/// Lets a busy log gather some lines.
const BREATHER: Duration = Duration::from_millis(10);
/// When the system has no watches left.
const POLL: Duration = Duration::from_millis(500);
const MOST_LINKS: usize = 8;

#[derive(Clone, Default)]
pub struct Changes {
    watcher: Arc<Mutex<Option<RecommendedWatcher>>>,
    /// By directory. The watcher's own thread reads them, so they have their own lock.
    subscribers: Arc<Mutex<HashMap<PathBuf, Vec<Subscriber>>>>,
}

/// Who is signalled when `entry` changes, or with None when anything in the directory does.
struct Subscriber {
    entry: Option<PathBuf>,
    signal: Arc<Notify>,
}

/// A directory that exists, and the entry in it that matters, or with None any.
#[derive(Clone, PartialEq)]
struct WatchPoint {
    dir: PathBuf,
    entry: Option<PathBuf>,
    /// Differs if the directory was replaced.
    version: (u64, i64, i64),
}

struct Subscription {
    changes: Changes,
    watch_points: Vec<WatchPoint>,
    signal: Arc<Notify>,
    is_whole: bool,
}

impl Changes {
    /// Calls `nudge` whenever the path may have changed, until it is dropped.
    pub async fn follow(&self, path: &Path, nudge: impl Fn()) {
        let mut current = None::<Subscription>;
        loop {
            let (changes, path, last) = (self.clone(), path.to_owned(), current.take());
            let (subscription, is_new) = off_thread(move || changes.renew(last, &path)).await;
            let subscription = current.insert(subscription);
            // Something may have happened before the kernel was listening.
            if is_new {
                nudge();
            }
            tokio::time::sleep(BREATHER).await;
            match subscription.is_whole {
                true => subscription.signal.notified().await,
                false => drop(tokio::time::timeout(POLL, subscription.signal.notified()).await),
            }
            nudge();
        }
    }

    fn renew(&self, last: Option<Subscription>, path: &Path) -> (Subscription, bool) {
        let watch_points = watch_points(path);
        let last = match last {
            Some(last) if last.watch_points == watch_points && last.is_whole => {
                return (last, false);
            }
            last => last,
        };
        let signal = Arc::<Notify>::default();
        let is_whole = watch_points
            .iter()
            .filter(|watch_point| self.watch(watch_point, &signal).is_err())
            .count()
            == 0;
        // A directory may have been made meanwhile.
        if self::watch_points(path) != watch_points {
            signal.notify_one();
        }
        drop(last);
        (Subscription { changes: self.clone(), watch_points, signal, is_whole }, true)
    }

    fn watch(&self, watch_point: &WatchPoint, signal: &Arc<Notify>) -> notify::Result<()> {
        let mut watcher = lock(&self.watcher);
        let subscriber =
            Subscriber { entry: watch_point.entry.clone(), signal: Arc::clone(signal) };
        lock(&self.subscribers).entry(watch_point.dir.clone()).or_default().push(subscriber);
        let watcher = match &mut *watcher {
            Some(watcher) => watcher,
            None => watcher.insert(self.start()?),
        };
        watcher.watch(&watch_point.dir, RecursiveMode::NonRecursive)
    }

    fn unwatch(&self, watch_point: &WatchPoint, signal: &Arc<Notify>) {
        let (mut watcher, mut subscribers) = (lock(&self.watcher), lock(&self.subscribers));
        let Some(of_dir) = subscribers.get_mut(&watch_point.dir) else { return };
        of_dir.retain(|subscriber| !Arc::ptr_eq(&subscriber.signal, signal));
        if of_dir.is_empty() {
            subscribers.remove(&watch_point.dir);
            drop(subscribers);
            let _ = watcher.as_mut().map(|watcher| watcher.unwatch(&watch_point.dir));
        }
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        let subscribers = Arc::clone(&self.subscribers);
        let signal = move |event: notify::Result<notify::Event>| {
            let subscribers = lock(&subscribers);
            let of =
                |dir: Option<&Path>| dir.and_then(|dir| subscribers.get(dir)).into_iter().flatten();
            let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
                return subscribers
                    .values()
                    .flatten()
                    .for_each(|subscriber| subscriber.signal.notify_one());
            };
            for path in &event.paths {
                let is_for_it = |subscriber: &&Subscriber| {
                    subscriber.entry.as_ref().is_none_or(|it| it == path)
                };
                let rung = of(path.parent()).filter(is_for_it).chain(of(Some(path)));
                rung.for_each(|subscriber| subscriber.signal.notify_one());
            }
        };
        RecommendedWatcher::new(
            signal,
            notify::Config::default().with_event_kinds(EventKindMask::CORE),
        )
    }
}

impl Drop for Subscription {
    /// The watcher may be stuck on a dead mount, so this too is done off the broker's thread.
    fn drop(&mut self) {
        let (changes, signal) = (self.changes.clone(), Arc::clone(&self.signal));
        let watch_points = std::mem::take(&mut self.watch_points);
        let unwatch = move || {
            watch_points.iter().for_each(|watch_point| changes.unwatch(watch_point, &signal))
        };
        let _ = Handle::try_current().map(|runtime| runtime.spawn_blocking(unwatch));
    }
}

/// Where a change of the path would show: in the nearest directory above it that exists, the same
/// for each link on the way and at its end, and in itself if it is a directory.
fn watch_points(path: &Path) -> Vec<WatchPoint> {
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let links = std::iter::successors(Some(path.to_owned()), target).take(MOST_LINKS);
    let above =
        |path: PathBuf| path.ancestors().find_map(|it| watch_point(it.parent()?, it.file_name()));
    let linked_parents = path.ancestors().skip(1).filter(|it| it.is_symlink()).map(Path::to_owned);
    links.chain(linked_parents).filter_map(above).chain(watch_point(path, None)).collect()
}

fn watch_point(dir: &Path, name: Option<&std::ffi::OsStr>) -> Option<WatchPoint> {
    let found = dir.metadata().ok().filter(|found| found.is_dir())?;
    let (dir, version) =
        (dir.canonicalize().ok()?, (found.ino(), found.ctime(), found.ctime_nsec()));
    Some(WatchPoint { entry: name.map(|name| dir.join(name)), dir, version })
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
