//! Jobs: starting each one's keeper, reading what that leaves, and clearing up.

mod keeper;
mod output;
mod record;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::process::{Signal, kill_process};
use thatch_core::environment::Environment;
use thatch_core::id::WatchId;
use thatch_core::process::{Presence, Process, ProcessId};
use thatch_core::source::job::{Job, KEEP_LOG, Look, Stage};
use thatch_core::time::{Period, Time};
use thatch_core::{Code, Error, Result};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::Notify;

use self::keeper::Order;
pub use self::keeper::keep;
use self::record::Record;
use crate::detach::Startup;
use crate::home::{Home, append_privately, make_private_dir};
use crate::process::other;
use crate::{now, off_thread};

const BETWEEN_SWEEPS: Period = Period::hours(1);
const STOP_RETRY: Period = Period::millis(250);

pub struct Jobs {
    dir: PathBuf,
    started: Notify,
}

impl Jobs {
    pub fn new(home: &Home) -> Self {
        Self { dir: home.jobs(), started: Notify::new() }
    }

    pub async fn start(&self, id: &WatchId, job: &Job, env: &Environment) -> Result<Look> {
        make_private_dir(&self.dir)?;
        self.started.notify_one();
        let (log, record) = (self.log(id), self.record(id));
        let order = Order {
            job: job.clone(),
            env: env.clone(),
            umask: env.umask,
            record: (&record).into(),
        };
        let keeper = off_thread(move || spawn_keeper(&log, &record));
        let started = async { instruct(keeper.await?, &order).await };
        let error = match started.await {
            Ok(Startup::Ready { .. }) => {
                return Ok(Look { log: self.log(id).into(), stage: Stage::Running });
            }
            Ok(Startup::Failed(error)) => error,
            Err(cause) => Error::new(Code::CannotRun, format!("cannot start the job: {cause}")),
        };
        self.remove(id);
        Err(error)
    }

    pub fn look(&self, id: &WatchId) -> Result<Look> {
        let stage = || match self.keeper(id)? {
            Some(_) => Ok(Stage::Running),
            // Read again, since it writes just before it goes.
            None => io::Result::Ok(
                Record::read(&self.record(id))?.end.map_or(Stage::Lost, Stage::Ended),
            ),
        };
        let unreadable =
            |cause| Error::new(Code::CannotRun, format!("cannot see the job: {cause}"));
        Ok(Look { log: self.log(id).into(), stage: stage().map_err(unreadable)? })
    }

    /// Returns once there is no keeper, or no telling.
    pub async fn end_of(&self, id: &WatchId) {
        if let Ok(Some(keeper)) = self.keeper(id) {
            other::end_of(&keeper).await;
        }
    }

    /// With no descriptor to spare, it keeps trying.
    pub async fn stop(&self, id: &WatchId) {
        let keeper = loop {
            match self.keeper(id) {
                Ok(keeper) => break keeper,
                Err(_) => tokio::time::sleep(STOP_RETRY.into()).await,
            }
        };
        if let Some(keeper) = keeper {
            let _ = kill_process(other::pid(keeper.id), Signal::TERM);
        }
    }

    /// Deletes old logs for as long as there are any. Those of a watch that `is_known` stay.
    pub async fn sweep(&self, is_known: impl Fn(&WatchId) -> bool) {
        loop {
            let files = std::fs::read_dir(&self.dir).into_iter().flatten().flatten();
            let logs = files.filter_map(|file| {
                file.file_name().to_str()?.strip_suffix(".log")?.parse::<WatchId>().ok()
            });
            let (old, kept): (Vec<_>, Vec<_>) =
                logs.partition(|id| !is_known(id) && self.is_old(id));
            old.iter().for_each(|id| self.remove(id));
            if kept.is_empty() {
                self.started.notified().await;
            }
            tokio::time::sleep(BETWEEN_SWEEPS.into()).await;
        }
    }

    fn is_old(&self, id: &WatchId) -> bool {
        let written = |path: PathBuf| Some(Time::from(path.metadata().ok()?.modified().ok()?));
        let last = written(self.log(id)).max(written(self.record(id))).unwrap_or_default();
        now().since(last) > KEEP_LOG && matches!(self.keeper(id), Ok(None))
    }

    /// None unless it is running. One in another namespace went when its container did.
    fn keeper(&self, id: &WatchId) -> io::Result<Option<Process>> {
        let Record { keeper: Some(keeper), end: None } = Record::read(&self.record(id))? else {
            return Ok(None);
        };
        Ok((other::presence(&keeper)? == Presence::Running).then_some(keeper))
    }

    fn remove(&self, id: &WatchId) {
        let _ = [self.record(id), self.log(id)].map(std::fs::remove_file);
    }

    fn log(&self, id: &WatchId) -> PathBuf {
        self.dir.join(format!("{id}.log"))
    }

    fn record(&self, id: &WatchId) -> PathBuf {
        self.dir.join(format!("{id}.state"))
    }
}

/// It is on record before it is given its order, so no job ever runs unrecorded.
fn spawn_keeper(log: &Path, record: &Path) -> io::Result<Child> {
    // On Linux this is the broker's own program, even once an upgrade has replaced the file.
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0("thatch").arg("keep-job").env_clear();
    let keeper = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(append_privately(log)?)
        .spawn()?;
    let id = keeper.id().and_then(|id| ProcessId::try_from(id.cast_signed()).ok());
    let process = id.map(other::identify).filter(|process| process.birth.is_some());
    Record::begin(record, &process.ok_or_else(|| io::Error::other("its keeper died at once"))?)?;
    Ok(keeper)
}

async fn instruct(mut keeper: Child, order: &Order) -> io::Result<Startup> {
    let (mut stdin, stdout) =
        keeper.stdin.take().zip(keeper.stdout.take()).expect("both are piped");
    stdin.write_all(&serde_json::to_vec(order)?).await?;
    drop(stdin);
    let report = BufReader::new(stdout).lines().next_line().await?;
    Ok(serde_json::from_str(&report.ok_or_else(|| io::Error::other("its keeper died at once"))?)?)
}
