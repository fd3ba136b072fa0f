//! A workflow run of GitHub Actions, with its attempts and pending deployments.

use super::check::{Check, CheckDetails, Class, Origin};
use crate::base::time::Time;
use crate::github::names::{Label, Link, Login, RunId, Sha, Word, WorkflowId};

/// A workflow run. It is known from the commit's status check rollup (GraphQL), from a list of runs
/// (REST), or from both.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub workflow: WorkflowId,
    /// The name of its workflow. A `Label` is any name that others choose, and is shown quoted.
    pub name: Label,
    /// The event that triggered it, such as `push`. A `Word` is any of GitHub's keywords.
    pub event: Word,
    pub status: Word,
    /// GitHub's conclusion, or `None` while the run has not finished.
    pub conclusion: Option<Word>,
    pub url: Link,
    pub sha: Sha,
    /// Whether the commit's rollup shows a job of this run.
    pub is_in_rollup: bool,
    /// Whether it has pending deployments, and all of them wait for a reviewer and not for a timer.
    pub awaits_reviewer: bool,
    /// The fields that the rollup lacks, or `None` if only the rollup has been read.
    pub listed: Option<RestFields>,
}

/// The fields of a run that only a list of runs gives. The times are by GitHub's clock, in whole
/// seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestFields {
    /// The workflow's file.
    pub path: String,
    /// The branch or tag that it ran for.
    pub git_ref: Option<String>,
    /// Whether it ran for a fork's branch, which may have the same name as one of the repository's
    /// own.
    pub is_from_fork: bool,
    pub created: Option<Time>,
    /// Who triggered the first attempt.
    pub actor: Option<Login>,
    /// The number of the latest attempt, from 1.
    pub attempt: u32,
    pub latest: Attempt,
    /// The attempts before the latest. This is empty unless they have been read.
    pub earlier: Vec<Attempt>,
}

/// One attempt of a run. Each re-run adds another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attempt {
    pub began: Option<Time>,
    /// When it ended, or `None` if it has not.
    pub ended: Option<Time>,
    /// Who triggered this attempt. For a re-run, that may differ from the run's actor.
    pub actor: Option<Login>,
}

/// A deployment that the protection rules of a GitHub environment hold back.
#[derive(Clone, Copy, Debug)]
pub struct Deployment {
    pub has_reviewers: bool,
    /// When the environment's wait timer ends, by GitHub's clock.
    pub timer_ends: Option<Time>,
}

impl Run {
    /// Says whether it failed, awaits action, is unfinished, passed or was skipped.
    pub fn class(&self) -> Class {
        Class::of(self.conclusion.as_ref())
    }

    /// Returns whether the run has not finished.
    pub(super) fn is_live(&self) -> bool {
        self.conclusion.is_none()
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.conclusion.as_ref().is_some_and(|conclusion| conclusion.as_str() == "cancelled")
    }

    /// Returns whether both runs are of the same workflow and event, so that a newer one can supersede the
    /// other.
    pub(super) fn has_same_trigger(&self, other: &Self) -> bool {
        self.workflow == other.workflow && self.event == other.event
    }

    pub(super) fn is_a_rerun(&self) -> bool {
        self.listed.as_ref().is_some_and(|listed| listed.attempt > 1)
    }

    pub(super) fn git_ref(&self) -> Option<&str> {
        self.listed.as_ref()?.git_ref.as_deref()
    }

    pub(crate) fn created(&self) -> Option<Time> {
        self.listed.as_ref()?.created
    }

    /// Returns when the latest attempt ended, if that is known.
    pub fn ended(&self) -> Option<Time> {
        self.listed.as_ref()?.latest.ended
    }

    /// Returns whether the path of the workflow's file is `name`, or ends in `/name`.
    pub(super) fn is_from_file(&self, name: &Label) -> bool {
        let Some(listed) = &self.listed else { return false };
        // A workflow from another repository has its revision appended.
        let path = listed.path.split('@').next().unwrap_or_default();
        format!("/{path}").to_lowercase().ends_with(&format!("/{}", name.as_str().to_lowercase()))
    }

    /// Returns whether the run is in a new attempt, and `job` is left from an earlier one.
    pub(super) fn has_superseded(&self, job: &Check) -> bool {
        self.is_live() && self.began_after(job)
    }

    /// Returns whether the latest attempt began after `job` had ended.
    pub(super) fn began_after(&self, job: &Check) -> bool {
        let Some(RestFields { attempt, latest: Attempt { began: Some(began), .. }, .. }) =
            self.listed
        else {
            return false;
        };
        // Times are in whole seconds, so a tie counts only for a run that is known to be a re-run.
        // An earlier end counts whatever the attempt's number says, since GitHub may update that late.
        let is_earlier = |ended| ended < began || (ended == began && attempt > 1);
        job.ended.is_some_and(is_earlier)
    }

    /// Returns the whole run as a single [`Check`], to be judged beside its jobs.
    pub(super) fn as_check(&self) -> Check {
        Check {
            workflow: None,
            name: self.name.clone(),
            origin: Origin::Run(self.id),
            conclusion: self.conclusion.clone(),
            is_running: self.status.as_str() == "in_progress",
            url: self.url.clone(),
            began: self.listed.as_ref().and_then(|listed| listed.latest.began),
            ended: None,
            details: CheckDetails::default(),
        }
    }
}
