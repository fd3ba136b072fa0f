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
use thatch_core::source::job::Job;
use thatch_core::{Code, Error, Result};

use super::keeper::JobSpec;
use super::record::{self, State};
use super::session::{self, GRACE, LAST_WAIT};
use crate::system::detach::{Startup, own_program};
use crate::system::home::Home;
use crate::system::process::other;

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
    /// namespaces and cgroup. If it `is_tied`, the job is ended when the [`Keeper`] is dropped.
    pub fn start(&self, job: Job, env: Environment, stdin: Stdio, is_tied: bool) -> Result<Keeper> {
        let (record, log) = ((&self.record).into(), (&self.log).into());
        let order = JobSpec { job, umask: env.umask, env, record, log, is_tied };
        let (mut process, socket) = spawn_keeper(stdin).map_err(cannot_start)?;
        let error = match instruct(&socket, &order) {
            Ok(Startup::Ready { .. }) => return Ok(Keeper { process, _socket: socket }),
            Ok(Startup::Failed(error)) => error,
            Err(cause) => cannot_start(cause),
        };
        drop(socket);
        let _ = process.wait();
        Err(error)
    }

    /// Ends the job with all that it started, and returns once it has ended.
    pub fn stop(&self) -> Result<()> {
        let (mut was_asked, mut has_ended) = (false, Ok(false));
        session::holds_within(GRACE + LAST_WAIT * 2, || {
            has_ended = match self.state() {
                Ok(State::Unkept(keeper)) => Ok(session::end(keeper)),
                Ok(State::Kept(_)) if was_asked => Ok(false),
                Ok(State::Kept(_)) => {
                    self.ask_to_stop().map(|asked| was_asked = asked).and(Ok(false))
                }
                Ok(State::Ended(_) | State::Lost | State::NeverStarted) => Ok(true),
                Err(cause) => Err(cause),
            };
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

    /// Tells the keeper to end the job, if it still has one. False if it has yet to name itself.
    pub(super) fn ask_to_stop(&self) -> io::Result<bool> {
        let State::Kept(keeper) = self.state()? else { return Ok(true) };
        let Some(keeper) = keeper else { return Ok(false) };
        if other::is_surely_running(&keeper)? {
            let _ = kill_process(other::pid(keeper.id), Signal::TERM);
        }
        Ok(true)
    }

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

fn instruct(mut socket: &UnixStream, order: &JobSpec) -> io::Result<Startup> {
    socket.write_all((serde_json::to_string(order)? + "\n").as_bytes())?;
    Startup::read(socket).ok_or_else(|| io::Error::other("its keeper died at once"))
}
