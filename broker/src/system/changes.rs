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
    bells: Arc<Mutex<HashMap<PathBuf, Vec<Bell>>>>,
}

struct Bell {
    entry: Option<PathBuf>,
    ring: Arc<Notify>,
}

/// A directory that exists, and the entry in it that matters, or with None any.
#[derive(Clone, PartialEq)]
struct Post {
    dir: PathBuf,
    entry: Option<PathBuf>,
    /// Differs if the directory was replaced.
    version: (u64, i64, i64),
}

struct Subscription {
    changes: Changes,
    posts: Vec<Post>,
    ring: Arc<Notify>,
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
                true => subscription.ring.notified().await,
                false => drop(tokio::time::timeout(POLL, subscription.ring.notified()).await),
            }
            nudge();
        }
    }

    fn renew(&self, last: Option<Subscription>, path: &Path) -> (Subscription, bool) {
        let posts = posts(path);
        let last = match last {
            Some(last) if last.posts == posts && last.is_whole => return (last, false),
            last => last,
        };
        let ring = Arc::<Notify>::default();
        let is_whole = posts.iter().filter(|post| self.watch(post, &ring).is_err()).count() == 0;
        // A directory may have been made meanwhile.
        if self::posts(path) != posts {
            ring.notify_one();
        }
        drop(last);
        (Subscription { changes: self.clone(), posts, ring, is_whole }, true)
    }

    fn watch(&self, post: &Post, ring: &Arc<Notify>) -> notify::Result<()> {
        let mut watcher = lock(&self.watcher);
        let bell = Bell { entry: post.entry.clone(), ring: Arc::clone(ring) };
        lock(&self.bells).entry(post.dir.clone()).or_default().push(bell);
        let watcher = match &mut *watcher {
            Some(watcher) => watcher,
            None => watcher.insert(self.start()?),
        };
        watcher.watch(&post.dir, RecursiveMode::NonRecursive)
    }

    fn unwatch(&self, post: &Post, ring: &Arc<Notify>) {
        let (mut watcher, mut bells) = (lock(&self.watcher), lock(&self.bells));
        let Some(of_dir) = bells.get_mut(&post.dir) else { return };
        of_dir.retain(|bell| !Arc::ptr_eq(&bell.ring, ring));
        if of_dir.is_empty() {
            bells.remove(&post.dir);
            drop(bells);
            let _ = watcher.as_mut().map(|watcher| watcher.unwatch(&post.dir));
        }
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        let bells = Arc::clone(&self.bells);
        let ring = move |event: notify::Result<notify::Event>| {
            let bells = lock(&bells);
            let of = |dir: Option<&Path>| dir.and_then(|dir| bells.get(dir)).into_iter().flatten();
            let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
                return bells.values().flatten().for_each(|bell| bell.ring.notify_one());
            };
            for path in &event.paths {
                let is_for_it = |bell: &&Bell| bell.entry.as_ref().is_none_or(|it| it == path);
                let rung = of(path.parent()).filter(is_for_it).chain(of(Some(path)));
                rung.for_each(|bell| bell.ring.notify_one());
            }
        };
        RecommendedWatcher::new(
            ring,
            notify::Config::default().with_event_kinds(EventKindMask::CORE),
        )
    }
}

impl Drop for Subscription {
    /// The watcher may be stuck on a dead mount, so this too is done off the broker's thread.
    fn drop(&mut self) {
        let (changes, ring) = (self.changes.clone(), Arc::clone(&self.ring));
        let posts = std::mem::take(&mut self.posts);
        let unwatch = move || posts.iter().for_each(|post| changes.unwatch(post, &ring));
        let _ = Handle::try_current().map(|runtime| runtime.spawn_blocking(unwatch));
    }
}

/// Where a change of the path would show: in the nearest directory above it that exists, the same
/// for each link on the way and at its end, and in itself if it is a directory.
fn posts(path: &Path) -> Vec<Post> {
    let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let links = std::iter::successors(Some(path.to_owned()), target).take(MOST_LINKS);
    let above = |path: PathBuf| path.ancestors().find_map(|it| post(it.parent()?, it.file_name()));
    let linked_parents = path.ancestors().skip(1).filter(|it| it.is_symlink()).map(Path::to_owned);
    links.chain(linked_parents).filter_map(above).chain(post(path, None)).collect()
}

fn post(dir: &Path, name: Option<&std::ffi::OsStr>) -> Option<Post> {
    let found = dir.metadata().ok().filter(|found| found.is_dir())?;
    let (dir, version) =
        (dir.canonicalize().ok()?, (found.ino(), found.ctime(), found.ctime_nsec()));
    Some(Post { entry: name.map(|name| dir.join(name)), dir, version })
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
