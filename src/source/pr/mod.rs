//! A pull request: all that happens on it, or with a goal only whether it gets there.

mod goal;
mod news;
mod ready;
mod reviewed;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::goal::Goal;
use self::reviewed::Submitted;
use super::event_type::EventType::{self, *};
use super::github::ci_report::CheckReport;
use super::github::feed::Feed;
use super::github::selection::Selection;
use super::{Behaviour, Finding};
use crate::agent::caller::Caller;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::base::{quote, text};
use crate::github::ci::rules::Rules;
use crate::github::discussion::{Discussion, Ignored};
use crate::github::names::Login;
use crate::github::pace;
use crate::github::pull::{Approval, Pull, PullState};
use crate::github::state::{Activity, GitHubQuery, GitHubState, Reviews};
use crate::github::target::{Lookup, Target};
use crate::source::github::ci_report;
use crate::{Code, Error, Result};

pub const EVENTS: [EventType; 13] = [
    PrComment,
    PrReview,
    PrReviewComment,
    PrReviewReply,
    PrReviewResolved,
    PrCommit,
    PrStatus,
    PrDescription,
    PrConflict,
    PrDequeued,
    PrCi,
    CiFailed,
    CiVerdict,
];
const OF_DISCUSSION: [EventType; 5] =
    [PrComment, PrReview, PrReviewComment, PrReviewReply, PrReviewResolved];
