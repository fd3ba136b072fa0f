//! The process between the broker and a job. As the job's parent it learns how that ends, with or
//! without a broker.
//!
//! It reads an [`Order`] from stdin, says on stdout whether the job started, and gives the job its
//! stderr, which is the log. SIGTERM makes it end the job's process group.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use thatch_core::environment::{Environment, OsText, Umask};
use thatch_core::source::job::{End, Ending, Job, Signal};
use thatch_core::{Code, Error, Result};
use tokio::signal::unix::{SignalKind, signal};

use super::record::Record;
use crate::detach::{Startup, detach};
use crate::now;
use crate::process::{self, Group, cannot_run};

/// Between SIGTERM, which lets the job clean up, and SIGKILL.
const KILL_GRACE: Duration = Duration::from_secs(3);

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
    // A broker that dies before it has sent all of this has started nothing.
    let Order { job, env, umask, record } =
        serde_json::from_reader(io::stdin().lock()).map_err(|cause| failure(cause.into()))?;
    let mut command = process::of_words(&job.words, &env, job.dir.as_path())?;
    let log = || io::stderr().as_fd().try_clone_to_owned().map_err(failure);
    command.stdout(log()?).stderr(log()?);
    let (began, mut group) = (
        Instant::now(),
        Group::spawn(&mut command, umask).map_err(|cause| cannot_run(&job.words, cause))?,
    );
    Startup::Ready { warning: None }.report();

    let status = tokio::select! {
        biased;
        _ = stop.recv() => None,
        status = group.wait() => Some(status.map_err(failure)?),
    };
    let how = match status.map(|status| (status.code(), status.signal())) {
        Some((Some(code), _)) => Ending::ExitCode(code as u8),
        Some((_, Some(signal))) => Ending::Signal(Signal(signal)),
        _ => {
            group.terminate(KILL_GRACE).await;
            Ending::Stopped
        }
    };
    let end = End { how, took: began.elapsed().into(), at: now() };
    Record::finish(record.as_path(), &end).map_err(failure)
}

fn failure(cause: io::Error) -> Error {
    Error::new(Code::CannotRun, format!("cannot keep the job: {cause}"))
}
