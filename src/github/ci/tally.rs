//! Which of a commit's results count, and which wanted ones are not there.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::{Check, Class, Origin, Run};
use super::rules::Rules;
use crate::github::names::{Label, Link, RefName, RunId, Word};
use crate::github::sight::{Commit, Hidden};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub results: Vec<Check>,
    /// Required or expected checks.
    pub missing: BTreeSet<Label>,
    /// Workflows that were asked for.
    pub not_run: BTreeSet<Label>,
    /// Whether anything reported, even if `--required` leaves it out.
    pub has_appeared: bool,
    /// The live runs whose end may change the tally.
    pub awaited_runs: BTreeSet<RunId>,
    /// The token cannot read other apps' checks.
    pub is_partial: bool,
}

impl Tally {
    pub fn of(
        commit: &Commit,
        tag: Option<&RefName>,
        required: &BTreeSet<Label>,
        rules: &Rules,
    ) -> Self {
        let runs = commit.counted_runs(tag, rules);
        let live_runs = || runs.iter().copied().filter(|run| run.conclusion.is_none());
        let mut tally = Self { is_partial: commit.hidden.is_some(), ..Self::default() };
        let mut wanted = required.clone();
        wanted.retain(|name| !rules.ignores(None, name));
        for run in &runs {
            tally.add_run(run, commit, rules, &mut wanted);
        }
        if tag.is_none() && rules.workflows.is_empty() {
            let others = commit.checks.iter().filter(|check| check.run().is_none()).cloned();
            let others = others.chain(unexplained(commit));
            tally.results.extend(others.filter(|check| !rules.ignores(None, &check.name)));
        } else if !rules.required || live_runs().next().is_none() {
            // The other required checks belong to workflows that were left out.
            wanted.retain(|name| tally.has_result_for(name));
        }
        wanted.extend(rules.expect.iter().cloned());
        tally.has_appeared = !tally.results.is_empty();
        tally.missing = wanted.iter().filter(|name| !tally.has_result_for(name)).cloned().collect();
        if rules.required && !wanted.is_empty() {
            tally.keep_only(&wanted, &runs);
        }

        let has_live_result = |run: &Run| {
            tally
                .results
                .iter()
                .any(|result| result.run() == Some(run.id) && result.class() == Class::Live)
        };
        let awaited = live_runs().filter(|run| !tally.missing.is_empty() || has_live_result(run));
        tally.awaited_runs = awaited.map(|run| run.id).collect();
        let has_run =
            |name: &&Label| runs.iter().any(|run| rules.loose_workflows || rules.is_of(run, name));
        tally.not_run = rules.workflows.iter().filter(|name| !has_run(name)).cloned().collect();
        tally.results.sort();
        tally
    }

    fn has_result_for(&self, name: &Label) -> bool {
        self.results.iter().any(|result| answers_to(result, name))
    }

    pub fn has(&self, class: Class) -> bool {
        self.results.iter().any(|result| result.class() == class)
    }

    /// Whether all that counts is there, and has finished.
    pub(crate) fn is_complete(&self) -> bool {
        let is_whole = self.missing.is_empty() && self.not_run.is_empty();
        is_whole && !self.results.is_empty() && !self.has(Class::Live)
    }

