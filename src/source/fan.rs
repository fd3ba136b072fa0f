//! A fan-out: one brief given to several models, as one watch with one report. A further model, the
//! judge, may then rank their answers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::judge::judge_brief;
use super::needs::{Needs, Variables};
use super::run::{Run, RunReading};
use super::run_report::{FanReport, MemberReport, RunReport};
use super::work::{Delegated, Work};
use super::{Behaviour, Detail, Finding};
use crate::Error;
use crate::base::id::{FanId, ThreadId};
use crate::base::outcome::Outcome;
use crate::base::time::{Period, Time};
use crate::opencode::changes::Inspection;
use crate::opencode::model::ModelChoice;
use crate::opencode::thread::{NewThread, Worktree};

/// The `fan` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fan {
    pub id: FanId,
    pub title: String,
    /// One for each model, in the caller's order. There is at least one.
    pub members: Vec<Member>,
    pub judge: Option<Judge>,
    /// The last fetch failed.
    #[serde(skip)]
    pub(crate) is_unreachable: bool,
    /// The last fetch asked git and not OpenCode, so an event that brought it on is still unread.
    #[serde(skip)]
    pub(crate) is_behind: bool,
}

/// One model's run in a fan-out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub model: ModelChoice,
    pub worktree: Option<Worktree>,
    pub run: Run,
    /// The run's report, once it has ended.
    pub report: Option<Arc<RunReport>>,
    /// What git saw in its worktree after that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inspection: Option<Arc<Inspection>>,
    /// As much of its patch as the judge is shown, if there is a judge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Arc<str>>,
}

/// The run that ranks the answers. Its ids are chosen in advance, so that it is started once
/// however often that is tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    pub member: Member,
    pub thread: NewThread,
    /// What the members were asked.
    pub brief: Arc<str>,
    pub is_sent: bool,
}

/// What one fetch saw, or did.
#[derive(Debug)]
pub enum Progress {
    /// One reading for each of [`Fan::working`].
    Runs(Vec<RunReading>),
    /// For each of [`Fan::to_inspect`], what git saw, and the patch for the judge.
    Inspected(Vec<(Inspection, Option<String>)>),
    JudgeSent,
    JudgeRefused(Error),
}

impl Member {
    pub(crate) fn new(model: ModelChoice, worktree: Option<Worktree>, run: Run) -> Self {
        Self { model, worktree, run, report: None, inspection: None, patch: None }
    }

    /// Whether git is asked about its work. That is not so in a fan-out that version 0.1.0 started,
    /// which kept no environment to run git in.
    fn is_inspected(&self) -> bool {
        self.worktree.as_ref().is_some_and(|worktree| worktree.base.is_some())
    }

    fn awaits_inspection(&self) -> bool {
        self.is_inspected() && self.report.is_some() && self.inspection.is_none()
    }

    /// Records that the member could not be started. Its worktree has been removed again.
    pub(crate) fn fail(&mut self, error: &Error) {
        let error = Some(format!("it did not start: {error}"));
        self.report = Some(Arc::new(RunReport { error, ..self.run.empty_report(Outcome::Failed) }));
        self.worktree = None;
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
        let inspection = self.inspection.as_deref().cloned().unwrap_or_default();
        MemberReport { run, fan, model, variant, branch, worktree, judge: is_judge, inspection }
    }
}

impl Fan {
    /// Lists the runs that are under way.
    pub fn working(&self) -> impl Iterator<Item = &Run> {
        let judge = self.judge.iter().filter(|judge| judge.is_sent).map(|judge| &judge.member);
        self.members
            .iter()
            .chain(judge)
            .filter(|member| member.report.is_none())
            .map(|member| &member.run)
    }

    /// Returns the judge and what to ask it, once its turn has come.
    pub fn judge_due(&self) -> Option<(&Judge, String)> {
        let judge = self.judge.as_ref().filter(|_| self.is_judge_due())?;
        Some((judge, judge_brief(&judge.brief, &self.members)))
    }

    /// Lists the worktrees of the members that have ended, and that git has yet to be asked about.
    pub fn to_inspect(&self) -> impl Iterator<Item = &Worktree> {
        let members = self.members.iter().filter(|member| member.awaits_inspection());
        members.filter_map(|member| member.worktree.as_ref())
    }

    /// Whether the next fetch has something to do that waits for no run.
    fn has_step_due(&self) -> bool {
        self.to_inspect().next().is_some() || self.is_judge_due()
    }

    fn everyone(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(self.judge.iter().map(|judge| &judge.member))
    }

