//! The keeper: a job's parent, which learns how it ends, with or without a broker.
//!
//! Its stdout is a socket, on which it reads a [`JobSpec`] and says whether the job started. SIGTERM
//! makes it end the job, with all that that has started.

use std::io::{self, BufRead, BufReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use thatch_core::base::environment::{Environment, OsText, Umask};
use thatch_core::source::job::{End, Ending, Job, Signal};
use thatch_core::{Code, Error, Result};
use tokio::io::AsyncReadExt;
use tokio::signal::unix::{SignalKind, signal};

use super::output::Output;
use super::record::Claim;
use super::{input, session};
use crate::now;
use crate::system::detach::{Startup, detach, heed_children, reclaim_signals};
use crate::system::process::{self, Group, cannot_run, other};

/// What a keeper is to do. It is not on the command line, where `pkill -f` would take the keeper
/// for the job.
#[derive(Serialize, Deserialize)]
pub struct JobSpec {
    pub job: Job,
    pub env: Environment,
    pub umask: Umask,
    pub record: OsText,
    pub log: OsText,
    /// The job is ended when whoever sent this closes the socket.
    pub is_tied: bool,
}

/// Runs a keeper.
pub fn keep_job() -> Result<()> {
    let kept = detach().map_err(failure).and_then(|inherited| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(failure)?.block_on(run(inherited))
    });
    kept.inspect_err(|error| Startup::Failed(error.clone()).report())
}

async fn run(inherited: Vec<OwnedFd>) -> Result<()> {
    let mut stop = signal(SignalKind::terminate()).map_err(failure)?;
    reclaim_signals().and_then(|()| heed_children()).map_err(failure)?;
    let (order, starter) = read_order().map_err(failure)?;
    let claim = Claim::take(order.record.as_path()).map_err(failure)?.ok_or_else(|| {
        Error::new(Code::BrokerUnavailable, "the broker gave the job up before it could start")
    })?;
    let began = Instant::now();
    let (mut group, mut output) = start(&order, inherited).inspect_err(|_| {
        // With no record, it is known never to have started.
        let _ = std::fs::remove_file(order.record.as_path());
    })?;
    // Only a cancel after this keeper's own death needs it.
    let _ = group.id().map(|job| claim.note_job(&other::with_id(job.as_raw_pid().cast_unsigned())));
    Startup::Ready { warning: None }.report();

    let ending = async {
        let status = tokio::select! {
            biased;
            _ = stop.recv() => None,
            status = group.wait() => status.ok(),
            Ok(()) = departure(starter), if order.is_tied => None,
        };
        match status.map(|status| (status.code(), status.signal())) {
            Some((Some(code), _)) => Ending::ExitCode(code as u8),
            Some((_, Some(signal))) => Ending::Signal(Signal(signal)),
            _ => {
                crate::off_thread(|| session::end(other::this_process().id)).await;
                Ending::Stopped
            }
        }
    };
    let how = tokio::select! {
        how = ending => how,
        never = output.copy() => match never {},
    };
    // The outcome matters more than what is left in the background.
    let _ = output.finish();
    claim.finish(&End { how, took: began.elapsed().into(), at: now() }).map_err(failure)
}

/// A starter that dies before it has sent the whole line has started nothing.
fn read_order() -> io::Result<(JobSpec, UnixStream)> {
    let (socket, mut line) =
        (UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?), String::new());
    BufReader::new(&socket).read_line(&mut line)?;
    Ok((serde_json::from_str(&line)?, socket))
}

fn start(order: &JobSpec, mut inherited: Vec<OwnedFd>) -> Result<(Group, Output)> {
    let JobSpec { job: Job { words, dir, .. }, env, umask, log, .. } = order;
    // A caller that does not wait must not be held up by a pipe that the job has no use for.
    inherited.retain(|descriptor| order.is_tied || input::is_named(descriptor, words));
    let mut command = process::of_words(words, env, dir.as_path())?;
    let (output, writer) = Output::open(log.as_path()).map_err(failure)?;
    command.stdin(input::stdin_for_job().map_err(failure)?);
    command.stdout(writer.try_clone().map_err(failure)?).stderr(writer);
    let group = Group::spawn(&mut command, *umask).map_err(|cause| cannot_run(words, cause))?;
    Ok((group, output))
}

/// Returns once the starter has closed its end.
async fn departure(starter: UnixStream) -> io::Result<()> {
    starter.set_nonblocking(true)?;
    let _ = tokio::net::UnixStream::from_std(starter)?.read_u8().await;
    Ok(())
}

fn failure(cause: io::Error) -> Error {
    Error::new(Code::CannotRun, format!("cannot keep the job: {cause}"))
}
