//! What the earlier commits lead one to expect.

use super::*;
use crate::github::ci::check::Origin;
use crate::github::ci::rules::CallingJob;
use crate::github::names::{AppId, CheckId, RunId};
use crate::github::state::EarlierCommits;

const FINAL: Judgement = Judgement::Final(Green);

fn ci() -> GitHubState {
    github().run("CI push", "success", PASSED)
}

fn with_coverage() -> GitHubState {
    ci().status("coverage", "success")
}

fn with_deploy() -> GitHubState {
    ci().run("Deploy workflow_run", "success", &[])
}

/// At a first fetch, 100 s after the checks began, and so after the wait for slow workflows.
fn judged(rules: Rules, head: GitHubState, earlier: fn() -> GitHubState) -> Judgement {
    track(&rules, [head.preceded_by([earlier(), earlier(), earlier()]).after(100)]).judgement
}

#[test]
fn green_comes_at_once_when_all_that_is_usual_is_in_but_not_within_the_guard() {
    assert_eq!(judged(Rules::default(), with_coverage(), with_coverage), FINAL);
    let early = ci().preceded_by([ci(), ci()]).after(10);
    assert_eq!(track(&Rules::default(), [early]).judgement, settling(30));
    let explicit = Rules { settle: Some(Period::seconds(5)), ..Rules::default() };
    assert_eq!(judged(explicit, ci(), ci), settling(105));
}

#[test]
fn green_waits_for_what_is_usual_until_appear_has_passed_and_then_names_it() {
    let no_settling = Rules { settle: Some(Period::ZERO), ..Rules::default() };
    for rules in [Rules::default(), no_settling, expecting("test")] {
        assert_eq!(judged(rules, ci(), with_coverage), settling(220));
    }
    assert_eq!(
        said(Rules::default(), ci().preceded_by([with_coverage(), with_coverage()])),
        r#"CI passed (1 passed); gave up on "coverage", which usually reports"#
    );
    let red = github().run("CI push", "failure", FAILED);
    assert_eq!(judged(Rules::default(), red, with_coverage), Judgement::Final(Red));
}

#[test]
fn it_takes_two_commits_with_results_and_a_report_on_each_of_the_last_three() {
    let at_first = |head: GitHubState| track(&Rules::default(), [head.after(100)]).judgement;
    let cov = with_coverage;
    assert_eq!(at_first(ci().preceded_by([cov(), github()])), settling(103));
    assert_eq!(at_first(ci().preceded_by([cov(), github(), cov()])), settling(220));
    assert_eq!(at_first(ci().preceded_by([cov(), cov(), ci()])), FINAL);
    assert_eq!(at_first(ci().preceded_by([cov(), cov(), cov(), ci()])), settling(220));
    assert_eq!(at_first(GitHubState { past: EarlierCommits::Unreadable, ..ci() }), settling(103));
}

#[test]
fn a_chained_workflow_is_waited_for_and_again_after_its_parent_was_run_again() {
    assert_eq!(judged(Rules::default(), ci(), with_deploy), settling(220));
    assert_eq!(judged(Rules::default(), with_deploy(), with_deploy), FINAL);
    let again = ci().created(20).run("Deploy workflow_run", "success", &[]).created(5);
    assert_eq!(judged(Rules::default(), again, with_deploy), settling(220));
}

#[test]
fn a_skip_for_an_event_that_recurs_is_not_usual_and_answers_for_nothing_that_is() {
    let smoke = || ci().run("Smoke deployment_status", "success", PASSED);
    let skipped = || ci().run("Smoke deployment_status", "skipped", SKIPPED);
    assert_eq!(judged(Rules::default(), skipped(), smoke), settling(220));
    assert_eq!(judged(Rules::default(), ci(), skipped), FINAL);
}

#[test]
fn green_says_so_if_the_past_could_not_be_read() {
    assert_eq!(
        said(Rules::default(), GitHubState { past: EarlierCommits::Unreadable, ..ci() }),
        "CI passed (1 passed); could not read what usually reports"
    );
}

#[test]
fn a_workflow_is_usual_with_its_event_and_its_branch() {
    let both = || ci().run("CI pull_request", "success", PASSED);
    assert_eq!(judged(Rules::default(), ci(), both), settling(220));
    assert_eq!(judged(Rules::default(), ci().for_ref("other"), ci), settling(220));

    let of_main = || ci().for_ref("main").status("deploy", "success");
    assert_eq!(judged(Rules::default(), ci().on_branch(), of_main), settling(103));
    let nightly = || ci().run("CI schedule", "success", PASSED);
    assert_eq!(judged(of_workflow("CI"), ci(), nightly), FINAL);
}

#[test]
fn an_app_is_usual_even_if_it_names_each_check_anew() {
    let preview = |name: &str| {
        let by_app = Origin::App(Some(AppId(1)), CheckId(9));
        ci().status(name, "success").with_check(|check| check.origin = by_app)
    };
    let after =
        |head: GitHubState| head.preceded_by([preview("deploy 2"), preview("deploy 1")]).after(100);
    assert_eq!(track(&Rules::default(), [after(ci())]).judgement, settling(220));
    assert_eq!(track(&Rules::default(), [after(preview("deploy 3"))]).judgement, FINAL);
}

#[test]
fn a_usual_job_is_waited_for_while_its_run_is_live() {
    let whole = || {
        github().run("CI push", "success", &[("flaky", "success"), ("build", "success"), PASSED[0]])
    };
    let so_far = |state| github().run("CI push", state, &[("flaky", state), ("build", "success")]);
    assert_eq!(judged(ignoring("flaky"), so_far(LIVE), whole), settling(220));
    assert_eq!(judged(ignoring("flaky"), so_far("success"), whole), FINAL);
}

#[test]
fn the_flags_narrow_what_is_usual() {
    assert_eq!(judged(ignoring("cov*"), ci(), with_coverage), FINAL);
    assert_eq!(judged(of_workflow("ci.yml"), ci(), with_deploy), FINAL);
    assert_eq!(judged(required(), ci().requiring("test"), with_coverage), FINAL);
}

#[test]
fn what_comes_after_the_asking_job_is_not_waited_for() {
    let calling_job = Some(CallingJob { run: RunId(0), job: "gate".into() });
    let whole = || {
        let jobs = [PASSED[0], ("gate", "success"), ("merge", "success")];
        github().run("CI push", "success", &jobs).run("Deploy workflow_run", "success", &[])
    };
    let so_far = github().run("CI push", LIVE, &[PASSED[0], ("gate", LIVE)]);
    assert_eq!(judged(Rules { calling_job, ..Rules::default() }, so_far, whole), FINAL);
}

#[test]
fn the_past_is_read_once_for_a_commit_and_a_failure_is_tried_three_times() {
    let rules = Rules::default();
    let is_needed = |fetches: Vec<GitHubState>, next: GitHubState| {
        let last = (!fetches.is_empty()).then(|| track(&rules, fetches));
        Tracker::needs_earlier_commits(last.as_ref(), &next, next.commit.as_ref().unwrap(), &rules)
    };
    let failure = GitHubState { past: EarlierCommits::Unreadable, ..ci() };
    assert!(is_needed(vec![], ci().status("slow", LIVE)));
    assert!(!is_needed(vec![], github()) && !is_needed(vec![], ci().status("a", "failure")));
    assert!(!is_needed(vec![ci().preceded_by([]), ci()], ci()));
    assert!(is_needed(vec![ci().preceded_by([])], ci().pushed()));
    assert!(is_needed(vec![failure.clone(); 2], ci()) && !is_needed(vec![failure; 3], ci()));
}