/// GitHub's times are in whole seconds, so activity this fresh may have more behind it.
const TOO_FRESH: Period = Period::seconds(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pr {
    pub target: Target,
    pub state: Option<Goal>,
    /// For [`Goal::Reviewed`], the accounts that must each review, as they were typed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<String>,
    #[serde(default)]
    pub selection: Selection,
    #[serde(default)]
    pub ignored: Ignored,
    #[serde(default)]
    pub rules: Rules,
    #[serde(default)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// With the last that was known of a conflict on its head.
    pull: Option<Pull>,
    #[serde(rename = "talk")]
    discussion: Discussion,
    ci: Feed,
    /// Only kept for [`Goal::Reviewed`].
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    reviews: Vec<Submitted>,
    /// Since when all has been ready, but for GitHub's word that it can merge.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    held_since: Option<Time>,
    /// All activity until this time has been read. By GitHub's clock.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    read_up_to: Option<Time>,
    /// Looks are mostly conditional requests, so they can be frequent.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    is_probed: bool,
}

impl Pr {
    pub(super) fn diff(&mut self, github: &GitHubState, now: Time) -> Vec<Finding> {
        self.target = github.target.clone();
        let (Some(pull), Some(commit)) = (&github.pull, &github.commit) else { return Vec::new() };
        self.snapshot.ci.advance(github, commit, &self.judging().unwrap_or_default(), now);
        let last = self.snapshot.pull.take();
        let known = last.as_ref().filter(|last| last.head == pull.head);
        let has_conflict = pull.has_conflict.or(known.and_then(|last| last.has_conflict));
        self.snapshot.pull = Some(Pull { has_conflict, ..pull.clone() });

        let settled = github.clock.on_github(github.at) - TOO_FRESH;
        self.snapshot.read_up_to = pull.updated.map(|updated| updated.min(settled));
        self.snapshot.is_probed = github.can_probe_activity;

        let mut findings = match self.state {
            Some(goal) => Vec::from_iter(self.reach(goal, github, last.as_ref(), pull)),
            None => self.news(github, last.as_ref(), pull),
        };
        for finding in &mut findings {
            finding.sha.get_or_insert_with(|| pull.head.clone());
        }
        findings
    }

    /// The longest time between two full reads.
    fn heartbeat(&self) -> Period {
        match self.state {
            Some(_) if self.snapshot.held_since.is_some() => pace::EXPECTANT,
            Some(_) => pace::AWAITED,
            None => pace::HEARTBEAT,
        }
    }

    /// None if nothing turns on CI.
    fn judging(&self) -> Option<Rules> {
        match self.state {
            None => self.selection.rules(&self.rules),
            Some(goal) => (goal == Goal::Ready).then(|| self.rules.clone()),
        }
    }
}

impl Behaviour for Pr {
    fn name(&self) -> &'static str {
        "pr"
    }

    fn target(&self) -> String {
        self.target.to_string()
    }

    fn status(&self) -> String {
        let (Some(pull), Some(ci)) = (&self.snapshot.pull, &self.snapshot.ci.tracker) else {
            return String::new();
        };
        let state = match pull.state {
            PullState::Merged => "merged",
            PullState::Closed => "closed",
            PullState::Open if pull.is_queued => "in the merge queue",
            PullState::Open if pull.is_draft => "draft",
            PullState::Open => "open",
        };
        let approval = match pull.approval {
            _ if self.state == Some(Goal::Reviewed) => ", not reviewed",
            Approval::Approved => ", approved",
            Approval::ChangesRequested if pull.is_objection_outdated => ", awaiting a new review",
            Approval::ChangesRequested => ", changes requested",
            Approval::Pending if self.state.is_some() => ", not approved",
            Approval::Pending => "",
        };
        let conflict = if pull.has_conflict == Some(true) { ", conflicting" } else { "" };
        format!("{state}{approval}{conflict}; {}", ci_report::status(ci))
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let authors = self.ignored.authors.iter().map(|login| quote::word(login));
        text::present([
            ("target", Some(self.target())),
            ("waits until", self.state.map(|goal| goal.to_string())),
            ("by", text::list(self.by.iter().map(|login| quote::word(login)))),
            ("events", self.state.is_none().then(|| self.selection.describe())),
            ("ignores", text::list(authors.chain(self.ignored.bots.then(|| "all bots".into())))),
        ])
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        let Target { pr, commit, branch, tag, run, lookup, .. } = &self.target;
        let has_pull = pr.is_some() || matches!(lookup, Some(Lookup::Pull(_)));
        if !has_pull || commit.is_some() || branch.is_some() || tag.is_some() || run.is_some() {
            return Err(Error::new(Code::Usage, "name a pull request, and nothing else"));
        }
        if self.state.is_some() && !self.selection.events.is_empty() {
            return Err(Error::new(Code::Usage, "a watch for a state reports nothing else")
                .hint("leave out --events, or --state"));
        }
        if self.state.is_some() && self.ignored != Ignored::default() {
            return Err(Error::new(
                Code::Usage,
                "a pull request's state goes by everyone's reviews",
            )
            .hint("--ignore-author and --ignore-bots skip events, so use them with watch create pr and no --state"));
        }
        if !self.by.is_empty() && self.state != Some(Goal::Reviewed) {
            return Err(Error::new(Code::Usage, "--by names whose review to wait for")
                .hint("use it with --state reviewed"));
        }
        // An unset shell variable would otherwise wait for nobody, until the timeout.
        if self.by.iter().any(|login| Login::from(login).is_empty()) {
            return Err(Error::new(Code::Usage, "the login after --by is empty"));
        }
        self.selection.check(&EVENTS)?;
        self.target.prepare(&caller.env).and(self.rules.prepare(&caller.env))
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        let at_rest = if self.snapshot.is_probed { pace::LIVE } else { self.heartbeat() };
        let judged = self.snapshot.ci.tracker.as_ref().zip(self.judging());
        judged.map_or(at_rest, |(tracker, rules)| tracker.poll_interval(&rules).min(at_rest))
    }

    fn remarks(&self) -> Vec<String> {
        match self.state {
            None => self.snapshot.ci.remarks(&self.selection),
            Some(_) => self.snapshot.ci.tracker.iter().filter_map(ci_report::caveat).collect(),
        }
    }

    fn checks(&self) -> Vec<CheckReport> {
        self.snapshot.ci.tracker.iter().flat_map(|ci| ci_report::checks(&self.target, ci)).collect()
    }

    fn github_query(&self) -> Option<GitHubQuery<'_>> {
        let reviews = match self.state {
            Some(Goal::Merged | Goal::Approved) => Reviews::Decision,
            Some(Goal::Ready) => Reviews::Readiness,
            // A review from before the first look counts too.
            Some(Goal::Reviewed) => Reviews::Discussion(Some(&self.snapshot.discussion)),
            None if OF_DISCUSSION.iter().any(|&kind| self.selection.wants(kind)) => {
                Reviews::Discussion(self.snapshot.pull.as_ref().map(|_| &self.snapshot.discussion))
            }
            None => Reviews::None,
        };
        let ci = self.snapshot.ci.tracker.as_ref();
        Some(GitHubQuery {
            target: &self.target,
            ci,
            rules: self.judging(),
            reviews,
            branch_runs: None,
            activity: Some(Activity { read_up_to: self.snapshot.read_up_to }),
            heartbeat: self.heartbeat(),
        })
    }
}
