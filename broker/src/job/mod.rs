//! Jobs, from the broker's side: creating a job's files, reading what its keeper writes there, and
//! deleting them when they are old.

mod files;
mod input;
mod keeper;
mod log;
mod output;
mod record;
mod session;

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use thatch_core::base::environment::Environment;
use thatch_core::base::id::WatchId;
use thatch_core::base::time::{Period, Time};
use thatch_core::source::job::{self, JobReading, KEEP_LOG, Stage};
use thatch_core::{Code, Error, Result};
use tokio::sync::{Notify, oneshot};

pub use self::files::{JobFiles, Keeper};
pub use self::keeper::keep_job;
pub use self::output::keep_log;
use self::record::State;
use crate::system::home::{Home, append_privately, make_private_dir};
use crate::system::process::other;
use crate::{now, run_blocking};

const SWEEP_INTERVAL: Period = Period::hours(1);
const STOP_RETRY_INTERVAL: Period = Period::millis(250);

/// The jobs of one state directory. All that is known of them is in their files.
pub struct Jobs {
    home: Home,
    /// Wakes [`Self::sweep`], which sleeps while there are no logs.
    started: Notify,
}

impl Jobs {
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone(), started: Notify::new() }
    }

    /// Creates a job's log, and the record that its keeper has to claim.
    pub fn prepare(&self, id: &WatchId) -> Result<()> {
        make_private_dir(&self.home.jobs())?;
        self.started.notify_one();
        let JobFiles { log, record, .. } = &self.files(id);
        append_privately(log).and_then(|_| record::create(record)).map_err(files::cannot_start)
    }

    /// Starts a job for a caller that cannot do so itself, such as a script on the socket.
    pub async fn start(&self, id: &WatchId, job: job::Spec, env: Arc<Environment>) -> Result<()> {
        let files = self.files(id);
        let env = Arc::unwrap_or_clone(env);
        let mut keeper =
            run_blocking(move || files.start(job, env, Stdio::null(), false)).await?.process;
        tokio::task::spawn_local(async move {
            other::wait_for_exit(&other::with_id(keeper.id())).await;
            run_blocking(move || keeper.wait()).await
        });
        Ok(())
    }

    /// Reads how far the job has got. The empty log of a job that never started is deleted.
    pub fn fetch(&self, id: &WatchId) -> Result<JobReading> {
        let files = self.files(id);
        let unreadable =
            |cause| Error::new(Code::CannotRun, format!("cannot see the job: {cause}"));
        let stage = match files.state().map_err(unreadable)? {
            State::Running(_) => Stage::Running,
            State::Ended(end) => Stage::Ended(end),
            State::WithoutKeeper(_) => Stage::WithoutKeeper,
            State::Lost => Stage::Lost,
            State::NeverStarted => {
                if files.log.metadata().is_ok_and(|log| log.len() == 0) {
                    self.remove(id);
                }
                Stage::NeverStarted
            }
        };
        Ok(JobReading { log: files.log.into(), stage })
    }

    /// Waits until the job has no keeper. Returns at once if its record cannot be read.
    pub async fn wait_for_keeper(&self, id: &WatchId) {
        let files = self.files(id);
        match files.state() {
            Ok(State::Running(Some(keeper)))
                if other::is_surely_running(&keeper).unwrap_or(false) =>
            {
                other::wait_for_exit(&keeper).await;
            }
            // The keeper is in another pid namespace, so only its lock shows when it exits. This
            // takes a plain thread, since the runtime would wait for one of its own at shutdown.
            Ok(State::Running(_)) => {
                let (sender, unlocked) = oneshot::channel();
                let _ = std::thread::Builder::new().spawn(move || {
                    let _ = sender.send(record::wait_for_unlock(&files.record));
                });
                let _ = unlocked.await;
            }
            _ => {}
        }
    }

    /// Tells the keeper to end the job, and keeps trying until it has been told, as when the broker
    /// has no descriptor to spare.
    pub async fn ask_to_stop(&self, id: &WatchId) {
        while !self.files(id).ask_to_stop().unwrap_or(false) {
            tokio::time::sleep(STOP_RETRY_INTERVAL.into()).await;
        }
    }

    /// Ends the job, and waits until it has ended.
    pub async fn stop(&self, id: &WatchId) -> Result<()> {
        let files = self.files(id);
        run_blocking(move || files.stop()).await
    }

    /// Deletes old logs and records at intervals, and never returns. Those of a watch that
    /// `is_known` stay.
    pub async fn sweep(&self, is_known: impl Fn(&WatchId) -> bool) {
        loop {
            let files = std::fs::read_dir(self.home.jobs()).into_iter().flatten().flatten();
            let logs = files.filter_map(|file| {
                file.file_name().to_str()?.strip_suffix(".log")?.parse::<WatchId>().ok()
            });
            let (old, kept): (Vec<_>, Vec<_>) =
                logs.partition(|id| !is_known(id) && self.is_old(id));
            for id in &old {
                self.remove(id);
            }
            if kept.is_empty() {
                self.started.notified().await;
            }
            tokio::time::sleep(SWEEP_INTERVAL.into()).await;
        }
    }

    fn is_old(&self, id: &WatchId) -> bool {
        let written = |path: &Path| Some(Time::from(path.metadata().ok()?.modified().ok()?));
        let files = self.files(id);
        let last = written(&files.log).max(written(&files.record)).unwrap_or_default();
        now().since(last) > KEEP_LOG && !matches!(files.state(), Ok(State::Running(_)) | Err(_))
    }

    fn remove(&self, id: &WatchId) {
        let JobFiles { log, record, .. } = self.files(id);
        let _ = std::fs::remove_file(record);
        let _ = std::fs::remove_file(log);
    }

    fn files(&self, id: &WatchId) -> JobFiles {
        JobFiles::of(&self.home, id)
    }
}