    fn is_judge_due(&self) -> bool {
        let has_result = |member: &Member| {
            member.report.as_ref().is_some_and(|report| report.answer.is_some())
                || member.inspection.as_deref().is_some_and(Inspection::has_changes)
        };
        self.judge.as_ref().is_some_and(|judge| !judge.is_sent && judge.member.report.is_none())
            && self.working().next().is_none()
            && self.to_inspect().next().is_none()
            && self.members.iter().any(has_result)
    }

    /// Lists the members that have no report yet, and then the judge.
    fn unfinished_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        let judge = self.judge.iter_mut().map(|judge| &mut judge.member);
        self.members.iter_mut().chain(judge).filter(|member| member.report.is_none())
    }

    /// Merges the members' reports. A run that has not ended gets the outcome `if_unfinished`.
    fn report(&self, if_unfinished: Outcome) -> FanReport {
        let mut runs: Vec<_> = self
            .members
            .iter()
            .map(|member| member.report(self.id, false, if_unfinished))
            .collect();
        let mut skipped_judge = None;
        if let Some(Judge { member, is_sent, .. }) = &self.judge {
            if *is_sent || member.report.is_some() {
                runs.push(member.report(self.id, true, if_unfinished));
            } else {
                skipped_judge = Some(member.model.to_string());
            }
        }
        FanReport { id: self.id, title: self.title.clone(), runs, skipped_judge }
    }
}

impl Behaviour for Fan {
    type Reading = Progress;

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

    fn needs(&self) -> Needs<'_> {
        let needs = self.members.first().map(|member| member.run.needs()).unwrap_or_default();
        match needs.variables {
            Variables::None if self.members.iter().any(Member::is_inspected) => {
                Needs { variables: Variables::Git, ..needs }
            }
            _ => needs,
        }
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let line = |member: &Member| format!("{} {}", member.run.thread, member.model);
        let judge = self.judge.iter().map(|judge| ("judge", line(&judge.member)));
        self.members.iter().map(|member| ("member", line(member))).chain(judge).collect()
    }

    fn diff(&mut self, progress: Progress, now: Time) -> Vec<Finding> {
        self.is_unreachable = false;
        self.is_behind = false;
        let mut findings = Vec::new();
        match (progress, &mut self.judge) {
            (Progress::Runs(readings), _) => {
                for (member, reading) in self.unfinished_mut().zip(readings) {
                    for finding in member.run.diff(reading, now) {
                        match finding.detail {
                            Detail::Run(report) if finding.ends_watch => {
                                member.report = Some(report)
                            }
                            _ => findings.push(finding),
                        }
                    }
                }
            }
            (Progress::Inspected(results), _) => {
                let members = self.members.iter_mut().filter(|member| member.awaits_inspection());
                for (member, (inspection, patch)) in members.zip(results) {
                    member.inspection = Some(Arc::new(inspection));
                    member.patch = patch.map(Arc::from);
                }
                self.is_behind = true;
            }
            (Progress::JudgeSent, Some(judge)) => judge.is_sent = true,
            (Progress::JudgeRefused(error), Some(judge)) => judge.member.fail(&error),
            (_, None) => {}
        }
        if self.working().next().is_none() && !self.has_step_due() {
            let report = self.report(Outcome::Unknown);
            let outcome = report.outcome();
            let summary = format!("the fan-out settled: {outcome}");
            let end = Finding::end(EventType::FanSettled, summary, outcome);
            findings.push(end.with_detail(Detail::Fan(Arc::new(report))));
        }
        findings
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        let backstop = self.everyone().map(|member| member.run.backstop).min().unwrap_or_default();
        if (self.has_step_due() || self.is_behind) && !self.is_unreachable {
            Period::ZERO
        } else {
            backstop
        }
    }

    fn announces_changes(&self) -> bool {
        true
    }
}

impl Work for Fan {
    fn is_running(&self) -> bool {
        self.has_step_due() || self.working().any(Run::is_running)
    }

    fn is_bound_to_watch(&self) -> bool {
        false
    }

    fn cut_short(&self, end: Finding, outcome: Outcome) -> Finding {
        let report = self.report(outcome);
        let outcome = Some(outcome.min(report.outcome()));
        Finding { outcome, detail: Detail::Fan(Arc::new(report)), ..end }
    }
}

impl Delegated for Fan {
    fn runs(&self) -> Vec<&Run> {
        self.everyone().map(|member| &member.run).collect()
    }

    fn unfinished_runs(&self) -> Vec<&Run> {
        self.everyone().filter(|member| member.report.is_none()).map(|member| &member.run).collect()
    }

    fn forget_asks(&mut self) {
        for member in self.unfinished_mut() {
            member.run.forget_asks();
        }
    }

    fn on_failed_fetch(&mut self) {
        self.is_unreachable = true;
        for member in self.unfinished_mut() {
            member.run.on_failed_fetch();
        }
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
