//! Runs a watched command once.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Instant;

use rustix::io::Errno;
use thatch_core::environment::Environment;
use thatch_core::registry::Errand;
use thatch_core::report::quote;
use thatch_core::source::command::{Attempt, Command, NOT_FOUND};
use thatch_core::{Code, Error, Result};

use crate::process::{self, Finished, Group};
use crate::worktree;

pub async fn attempt(command: &Command, errand: &Errand) -> Result<Attempt> {
    let limit = command.attempt_timeout.into_iter().chain(errand.time_limit).min();
    let (command, env) = (command.clone(), Arc::clone(&errand.env));
    // Off the broker's thread: a spawn takes a while, and a directory on a dead mount for ever.
    let started = tokio::task::spawn_blocking(move || start(&command, &env)).await;
    let (attempt, group) = started.map_err(|cause| cannot_run("the command", cause.into()))??;
    let Some(group) = group else { return Ok(attempt) };

    let clock = Instant::now();
    let finished = group.finish(limit.unwrap_or_default().into()).await;
    let Finished { exit, stderr_tail } =
        finished.map_err(|cause| cannot_run("the command", cause))?;
    Ok(Attempt { exit, stderr_tail, took: clock.elapsed().into(), ..attempt })
}

/// What is known of the attempt so far, and the process unless there is no such program.
fn start(command: &Command, env: &Environment) -> Result<(Attempt, Option<Group>)> {
    let is_baseline = command.snapshot.is_none();
    let worktree = match &command.snapshot {
        Some(snapshot) => snapshot.worktree.clone(),
        None => worktree::around(command.dir.as_path()),
    };
    let stand_in =
        worktree.as_ref().and_then(|tree| worktree::stand_in(tree, command.dir.as_path()));
    let attempt = Attempt { worktree, fell_back: stand_in.is_some(), ..Attempt::default() };
    let dir = enterable(stand_in.unwrap_or_else(|| command.dir.as_path().to_owned()))?;

    let shown_name = quote::name(&process::program_of(&command.words).to_string_lossy());
    let Some(mut child) = process::of_words(&command.words, env, &dir) else {
        let stderr_tail = format!("there is no program {shown_name}");
        return Ok((Attempt { exit: Some(NOT_FOUND), stderr_tail, ..attempt }, None));
    };
    if is_baseline {
        child.stderr(Stdio::piped());
    }
    let group =
        Group::spawn(&mut child, env.umask).map_err(|cause| cannot_run(&shown_name, cause))?;
    Ok((attempt, Some(group)))
}

/// A spawn in a missing directory would blame the program.
fn enterable(dir: PathBuf) -> Result<PathBuf> {
    match Path::metadata(&dir.join(".")) {
        Ok(_) => Ok(dir),
        Err(cause) => Err(cannot_run(&format!("a command in {}", quote::path(&dir)), cause)),
    }
}

fn cannot_run(what: &str, cause: io::Error) -> Error {
    let error = Error::new(Code::CannotRun, format!("cannot run {what}: {cause}"));
    match Errno::from_io_error(&cause) {
        Some(Errno::PERM) => error.hint(
            "on macOS, the broker may be denied this folder: allow it under Privacy & Security, \
             or run thatch broker stop and start it again from this terminal",
        ),
        Some(Errno::NOEXEC) => error.hint("a script needs a first line such as #!/bin/sh"),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_by_privacy_rules_has_its_own_hint() {
        let hint = |errno: Errno| cannot_run("it", errno.into()).hint;
        assert!(hint(Errno::PERM).unwrap().contains("Privacy & Security"));
        assert_eq!(hint(Errno::ACCESS), None);
    }
}
