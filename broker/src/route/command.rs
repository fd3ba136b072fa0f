//! A command of the user's. It gets the wake-up on stdin, and exit 0 is the acknowledgement.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use thatch_core::base::command_line::CommandLine;
use thatch_core::base::environment::Environment;
use thatch_core::event::WakeUp;
use thatch_core::{Code, Error, Result};

use crate::system::process::{self, Group, cannot_run};

const TIMEOUT: Duration = Duration::from_secs(30);

pub async fn push(
    words: &CommandLine,
    dir: &Path,
    env: &Arc<Environment>,
    wake_up: &WakeUp,
) -> Result<()> {
    let (typed, id) = (words.clone(), wake_up.id.clone());
    let summary = wake_up.summary.clone();
    let outcome = wake_up.outcome.map(|outcome| outcome.to_string()).unwrap_or_default();
    let start = move |env: &Environment, dir: &Path| {
        let mut command = process::user_command(&typed, env, dir)?;
        command.env("THATCH_WAKE_ID", id.as_str()).env("THATCH_OUTCOME", outcome);
        command.env("THATCH_SUMMARY", summary);
        Group::spawn(command.stdin(Stdio::piped()), env.umask)
            .map_err(|cause| cannot_run(&typed, cause))
    };
    let run = async {
        let broken = |cause| cannot_run(words, cause);
        let group = process::launch(words.program(), env, dir, start).await.map_err(broken)??;
        group.feed(format!("{}\n", wake_up.text), TIMEOUT).await.map_err(broken)
    };
    // What it printed is left out: the cause is shown to whoever lists the session.
    let failure = |cause: String| Error::new(Code::CannotRun, format!("the command {cause}"));
    match run.await.map_err(|error| failure(format!("failed: {error}")))?.exit {
        Some(0) => Ok(()),
        Some(exit) => Err(failure(format!("exited {exit}"))),
        None => Err(failure("timed out".to_owned())),
    }
}
