//! One brief on several models, as one watch with one report, and perhaps a judge after them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::judge::judge_brief;
use super::run::{Run, RunReading};
use super::run_report::{FanReport, MemberReport, RunReport};
use super::{Behaviour, Finding};
use crate::agent::caller::Caller;
use crate::base::id::{FanId, ThreadId};
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::opencode::model::Choice;
use crate::opencode::thread::{NewThread, Worktree};
use crate::{Code, Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fan {
    pub id: FanId,
    pub title: String,
    /// In the caller's order, and never none.
    pub members: Vec<Member>,
    pub judge: Option<Judge>,
    #[serde(skip)]
    pub(crate) is_out_of_sight: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub model: Choice,
    pub worktree: Option<Worktree>,
    pub run: Run,
    /// Set once it has ended.
    pub report: Option<Arc<RunReport>>,
}

/// Its ids are chosen in advance, so that it is started once however often that is tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    pub member: Member,
    pub thread: NewThread,
    /// What the members were asked.
    pub brief: Arc<str>,
    pub is_sent: bool,
}

#[derive(Debug)]
pub enum Progress {
    /// One for each of [`Fan::working`].
    Looks(Vec<RunReading>),
    JudgeSent,
    JudgeRefused(Error),
}

impl Member {
    pub(crate) fn fail(&mut self, error: &Error) {
        let error = Some(format!("it did not start: {error}"));
        self.report = Some(Arc::new(RunReport { error, ..self.run.empty_report(Outcome::Failed) }));
    }

    pub(crate) fn view(&self) -> MemberView {
        MemberView {
            thread: self.run.thread.clone(),
            model: self.model.to_string(),
            variant: self.model.variant(),
            branch: self.worktree.as_ref().map(|worktree| worktree.branch.clone()),
            worktree: self.worktree.as_ref().map(|worktree| worktree.dir.clone()),
            error: self.report.as_ref().and_then(|report| report.error.clone()),
        }
    }

    fn report(&self, fan: FanId, is_judge: bool, if_unfinished: Outcome) -> MemberReport {
        let MemberView { model, variant, branch, worktree, .. } = self.view();
        let run =
            self.report.as_deref().cloned().unwrap_or_else(|| self.run.empty_report(if_unfinished));
        MemberReport { run, fan, model, variant, branch, worktree, judge: is_judge }
    }
}

impl Fan {
    /// The runs that are under way.
    pub fn working(&self) -> impl Iterator<Item = &Run> {
        let judge = self.judge.iter().filter(|judge| judge.is_sent).map(|judge| &judge.member);
        self.members
            .iter()
            .chain(judge)
            .filter(|member| member.report.is_none())
            .map(|member| &member.run)
    }

    /// The judge and what to ask it, once its turn has come.
    pub fn judge_due(&self) -> Option<(&Judge, String)> {
        let judge = self.judge.as_ref().filter(|_| self.is_judge_due())?;
        let answers = self
            .members
            .iter()
            .filter_map(|member| Some((&member.model, member.report.as_deref()?)));
        Some((judge, judge_brief(&judge.brief, answers)))
    }

    pub(crate) fn everyone(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(self.judge.iter().map(|judge| &judge.member))
    }

    pub(super) fn diff(&mut self, progress: Progress, now: Time) -> Vec<Finding> {
        self.is_out_of_sight = false;
        let mut findings = Vec::new();
        match (progress, &mut self.judge) {
            (Progress::Looks(looks), _) => {
                for (member, look) in self.unfinished_mut().zip(looks) {
                    for finding in member.run.diff(look, now) {
                        match finding.ends_watch {
                            true => member.report = finding.run,
                            false => findings.push(finding),
                        }
                    }
                }
            }
            (Progress::JudgeSent, Some(judge)) => judge.is_sent = true,
            (Progress::JudgeRefused(error), Some(judge)) => judge.member.fail(&error),
            (_, None) => {}
        }
        if self.working().next().is_none() && !self.is_judge_due() {
            findings.push(self.end(EventType::FanSettled, None, Outcome::Unknown));
        }
        findings
    }

