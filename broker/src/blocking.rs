//! Work that must not stall the broker's thread: a spawn takes a while, and a dead mount for ever.

use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

/// Quick work shares a few threads, however much of it there is.
static LANES: Semaphore = Semaphore::const_new(2);
/// Slower work gives up its lane, so that it holds up nobody.
const QUICK: Duration = Duration::from_millis(20);

pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let lane = LANES.acquire().await;
    let mut task = spawn_blocking(work);
    let quickly = timeout(QUICK, &mut task).await;
    drop(lane);
    let done = if let Ok(done) = quickly { done } else { task.await };
    match done.map_err(|cause| cause.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The broker is leaving.
        Err(Err(_)) => std::future::pending().await,
    }
}
