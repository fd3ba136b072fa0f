//! One job's log and record, and what can be done through them: starting the job, and stopping it.
//!
//! The calling command and the broker both use this, and it blocks.

use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use rustix::process::{Signal, kill_process};
use thatch_core::base::environment::Environment;
use thatch_core::base::id::WatchId;
use thatch_core::base::process::Process;
use thatch_core::source::job;
use thatch_core::{Code, Error, Result};

use super::keeper::JobSpec;
use super::record::{self, State};
use super::session::{self, KILL_GRACE, KILL_TIMEOUT};
use crate::system::detach::{Startup, own_program};
use crate::system::home::Home;
use crate::system::process::other;

/// The paths of one job's log and record.
#[derive(Clone)]
pub struct JobFiles {
    id: WatchId,
    pub(super) log: PathBuf,
    pub(super) record: PathBuf,
}

/// A keeper that this process started.
pub struct Keeper {
    pub process: Child,
    _socket: UnixStream,
}

impl JobFiles {
    pub fn of(home: &Home, id: &WatchId) -> Self {
        let [log, record] = ["log", "state"].map(|kind| home.jobs().join(format!("{id}.{kind}")));
        Self { id: id.clone(), log, record }
    }

    /// Starts the job under a keeper, which inherits this process's limits, priority, groups,
    /// namespaces and cgroup. With `is_tied`, the job is ended when the [`Keeper`] is dropped.
    pub fn start(
        &self,
        job: job::Spec,
        env: Environment,
        stdin: Stdio,
        is_tied: bool,
    ) -> Result<Keeper> {
        let spec = JobSpec {
            job,
            umask: env.umask,
            env,
            record: (&self.record).into(),
            log: (&self.log).into(),
            is_tied,
        };
        let (mut process, socket) = spawn_keeper(stdin).map_err(cannot_start)?;
        let error = match send_spec(&socket, &spec) {
            Ok(Startup::Ready { .. }) => return Ok(Keeper { process, _socket: socket }),
            Ok(Startup::Failed(error)) => error,
            Err(cause) => cannot_start(cause),
        };
        drop(socket);
        let _ = process.wait();
        Err(error)
    }

    /// Returns the job's keeper, a process that lasts just as long as the job. It goes by the job's id.
    pub fn keeper(&self) -> Result<Process> {
        let keeper = record::keeper(&self.record).ok().flatten().ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no job {}", self.id))
                .hint("give a process id, or the whole id that thatch watch create job printed")
        })?;
        Ok(Process { name: Some(self.id.to_string()), ..keeper })
    }

    /// Blocks until the job has ended, and its output is in its log.
    pub fn wait_for_end(&self) -> Result<()> {
        record::wait_for_unlock(&self.record).map_err(|cause| {
            Error::new(Code::Other, format!("cannot wait for the job of {}: {cause}", self.id))
        })
    }

    /// Ends the job with all that it started, and returns once it has ended.
    pub fn stop(&self) -> Result<()> {
        let mut was_asked = false;
        let mut has_ended = Ok(false);
        session::poll_until(KILL_GRACE + KILL_TIMEOUT * 2, || {
            has_ended = self.try_stop(&mut was_asked);
            !matches!(has_ended, Ok(false))
        });
        let cause = match has_ended {
            Ok(true) => return Ok(()),
            Ok(false) => {
                "its keeper is suspended or in another container, or SIGKILL has no effect"
                    .to_owned()
            }
            Err(cause) => cause.to_string(),
        };
        let message =
            format!("the watch has ended, but the job of {} may not have: {cause}", self.id);
        Err(Error::new(Code::CannotRun, message).hint("cancel it again to try once more"))
    }

    /// Makes one attempt to end the job, and returns whether it has ended. The keeper is asked only
    /// once.
    fn try_stop(&self, was_asked: &mut bool) -> io::Result<bool> {
        match self.state()? {
            State::WithoutKeeper(keeper) => Ok(session::end(keeper)),
            State::Running(_) => {
                if !*was_asked {
                    *was_asked = self.ask_to_stop()?;
                }
                Ok(false)
            }
            State::Ended(_) | State::Lost | State::NeverStarted => Ok(true),
        }
    }

    /// Tells the keeper to end the job, if it still has one. Returns false if the keeper has yet to
    /// write its id into the record, so that it has to be asked again.
    pub(super) fn ask_to_stop(&self) -> io::Result<bool> {
        let State::Running(keeper) = self.state()? else { return Ok(true) };
        let Some(keeper) = keeper else { return Ok(false) };
        if other::is_surely_running(&keeper)? {
            let _ = kill_process(other::pid(keeper.id), Signal::TERM);
        }
        Ok(true)
    }

    /// Reads the job's record, and deletes it if no keeper has claimed it.
    pub(super) fn state(&self) -> io::Result<State> {
        record::inspect(&self.record)
    }
}

pub(super) fn cannot_start(cause: io::Error) -> Error {
    Error::new(Code::CannotRun, format!("cannot start the job: {cause}"))
}

fn spawn_keeper(stdin: Stdio) -> io::Result<(Child, UnixStream)> {
    let (own, keepers) = UnixStream::pair()?;
    let mut command = own_program()?;
    command.arg("keep-job").stdin(stdin).stdout(OwnedFd::from(keepers)).stderr(Stdio::null());
    Ok((command.spawn()?, own))
}

fn send_spec(mut socket: &UnixStream, spec: &JobSpec) -> io::Result<Startup> {
    socket.write_all((serde_json::to_string(spec)? + "\n").as_bytes())?;
    Startup::read(socket).ok_or_else(|| io::Error::other("its keeper died at once"))
}
