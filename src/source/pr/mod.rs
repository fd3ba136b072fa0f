//! A pull request: all that happens on it, or with a goal only whether it gets there.

mod goal;
mod news;
mod posts;
mod present;
mod ready;
mod repeat;
mod reviewed;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::goal::Goal;
use self::reviewed::Submitted;
use super::behaviour::DEFAULT_TTL;
use super::event_type::EventType::{self, *};
use super::github::ci_events::CiEvents;
use super::github::selection::Selection;
use super::github::{self, OnGitHub, absence, ci_report};
use super::needs::Needs;
use super::{Behaviour, Detail, Finding, PresentState};
use crate::agent::caller::Caller;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};
use crate::base::{quote, text};
use crate::github::ci::rules::Rules;
use crate::github::discussion::{Discussion, Ignored};
use crate::github::names::Login;
use crate::github::pace;
use crate::github::pull::{Approval, Pull, PullState};
use crate::github::state::{Activity, Changes, GitHubQuery, GitHubReading, GitHubState, Reviews};
use crate::github::target::{Lookup, Target};
use crate::{Code, Error, Result};

/// The events that `--events` can choose from.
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
/// How long a watch of all that happens lasts. Reviews take days.
const STANDING_TTL: Period = Period::hours(7 * 24);

/// The pull request to watch, and which of its events or states to report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub target: Target,
    /// The state to wait for. With none, every selected event is reported.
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
}

/// The `pr` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pr {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(default)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The pull request as last read, with the last that was known of a conflict on its head.
    pull: Option<Pull>,
    #[serde(rename = "talk")]
    discussion: Discussion,
    ci: CiEvents,
    /// The reviews that count for [`Goal::Reviewed`]. No other watch keeps them.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    reviews: Vec<Submitted>,
    /// Since when it has been approved and green while GitHub does not say that it can merge.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    held_since: Option<Time>,
    /// All activity until this time, by GitHub's clock, has been read.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    read_up_to: Option<Time>,
    /// Most fetches are conditional requests, which cost no quota and so can be frequent.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    is_probed: bool,
    /// How many review threads are unresolved.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    open_threads: usize,
}

impl Pr {
    /// Updates the snapshot from what GitHub shows, and returns what has happened.
    fn advance(&mut self, github: &GitHubState, now: Time) -> Vec<Finding> {
        let has_arrived = self.spec.target.awaited().is_some();
        self.spec.target = github.target.clone();
        let (Some(pull), Some(commit)) = (&github.pull, &github.commit) else { return Vec::new() };
        let rules = self.ci_rules().unwrap_or_default();
        self.snapshot.ci.advance(github, commit, &rules, has_arrived, now);
        let as_opened = || Pull { has_conflict: None, ejection: None, ..pull.clone() };
        let last = self.snapshot.pull.take().or_else(|| has_arrived.then(as_opened));
        let known = last.as_ref().filter(|last| last.head == pull.head);
        let has_conflict = pull.has_conflict.or(known.and_then(|last| last.has_conflict));
        self.snapshot.pull = Some(Pull { has_conflict, ..pull.clone() });
        self.snapshot.open_threads = github.discussion.open_threads.len();
        self.snapshot.is_probed = github.can_probe_activity;

        let mut findings = match self.spec.state {
            Some(goal) => Vec::from_iter(self.reach(goal, github, last.as_ref(), pull)),
            None => self.news(github, last.as_ref(), pull, has_arrived),
        };
        let settled = github.clock.on_github(github.at) - TOO_FRESH;
        self.snapshot.read_up_to = pull.updated.map(|updated| updated.min(settled));
        for finding in &mut findings {
            if finding.detail == Detail::None {
                finding.detail = Detail::commit(&pull.head);
            }
        }
        findings
    }

    /// Returns the longest time between two full reads.
    fn full_read_interval(&self) -> Period {
        match self.spec.state {
            Some(_) if self.snapshot.held_since.is_some() => pace::SETTLING_INTERVAL,
            Some(_) => pace::WAITING_INTERVAL,
            None => pace::FULL_READ_INTERVAL,
        }
    }

    /// Returns the rules by which CI is judged, unless nothing depends on CI.
    fn ci_rules(&self) -> Option<Rules> {
        match self.spec.state {
            None => self.spec.selection.rules(&self.spec.rules),
            Some(goal) => (goal == Goal::Ready).then(|| self.spec.rules.clone()),
        }
    }
}

impl Behaviour for Pr {
    type Reading = GitHubReading;

    fn target(&self) -> String {
        self.spec.target.to_string()
    }

    fn status(&self) -> String {
        let (Some(pull), Some(ci)) = (&self.snapshot.pull, &self.snapshot.ci.tracker) else {
            return absence::status(&self.spec.target).unwrap_or_default();
        };
        let state = match pull.state {
            PullState::Merged => "merged",
            PullState::Closed => "closed",
            PullState::Open if pull.is_queued => "in the merge queue",
            PullState::Open if pull.is_draft => "draft",
            PullState::Open => "open",
        };
        let approval = match pull.approval {
            _ if self.spec.state == Some(Goal::Reviewed) => ", not reviewed",
            Approval::Approved => ", approved",
            Approval::ChangesRequested if pull.is_change_request_outdated => {
                ", awaiting a new review"
            }
            Approval::ChangesRequested => ", changes requested",
            Approval::Pending if self.spec.state.is_some() => ", not approved",
            Approval::Pending => "",
        };
        let conflict = if pull.has_conflict == Some(true) { ", conflicting" } else { "" };
        format!("{state}{approval}{conflict}; {}", ci_report::status(ci))
    }

