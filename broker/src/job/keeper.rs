//! The keeper: a job's parent, which learns how the job ends, with or without a broker.
//!
//! Its stdout is a socket, on which it reads a [`JobSpec`] and says whether the job started.
//! SIGTERM makes it end the job, with all that the job has started.

use std::io::{self, BufRead, BufReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use thatch_core::base::environment::{Environment, OsText, Umask};
use thatch_core::source::job::{self, End, Ending, Signal};
use thatch_core::{Code, Error, Result};
use tokio::io::AsyncReadExt;
use tokio::signal::unix::{SignalKind, signal};

use super::output::Output;
use super::record::Claim;
use super::{input, session};
use crate::now;
use crate::system::detach::{Startup, detach, handle_ignored_signals, reset_sigchld};
use crate::system::process::{self, Group, cannot_run, other};

/// What a keeper is to do. It is not on the command line, where `pkill -f` would take the keeper
/// for the job.
#[derive(Serialize, Deserialize)]
pub struct JobSpec {
    pub job: job::Spec,
    pub env: Environment,
    pub umask: Umask,
    /// The path of the job's record.
    pub record: OsText,
    /// The path of the job's log.
    pub log: OsText,
    /// Whether the job is ended when whoever sent this closes the socket.
    pub is_tied: bool,
}

/// Runs this process as a keeper, until its job has ended.
pub fn keep_job() -> Result<()> {
    let kept = detach().map_err(failure).and_then(|inherited| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(failure)?.block_on(run(inherited))
    });
    if let Err(error) = &kept {
        Startup::Failed(error.clone()).report();
    }
    kept
}

async fn run(inherited: Vec<OwnedFd>) -> Result<()> {
    let mut stop = signal(SignalKind::terminate()).map_err(failure)?;
    handle_ignored_signals().and_then(|()| reset_sigchld()).map_err(failure)?;
    let (spec, socket) = read_spec().map_err(failure)?;
    let claim = Claim::take(spec.record.as_path()).map_err(failure)?.ok_or_else(|| {
        Error::new(Code::BrokerUnavailable, "the broker gave the job up before it could start")
    })?;
    let began = Instant::now();
    let (mut group, mut output) = match start(&spec, inherited) {
        Ok(started) => started,
        Err(error) => {
            // A job with no record is known never to have started.
            let _ = std::fs::remove_file(spec.record.as_path());
            return Err(error);
        }
    };
    if let Some(job) = group.id() {
        // A failure is ignored: only a cancel after this keeper's own death needs the job's id.
        let _ = claim.write_job(&other::with_id(job.as_raw_pid().cast_unsigned()));
    }
    Startup::Ready { warning: None }.report();

    let ending = async {
        let status = tokio::select! {
            biased;
            _ = stop.recv() => None,
            status = group.wait() => status.ok(),
            Ok(()) = disconnection(socket), if spec.is_tied => None,
        };
        match status.map(|status| (status.code(), status.signal())) {
            Some((Some(code), _)) => Ending::ExitCode(code as u8),
            Some((_, Some(signal))) => Ending::Signal(Signal(signal)),
            _ => {
                crate::run_blocking(|| session::end(other::this_process().id)).await;
                Ending::Stopped
            }
        }
    };
    let how = tokio::select! {
        how = ending => how,
        never = output.copy_forever() => match never {},
    };
    // The outcome matters more than what is left in the background.
    let _ = output.finish();
    claim.finish(&End { how, took: began.elapsed().into(), at: now() }).map_err(failure)
}

/// Reads the spec from stdout, and returns it with that socket. A parent that dies before it has
/// sent the whole line has started nothing.
fn read_spec() -> io::Result<(JobSpec, UnixStream)> {
    let socket = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut line = String::new();
    BufReader::new(&socket).read_line(&mut line)?;
    Ok((serde_json::from_str(&line)?, socket))
}

fn start(spec: &JobSpec, mut inherited: Vec<OwnedFd>) -> Result<(Group, Output)> {
    let JobSpec { job: job::Spec { words, dir }, env, umask, log, .. } = spec;
    // A caller that does not wait must not be held up by a pipe that the job has no use for.
    inherited.retain(|descriptor| spec.is_tied || input::is_named(descriptor, words));
    let mut command = process::user_command(words, env, dir.as_path())?;
    let (output, writer) = Output::open(log.as_path()).map_err(failure)?;
    command.stdin(input::stdin_for_job().map_err(failure)?);
    command.stdout(writer.try_clone().map_err(failure)?).stderr(writer);
    let group = Group::spawn(&mut command, *umask).map_err(|cause| cannot_run(words, cause))?;
    Ok((group, output))
}

/// Waits until the keeper's parent has closed its end of the socket.
async fn disconnection(socket: UnixStream) -> io::Result<()> {
    socket.set_nonblocking(true)?;
    let _ = tokio::net::UnixStream::from_std(socket)?.read_u8().await;
    Ok(())
}

fn failure(cause: io::Error) -> Error {
    Error::new(Code::CannotRun, format!("cannot keep the job: {cause}"))
}
