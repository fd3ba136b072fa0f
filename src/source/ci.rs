//! The CI of one commit, or of whatever a pull request or a branch has at its head.

use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::github::ci_report::CheckReport;
use super::{Behaviour, Finding};
use crate::agent::caller::Caller;
use crate::base::outcome::Outcome;
use crate::base::settings::Settings;
use crate::base::text;
use crate::base::time::{Period, Time};
use crate::github::ci::rules::Rules;
use crate::github::ci::tracker::Tracker;
use crate::github::pace;
use crate::github::state::{GitHubQuery, GitHubState, Reviews};
use crate::github::target::{Lookup, Target};
use crate::source::github::ci_report;
use crate::{Code, Error, Result};

/// How long after a push a pull request may still show its old head.
const HEAD_LAG: Period = Period::seconds(10);
/// How long after it was asked for a manual run may still not show.
const RUN_LAG: Period = Period::seconds(10);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ci {
    pub target: Target,
    #[serde(default)]
    pub rules: Rules,
    /// The commit must stay the pull request's head.
    #[serde(default)]
    pub pinned: bool,
    /// Somebody is watching its jobs end one by one.
    #[serde(default)]
    pub is_on_screen: bool,
    #[serde(default)]
    pub snapshot: Snapshot,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    tracker: Option<Tracker>,
    was_head: bool,
}

impl Ci {
    pub(super) fn diff(&mut self, github: &GitHubState, now: Time) -> Vec<Finding> {
        self.target = github.target.clone();
        let unknown =
            |why: String| vec![Finding::last(EventType::CiVerdict, why, Outcome::Unknown)];
        let Some(commit) = &github.commit else {
            return unknown("it was deleted before CI finished".to_owned());
        };
        let last = self.snapshot.tracker.take();
        let tracker =
            self.snapshot.tracker.insert(Tracker::advance(last, github, commit, &self.rules, now));
        // Somebody else's push must not take the place of the run that the caller started.
        if let (Some(call), Some(_)) = (self.rules.new_since, &self.target.branch) {
            let may_show_yet = now < call + RUN_LAG.min(self.rules.appear() / 2);
            let stays = tracker.tally.has_appeared || may_show_yet;
            self.target.commit = stays.then(|| commit.sha.clone());
        }

        let head = github.pull.as_ref().map(|pull| &pull.head);
        if let Some(head) = head.filter(|&head| self.pinned && *head != commit.sha) {
            let may_lag = now < tracker.first_seen() + HEAD_LAG.min(self.rules.appear());
            if may_lag && !self.snapshot.was_head {
                return Vec::new();
            }
            return unknown(format!("the head is {}, not {}", head.short(), commit.sha.short()));
        }
        self.snapshot.was_head = true;
        let verdict = tracker.verdict().map(|is| ci_report::verdict(&self.target, tracker, is));
        verdict.map(|verdict| Finding { ends_watch: true, ..verdict }).into_iter().collect()
    }
}

impl Behaviour for Ci {
    fn name(&self) -> &'static str {
        "ci"
    }

    fn target(&self) -> String {
        self.target.to_string()
    }

    fn status(&self) -> String {
        let Some(tracker) = &self.snapshot.tracker else { return String::new() };
        let settling = ci_report::settling(tracker).map(|why| format!("; {why}"));
        ci_report::status(tracker) + &settling.unwrap_or_default()
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let Rules { required, fail_fast, workflows, expect, ignore, new_since, .. } = &self.rules;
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
        let Target { pr, commit, branch, tag, run, lookup, .. } = &self.target;
        let has_commit = commit.is_some() || matches!(lookup, Some(Lookup::Commit(_)));
        let is_one_thing = match (pr, branch, tag, run) {
            (None, Some(_), None, None) => !has_commit || self.rules.new_since.is_some(),
            (Some(_), None, None, None) | (None, None, None, Some(_)) => true,
            (None, None, _, None) => has_commit,
            _ => false,
        };
        if !is_one_thing {
            let message = "name one pull request, commit, branch, tag or run";
            return Err(Error::new(Code::Usage, message));
        }
        let Rules { required, workflows, expect, new_since, .. } = &self.rules;
        let picks = *required || !workflows.is_empty() || !expect.is_empty() || new_since.is_some();
        if run.is_some() && picks {
            return Err(Error::new(Code::Usage, "a run is judged alone")
                .hint("leave out --workflow, --expect, --required and --new, or the run"));
        }
        self.target.prepare(&caller.env).and(self.rules.prepare(&caller.env))
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        match &self.snapshot.tracker {
            Some(tracker) if self.snapshot.was_head => tracker.poll_interval(&self.rules),
            _ => pace::LIVE,
        }
    }

    fn remarks(&self) -> Vec<String> {
        self.snapshot.tracker.iter().filter_map(ci_report::caveat).collect()
    }

    fn checks(&self) -> Vec<CheckReport> {
        self.snapshot.tracker.iter().flat_map(|ci| ci_report::checks(&self.target, ci)).collect()
    }

    fn github_query(&self) -> Option<GitHubQuery<'_>> {
        Some(GitHubQuery {
            target: &self.target,
            ci: self.snapshot.tracker.as_ref(),
            rules: Some(self.rules.clone()),
            reviews: Reviews::None,
            branch_runs: None,
            activity: None,
            heartbeat: match (self.snapshot.was_head, self.is_on_screen) {
                (false, _) => pace::EXPECTANT,
                (true, true) => pace::HEARTBEAT,
                (true, false) => pace::SLOW_HEARTBEAT,
            },
        })
    }
}
