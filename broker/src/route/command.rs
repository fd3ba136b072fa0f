//! A command of the user's. It gets the wake-up on stdin, and exit 0 is the acknowledgement.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use thatch_core::command_line::CommandLine;
use thatch_core::environment::Environment;
use thatch_core::event::WakeUp;
use thatch_core::{Code, Error, Result};

use crate::off_thread;
use crate::process::{self, Group};

const LIMIT: Duration = Duration::from_secs(30);

pub async fn push(
    words: &CommandLine,
    dir: &Path,
    env: &Environment,
    wake_up: &WakeUp,
) -> Result<()> {
    let (words, dir, env) = (words.clone(), dir.to_owned(), env.clone());
    let outcome = wake_up.outcome.map(|outcome| outcome.to_string()).unwrap_or_default();
    let id = wake_up.id.clone();
    let start = move || {
        let mut command = process::of_words(&words, &env, &dir)
            .map_err(|error| failure(format!("failed: {error}")))?;
        command.env("THATCH_WAKE_ID", id.as_str()).env("THATCH_OUTCOME", outcome);
        Group::spawn(command.stdin(Stdio::piped()), env.umask).map_err(cannot_run)
    };
    let group = off_thread(start).await?;
    match group.feed(format!("{}\n", wake_up.text), LIMIT).await.map_err(cannot_run)?.exit {
        Some(0) => Ok(()),
        Some(exit) => Err(failure(format!("exited {exit}"))),
        None => Err(failure("timed out".to_owned())),
    }
}

fn cannot_run(cause: io::Error) -> Error {
    failure(format!("cannot run: {cause}"))
}

/// What it printed is left out: the cause is shown to whoever lists the session.
fn failure(cause: String) -> Error {
    Error::new(Code::CannotRun, format!("the command {cause}"))
}
