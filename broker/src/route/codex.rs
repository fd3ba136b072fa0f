//! Codex, through `codex queue`, whose exit 0 is the acknowledgement.
//!
//! It would as gladly run a thread that nobody is looking at, so that is ruled out first.

use std::path::{Path, PathBuf};
use std::time::Duration;

use thatch_core::agent::route::{Sensed, codex, gone};
use thatch_core::base::environment::Environment;
use thatch_core::base::id::{Conversation, WakeId};
use thatch_core::base::time::Time;
use thatch_core::event::WakeUp;
use thatch_core::report::wake_up::signature;
use thatch_core::{Code, Error, Result};

use super::records::{entries, tail};
use crate::now;
use crate::system::home::is_locked;
use crate::system::process::{self, census};

const PROGRAM: &str = "codex";
const QUEUE_LIMIT: Duration = Duration::from_secs(30);

pub fn sense(
    dir: &Path,
    thread: &Conversation,
    env: &Environment,
    doubt: Option<WakeId>,
) -> Result<Sensed> {
    let closed = || gone("no Codex has this thread open");
    let rollout = tail(&find_rollout(dir, thread).ok_or_else(closed)?)?;
    if doubt.is_some_and(|id| rollout.contains(&signature(&id))) {
        return Ok(Sensed::Received);
    }
    if process::find(PROGRAM.as_ref(), env, dir).is_none() {
        return Err(Error::new(Code::CannotRun, "codex is not on PATH"));
    }
    let state = codex::state(&rollout, other_opened(dir, thread), now());
    let is_open = codex::is_open(state, is_locked(&lock(dir, thread)), || census::named(PROGRAM));
    is_open.then_some(Sensed::Is(state)).ok_or_else(closed)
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
    process::output(PROGRAM.as_ref(), &arguments, &env, dir, QUEUE_LIMIT).await.map(drop)
}

/// They are filed by year, month and day.
fn find_rollout(dir: &Path, thread: &Conversation) -> Option<PathBuf> {
    let ending = format!("-{thread}.jsonl");
    let below = |dir: PathBuf| entries(&dir);
    let days = below(dir.join("sessions")).into_iter().flat_map(below).flat_map(below);
    days.flat_map(below).find(|file| file.to_string_lossy().ends_with(&ending))
}

/// When a thread was last opened after this one.
fn other_opened(dir: &Path, thread: &Conversation) -> Option<Time> {
    let opened = |lock: &Path| lock.metadata().ok()?.modified().ok();
    let own = lock(dir, thread);
    let locks = entries(own.parent()?).into_iter();
    let of_threads = locks.filter(|lock| !lock.ends_with(".coordination.lock"));
    let latest = of_threads.filter_map(|lock| opened(&lock)).max();
    latest.filter(|_| latest > opened(&own)).map(Time::from)
}

/// Codex holds it for as long as the thread is loaded.
fn lock(dir: &Path, thread: &Conversation) -> PathBuf {
    dir.join(format!("thread-writer-locks/{thread}.lock"))
}
