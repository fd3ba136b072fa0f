//! Jobs: the command that starts one, and the record that its keeper claims.

use super::super::period;
use super::ledger::{JobState, Work};
use super::world::{World, pick};
use crate::base::id::WatchId;
use crate::source::Reading;
use crate::source::job::{self, End, Ending, JobReading, Stage};

/// A command that was told to start a job.
#[derive(Clone, Copy, PartialEq)]
pub enum Starter {
    Starting,
    /// Its keeper has claimed the job or failed to, and it has yet to tell the broker.
    Reporting,
    /// It was killed, and the keeper that it started has yet to claim the job.
    Gone,
}

impl World {
    pub fn register_job(&mut self) -> Option<()> {
        let job = job::Spec { words: ["x"].into_iter().collect(), ..job::Spec::default() };
        let (client, draft) = self.admit(job.into(), Work::Job(JobState::Unclaimed))?;
        let id = draft.watch.id.clone();
        self.flight.starts.insert(id.clone(), client);
        match self.transact(|it| it.register_work(client, draft))? {
            Ok(_) => drop(self.starters.insert(id, Starter::Starting)),
            Err(_) => drop(self.flight.starts.remove(&id)),
        }
        Some(())
    }

    pub fn go_on_starting(&mut self) -> Option<()> {
        let id = pick(&mut self.random, &self.starters)?;
        match self.starters.remove(&id)? {
            Starter::Gone => self.claim(&id),
            starter if self.one_in(8) => {
                if starter == Starter::Starting && self.random.bool() {
                    self.starters.insert(id.clone(), Starter::Gone);
                }
                let client = self.flight.starts.remove(&id)?;
                self.step(|it| it.disconnect(client))?;
            }
            Starter::Starting => {
                if !self.one_in(10) {
                    self.claim(&id);
                }
                self.starters.insert(id, Starter::Reporting);
            }
            // It may be telling a later broker.
            Starter::Reporting => {
                self.flight.starts.remove(&id);
                let first = self.may_fail(&id).map(|()| self.fetch_job(&id));
                let _ = self.step(|it| it.work_started(&id, first))?;
            }
        }
        Some(())
    }

    /// From here on its end is owed, whatever becomes of the command that started it.
    fn claim(&mut self, id: &WatchId) {
        let truth = self.ledger.truth(id);
        if truth.job() != Some(JobState::GivenUp) {
            assert_eq!(truth.job(), Some(JobState::Unclaimed), "{id} starts twice");
            (truth.work, truth.is_promised) = (Work::Job(JobState::Running), true);
            self.check_every_job_has_a_watch();
        }
    }

    pub fn fetch_job(&mut self, id: &WatchId) -> Reading {
        let (at, truth) = (self.now, self.ledger.truth(id));
        let ended = |how| Stage::Ended(End { how, took: period("1s"), at });
        let stage = match truth.job().unwrap() {
            JobState::Unclaimed | JobState::GivenUp => {
                truth.work = Work::Job(JobState::GivenUp);
                Stage::NeverStarted
            }
            JobState::Running => Stage::Running,
            JobState::Exited => ended(Ending::ExitCode(truth.exit.unwrap())),
            JobState::Stopped => ended(Ending::Stopped),
            JobState::Lost => Stage::Lost,
        };
        Reading::Job(JobReading { log: "log".into(), stage })
    }

    pub fn stop_job(&mut self, id: &WatchId) {
        let truth = self.ledger.truth(id);
        truth.work = Work::Job(match truth.job().unwrap() {
            JobState::Unclaimed => JobState::GivenUp,
            JobState::Running => {
                let has_cause = truth.may_be_cancelled || truth.has_lost_its_process;
                assert!(has_cause || truth.session.is_private(), "{id} was stopped unasked");
                JobState::Stopped
            }
            over => over,
        });
    }
}
