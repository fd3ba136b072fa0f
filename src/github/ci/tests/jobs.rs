//! What one run reports.

use super::*;
use crate::github::ci::criteria::Criteria;
use crate::github::ci::rules::CallingJob;
use crate::github::ci::run::Deployment;
use crate::github::names::RunId;

fn from_gate(run: u64) -> Rules {
    Rules {
        calling_job: Some(CallingJob { run: RunId(run), job: "gate".into() }),
        ..Rules::default()
    }
}

#[test]
fn fail_fast_spares_a_failure_that_is_being_run_again() {
    let rules = || Rules { fail_fast: true, ..Rules::default() };
    let mut running = github().run("CI push", LIVE, &[("lint", "failure"), ("test", LIVE)]);
    assert_eq!(in_the_end(rules(), running.clone()), Some(Verdict::Red));
    running.commit().runs[0].listed.as_mut().unwrap().latest.began =
        Some(START + Period::seconds(5));
    assert_eq!(in_the_end(rules(), running), None);
}

#[test]
fn ignoring_everything_is_not_green() {
    let rules = Rules { ignore: vec!["*".into()], ..Rules::default() };
    let all = github().status("a", "success").run("CI push", "success", &[("test", "success")]);
    assert_eq!(in_the_end(rules, all), Some(Verdict::NothingAppeared));
}

#[test]
fn an_ignored_job_hides_neither_its_workflow_nor_a_cancel() {
    let ignoring =
        |github| in_the_end(Rules { ignore: vec!["lint".into()], ..Rules::default() }, github);
    assert_eq!(ignoring(github().run("Lint push", LIVE, &[("setup", "success")])), None);
    let ended = |how| github().run("CI push", how, &[("setup", "success"), ("lint", how)]);
    assert_eq!(ignoring(ended("failure")), Some(Verdict::Green));
    assert_eq!(ignoring(ended("cancelled")), Some(Verdict::Red));
}

#[test]
fn the_asking_job_does_not_count_and_its_neighbours_do() {
    let calling_job = Some(CallingJob { run: RunId(0), job: "gate".into() });
    let beside = |jobs| {
        in_the_end(
            Rules { calling_job: calling_job.clone(), ..Rules::default() },
            github().run("CI push", LIVE, jobs),
        )
    };
    assert_eq!(beside(&[("gate", LIVE), ("test", "success")]), Some(Verdict::Green));
    assert_eq!(beside(&[("Renamed", LIVE), ("test", "failure")]), Some(Verdict::Red));
    assert_eq!(beside(&[("Renamed", LIVE), ("test", LIVE), ("lint", "success")]), None);
    assert_eq!(beside(&[("gate", LIVE)]), Some(Verdict::NothingAppeared));
}

#[test]
fn a_re_run_of_the_asker_alone_does_not_wait_for_itself() {
    let mut again = github().run("CI push", LIVE, &[("gate", LIVE), ("test", "success")]);
    again.commit().runs[0].listed.as_mut().unwrap().attempt = 2;
    let calling_job = Some(CallingJob { run: RunId(0), job: "gate".into() });
    assert_eq!(in_the_end(Rules { calling_job, ..Rules::default() }, again), Some(Verdict::Green));
}

#[test]
fn the_asking_jobs_of_two_events_do_not_wait_for_each_other() {
    let twice = |other_gate| {
        let own = github().run("Gate push", LIVE, &[("gate", LIVE)]);
        own.run("Gate pull_request", other_gate, &[("gate", other_gate)]).status("test", "success")
    };
    assert_eq!(in_the_end(from_gate(0), twice(LIVE)), Some(Green));
    assert_eq!(in_the_end(from_gate(0), twice("cancelled")), Some(Green));
}

#[test]
fn a_job_that_waits_for_a_reviewer_needs_action_and_one_that_waits_for_a_timer_is_live() {
    let held = |jobs: &[_], pending: &[Deployment]| {
        let (seen, rules) = (github().run("CI push", "waiting", jobs), Rules::default());
        let mut held = seen.clone();
        held.commit().set_pending_deployments(RunId(0), pending, &Criteria::of(&seen, &rules));
        plainly(held)
    };
    let reviewer = Deployment { has_reviewers: true, timer_ends: None };
    let timer = Deployment { has_reviewers: false, timer_ends: Some(at(600)) };
    let deploy = |test| [("test", test), ("deploy", "waiting")];
    assert_eq!(held(&deploy("success"), &[reviewer]), Some(NeedsAction));
    assert_eq!(held(&[], &[reviewer]), Some(NeedsAction));
    assert_eq!(held(&deploy("failure"), &[reviewer]), Some(Red));
    assert_eq!(held(&deploy(LIVE), &[reviewer]), None);
    assert_eq!(held(&deploy("success"), &[timer]), None);
    assert_eq!(held(&deploy("success"), &[reviewer, timer]), None);
    assert_eq!(held(&deploy("success"), &[Deployment { has_reviewers: true, ..timer }]), None);
    assert_eq!(held(&deploy("success"), &[]), None);
}

#[test]
fn a_job_left_live_takes_the_conclusion_of_its_run_once_appear_has_passed() {
    let stuck = |how| github().run("CI push", how, &[("test", "success"), ("preview", LIVE)]);
    assert_eq!(track(&Rules::default(), [stuck("success").after(120)]).judgement, Judgement::Open);
    assert_eq!(plainly(stuck("failure")), Some(Red));
    assert_eq!(
        said(Rules::default(), stuck("success")),
        r#"CI passed (2 passed); "preview" never ended, so the run's conclusion stands"#
    );
    let started_again = stuck("success").with_check(|job| job.began = Some(at(7190)));
    assert_eq!(plainly(started_again), None);
}
