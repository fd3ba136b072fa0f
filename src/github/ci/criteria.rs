//! What a commit is judged by: the user's flags, the branch's rules and the time.

use std::collections::BTreeSet;

use super::check::Check;
use super::rules::Rules;
use super::run::Run;
use super::wanted::Wanted;
use crate::base::time::{Period, Time};
use crate::github::names::{RefName, RunId};
use crate::github::state::GitHubState;

/// The command that starts a run has to return before the one that waits for it begins.
const NEW_SLACK: Period = Period::seconds(10);

#[derive(Clone, Copy)]
pub struct Criteria<'a> {
    pub(super) rules: &'a Rules,
    /// What protection and rulesets require.
    pub(super) required: &'a BTreeSet<Wanted>,
    /// The branch that the commit is judged as being on, if that is known.
    pub(super) branch: Option<&'a str>,
    pub(super) tag: Option<&'a RefName>,
    /// The one run that `--run` names.
    pub(super) run: Option<RunId>,
    /// With `--new`, nothing counts that is older. By GitHub's clock.
    pub(super) oldest: Option<Time>,
    /// By GitHub's clock.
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

    /// Whether the flags say which runs count. Then no other app's result does.
    pub(super) fn selects_runs(&self) -> bool {
        self.run.is_some() || self.tag.is_some() || !self.rules.workflows.is_empty()
    }

    /// Whether the flags leave this run in.
    pub(super) fn admits_run(&self, run: &Run) -> bool {
        self.run.is_none_or(|id| id == run.id)
            && self.tag.is_none_or(|tag| run.git_ref() == Some(tag.as_str()))
            && self.rules.counts(run)
            && run.created() >= self.oldest
    }

    /// Whether the flags leave in this result of another app.
    pub(super) fn admits_other(&self, check: &Check) -> bool {
        let is_new = check.began.is_none() || check.began >= self.oldest;
        is_new && !self.selects_runs() && !self.rules.ignores(None, &check.name)
    }

    /// Whether earlier commits can say what is to come. They have no such tag, run or call.
    pub(super) fn heeds_the_past(&self) -> bool {
        self.run.is_none() && self.tag.is_none() && self.oldest.is_none()
    }
}
