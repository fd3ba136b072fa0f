//! Codex, through the thread's queue. The app server's answer is the acknowledgement.
//!
//! It would as gladly run a thread that nobody is looking at, so that is ruled out first.

mod server;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use thatch_core::agent::route::{HostReply, codex, gone};
use thatch_core::base::environment::Environment;
use thatch_core::base::id::{Conversation, WakeId};
use thatch_core::base::time::Time;
use thatch_core::event::WakeUp;
use thatch_core::report::wake_up::signature;
use thatch_core::{Code, Error, Result};
use tokio::time::timeout;

use self::server::{Server, failure};
use super::records::{entries, read_records, tail};
use crate::now;
use crate::system::home::is_locked;
use crate::system::process::{self, list};

const PROGRAM: &str = "codex";
const QUEUE_TIMEOUT: Duration = Duration::from_secs(30);

pub fn check(
    dir: &Path,
    thread: &Conversation,
    env: &Environment,
    unconfirmed: Option<WakeId>,
) -> Result<HostReply> {
    let closed = || gone("no Codex has this thread open");
    let rollout = tail(&find_rollout(dir, thread).ok_or_else(closed)?)?;
    if unconfirmed.is_some_and(|id| rollout.contains(&signature(&id))) {
        return Ok(HostReply::Received);
    }
    if process::find(PROGRAM.as_ref(), env, dir).is_none() {
        return Err(Error::new(Code::CannotRun, "codex is not on PATH"));
    }
    let state = codex::state(&rollout, other_opened(dir, thread), now());
    let is_open = codex::is_open(state, is_locked(&lock(dir, thread)), || list::named(PROGRAM));
    is_open.then_some(HostReply::State(state)).ok_or_else(closed)
}

pub async fn push(
    dir: &Path,
    thread: &Conversation,
    env: &Environment,
    wake_up: &WakeUp,
) -> Result<()> {
    let queued = timeout(QUEUE_TIMEOUT, enqueue(dir, thread, env, wake_up)).await;
    queued.map_err(|_| failure("it timed out"))?
}

/// Returns the directory that the thread was started in, which its sandbox lets it write.
pub fn workspace(dir: &Path, thread: &Conversation) -> Option<PathBuf> {
    let rollout = BufReader::new(File::open(find_rollout(dir, thread)?).ok()?);
    let first: Value = serde_json::from_str(&rollout.lines().next()?.ok()?).ok()?;
    first["payload"]["cwd"].as_str().map(PathBuf::from)
}

/// Adds the wake-up to the thread's queue, unless an earlier push has. Codex would run it twice.
async fn enqueue(
    dir: &Path,
    thread: &Conversation,
    env: &Environment,
    wake_up: &WakeUp,
) -> Result<()> {
    let mut server = Server::connect(dir, env).await?;
    let queue = server.call("thread/queue/list", json!({"threadId": thread})).await?;
    let mut entries = queue["data"].as_array().into_iter().flatten();
    // The rollout is read second, since that is where a message goes from the queue.
    if entries.any(|entry| entry["clientUserMessageId"] == wake_up.id.as_str())
        || has_begun(dir, thread, &wake_up.id).await?
    {
        return Ok(());
    }
    let input = json!([{"type": "text", "text": wake_up.text}]);
    let message = json!({"threadId": thread, "clientUserMessageId": wake_up.id, "input": input});
    server.call("thread/queue/add", message).await.map(drop)
}

/// Whether the thread has had a turn with this wake-up.
async fn has_begun(dir: &Path, thread: &Conversation, id: &WakeId) -> Result<bool> {
    let (thread, signature) = (thread.clone(), signature(id));
    read_records(dir, move |dir| match find_rollout(dir, &thread) {
        Some(rollout) => Ok(tail(&rollout)?.contains(&signature)),
        None => Ok(false),
    })
    .await
}

/// Finds the thread's log, which Codex calls a rollout and files by year, month and day.
fn find_rollout(dir: &Path, thread: &Conversation) -> Option<PathBuf> {
    let ending = format!("-{thread}.jsonl");
    let below = |dir: PathBuf| entries(&dir);
    let days = below(dir.join("sessions")).into_iter().flat_map(below).flat_map(below);
    days.flat_map(below).find(|file| file.to_string_lossy().ends_with(&ending))
}

/// Returns when another thread was last opened, if that was after this one.
fn other_opened(dir: &Path, thread: &Conversation) -> Option<Time> {
    let opened = |lock: &Path| lock.metadata().ok()?.modified().ok();
    let own = lock(dir, thread);
    let locks = entries(own.parent()?).into_iter();
    let of_threads = locks.filter(|lock| !lock.ends_with(".coordination.lock"));
    let latest = of_threads.filter_map(|lock| opened(&lock)).max();
    latest.filter(|_| latest > opened(&own)).map(Time::from)
}

/// Returns the path of the lock that Codex holds for as long as the thread is loaded.
fn lock(dir: &Path, thread: &Conversation) -> PathBuf {
    dir.join(format!("thread-writer-locks/{thread}.lock"))
}
