//! Which of a commit's results count, and which wanted ones are not there.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::check::{Check, Class, Origin, Run};
use super::rules::Rules;
use crate::github::names::{Label, Link, RefName, RunId, Word};
use crate::github::sight::Commit;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub results: Vec<Check>,
    /// Required or expected checks.
    pub missing: BTreeSet<Label>,
    /// Workflows that were asked for.
    pub not_run: BTreeSet<Label>,
    /// Whether anything reported, even if `--required` leaves it out.
    pub has_appeared: bool,
    /// Live runs that have no live result of their own, but whose end may change the tally.
    pub awaited_runs: BTreeSet<RunId>,
}

impl Tally {
    pub fn of(
        commit: &Commit,
        tag: Option<&RefName>,
        required: &BTreeSet<Label>,
        rules: &Rules,
    ) -> Self {
        let runs = commit.counted_runs(tag, rules);
        let is_narrowed = tag.is_some() || !rules.workflows.is_empty();
        let mut tally = Self::default();
        let mut wanted = required.clone();
        wanted.retain(|name| !rules.ignores(None, name));
        for run in &runs {
            tally.add_run(run, commit, rules, &mut wanted);
        }
        if is_narrowed {
            // The other required checks belong to workflows that were left out.
            wanted.retain(|name| tally.results.iter().any(|result| result.name == *name));
        } else {
            let others = commit.checks.iter().filter(|check| check.run().is_none());
            tally.results.extend(others.filter(|check| !rules.ignores(None, &check.name)).cloned());
            tally.results.extend(unexplained(commit).filter(|_| rules.ignore.is_empty()));
        }

        let judges_only_wanted = rules.required && !wanted.is_empty();
        wanted.extend(rules.expect.iter().cloned());
        tally.has_appeared = !tally.results.is_empty();
        if judges_only_wanted {
            tally.keep_only(&wanted);
        }
        wanted.retain(|name| !tally.results.iter().any(|result| answers_to(result, name)));
        if !wanted.is_empty() {
            let live = runs.iter().filter(|run| run.conclusion.is_none());
            tally.awaited_runs.extend(live.map(|run| run.id));
        }
        tally.missing = wanted;
        let has_run =
            |name: &&Label| runs.iter().any(|run| rules.loose_workflows || rules.is_of(run, name));
        tally.not_run = rules.workflows.iter().filter(|name| !has_run(name)).cloned().collect();
        tally.results.sort();
        tally
    }

    pub fn has(&self, class: Class) -> bool {
        self.results.iter().any(|result| result.class() == class)
    }

    /// Whether all that counts is there, and has finished.
    pub fn is_complete(&self) -> bool {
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

        let counted = counted.into_iter().map(|job| match run.is_redoing(job) {
            true => Check { conclusion: None, origin: Origin::Run(run.id), ..job.clone() },
            false => job.clone(),
        });
        let counted: Vec<_> = counted.collect();
        // A job that needs another has no check yet, and a run that cannot start has none at all.
        let is_spoken_for = match run.class() {
            Class::Passed => !jobs.is_empty(),
            Class::Live if asker.is_some() => true,
            class => counted.iter().chain(left_out).any(|job| job.class() == class),
        };
        let is_ignored =
            rules.ignores(None, &run.name) || rules.ignores(Some(&run.name), &"".into());
        self.results.extend(counted);
        self.results.extend((!is_spoken_for && !is_ignored).then(|| run.as_check()));
    }

    fn keep_only(&mut self, wanted: &BTreeSet<Label>) {
        let is_wanted = |result: &Check| wanted.iter().any(|name| answers_to(result, name));
        // Until a run is approved, nobody can tell which checks it holds.
        let has_none = !self.results.iter().any(is_wanted);
        let holds_them_up = |result: &Check| {
            matches!((result.origin, result.class()), (Origin::Run(_), Class::NeedsAction))
        };
        self.results.retain(|result| is_wanted(result) || (has_none && holds_them_up(result)));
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

/// GitHub says that the commit is pending or red, and nothing that the token can read is.
fn unexplained(commit: &Commit) -> Option<Check> {
    let conclusion = match commit.hidden.as_ref()?.as_str() {
        "pending" => None,
        "failure" | "error" => Some(Word::from("failure")),
        _ => return None,
    };
    let explains = |class| match conclusion {
        None => class == Class::Live,
        // It may be an earlier attempt that failed.
        Some(_) => class <= Class::Live,
    };
    let mut visible =
        commit.runs.iter().map(Run::class).chain(commit.checks.iter().map(Check::class));
    (!visible.any(explains)).then(|| Check {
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
