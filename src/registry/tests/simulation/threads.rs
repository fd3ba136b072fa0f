//! OpenCode's part: prompts that arrive or do not, runs that end, and what a look at them shows.

use super::ledger::RunState;
use super::runs::Post;
use super::world::{World, fault};
use crate::Result;
use crate::base::id::WatchId;
use crate::base::outcome::Outcome;
use crate::opencode::rows::{idle, said, user};
use crate::registry::FetchTask;
use crate::source::fan::{Fan, Progress};
use crate::source::run::{Activity, Run, RunReading};

impl World {
    /// Decides what became of each prompt but a judge's, and returns the states of their runs.
    pub fn land_prompts(&mut self, id: &WatchId, may_lack_thread: bool) -> Vec<RunState> {
        let mut states = Vec::new();
        for place in 0..self.ledger.watches[id].runs().iter().filter(|it| !it.is_judge).count() {
            let landed = match self.one_in(4) {
                true if may_lack_thread && self.random.bool() => RunState::Refused,
                true => RunState::Missed,
                false => RunState::Running,
            };
            let truth = self.ledger.truth(id);
            let state = &mut truth.runs_mut()[place].state;
            if *state == RunState::Unsent {
                *state = landed;
            }
            states.push(*state);
            truth.is_promised |= !matches!(states[place], RunState::Missed | RunState::Refused);
        }
        states
    }

    /// The broker died as it posted.
    pub fn cut_post_short(&mut self, id: &WatchId, post: &Post) {
        if post.is_sent {
            self.land_prompts(id, self.ledger.watches[id].runs().len() > 1);
        } else {
            self.ledger.truth(id).move_runs(RunState::Unsent, RunState::Missed);
        }
    }

    /// Some of them end, which they may do before the answer to their post is back.
    pub fn advance_runs(&mut self, id: &WatchId) {
        use Outcome::{Failed, Interrupted, Succeeded};
        use RunState::{Ended, Running, Vanished};
        if self.flight.posts.contains_key(id) {
            self.land_prompts(id, self.ledger.watches[id].runs().len() > 1);
        }
        let ends =
            [Ended(Succeeded), Ended(Succeeded), Ended(Failed), Ended(Interrupted), Vanished];
        for run in self.ledger.truth(id).runs_mut().iter_mut().filter(|it| it.state == Running) {
            if self.random.u8(..4) > 0 {
                run.state = self.random.choice(ends).unwrap();
            }
        }
    }

    /// The runs of others come before it and after it, and end otherwise.
    pub fn fetch_run(&self, id: &WatchId, run: &Run) -> RunReading {
        let run = self.ledger.watches[id].runs().iter().find(|it| it.thread == run.thread).unwrap();
        let other =
            if run.state == RunState::Ended(Outcome::Failed) { "succeeded" } else { "failed" };
        let mut rows = vec![idle(other)];
        match run.state {
            RunState::Refused => return RunReading::Deleted,
            // The broker does not read the rows of a thread that is at work.
            RunState::Running => rows.clear(),
            RunState::Unsent | RunState::Missed => {}
            RunState::Vanished => rows.push(user(run.prompt.as_str())),
            RunState::Ended(outcome) => {
                rows.push(user(run.prompt.as_str()));
                rows.extend(run.answer().as_deref().map(said));
                rows.extend([idle(&outcome.to_string()), user("msg_later"), idle(other)]);
            }
        }
        rows.reverse();
        let activity = if rows.is_empty() { Activity::Running } else { Activity::Quiet };
        RunReading::Seen { activity, rows, asks: Some(Vec::new()) }
    }

    /// As in the broker, this starts a judge that is due, unless its prompt has arrived before.
    pub fn fetch_fan(&mut self, id: &WatchId, fan: &Fan) -> Result<Progress> {
        if fan.judge_due().is_none() {
            return Ok(Progress::Runs(fan.working().map(|it| self.fetch_run(id, it)).collect()));
        }
        let (is_refused, is_in_doubt) = (self.one_in(8), self.one_in(4));
        let (judge, members) = self.ledger.truth(id).runs_mut().split_last_mut().unwrap();
        let is_over = |state| !matches!(state, RunState::Unsent | RunState::Running);
        assert!(members.iter().all(|it| is_over(it.state)), "{id} is judged too early");
        if judge.state == RunState::Unsent {
            judge.state = if is_refused { RunState::Refused } else { RunState::Running };
        }
        match judge.state {
            _ if is_in_doubt => Err(fault()),
            RunState::Refused => Ok(Progress::JudgeRefused(fault())),
            _ => Ok(Progress::JudgeSent),
        }
    }

    pub fn interrupt(&mut self, task: &FetchTask) {
        self.check_environment(task);
        let (fails, truth) = (self.one_in(4), self.ledger.truth(&task.watch));
        assert!(truth.session.is_private(), "{} was interrupted unasked", task.watch);
        if !fails {
            truth.move_runs(RunState::Running, RunState::Ended(Outcome::Interrupted));
        }
    }

    /// A private run is interrupted when its owner goes, unless its watch is over or dormant.
    pub fn note_runs_let_go(&mut self) {
        for (id, truth) in self.ledger.watches.iter_mut().filter(|(_, it)| it.target().is_some()) {
            // One whose last look hangs can expire and be removed in the same step.
            let hangs = self.now >= truth.deadline && self.flight.fetches.contains_key(id);
            let is_over = self.registry.store.watch(id).map_or(hangs, |watch| !watch.is_live());
            truth.is_let_go |= is_over || truth.env.is_lost();
        }
    }

    /// After a look that got through. Only a thread that is doing nothing may outlast its watch.
    pub fn check_runs_in_sight_do_not_expire(&self, id: &WatchId) {
        let runs = self.ledger.watches[id].runs();
        let is_quiet =
            runs.iter().any(|it| matches!(it.state, RunState::Missed | RunState::Vanished));
        assert!(
            runs.is_empty() || is_quiet || !self.has_expired(id),
            "{id} expired in plain sight"
        );
    }
}
