//! A workflow run of GitHub Actions.

use super::check::{Check, Class, Evidence, Origin};
use crate::base::time::Time;
use crate::github::names::{Label, Link, Login, RunId, Sha, Word, WorkflowId};

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub workflow: WorkflowId,
    pub name: Label,
    pub event: Word,
    pub status: Word,
    /// None while it is live.
    pub conclusion: Option<Word>,
    pub url: Link,
    pub sha: Sha,
    /// The commit's rollup shows a job of it.
    pub is_in_rollup: bool,
    /// It has deployments pending, and each waits for a person and not for a timer.
    pub awaits_reviewer: bool,
    /// None if only the rollup has been read, which does not give this.
    pub listed: Option<Listed>,
}

/// What a list of runs says of one. Its times are by GitHub's clock, in whole seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listed {
    /// The workflow's file.
    pub path: String,
    /// The branch or tag that it ran for.
    pub git_ref: Option<String>,
    /// A fork's branch may have the same name as one of the repository's own.
    pub is_from_fork: bool,
    pub created: Option<Time>,
    /// Who caused it.
    pub actor: Option<Login>,
    /// The number of the latest attempt, from 1.
    pub attempt: u32,
    pub latest: Attempt,
    /// Empty unless they have been read.
    pub earlier: Vec<Attempt>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attempt {
    pub began: Option<Time>,
    /// None while it is live.
    pub ended: Option<Time>,
    /// Who asked for it. After a re-run that may be another than the run's actor.
    pub actor: Option<Login>,
}

/// A deployment that an environment holds back.
#[derive(Clone, Copy, Debug)]
pub struct Deployment {
    pub has_reviewers: bool,
    /// By GitHub's clock.
    pub timer_ends: Option<Time>,
}

impl Run {
    pub fn class(&self) -> Class {
        Class::of(self.conclusion.as_ref())
    }

    pub(super) fn is_live(&self) -> bool {
        self.conclusion.is_none()
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.conclusion.as_ref().is_some_and(|how| how.as_str() == "cancelled")
    }

    /// Whether one of the two can take the other's place: they share a workflow and an event.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.workflow == other.workflow && self.event == other.event
    }

    pub(super) fn is_a_rerun(&self) -> bool {
        self.listed.as_ref().is_some_and(|listed| listed.attempt > 1)
    }

    pub(super) fn git_ref(&self) -> Option<&str> {
        self.listed.as_ref()?.git_ref.as_deref()
    }

    pub(super) fn created(&self) -> Option<Time> {
        self.listed.as_ref()?.created
    }

    pub fn ended(&self) -> Option<Time> {
        self.listed.as_ref()?.latest.ended
    }

    /// Whether its workflow's file is `name`, or ends in it from a slash on.
    pub(super) fn is_from_file(&self, name: &Label) -> bool {
        let Some(listed) = &self.listed else { return false };
        // A workflow from another repository has its revision appended.
        let path = listed.path.split('@').next().unwrap_or_default();
        format!("/{path}").to_lowercase().ends_with(&format!("/{}", name.as_str().to_lowercase()))
    }

    /// Whether `job` is left from an earlier attempt of a run that is being tried again.
    pub(super) fn is_redoing(&self, job: &Check) -> bool {
        let Some(Listed { attempt, latest: Attempt { began: Some(began), .. }, .. }) = self.listed
        else {
            return false;
        };
        // Times are in whole seconds, and the attempt's number can lag.
        let is_earlier = |ended| ended < began || (ended == began && attempt > 1);
        self.is_live() && job.ended.is_some_and(is_earlier)
    }

    /// The whole run as one result.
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
            evidence: Evidence::default(),
        }
    }
}
