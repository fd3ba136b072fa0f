//! Runs blocking calls on other threads, so that they never stall the broker's own.
//!
//! Most calls are quick, but one that touches a dead mount may never return, and its thread cannot
//! be cancelled. Three rules keep the number of threads low without letting one call delay another:
//!
//! - A call needs one of a few permits to start, so a burst of quick calls shares a few threads.
//! - A slow call gives its permit back and carries on, so it holds up no other.
//! - While a call is stuck, [`run_unless_stuck`] refuses others on the same files.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use tokio::task::{AbortHandle, JoinHandle, spawn_blocking};
use tokio::time::timeout;

/// The limit on the runtime's blocking threads. It is high because stuck calls keep theirs.
pub const MAX_BLOCKING_THREADS: usize = 10_000;
/// How long a call may keep its permit.
const SLOW_AFTER: Duration = Duration::from_millis(20);
/// How long a call may run before it is taken to be stuck on a dead mount.
const STUCK_AFTER: Duration = Duration::from_secs(10);

static PERMITS: Semaphore = Semaphore::const_new(2);
/// Starting a program takes far longer than a look at a file, which must not queue behind a hundred
/// of them.
static HEAVY_PERMITS: Semaphore = Semaphore::const_new(2);
static RUNNING: Mutex<Vec<Call>> = Mutex::new(Vec::new());

/// A call that [`run_unless_stuck`] started. It is listed even after its caller has stopped waiting.
struct Call {
    key: u64,
    started: Instant,
    task: AbortHandle,
}

/// Runs `work` on another thread, for however long it takes.
pub async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let permit = PERMITS.acquire().await;
    join(spawn_blocking(work), permit).await
}

/// Runs `work` on a path that may be on a dead mount. It fails as [`run_unless_stuck`] does.
pub async fn run_on_path<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> T + Send + 'static,
) -> io::Result<T> {
    let owned = path.to_owned();
    run_with_permit(&PERMITS, path, move || work(&owned)).await
}

/// Runs heavier `work` on another thread, such as starting a program, and fails if it gets stuck.
/// `key` names the files that it uses.
///
/// Until a stuck call returns, others with the same key fail at once and take no thread.
pub async fn run_unless_stuck<T: Send + 'static>(
    key: impl Hash,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    run_with_permit(&HEAVY_PERMITS, key, work).await
}

async fn run_with_permit<T: Send + 'static>(
    permits: &Semaphore,
    key: impl Hash,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<T> {
    let stuck = || io::Error::new(io::ErrorKind::TimedOut, "the file system does not answer");
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let key = hasher.finish();
    if running().iter().any(|call| call.key == key && call.started.elapsed() >= STUCK_AFTER) {
        return Err(stuck());
    }
    let permit = permits.acquire().await;
    let task = spawn_blocking(work);
    running().push(Call { key, started: Instant::now(), task: task.abort_handle() });
    timeout(STUCK_AFTER, join(task, permit)).await.map_err(|_| stuck())
}

/// Returns the calls that have yet to finish.
fn running() -> MutexGuard<'static, Vec<Call>> {
    let mut calls = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    calls.retain(|call| !call.task.is_finished());
    calls
}

/// Waits for `task`, and gives up `permit` as soon as the task has finished or proved slow.
async fn join<T>(mut task: JoinHandle<T>, permit: impl Sized) -> T {
    let early = timeout(SLOW_AFTER, &mut task).await;
    drop(permit);
    let result = match early {
        Ok(result) => result,
        Err(_) => task.await,
    };
    match result {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // A task is cancelled only when the runtime shuts down.
        Err(_) => std::future::pending().await,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_look_at_a_file_does_not_queue_behind_programs() {
        let _all = HEAVY_PERMITS.acquire_many(2).await;
        let look = run_on_path(Path::new("/"), Path::exists);
        assert!(timeout(STUCK_AFTER, look).await.unwrap().unwrap());
    }

    #[tokio::test]
    async fn a_path_that_hangs_gets_no_more_work_until_it_answers() {
        let (answer, answered) = mpsc::channel::<()>();
        assert!(run_unless_stuck("dead", move || answered.recv()).await.is_err());
        assert!(run_unless_stuck("dead", || unreachable!("it took a thread")).await.is_err());
        assert!(run_unless_stuck("alive", || ()).await.is_ok());
        drop(answer);
        let revived = async {
            while run_unless_stuck("dead", || ()).await.is_err() {
                tokio::task::yield_now().await;
            }
        };
        assert!(timeout(STUCK_AFTER, revived).await.is_ok());
    }
}
