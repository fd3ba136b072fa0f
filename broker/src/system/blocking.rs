//! Work that must not stall the broker's thread: a spawn takes a while, and a dead mount for ever.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

/// Quick work shares a few threads, however much of it there is.
static LANES: Semaphore = Semaphore::const_new(2);
/// Slower work gives up its lane, so that it holds up nobody.
const QUICK: Duration = Duration::from_millis(20);
/// After this, work that should take no time is taken to be on a dead mount.
const PATIENCE: Duration = Duration::from_secs(10);
/// The threads of work that never returns are lost, and must not use up those of the rest.
pub const MOST_THREADS: usize = 10_000;

/// Each is held by its thread, and so is gone once that has returned.
static VISITS: Mutex<Vec<Weak<Visit>>> = Mutex::new(Vec::new());

struct Visit {
    place: u64,
    began: Instant,
}

pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    in_lane(work).await.await
}

/// [`unless_stuck`], for work on one path.
pub async fn on_disk<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> T + Send + 'static,
) -> io::Result<T> {
    let own = path.to_owned();
    unless_stuck(path, move || work(&own)).await
}

/// As [`off_thread`], for work that is quick unless `place` is on a dead mount. Then it fails, and
/// until it has returned, more work there fails at once and costs no thread.
pub async fn unless_stuck<T: Send + 'static>(
    place: impl Hash,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    let dead = || io::Error::new(io::ErrorKind::TimedOut, "the file system does not answer");
    let mut hasher = DefaultHasher::new();
    place.hash(&mut hasher);
    let place = hasher.finish();
    let is_stuck_there =
        |visit: Arc<Visit>| visit.place == place && visit.began.elapsed() > PATIENCE;
    if visits().iter().filter_map(Weak::upgrade).any(is_stuck_there) {
        return Err(dead());
    }
    let started = in_lane(move || {
        let visit = Arc::new(Visit { place, began: Instant::now() });
        visits().push(Arc::downgrade(&visit));
        work()
    });
    timeout(PATIENCE, started.await).await.map_err(|_| dead())
}

fn visits() -> MutexGuard<'static, Vec<Weak<Visit>>> {
    let mut visits = VISITS.lock().unwrap_or_else(PoisonError::into_inner);
    visits.retain(|visit| visit.strong_count() > 0);
    visits
}

/// Returns once the work has had its turn in a lane, with a future for what remains of it.
async fn in_lane<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = T> {
    let _lane = LANES.acquire().await;
    let mut task = spawn_blocking(work);
    let quickly = timeout(QUICK, &mut task).await;
    async move {
        let done = if let Ok(done) = quickly { done } else { task.await };
        match done.map_err(|cause| cause.try_into_panic()) {
            Ok(done) => done,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // The broker is leaving.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_place_that_hangs_gets_no_more_work_until_it_answers() {
        let (answer, answered) = mpsc::channel::<()>();
        assert!(unless_stuck("dead", move || answered.recv()).await.is_err());
        assert!(unless_stuck("dead", || unreachable!("it took a thread")).await.is_err());
        assert!(unless_stuck("alive", || ()).await.is_ok());
        drop(answer);
        let revived = async {
            while unless_stuck("dead", || ()).await.is_err() {
                tokio::task::yield_now().await;
            }
        };
        assert!(timeout(PATIENCE, revived).await.is_ok());
    }
}
