//! A command of the user's. It gets the wake-up on stdin, and exit 0 is the acknowledgement.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::{Access, access};
use thatch_core::base::command_line::CommandLine;
use thatch_core::base::environment::Environment;
use thatch_core::base::quote;
use thatch_core::event::WakeUp;
use thatch_core::{Code, Error, Result};

use crate::system::process::{self, Group, cannot_run};

const TIMEOUT: Duration = Duration::from_secs(30);

/// Fails if the command's program is missing or cannot be executed. It does not run the command.
pub async fn verify(words: &CommandLine, dir: &Path, env: &Arc<Environment>) -> Result<()> {
    let typed = words.clone();
    let find = move |env: &Environment, dir: &Path| {
        let command = process::user_command(&typed, env, dir)?;
        access(command.as_std().get_program(), Access::EXEC_OK)
            .map_err(|cause| cannot_run(&typed, cause.into()))
    };
    process::launch(words.program(), env, dir, find)
        .await
        .map_err(|cause| cannot_run(words, cause))??;

    // Only bash knows its builtins, and the functions that the caller exported.
    let Some(name) = words.first_command() else { return Ok(()) };
    let arguments =
        ["-c", r#"found=$(command -v -- "$0") && [[ $found != */* || -x $found ]]"#, &name];
    match process::answer(words.program(), &arguments, env, dir, TIMEOUT).await? {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::new(
            Code::CommandNotFound,
            format!("there is no program {} to run", quote::name(&name)),
        )
        .hint("check its spelling, PATH and directory; a script needs chmod +x")),
    }
}

/// Runs the command, and succeeds if it exits 0.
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
