//! What a commit is judged by: the user's flags, the branch's rules and the time.

use std::collections::BTreeSet;

use super::check::Check;
use super::rules::Rules;
use super::run::Run;
use super::wanted::Wanted;
use crate::base::time::{Period, Time};
use crate::github::names::{RefName, RunId};
use crate::github::state::GitHubState;

/// How long before a call with `--new` a run may have been created. The command that starts a run
/// has to return before the one that waits for it begins.
const NEW_SLACK: Period = Period::seconds(10);

/// Everything besides the commit itself that decides which of its results count.
#[derive(Clone, Copy)]
pub struct Criteria<'a> {
    pub(super) rules: &'a Rules,
    /// The results that branch protection and rulesets require.
    pub(super) required: &'a BTreeSet<Wanted>,
    /// The branch that the commit is judged as being on, if that is known.
    pub(super) branch: Option<&'a str>,
    /// The tag that `--tag` names.
    pub(super) tag: Option<&'a RefName>,
    /// The one run that `--run` names.
    pub(super) run: Option<RunId>,
    /// With `--new`, the time by GitHub's clock before which nothing counts.
    pub(super) oldest: Option<Time>,
    /// The time of the fetch, by GitHub's clock.
    pub(super) now: Time,
}

impl<'a> Criteria<'a> {
    pub fn of(github: &'a GitHubState, rules: &'a Rules) -> Self {
        Self {
            rules,
            required: &github.required,
            branch: github.branch(),
            tag: github.target.tag.as_ref(),
            run: github.target.run,
            oldest: rules.new_since.map(|call| github.clock.on_github(call) - NEW_SLACK),
            now: github.clock.on_github(github.at),
        }
    }

    /// Returns whether `--run`, `--tag` or `--workflow` says which runs count. Then no other app's
    /// result does.
    pub(super) fn selects_runs(&self) -> bool {
        self.run.is_some() || self.tag.is_some() || !self.rules.workflows.is_empty()
    }

    /// Returns whether the flags leave this run in.
    pub(super) fn admits_run(&self, run: &Run) -> bool {
        self.run.is_none_or(|id| id == run.id)
            && self.tag.is_none_or(|tag| run.git_ref() == Some(tag.as_str()))
            && self.rules.counts(run)
            && run.created() >= self.oldest
    }

    /// Returns whether the flags leave in this result, which is not from GitHub Actions.
    pub(super) fn admits_other(&self, check: &Check) -> bool {
        let is_new = check.began.is_none() || check.began >= self.oldest;
        is_new && !self.selects_runs() && !self.rules.ignores(None, &check.name)
    }

    /// Returns whether earlier commits can show which results to expect. With `--run`, `--tag` or
    /// `--new` they cannot, since those select nothing on an earlier commit.
    pub(super) fn uses_earlier_commits(&self) -> bool {
        self.run.is_none() && self.tag.is_none() && self.oldest.is_none()
    }
}
