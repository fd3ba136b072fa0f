//! Codex, through `codex queue`, whose exit 0 is the acknowledgement.
//!
//! It would as gladly run a thread that nobody is looking at, so that is ruled out first.

use std::path::{Path, PathBuf};
use std::time::Duration;

use thatch_core::agent::route::{HostReply, codex, gone};
use thatch_core::base::environment::Environment;
use thatch_core::base::id::{Conversation, WakeId};
use thatch_core::base::time::Time;
use thatch_core::event::WakeUp;
use thatch_core::report::wake_up::signature;
use thatch_core::{Code, Error, Result};

use super::records::{entries, tail};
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
    let env = env.with("CODEX_HOME", dir);
    let (thread, message) = (format!("--thread={thread}"), format!("--message={}", wake_up.text));
    let arguments = ["queue", &thread, &message];
    process::output(PROGRAM.as_ref(), &arguments, &env, dir, QUEUE_TIMEOUT).await.map(drop)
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
