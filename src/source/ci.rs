//! The CI of one commit, or of whatever a pull request or a branch has at its head.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::github::{self, OnGitHub, absence, ci_report};
use super::needs::Needs;
use super::{Behaviour, Detail, Finding, PresentState};
use crate::agent::caller::Caller;
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::text;
use crate::base::time::{Period, Time};
use crate::github::ci::rules::Rules;
use crate::github::ci::tracker::Tracker;
use crate::github::pace;
use crate::github::pull::Pull;
use crate::github::state::{GitHubQuery, GitHubReading, GitHubState, Reviews};
use crate::github::target::{Lookup, Target};
use crate::{Code, Error, Result};

/// How long after a push a pull request may still show its old head.
pub const HEAD_LAG: Period = Period::seconds(10);
/// How long after it was asked for a manual run may still not show.
const RUN_LAG: Period = Period::seconds(10);

/// The CI to judge, and by which rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub target: Target,
    #[serde(default)]
    pub rules: Rules,
    /// The commit must stay the pull request's head.
    #[serde(default)]
    pub pinned: bool,
    /// A terminal shows its jobs as they end, so it is read more often.
    #[serde(default)]
    pub is_on_screen: bool,
}

/// The `ci` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ci {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(default)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    tracker: Option<Tracker>,
    /// A pinned commit has been seen to be the head. Any other commit counts as such at once.
    was_head: bool,
    /// What else held up the pull request when the verdict came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    obstacles: Option<String>,
}

impl Ci {
    /// Updates the snapshot from what GitHub shows, and returns what has happened.
    fn advance(&mut self, github: &GitHubState, now: Time) -> Vec<Finding> {
        self.spec.target = github.target.clone();
        let unknown = |why: String| {
            let verdict = Finding::end(EventType::CiVerdict, why, Outcome::Unknown);
            vec![verdict.with_detail(Detail::ci(None, Vec::new()))]
        };
        let Some(commit) = &github.commit else {
            return unknown("it was deleted before CI finished".to_owned());
        };
        let last = self.snapshot.tracker.take();
        let tracker = self.snapshot.tracker.insert(Tracker::advance(
            last,
            github,
            commit,
            &self.spec.rules,
            now,
        ));
        // Somebody else's push must not take the place of the run that the caller started.
        if let (Some(call), Some(_)) = (self.spec.rules.new_since, &self.spec.target.branch) {
            let may_show_yet = now < call + RUN_LAG.min(self.spec.rules.appear() / 2);
            let stays = tracker.tally.has_appeared || may_show_yet;
            self.spec.target.commit = stays.then(|| commit.sha.clone());
        }

        let head = github.pull.as_ref().map(|pull| &pull.head);
        if let Some(head) = head.filter(|&head| self.spec.pinned && *head != commit.sha) {
            let may_lag = now < tracker.first_seen() + HEAD_LAG.min(self.spec.rules.appear());
            if may_lag && !self.snapshot.was_head {
                return Vec::new();
            }
            return unknown(format!("the head is {}, not {}", head.short(), commit.sha.short()));
        }
        self.snapshot.was_head = true;
        let Some(verdict) = tracker.verdict() else { return Vec::new() };
        self.snapshot.obstacles = github.pull.as_ref().and_then(Pull::obstacles);
        vec![Finding {
            ends_watch: true,
            ..ci_report::verdict(&self.spec.target, tracker, verdict)
        }]
    }
}

impl Behaviour for Ci {
    type Reading = GitHubReading;

    fn target(&self) -> String {
        self.spec.target.to_string()
    }

    fn status(&self) -> String {
        let Some(tracker) = &self.snapshot.tracker else {
            return absence::status(&self.spec.target).unwrap_or_default();
        };
        let settling = ci_report::settling(tracker).map(|why| format!("; {why}"));
        ci_report::status(tracker) + &settling.unwrap_or_default()
    }

    fn present_state(&self) -> Option<PresentState> {
        let summary = self.snapshot.obstacles.clone()?;
        Some(PresentState { summary, needs_action: true, read: None })
    }

    fn needs(&self) -> Needs<'_> {
        Needs::github(&self.spec.target)
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let Rules { required, fail_fast, workflows, expect, ignore, new_since, .. } =
            &self.spec.rules;
        let details = [
            ("target", Some(self.target())),
            ("judges", required.then(|| "only required checks".to_owned())),
            ("fails", fail_fast.then(|| "at the first red check".to_owned())),
            ("only runs since", new_since.map(|call| call.to_string())),
            ("workflows", text::list(workflows)),
            ("expects", text::list(expect)),
            ("ignores", text::list(ignore)),
        ];
        text::present(details)
    }

    fn prepare(&mut self, caller: &Caller, _: &Settings) -> Result<()> {
        let Target { pr, commit, branch, tag, run, lookup, .. } = &self.spec.target;
        let has_commit = commit.is_some() || matches!(lookup, Some(Lookup::Commit(_)));
        let is_one_thing = match (pr, branch, tag, run) {
            (None, Some(_), None, None) => !has_commit || self.spec.rules.new_since.is_some(),
            (Some(_), None, None, None) | (None, None, None, Some(_)) => true,
            (None, None, _, None) => has_commit,
            _ => false,
        };
        if !is_one_thing {
            let message = "name one pull request, commit, branch, tag or run";
            return Err(Error::new(Code::Usage, message));
        }
        let Rules { required, workflows, expect, new_since, .. } = &self.spec.rules;
        let picks = *required || !workflows.is_empty() || !expect.is_empty() || new_since.is_some();
        if run.is_some() && picks {
            return Err(Error::new(Code::Usage, "a run is judged alone")
                .hint("leave out --workflow, --expect, --required and --new, or the run"));
        }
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
        match &self.snapshot.tracker {
            Some(tracker) if self.snapshot.was_head => tracker.poll_interval(&self.spec.rules),
            _ => pace::PROBE_INTERVAL,
        }
    }

    fn notes(&self) -> Vec<String> {
        if let Some(note) = absence::note(&self.spec.target) {
            return vec![note];
        }
        self.snapshot.tracker.iter().filter_map(ci_report::caveat).collect()
    }
}

impl OnGitHub for Ci {
    fn query(&self) -> GitHubQuery<'_> {
        GitHubQuery {
            target: &self.spec.target,
            ci: self.snapshot.tracker.as_ref(),
            rules: Some(self.spec.rules.clone()),
            reviews: Reviews::Decision,
            branch_runs: None,
            activity: None,
            changes: None,
            full_read_interval: match (self.snapshot.was_head, self.spec.is_on_screen) {
                (false, _) => pace::SETTLING_INTERVAL,
                (true, true) => pace::FULL_READ_INTERVAL,
                (true, false) => pace::SLOW_FULL_READ_INTERVAL,
            },
        }
    }

    fn target_mut(&mut self) -> &mut Target {
        &mut self.spec.target
    }
}
