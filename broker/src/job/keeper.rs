//! The process between the broker and a job. As the job's parent it learns how that ends, with or
//! without a broker.
//!
//! It reads an [`Order`] from stdin, says on stdout whether the job started, and copies the job's
//! output to stderr, which is the log. SIGTERM makes it end the job, with all that that has started.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use rustix::process::{Signal as Kill, kill_process};
use serde::{Deserialize, Serialize};
use thatch_core::environment::{Environment, OsText, Umask};
use thatch_core::source::job::{End, Ending, Job, Signal};
use thatch_core::{Code, Error, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use super::output::Output;
use super::record::Record;
use crate::detach::{Startup, detach, reclaim_signals};
use crate::now;
use crate::process::{self, Group, cannot_run, census};

/// Between SIGTERM, which lets the job clean up, and SIGKILL.
const KILL_GRACE: Duration = Duration::from_secs(3);
const SESSION_POLL: Duration = Duration::from_millis(20);

/// It is not on the command line, where `pkill -f` would take the keeper for the job.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    pub env: Environment,
    pub umask: Umask,
    pub record: OsText,
}

pub fn keep() -> Result<()> {
    let runtime =
        detach().and_then(|()| tokio::runtime::Builder::new_current_thread().enable_all().build());
    let kept = runtime.map_err(failure).and_then(|runtime| runtime.block_on(run()));
    kept.inspect_err(|error| Startup::Failed(error.clone()).report())
}

async fn run() -> Result<()> {
    let mut stop = signal(SignalKind::terminate()).map_err(failure)?;
    reclaim_signals().map_err(failure)?;
    // A broker that dies before it has sent all of this has started nothing.
    let Order { job, env, umask, record } =
        serde_json::from_reader(io::stdin().lock()).map_err(|cause| failure(cause.into()))?;
    let mut command = process::of_words(&job.words, &env, job.dir.as_path())?;
    let (mut output, writer) = Output::open().map_err(failure)?;
    command.stdout(writer.try_clone().map_err(failure)?).stderr(writer);
    let began = Instant::now();
    let mut group =
        Group::spawn(&mut command, umask).map_err(|cause| cannot_run(&job.words, cause))?;
    drop(command);
    Startup::Ready { warning: None }.report();

    let ending = async {
        let status = tokio::select! {
            biased;
            _ = stop.recv() => None,
            status = group.wait() => status.ok(),
        };
        match status.map(|status| (status.code(), status.signal())) {
            Some((Some(code), _)) => Ending::ExitCode(code as u8),
            Some((_, Some(signal))) => Ending::Signal(Signal(signal)),
            _ => end_session().map(|()| Ending::Stopped).await,
        }
    };
    let how = tokio::select! {
        how = ending => how,
        never = output.copy() => match never {},
    };
    output.finish();
    let end = End { how, took: began.elapsed().into(), at: now() };
    Record::finish(record.as_path(), &end).map_err(failure)
}

/// The job's own group is not enough, since `timeout` and some shells make others.
async fn end_session() {
    let signal_all = |signal| {
        let members = census::session_members();
        members.iter().for_each(|&member| _ = kill_process(member, signal));
        members.is_empty()
    };
    signal_all(Kill::TERM);
    let deadline = Instant::now() + KILL_GRACE;
    while Instant::now() < deadline && !census::session_members().is_empty() {
        sleep(SESSION_POLL).await;
    }
    // One of them may be forking.
    while !signal_all(Kill::KILL) && Instant::now() < deadline + KILL_GRACE {
        sleep(SESSION_POLL).await;
    }
}

fn failure(cause: io::Error) -> Error {
    Error::new(Code::CannotRun, format!("cannot keep the job: {cause}"))
}
