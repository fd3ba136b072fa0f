//! Jobs, from the broker's side: making room for one, reading what its keeper leaves, and clearing
//! up.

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
use thatch_core::source::job::{Job, JobReading, KEEP_LOG, Stage};
use thatch_core::{Code, Error, Result};
use tokio::sync::{Notify, oneshot};

pub use self::files::{JobFiles, Keeper};
pub use self::keeper::keep_job;
pub use self::output::keep_log;
use self::record::State;
use crate::system::home::{Home, append_privately, make_private_dir};
use crate::system::process::other;
use crate::{now, off_thread};

const BETWEEN_SWEEPS: Period = Period::hours(1);
const STOP_RETRY: Period = Period::millis(250);

pub struct Jobs {
    home: Home,
    started: Notify,
}

impl Jobs {
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone(), started: Notify::new() }
    }

    /// Makes the log, and the record that a keeper has to claim.
    pub fn prepare(&self, id: &WatchId) -> Result<()> {
        make_private_dir(&self.home.jobs())?;
        self.started.notify_one();
        let JobFiles { log, record, .. } = &self.files(id);
        append_privately(log).and_then(|_| record::create(record)).map_err(files::cannot_start)
    }

    /// Starts it for a caller that cannot, such as a script on the socket.
    pub async fn start(&self, id: &WatchId, job: Job, env: Arc<Environment>) -> Result<()> {
        let (files, env) = (self.files(id), Arc::unwrap_or_clone(env));
        let mut keeper =
            off_thread(move || files.start(job, env, Stdio::null(), false)).await?.process;
        tokio::task::spawn_local(async move {
            other::end_of(&other::with_id(keeper.id())).await;
            off_thread(move || keeper.wait()).await
        });
        Ok(())
    }

    pub fn look(&self, id: &WatchId) -> Result<JobReading> {
        let files = self.files(id);
        let unreadable =
            |cause| Error::new(Code::CannotRun, format!("cannot see the job: {cause}"));
        let stage = match files.state().map_err(unreadable)? {
            State::Kept(_) => Stage::Running,
            State::Ended(end) => Stage::Ended(end),
            State::Unkept(_) => Stage::Unkept,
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

    /// Returns once there is no keeper, or no telling.
    pub async fn end_of(&self, id: &WatchId) {
        let files = self.files(id);
        match files.state() {
            Ok(State::Kept(Some(keeper))) if other::is_surely_running(&keeper).unwrap_or(false) => {
                other::end_of(&keeper).await;
            }
            // It is in another pid namespace. The runtime would wait for a thread of its own.
            Ok(State::Kept(_)) => {
                let (released, release) = oneshot::channel();
                let wait = move || drop(released.send(record::await_release(&files.record)));
                let _ = std::thread::Builder::new().spawn(wait);
                let _ = release.await;
            }
            _ => {}
        }
    }

    /// Returns once its keeper has been told. With no descriptor to spare, it keeps trying.
    pub async fn ask_to_stop(&self, id: &WatchId) {
        while !self.files(id).ask_to_stop().unwrap_or(false) {
            tokio::time::sleep(STOP_RETRY.into()).await;
        }
    }

    /// Returns once the job has ended.
    pub async fn stop(&self, id: &WatchId) -> Result<()> {
        let files = self.files(id);
        off_thread(move || files.stop()).await
    }

    /// Deletes old logs for as long as there are any. Those of a watch that `is_known` stay.
    pub async fn sweep(&self, is_known: impl Fn(&WatchId) -> bool) {
        loop {
            let files = std::fs::read_dir(self.home.jobs()).into_iter().flatten().flatten();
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
        let written = |path: &Path| Some(Time::from(path.metadata().ok()?.modified().ok()?));
        let files = self.files(id);
        let last = written(&files.log).max(written(&files.record)).unwrap_or_default();
        now().since(last) > KEEP_LOG && !matches!(files.state(), Ok(State::Kept(_)) | Err(_))
    }

    fn remove(&self, id: &WatchId) {
        let JobFiles { log, record, .. } = self.files(id);
        let _ = [record, log].map(std::fs::remove_file);
    }

    fn files(&self, id: &WatchId) -> JobFiles {
        JobFiles::of(&self.home, id)
    }
}