    fn present_state(&self) -> Option<PresentState> {
        self.sum_up()
    }

    fn default_ttl(&self) -> Period {
        let is_standing = self.spec.state.is_none() && !self.spec.selection.once;
        if is_standing { STANDING_TTL } else { DEFAULT_TTL }
    }

    fn needs(&self) -> Needs<'_> {
        Needs::github(&self.spec.target)
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let authors = self.spec.ignored.authors.iter().map(|login| quote::word(login));
        text::present([
            ("target", Some(self.target())),
            ("waits until", self.spec.state.map(|goal| goal.to_string())),
            ("by", text::list(self.spec.by.iter().map(|login| quote::word(login)))),
            ("events", self.spec.state.is_none().then(|| self.spec.selection.describe())),
            (
                "ignores",
                text::list(authors.chain(self.spec.ignored.bots.then(|| "all bots".into()))),
            ),
        ])
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        let Target { pr, commit, branch, tag, run, lookup, .. } = &self.spec.target;
        let has_pull = pr.is_some() || matches!(lookup, Some(Lookup::Pull(_)));
        if !has_pull || commit.is_some() || branch.is_some() || tag.is_some() || run.is_some() {
            return Err(Error::new(Code::Usage, "name a pull request, and nothing else"));
        }
        if self.spec.state.is_some() && !self.spec.selection.events.is_empty() {
            return Err(Error::new(Code::Usage, "a watch for a state reports nothing else")
                .hint("leave out --events, or --state"));
        }
        if self.spec.state.is_some() && self.spec.ignored != Ignored::default() {
            let message = "a pull request's state goes by everyone's reviews";
            let hint = "--ignore-author and --ignore-bots skip events, so use them with watch create \
                pr and no --state";
            return Err(Error::new(Code::Usage, message).hint(hint));
        }
        if !self.spec.by.is_empty() && self.spec.state != Some(Goal::Reviewed) {
            return Err(Error::new(Code::Usage, "--by names whose review to wait for")
                .hint("use it with --state reviewed"));
        }
        // An unset shell variable would otherwise wait for nobody, until the timeout.
        if self.spec.by.iter().any(|login| Login::from(login).is_empty()) {
            return Err(Error::new(Code::Usage, "the login after --by is empty"));
        }
        self.spec.selection.check(&EVENTS)?;
        self.spec.target.prepare(&caller.env).and(self.spec.rules.prepare(&caller.env))
    }

    fn check_baseline(&self, reading: &GitHubReading, _: bool) -> Result<()> {
        github::check_target_exists(self, reading)
    }

    fn diff(&mut self, reading: GitHubReading, now: Time) -> Vec<Finding> {
        github::diff_named(self, reading, now, Self::advance)
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        if let Some(arrival) = self.spec.target.awaited() {
            return arrival.poll_interval();
        }
        let at_rest =
            if self.snapshot.is_probed { pace::PROBE_INTERVAL } else { self.full_read_interval() };
        let judged = self.snapshot.ci.tracker.as_ref().zip(self.ci_rules());
        judged.map_or(at_rest, |(tracker, rules)| tracker.poll_interval(&rules).min(at_rest))
    }

    fn notes(&self) -> Vec<String> {
        if let Some(note) = absence::note(&self.spec.target) {
            return vec![note];
        }
        match self.spec.state {
            None => self.snapshot.ci.notes(&self.spec.target, &self.spec.selection),
            Some(_) => self.snapshot.ci.tracker.iter().filter_map(ci_report::caveat).collect(),
        }
    }
}

impl OnGitHub for Pr {
    fn query(&self) -> GitHubQuery<'_> {
        let Snapshot { pull, discussion, .. } = &self.snapshot;
        let is_baseline = pull.is_none() && self.spec.target.awaited().is_none();
        let reviews = match self.spec.state {
            Some(Goal::Merged | Goal::Approved) => Reviews::Decision,
            Some(Goal::Ready) => Reviews::Readiness,
            // A review from before the first fetch counts too.
            Some(Goal::Reviewed) => Reviews::Discussion(Some(discussion)),
            None if OF_DISCUSSION.iter().any(|&kind| self.spec.selection.wants(kind)) => {
                Reviews::Discussion((!is_baseline).then_some(discussion))
            }
            None => Reviews::Decision,
        };
        // At an arrival, the actors are the only record of what has changed.
        let needs_actors = self.spec.state.is_none()
            && !is_baseline
            && (pull.is_none() || self.spec.selection.allows_quiet());
        let ci = self.snapshot.ci.tracker.as_ref();
        GitHubQuery {
            target: &self.spec.target,
            ci,
            rules: self.ci_rules(),
            reviews,
            branch_runs: None,
            activity: Some(Activity { read_up_to: self.snapshot.read_up_to }),
            changes: needs_actors.then_some(Changes { pull: pull.as_ref(), discussion }),
            full_read_interval: self.full_read_interval(),
        }
    }

    fn target_mut(&mut self) -> &mut Target {
        &mut self.spec.target
    }
}
