//! The CI events of a `pr` or `branch` watch: each result once, and a verdict for each commit.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::ci_report;
use super::selection::Selection;
use crate::base::digest::Digest;
use crate::base::time::Time;
use crate::github::ci::check::{Check, Class, Origin};
use crate::github::ci::commit::Commit;
use crate::github::ci::rules::Rules;
use crate::github::ci::tally::Tally;
use crate::github::ci::tracker::Tracker;
use crate::github::ci::verdict::Verdict;
use crate::github::state::GitHubState;
use crate::github::target::Target;
use crate::source::Finding;
use crate::source::event_type::EventType;

/// The CI of the current head, and what has been reported of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CiEvents {
    pub tracker: Option<Tracker>,
    told_results: BTreeSet<Digest>,
    told_verdict: Option<Digest>,
    /// A digest of the results at the first fetch, which the receipt has reported.
    baseline: Option<Digest>,
    /// The verdict of the first fetch, until there is another.
    #[serde(default, skip_serializing_if = "crate::base::is_default")]
    baseline_verdict: Option<Digest>,
}

impl CiEvents {
    /// Takes in what a fetch read. A new head starts afresh. The first fetch is the baseline, unless
    /// the target `has_arrived` since the watch was made: then all that it shows is news.
    pub(crate) fn advance(
        &mut self,
        github: &GitHubState,
        commit: &Commit,
        rules: &Rules,
        has_arrived: bool,
        now: Time,
    ) {
        let is_baseline = self.tracker.is_none() && !has_arrived;
        if self.tracker.as_ref().is_some_and(|last| last.sha != commit.sha) {
            *self = Self::default();
        }
        let tracker = Tracker::advance(self.tracker.take(), github, commit, rules, now);
        if is_baseline {
            self.told_results = finished(&tracker).map(identity).collect();
            self.baseline = Some(results_digest(&tracker.tally));
            self.baseline_verdict =
                tracker.verdict().map(|verdict| verdict_digest(&tracker, verdict));
        }
        self.tracker = Some(tracker);
    }

    /// Reports each result that has finished since the last call.
    pub(crate) fn results(
        &mut self,
        github: &GitHubState,
        kind: EventType,
        selection: &Selection,
    ) -> Vec<Finding> {
        let Some(tracker) = &self.tracker else { return Vec::new() };
        let new = finished(tracker).filter(|result| self.told_results.insert(identity(result)));
        let event = |result: &Check| {
            let is_picked = result.class() == Class::Failed && selection.names(EventType::CiFailed);
            let kind = if is_picked { EventType::CiFailed } else { kind };
            ci_report::finished(kind, &github.target, &tracker.sha, result)
        };
        new.map(event).collect()
    }

    /// Reports the verdict, unless that has been done. A re-run can change it, or fail anew.
    pub(crate) fn verdict(
        &mut self,
        github: &GitHubState,
        selection: &Selection,
    ) -> Option<Finding> {
        let tracker = self.tracker.as_ref()?;
        // Results that pass are quiet, so only another verdict can say that CI is over again.
        if selection.allows_quiet() && tracker.tally.has(Class::Live) {
            self.baseline = None;
            self.told_verdict.take_if(|told| *told == verdict_digest(tracker, Verdict::Green));
        }
        let verdict = tracker.verdict()?;
        let told = Some(verdict_digest(tracker, verdict));
        let was_in_receipt = match verdict {
            Verdict::NeverReported => false,
            Verdict::Red | Verdict::NeedsAction => {
                self.is_at_baseline() || self.baseline_verdict == told
            }
            _ => self.is_at_baseline(),
        };
        let is_old_news = was_in_receipt && !selection.awaits_only_a_verdict();
        if is_old_news || self.told_verdict == told {
            return None;
        }
        self.baseline_verdict = None;
        self.told_verdict = told;
        Some(ci_report::verdict(&github.target, tracker, verdict))
    }

    /// Says what the receipt should add about CI.
    pub(crate) fn notes(&self, target: &Target, selection: &Selection) -> Vec<String> {
        let Some(tracker) = self.tracker.as_ref().filter(|_| selection.wants_ci()) else {
            return Vec::new();
        };
        let is_over = self.is_at_baseline()
            && (tracker.tally.is_complete()
                || matches!(tracker.verdict(), Some(Verdict::Red | Verdict::NeedsAction)));
        let over = is_over.then(|| {
            let sequel = match selection.awaits_only_a_verdict() {
                true => "Its verdict follows.",
                false => "No event will repeat that.",
            };
            format!("{} {sequel}", ci_report::already_finished(tracker))
        });
        let troubles = ci_report::troubles(target, tracker);
        over.into_iter().chain(troubles).chain(ci_report::caveat(tracker)).collect()
    }

    fn is_at_baseline(&self) -> bool {
        let (Some(baseline), Some(Tracker { tally, .. })) = (&self.baseline, &self.tracker) else {
            return false;
        };
        // A journal of format 1 has the digest of the whole tally.
        *baseline == results_digest(tally) || *baseline == Digest::of(tally)
    }
}

fn finished(tracker: &Tracker) -> impl Iterator<Item = &Check> {
    let results = tracker.tally.results.iter();
    results.filter(|result| result.conclusion.is_some() && result.origin != Origin::Hidden)
}

/// Digests what makes one verdict differ from another: its kind, and which results are to blame.
fn verdict_digest(tracker: &Tracker, verdict: Verdict) -> Digest {
    let is_to_blame = |result: &&Check| {
        matches!(
            (verdict, result.class()),
            (Verdict::Red, Class::Failed) | (Verdict::NeedsAction, Class::NeedsAction)
        )
    };
    Digest::of(&(verdict, finished(tracker).filter(is_to_blame).map(identity).collect::<Vec<_>>()))
}

/// Digests a tally without its skipped results, which every label and review can add.
fn results_digest(tally: &Tally) -> Digest {
    let mut tally = tally.clone();
    tally.results.retain(|result| result.class() != Class::Skipped);
    Digest::of(&tally)
}

/// Digests a result with its time, since an app may reuse a check for its next try.
fn identity(result: &Check) -> Digest {
    Digest::of(&(result.origin, &result.name, &result.conclusion, result.ended.or(result.began)))
}
