//! Runs a watched command once.

use std::process::Stdio;
use std::time::Instant;

use thatch_core::base::environment::Environment;
use thatch_core::registry::FetchTask;
use thatch_core::source::command::{Attempt, Command, NOT_FOUND};
use thatch_core::{Code, Result};

use crate::system::process::{self, Finished, Group, cannot_run};
use crate::system::worktree;

/// Runs the command to its end or its timeout.
pub async fn fetch(command: &Command, task: &FetchTask) -> Result<Attempt> {
    let limit = command.spec.attempt_timeout.into_iter().chain(task.time_limit).min();
    let (to_start, broken) = (command.clone(), |cause| cannot_run(&command.spec.words, cause));
    let (program, dir) = (command.spec.words.program(), command.spec.dir.as_path());
    let started = process::launch(program, &task.env, dir, move |env, _| start(&to_start, env));
    let (attempt, group) = started.await.map_err(broken)??;
    let Some(group) = group else { return Ok(attempt) };

    let clock = Instant::now();
    let finished = group.finish(limit.unwrap_or_default().into()).await;
    let Finished { exit, stderr_tail, .. } = finished.map_err(broken)?;
    Ok(Attempt { exit, stderr_tail, took: clock.elapsed().into(), ..attempt })
}

/// Starts the command. Returns what is known of the attempt so far, and the process unless there is
/// no such program.
fn start(command: &Command, env: &Environment) -> Result<(Attempt, Option<Group>)> {
    let is_baseline = command.snapshot.is_none();
    let worktree = match &command.snapshot {
        Some(snapshot) => snapshot.worktree.clone(),
        None => worktree::around(command.spec.dir.as_path()),
    };
    let fallback_dir =
        worktree.as_ref().and_then(|tree| worktree::fallback_dir(tree, command.spec.dir.as_path()));
    let attempt = Attempt { worktree, fell_back: fallback_dir.is_some(), ..Attempt::default() };
    let dir = fallback_dir.as_deref().unwrap_or(command.spec.dir.as_path());

    let mut child = match process::user_command(&command.spec.words, env, dir) {
        Err(error) if error.code == Code::CommandNotFound => {
            let stderr_tail = error.message;
            return Ok((Attempt { exit: Some(NOT_FOUND), stderr_tail, ..attempt }, None));
        }
        child => child?,
    };
    if is_baseline {
        child.stderr(Stdio::piped());
    }
    let group = Group::spawn(&mut child, env.umask)
        .map_err(|cause| cannot_run(&command.spec.words, cause))?;
    Ok((attempt, Some(group)))
}
