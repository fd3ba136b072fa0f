//! What really became of one watch's work, and so which events may be told of it.

use super::Kept;
use crate::base::environment::Environment;
use crate::base::id::{DelegationId, EventId, MessageId, SessionId, ThreadId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::time::Time;
use crate::event::Event;
use crate::source::event_type::EventType;
use crate::source::run_report::{FanReport, RunReport};

#[derive(Default)]
pub struct Truth {
    pub session: SessionId,
    pub work: Work,
    pub env: Kept,
    pub deadline: Time,
    /// The clock may have been set back since.
    pub has_passed_deadline: bool,
    /// Its creator was told so, or its work has begun.
    pub is_promised: bool,
    /// None until its command would exit with a watched code, or its job has exited.
    pub exit: Option<u8>,
    pub has_lost_its_process: bool,
    /// Its owner asked, and may not have had the answer.
    pub may_be_cancelled: bool,
    pub is_cancelled: bool,
    /// Its run may go on without it, since it expired, was cancelled or has no password.
    pub is_let_go: bool,
    /// When the latest look began, if this broker has had one.
    pub last_fetch: Option<Time>,
    pub failing_since: Option<Time>,
    pub was_called_blind: bool,
    /// A reboot left it dormant, and its session has been shown no notice since.
    pub is_dormancy_untold: bool,
    pub end: Option<EventId>,
}

#[derive(Default)]
pub enum Work {
    #[default]
    Command,
    Job(JobState),
    Group(Vec<WatchId>),
    /// One run, or a fan-out's members and then its judge.
    Runs {
        target: DelegationId,
        creator: Environment,
        runs: Vec<Run>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobState {
    Unclaimed,
    /// It was found unclaimed, so no keeper can claim it.
    GivenUp,
    Running,
    Exited,
    Stopped,
    Lost,
}

pub struct Run {
    pub thread: ThreadId,
    pub prompt: MessageId,
    pub is_judge: bool,
    pub state: RunState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunState {
    /// Its prompt may yet arrive.
    Unsent,
    /// Its prompt never will.
    Missed,
    /// Not even its thread was made.
    Refused,
    Running,
    Ended(Outcome),
    /// It stopped with no idle row to say why.
    Vanished,
}

impl Truth {
    pub fn job(&self) -> Option<JobState> {
        if let Work::Job(state) = self.work { Some(state) } else { None }
    }

    pub fn is_job_running(&self) -> bool {
        self.job() == Some(JobState::Running)
    }

    pub fn target(&self) -> Option<&DelegationId> {
        if let Work::Runs { target, .. } = &self.work { Some(target) } else { None }
    }

    pub fn runs(&self) -> &[Run] {
        if let Work::Runs { runs, .. } = &self.work { runs } else { &[] }
    }

    pub fn runs_mut(&mut self) -> &mut [Run] {
        if let Work::Runs { runs, .. } = &mut self.work { runs } else { &mut [] }
    }

    pub fn is_private_run_going(&self) -> bool {
        self.runs().iter().any(|run| run.state == RunState::Running) && self.session.is_private()
    }

    /// Moves every run that is in one state to another.
    pub fn move_runs(&mut self, from: RunState, to: RunState) {
        self.runs_mut().iter_mut().filter(|run| run.state == from).for_each(|run| run.state = to);
    }

    /// A service that takes a password stands for one on another machine, whose runs go on.
    pub(super) fn lose_processes(&mut self) {
        if self.is_job_running() {
            self.work = Work::Job(JobState::Lost);
        }
        if self.env.get().is_none() {
            self.move_runs(RunState::Running, RunState::Vanished);
        }
    }

    pub(super) fn has_cause_for(&self, event: &Event, may_be_dead: bool) -> bool {
        use EventType::*;
        let (is_command, is_unknown) = (
            matches!(self.work, Work::Command | Work::Group(_)),
            event.outcome == Some(Outcome::Unknown),
        );
        let members =
            event.detail.fan().into_iter().flat_map(|fan| &fan.runs).map(|member| &member.run);
        let mut reports = event.detail.run().into_iter().chain(members);
        if !reports.all(|report| report.outcome == Outcome::Unknown || self.bears_out(report)) {
            return false;
        }
        match (event.kind, event.outcome) {
            // A session that is taken for dead loses its watches, but not its jobs and runs.
            (WatchCancelled, _) if may_be_dead && is_command => true,
            (WatchCancelled, _) => self.may_be_cancelled || self.session.is_private(),
            (WatchBlind, _) => true,
            _ if self.is_cancelled => false,
            (WatchesDormant, _) => self.env.is_lost() && is_unknown,
            (WatchOrphaned, _) => self.has_lost_its_process,
            (WatchExpired, outcome) => {
                self.has_passed_deadline
                    && self.job().is_none()
                    && outcome != Some(Outcome::Succeeded)
            }
            (JobRunning, outcome) => self.has_passed_deadline && outcome.is_none(),
            (GroupSuccess, _) => {
                let succeeded = event.detail.members().iter();
                let succeeded = succeeded.filter(|end| end.outcome == Outcome::Succeeded);
                let succeeded: Vec<_> = succeeded.map(|end| &end.watch).collect();
                matches!(&self.work, Work::Group(ids) if ids.iter().all(|id| succeeded.contains(&id)))
            }
            (GroupFailure, outcome) => {
                outcome != Some(Outcome::Succeeded)
                    && event.detail.members().iter().any(|end| Some(end.outcome) == outcome)
            }
            (JobLost, _) => matches!(self.job(), Some(JobState::Lost | JobState::Stopped)),
            (RunSettled, outcome) => event
                .detail
                .run()
                .is_some_and(|it| self.bears_out(it) && outcome == Some(it.outcome)),
            (FanSettled, outcome) => event.detail.fan().is_some_and(|it| self.adds_up(it, outcome)),
            (_, Some(Outcome::Succeeded)) => self.exit == Some(0),
            (_, Some(Outcome::Failed)) => self.exit == Some(2),
            _ => false,
        }
    }

    fn bears_out(&self, report: &RunReport) -> bool {
        let Some(run) = self.runs().iter().find(|run| run.thread == report.thread) else {
            return false;
        };
        let is_true = match run.state {
            RunState::Unsent | RunState::Running => false,
            RunState::Ended(outcome) => report.outcome == outcome,
            RunState::Missed | RunState::Vanished => report.outcome == Outcome::Interrupted,
            // After a crash, all that is known is that there is no such thread.
            RunState::Refused => matches!(report.outcome, Outcome::Failed | Outcome::Unknown),
        };
        is_true && report.answer == run.answer()
    }

    /// It has every member, the judge if there was an answer to judge, and the worst outcome.
    fn adds_up(&self, report: &FanReport, outcome: Option<Outcome>) -> bool {
        let is_judged = self.runs().iter().any(|run| !run.is_judge && run.answer().is_some());
        let due = self.runs().iter().filter(|run| is_judged || !run.is_judge);
        let reports = || report.runs.iter().map(|member| &member.run);
        due.map(|run| &run.thread).eq(reports().map(|it| &it.thread))
            && reports().all(|it| self.bears_out(it))
            && outcome == reports().map(|it| it.outcome).min()
    }
}

impl Run {
    /// No other run's is the same.
    pub fn answer(&self) -> Option<String> {
        let has_answered = matches!(self.state, RunState::Ended(it) if it != Outcome::Interrupted);
        has_answered.then(|| self.prompt.to_string())
    }
}