    fn is_judge_due(&self) -> bool {
        let has_answered =
            |member: &Member| member.report.as_ref().is_some_and(|report| report.answer.is_some());
        self.judge.as_ref().is_some_and(|judge| !judge.is_sent && judge.member.report.is_none())
            && self.working().next().is_none()
            && self.members.iter().any(has_answered)
    }

    /// The judge comes last.
    fn unfinished_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        let judge = self.judge.iter_mut().map(|judge| &mut judge.member);
        self.members.iter_mut().chain(judge).filter(|member| member.report.is_none())
    }

    fn end(&self, kind: EventType, summary: Option<String>, if_unfinished: Outcome) -> Finding {
        let has_run = |judge: &&Judge| judge.is_sent || judge.member.report.is_some();
        let judge = self.judge.iter().filter(has_run).map(|judge| (&judge.member, true));
        let runs = self.members.iter().map(|member| (member, false)).chain(judge);
        let report = FanReport {
            id: self.id,
            title: self.title.clone(),
            runs: runs
                .map(|(member, is_judge)| member.report(self.id, is_judge, if_unfinished))
                .collect(),
            skipped_judge: self
                .judge
                .as_ref()
                .filter(|judge| !has_run(judge))
                .map(|judge| judge.member.model.to_string()),
        };
        let cut_short = summary.is_some().then_some(if_unfinished);
        let outcomes = report.runs.iter().map(|member| member.run.outcome).chain(cut_short);
        let outcome = outcomes.min().unwrap_or(Outcome::Unknown);
        let summary = summary.unwrap_or_else(|| format!("the fan-out settled: {outcome}"));
        Finding { fan: Some(Arc::new(report)), ..Finding::last(kind, summary, outcome) }
    }
}

impl Behaviour for Fan {
    fn name(&self) -> &'static str {
        "fan"
    }

    fn target(&self) -> String {
        format!("{} {}", self.id, self.title)
    }

    fn status(&self) -> String {
        let settled = self.members.iter().filter(|member| member.report.is_some()).count();
        let more = match &self.judge {
            _ if self.is_blocked() => "; needs an answer",
            Some(judge) if judge.is_sent => "; being judged",
            _ => "",
        };
        format!("{settled} of {} settled{more}", self.members.len())
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let line = |member: &Member| format!("{} {}", member.run.thread, member.model);
        let judge = self.judge.iter().map(|judge| ("judge", line(&judge.member)));
        self.members.iter().map(|member| ("member", line(member))).chain(judge).collect()
    }

    fn prepare(&mut self, _: &Caller, _: &Settings) -> Result<()> {
        Err(Error::new(Code::Usage, "a fan-out is watched by making it").hint("use oc_fanout"))
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        let backstop = self.everyone().map(|member| member.run.backstop).min().unwrap_or_default();
        if self.is_judge_due() && !self.is_out_of_sight { Period::ZERO } else { backstop }
    }

    fn runs(&self) -> Vec<&Run> {
        self.everyone().map(|member| &member.run).collect()
    }

    fn unfinished_runs(&self) -> Vec<&Run> {
        self.everyone().filter(|member| member.report.is_none()).map(|member| &member.run).collect()
    }

    fn unresolved(&self, kind: EventType, summary: String, outcome: Outcome) -> Finding {
        self.end(kind, Some(summary), outcome)
    }

    fn is_pushed(&self) -> bool {
        true
    }

    fn is_working(&self) -> bool {
        self.is_judge_due() || self.working().any(Run::is_working)
    }

    fn is_blocked(&self) -> bool {
        self.working().any(Run::is_blocked)
    }

    fn forget_block(&mut self) {
        self.unfinished_mut().for_each(|member| member.run.forget_block());
    }

    fn on_failed_look(&mut self) {
        self.is_out_of_sight = true;
        self.unfinished_mut().for_each(|member| member.run.on_failed_look());
    }
}

/// A member as the reply to `oc fanout` shows it.
#[derive(Debug, Serialize, Deserialize)]
pub struct MemberView {
    pub thread: ThreadId,
    pub model: String,
    pub variant: Option<String>,
    pub branch: Option<String>,
    pub worktree: Option<String>,
    /// Why it did not start.
    pub error: Option<String>,
}
