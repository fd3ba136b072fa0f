//! What a watch wants of GitHub, and what one look there saw.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ci::check::{Check, Run};
use super::ci::rules::Rules;
use super::ci::tracker::Tracker;
use super::names::{Label, Link, NodeId, PullNumber, RefName, Sha, Word};
use super::talk::{Remark, Talk};
use super::target::Target;
use super::workflows::Workflows;
use crate::digest::Digest;
use crate::time::{Period, Time};

/// All that the fetcher needs to know of a source.
pub struct Interest<'a> {
    pub target: &'a Target,
    /// None before the first look.
    pub ci: Option<&'a Tracker>,
    /// None if CI is only shown, and not judged.
    pub rules: Option<Rules>,
    pub reviews: Reviews<'a>,
    pub workflows: Option<&'a Workflows>,
    /// The longest time between two full reads, while conditional requests show nothing.
    pub heartbeat: Period,
}

impl Interest<'_> {
    /// When time alone may bring a verdict.
    pub fn due(&self) -> Option<Time> {
        self.ci?.due(self.rules.as_ref()?)
    }
}

/// How much of a pull request's reviewing matters.
#[derive(Clone, Copy)]
pub enum Reviews<'a> {
    None,
    Decision,
    /// Everything but what has been seen, which before the first look is all of it.
    Talk(Option<&'a Talk>),
}

#[derive(Debug)]
pub enum Look {
    /// Nothing that was running has finished, which was learnt without spending quota.
    Unchanged,
    Seen(Box<Sight>),
}

#[derive(Clone, Debug)]
pub struct Sight {
    /// When it was asked for.
    pub at: Time,
    /// With its lookup answered, and under the repository's present name.
    pub target: Target,
    /// The target's, or else an open one whose head is the commit.
    pub pull: Option<Pull>,
    /// None if there is no such branch or commit.
    pub commit: Option<Commit>,
    /// The checks that protection and rulesets require.
    pub required: BTreeSet<Label>,
    pub talk: Talk,
    /// The comments and reviews of `talk` that are new.
    pub remarks: Vec<Remark>,
    /// The branch's latest runs, on any commit.
    pub branch_runs: Vec<Run>,
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub sha: Sha,
    pub checks: Vec<Check>,
    /// Oldest first. Only those that have a check, until the listed ones are added.
    pub runs: Vec<Run>,
    pub hidden: Option<Hidden>,
}

/// All that GitHub says of checks to a token that cannot read them.
#[derive(Clone, Debug, Default)]
pub struct Hidden {
    pub overall: Word,
    /// How many have ended badly, also in runs that no longer count.
    pub bad: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pull {
    pub number: PullNumber,
    pub url: Link,
    pub state: PullState,
    pub is_draft: bool,
    pub head: Sha,
    pub base: RefName,
    pub merge_commit: Option<Sha>,
    /// None while GitHub is working it out.
    pub has_conflict: Option<bool>,
    pub approval: Approval,
    /// Set if `approval` is only counted from these, because GitHub gave no decision.
    pub approvals: Option<usize>,
    /// Of the title and the body.
    pub description: Digest,
    pub is_queued: bool,
    /// Its latest removal from the merge queue, and why.
    pub ejection: Option<(NodeId, Word)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Approval {
    ChangesRequested,
    Approved,
    #[serde(other)]
    Pending,
}

impl Approval {
    /// GitHub gives no decision where the base requires no review. Then the reviewers' standing
    /// opinions decide, and the approvals among them are counted.
    pub fn of(decision: Option<Self>, opinions: &[Self]) -> (Self, Option<usize>) {
        let approvals = opinions.iter().filter(|&&opinion| opinion == Self::Approved).count();
        let approval = decision.or(opinions.iter().copied().min()).unwrap_or(Self::Pending);
        (approval, decision.is_none().then_some(approvals))
    }
}

impl Pull {
    /// GitHub gives no decision where only a ruleset asks for reviews.
    pub fn require_approvals(&mut self, needed: usize) {
        if self.approval == Approval::Approved && self.approvals.is_some_and(|count| count < needed)
        {
            self.approval = Approval::Pending;
        }
    }
}

impl Commit {
    /// The two APIs can each be a moment behind, so a run is live while either says so.
    pub fn add_listed(&mut self, listed: Vec<Run>) {
        let mut runs: BTreeMap<_, _> = self.runs.drain(..).map(|run| (run.id, run)).collect();
        for mut run in listed {
            if let Some(known) = runs.remove(&run.id) {
                run.conclusion = known.conclusion.and(run.conclusion);
                // The list gives the run's own title, where a workflow sets one.
                run.name = known.name;
            }
            runs.insert(run.id, run);
        }
        self.runs = runs.into_values().collect();
    }

    /// The newest of each workflow and event.
    pub(crate) fn counted_runs(&self, tag: Option<&RefName>, rules: &Rules) -> Vec<&Run> {
        let is_of_tag = |run: &&Run| {
            let git_ref = run.listed.as_ref().and_then(|listed| listed.git_ref.as_deref());
            tag.is_none_or(|tag| git_ref == Some(tag.as_str()))
        };
        let runs = self.runs.iter().filter(is_of_tag).filter(|run| rules.counts(run));
        let newest: BTreeMap<_, _> = runs.map(|run| ((run.workflow, &run.event), run)).collect();
        newest.into_values().collect()
    }
}

impl Sight {
    /// The branch whose protection and rulesets apply.
    pub fn governing_branch(&self, rules: &Rules) -> Option<&RefName> {
        // Checks that are required of pull requests may never run on the branch itself.
        let own = self.target.branch.as_ref().filter(|_| rules.required);
        self.pull.as_ref().map(|pull| &pull.base).or(own).filter(|_| self.target.tag.is_none())
    }
}
