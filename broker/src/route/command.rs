//! A command of the user's. It gets the wake-up on stdin, and exit 0 is the acknowledgement.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use thatch_core::command_line::CommandLine;
use thatch_core::environment::Environment;
use thatch_core::event::WakeUp;
use thatch_core::{Code, Error, Result};

use crate::process::{self, Group};

const LIMIT: Duration = Duration::from_secs(30);

pub async fn push(
    words: &CommandLine,
    dir: &Path,
    env: &Environment,
    wake_up: &WakeUp,
) -> Result<()> {
    // What it printed is left out: the cause is shown to whoever lists the session.
    let failure = |cause: String| Error::new(Code::CannotRun, format!("the command {cause}"));
    let mut command =
        process::of_words(words, env, dir).map_err(|error| failure(format!("failed: {error}")))?;
    let outcome = wake_up.outcome.map(|outcome| outcome.to_string()).unwrap_or_default();
    command.env("THATCH_WAKE_ID", wake_up.id.as_str()).env("THATCH_OUTCOME", outcome);

    let text = format!("{}\n", wake_up.text);
    let run =
        async { Group::spawn(command.stdin(Stdio::piped()), env.umask)?.feed(text, LIMIT).await };
    match run.await.map_err(|cause| failure(format!("cannot run: {cause}")))?.exit {
        Some(0) => Ok(()),
        Some(exit) => Err(failure(format!("exited {exit}"))),
        None => Err(failure("timed out".to_owned())),
    }
}