    fn add_run(&mut self, run: &Run, commit: &Commit, rules: &Rules, wanted: &mut BTreeSet<Label>) {
        let jobs: Vec<_> = commit.checks.iter().filter(|job| job.run() == Some(run.id)).collect();
        let asker = rules.asker.as_ref().filter(|asker| asker.run == run.id);
        let own_job = asker.and_then(|asker| asker.find(&jobs));
        let (left_out, counted): (Vec<&Check>, Vec<_>) = jobs
            .iter()
            .partition(|&&job| Some(job) == own_job || rules.ignores(Some(&run.name), &job.name));
        wanted.retain(|name| left_out.iter().all(|job| job.name != *name));

        // A re-run of failed jobs carries the passes over, and the asker's run cannot end to show it.
        let is_redone =
            |job: &Check| run.is_redoing(job) && (asker.is_none() || job.class() != Class::Passed);
        let counted = counted.into_iter().map(|job| match is_redone(job) {
            true => Check { conclusion: None, origin: Origin::Run(run.id), ..job.clone() },
            false => job.clone(),
        });
        let counted: Vec<_> = counted.collect();
        // No job that is left out can account for a run that was cut short.
        let was_cut_short = run.conclusion.as_ref().is_some_and(|how| how.as_str() == "cancelled");
        let witnesses = counted.iter().chain(left_out.into_iter().filter(|_| !was_cut_short));
        // A job that needs another has no check yet, and a run that cannot start has none at all.
        let is_spoken_for = match run.class() {
            Class::Passed => !jobs.is_empty(),
            Class::Live if asker.is_some() => true,
            class => witnesses.map(Check::class).any(|own| own == class),
        };
        let never_had_jobs = jobs.is_empty() && run.conclusion.is_some();
        let is_ignored = rules.ignores(Some(&run.name), &"".into())
            || (never_had_jobs && rules.ignores(None, &run.name));
        self.results.extend(counted);
        self.results.extend((!is_spoken_for && !is_ignored).then(|| run.as_check()));
    }

    fn keep_only(&mut self, wanted: &BTreeSet<Label>, runs: &[&Run]) {
        // Nobody can tell which checks these hold.
        let may_be_a_missing_one = |result: &Check| match result.origin {
            Origin::Run(_) => result.class() == Class::NeedsAction,
            origin => origin == Origin::Hidden,
        };
        let is_wanted = |result: &Check| wanted.iter().any(|name| answers_to(result, name));
        self.results.retain(|result| {
            is_wanted(result) || (!self.missing.is_empty() && may_be_a_missing_one(result))
        });

        // A workflow that runs for two events reports each name twice, and both must pass.
        let names_in = |run: &Run| -> BTreeSet<_> {
            self.results
                .iter()
                .filter(|result| result.run() == Some(run.id))
                .map(|result| &result.name)
                .collect()
        };
        let is_behind = |run: &&&Run| {
            let mut twins = runs.iter().filter(|twin| twin.workflow == run.workflow);
            run.conclusion.is_none() && twins.any(|twin| !names_in(twin).is_subset(&names_in(run)))
        };
        let behind: Vec<_> = runs.iter().filter(is_behind).map(|run| run.as_check()).collect();
        self.results.extend(behind);
    }
}

/// A run stands in for its jobs under the workflow's name, which is no check's.
fn answers_to(result: &Check, name: &Label) -> bool {
    match (&result.workflow, result.origin) {
        (None, Origin::Run(_) | Origin::Hidden) => false,
        _ if result.name == *name => true,
        (workflow, _) => workflow.as_ref().is_some_and(|workflow| {
            name.as_str() == format!("{} / {}", workflow.as_str(), result.name.as_str())
        }),
    }
}

/// GitHub says that the commit is pending or red, and what the token can read does not account for it.
fn unexplained(commit: &Commit) -> Option<Check> {
    let Hidden { overall, bad } = commit.hidden.as_ref()?;
    let visible =
        || commit.runs.iter().map(Run::class).chain(commit.checks.iter().map(Check::class));
    let bad_jobs =
        commit.checks.iter().filter(|job| job.run().is_some() && job.class() < Class::Live);
    let is_unexplained = *bad > bad_jobs.count() || visible().all(|class| class == Class::Passed);
    let conclusion = match overall.as_str() {
        "pending" => None,
        "failure" | "error" if is_unexplained => Some(Word::from("failure")),
        _ => return None,
    };
    // What is live accounts for pending, and during a re-run for the last attempt's failure.
    visible().all(|class| class != Class::Live).then(|| Check {
        workflow: None,
        name: "a check that this token cannot read".into(),
        origin: Origin::Hidden,
        conclusion,
        is_running: false,
        url: Link::default(),
        began: None,
        ended: None,
    })
}
