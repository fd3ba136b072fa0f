//! What holds on any CI history.

use std::panic::RefUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;

use super::*;
use crate::github::ci::check::Origin;
use crate::github::ci::commit::Commit;
use crate::github::ci::run::Run;
use crate::github::names::RunId;
use crate::github::state::EarlierCommits;
use crate::tests::random::{for_each_seed, only_seed};

const HISTORIES: u64 = 4000;
const WORKFLOWS: [&str; 3] = ["CI", "Lint", "Deploy"];
const EVENTS: [&str; 6] =
    ["push", "push", "pull_request", "pull_request", "workflow_run", "schedule"];
const JOBS: [&str; 4] = ["build", "test", "test (linux)", "docs"];
const STATES: [&str; 8] =
    ["success", "success", "success", "success", "skipped", "failure", "cancelled", LIVE];
/// Looks fall within the settling, the guard, `--appear`, and after them all.
const LOOKS: [u64; 5] = [100, 104, 131, 225, 5000];

/// A run to add to a history.
struct Extra {
    workflow: &'static str,
    event: &'static str,
    state: &'static str,
    jobs: Vec<(&'static str, &'static str)>,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn some_jobs(rng: &mut Rng, states: &[&'static str]) -> Vec<(&'static str, &'static str)> {
    let mut jobs = Vec::from(JOBS.map(|job| (job, pick(rng, states))));
    jobs.retain(|_| rng.bool());
    jobs
}

/// A run mostly ends as its worst job does.
fn state_of(rng: &mut Rng, jobs: &[(&str, &str)]) -> &'static str {
    let worst = [LIVE, "failure", "cancelled", "success", "skipped"];
    let worst = worst.into_iter().find(|state| jobs.iter().any(|job| job.1 == *state));
    worst.filter(|_| rng.u8(..10) > 0).unwrap_or_else(|| pick(rng, &STATES))
}

fn any_run(rng: &mut Rng, events: &[&'static str]) -> Extra {
    let (workflow, event, jobs) =
        (pick(rng, &WORKFLOWS), pick(rng, events), some_jobs(rng, &STATES));
    Extra { workflow, event, state: state_of(rng, &jobs), jobs }
}

fn with(rng: &mut Rng, github: GitHubState, run: &Extra) -> GitHubState {
    let (before, seconds) = (github.commit.as_ref().unwrap().checks.len(), rng.u64(..100));
    let github = github.run(&format!("{} {}", run.workflow, run.event), run.state, &run.jobs);
    let mut github = github.created(seconds).for_ref(pick(rng, &["topic", "topic", "other"]));
    for job in &mut github.commit().checks[before..] {
        (job.began, job.ended) = (Some(at(seconds)), job.ended.map(|_| at(seconds + 1)));
        job.details.never_began = job.is_cancelled() && rng.bool();
    }
    github
}

fn any_commit(rng: &mut Rng) -> GitHubState {
    let mut github = github();
    for _ in 0..rng.usize(..5) {
        let run = any_run(rng, &EVENTS);
        github = with(rng, github, &run);
    }
    if rng.bool() { github.status("coverage", pick(rng, &STATES)) } else { github }
}

fn any_history(rng: &mut Rng) -> (Rules, GitHubState) {
    let mut github = any_commit(rng);
    if rng.bool() {
        let earlier = if rng.bool() { github.clone() } else { any_commit(rng) };
        github = github.preceded_by([earlier.clone(), earlier]);
    }
    if rng.u8(..3) == 0 {
        github = github.requiring(pick(rng, &JOBS));
    }
    let rules = match rng.u8(..10) {
        0 => required(),
        1 => fail_fast(),
        2 => ignoring(pick(rng, &JOBS)),
        3 => expecting(pick(rng, &JOBS)),
        4 => of_workflow(pick(rng, &WORKFLOWS)),
        _ => Rules::default(),
    };
    (rules, if rng.bool() { github.on_branch() } else { github })
}

/// Makes the latest run older than some of the others.
fn move_back(rng: &mut Rng, commit: &mut Commit) {
    let (last, place) = (commit.runs.len() as u64 - 1, rng.u64(..commit.runs.len() as u64));
    let moved =
        |id: &mut RunId| id.0 = if id.0 == last { place } else { id.0 + u64::from(id.0 >= place) };
    commit.runs.iter_mut().for_each(|run| moved(&mut run.id));
    commit.runs.sort_by_key(|run| run.id);
    for check in &mut commit.checks {
        if let Origin::Job(run, _) = &mut check.origin {
            moved(run);
        }
    }
}

fn is_green_at_each_look(rules: &Rules, github: &GitHubState) -> [bool; LOOKS.len()] {
    let mut last = None;
    LOOKS.map(|seconds| {
        let (github, now) = (github.clone().after(seconds), at(seconds));
        let next =
            Tracker::advance(last.take(), &github, github.commit.as_ref().unwrap(), rules, now);
        last.insert(next).verdict() == Some(Green)
    })
}

/// Fails if a run that `extra` makes up turns any fetch into green.
fn never_turns_green(
    extra: impl Fn(&mut Rng, &Rules, &GitHubState) -> Option<Extra> + Sync + RefUnwindSafe,
) {
    let (greens, others) = (AtomicU64::new(0), AtomicU64::new(0));
    for_each_seed(HISTORIES, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let (rules, before) = any_history(rng);
        let Some(run) = extra(rng, &rules, &before) else { return };
        let mut after = with(rng, before.clone(), &run);
        move_back(rng, after.commit());
        let [was, is] = [&before, &after].map(|github| is_green_at_each_look(&rules, github));
        for (was_green, is_green) in was.into_iter().zip(is) {
            assert!(was_green || !is_green, "{was:?} became {is:?}\n{rules:?}\n{after:?}");
            if was_green { &greens } else { &others }.fetch_add(1, Ordering::Relaxed);
        }
    });
    let (greens, others) = (greens.into_inner(), others.into_inner());
    let is_balanced = greens.min(others) * 10 > greens + others;
    assert!(is_balanced || only_seed().is_some(), "{greens} fetches were green, and {others} not");
}

#[test]
fn a_run_that_does_not_count_never_turns_anything_into_green() {
    never_turns_green(|rng, rules, github| {
        let is_selected = |run: &Extra| {
            rules.workflows.contains(&run.workflow.into())
                || run.jobs.iter().any(|(job, _)| rules.expect.contains(&job.into()))
        };
        // A run that --workflow leaves out still counts as the parent of one that it selects.
        let runs = &github.commit.as_ref().unwrap().runs;
        let selects_chained =
            runs.iter().any(|run| run.event.as_str() == "workflow_run" && rules.counts(run));
        let run = match rules.workflows.is_empty() || selects_chained {
            true => any_run(rng, &["issue_comment", "workflow_dispatch"]),
            false => any_run(rng, &EVENTS),
        };
        (!is_selected(&run)).then_some(run)
    });
}

#[test]
fn a_run_that_only_skips_and_supplies_no_wanted_or_usual_name_never_turns_anything_into_green() {
    never_turns_green(|rng, rules, github| {
        let (workflow, event) = (pick(rng, &WORKFLOWS), pick(rng, &EVENTS));
        let mut jobs = some_jobs(rng, &["skipped"]);
        let wanted: Vec<_> =
            github.required.iter().map(|it| it.name()).chain(&rules.expect).collect();
        jobs.retain(|(job, _)| !wanted.contains(&&job.into()));
        let has_same_trigger =
            |run: &Run| run.name.as_str() == workflow && run.event.as_str() == event;
        let is_usual = matches!(&github.past, EarlierCommits::Read(all) if all[0].runs.iter().any(has_same_trigger));
        (!is_usual).then_some(Extra { workflow, event, state: "skipped", jobs })
    });
}
