//! Which runs count.

use super::*;
use crate::github::ci::counting::OWN_EVENTS;
use crate::github::ci::run::Attempt;
use crate::github::names::RunId;

fn green() -> GitHubState {
    github().run("CI push", "success", PASSED)
}

#[test]
fn a_run_counts_if_the_commit_caused_it() {
    for event in OWN_EVENTS {
        assert_eq!(plainly(green().run(&format!("Other {event}"), "failure", FAILED)), Some(Red));
    }
    for event in ["schedule", "issue_comment", "issues", "workflow_dispatch", "unheard_of"] {
        let other = format!("Other {event}");
        assert_eq!(plainly(green().run(&other, "failure", FAILED)), Some(Green), "{event}");
        assert_eq!(plainly(green().run(&other, LIVE, &[])), Some(Green), "{event}");
        assert_eq!(plainly(github().run(&other, "success", PASSED)), Some(NothingAppeared));
    }
}

#[test]
fn the_verdict_counts_the_runs_it_left_out_and_names_those_that_failed() {
    let noisy = green().run("Nightly schedule", "failure", FAILED).run("Triage issues", LIVE, &[]);
    assert_eq!(
        said(Rules::default(), noisy),
        r#"CI passed (1 passed); left out 2 runs that the commit did not start ("Nightly" failed)"#
    );
}

#[test]
fn a_chained_run_counts_if_it_starts_as_one_that_counts_ends_for_the_same_actor() {
    let deploy =
        |before: GitHubState| before.run("Deploy workflow_run", "failure", &[("up", "failure")]);
    assert_eq!(plainly(deploy(green()).created(60)), Some(Red));
    assert_eq!(plainly(deploy(green()).created(61)), Some(Green));
    let by_another = deploy(green()).with_listed(|run| run.actor = Some("alice".into()));
    assert_eq!(plainly(by_another), Some(Green));

    let nightly = green().run("Nightly schedule", "success", PASSED).created(1000);
    assert_eq!(plainly(deploy(nightly).created(1001)), Some(Green));
    let staging = green().run("Staging workflow_run", "success", PASSED).created(50);
    assert_eq!(plainly(deploy(staging).created(100)), Some(Red));
}

#[test]
fn a_chained_run_still_counts_once_its_parent_has_been_run_again() {
    let again = green().created(1000).with_listed(|run| {
        run.attempt = 2;
        run.latest.actor = Some("alice".into());
        run.earlier = vec![Attempt { ended: Some(START), ..Attempt::default() }];
    });
    let deploy = again.run("Deploy workflow_run", "failure", FAILED);
    assert_eq!(plainly(deploy.clone().created(5)), Some(Red));
    let for_the_second = deploy.created(1005).with_listed(|run| run.actor = Some("alice".into()));
    assert_eq!(plainly(for_the_second), Some(Red));
}

#[test]
fn a_chained_failure_waits_for_its_successor_while_its_parent_is_run_again() {
    let again = |state| {
        let parent = github().run("CI push", state, &[]).created(1000).with_listed(|run| {
            run.earlier = vec![Attempt { ended: Some(START), ..Attempt::default() }];
        });
        parent.run("Deploy workflow_run", "failure", FAILED)
    };
    let judged =
        |github: GitHubState, seconds| track(&fail_fast(), [github.after(seconds)]).verdict();
    assert_eq!(judged(again(LIVE), 5000), None);
    assert_eq!([1059, 1060].map(|at| judged(again("success"), at)), [None, Some(Red)]);
}

#[test]
fn a_chained_workflow_is_not_its_own_parent() {
    let first = green().run("Report workflow_run", "success", PASSED).created(50);
    assert_eq!(
        plainly(first.run("Report workflow_run", "failure", FAILED).created(100)),
        Some(Green)
    );
}

#[test]
fn a_dynamic_run_counts_if_the_rollup_shows_it_and_it_is_no_update_of_dependabot() {
    let scan = || green().run("CodeQL dynamic", "failure", FAILED);
    assert_eq!(plainly(scan()), Some(Red));
    assert_eq!(plainly(scan().with_run(|run| run.is_in_rollup = false)), Some(Green));
    let by_path = scan().with_listed(|run| run.path = "dynamic/dependabot/updates".into());
    assert_eq!(plainly(by_path), Some(Green));
    assert_eq!(plainly(green().run("Dependabot Updates dynamic", "failure", FAILED)), Some(Green));
}

#[test]
fn a_workflow_a_tag_or_an_id_selects_a_run_of_any_event() {
    let manual = || green().run("Deploy workflow_dispatch", "failure", FAILED).for_ref("v1");
    assert_eq!(in_the_end(of_workflow("deploy.yml"), manual()), Some(Red));
    let (mut by_tag, mut by_id) = (manual(), manual());
    (by_tag.target.tag, by_id.target.run) = ("v1".parse().ok(), Some(RunId(1)));
    assert_eq!([by_tag, by_id].map(plainly), [Some(Red); 2]);
}

#[test]
fn an_expected_name_selects_a_run_only_if_none_that_counts_has_it() {
    let manual =
        |state| green().run("Manual workflow_dispatch", state, &[("e2e", state), ("test", state)]);
    assert_eq!(in_the_end(expecting("e2e"), manual("failure")), Some(Red));
    assert_eq!(in_the_end(expecting("e2e"), manual("success")), Some(Green));
    assert_eq!(in_the_end(expecting("test"), manual("failure")), Some(Green));
    let again = manual("success").run("Manual workflow_dispatch", LIVE, &[]);
    assert_eq!(in_the_end(expecting("e2e"), again), None);
}

#[test]
fn only_what_began_about_the_time_of_the_call_is_new() {
    let new = || Rules { new_since: Some(at(100)), ..Rules::default() };
    let deploy =
        |seconds| green().requiring("test").run("Deploy push", "failure", &[]).created(seconds);
    assert_eq!(in_the_end(new(), deploy(90)), Some(Red));
    assert_eq!(in_the_end(new(), deploy(89)), Some(NothingAppeared));

    let passed = green().requiring("test").run("Deploy push", "success", &[]).created(95);
    let beside_a_status = passed.status("scan", "failure");
    assert_eq!(in_the_end(new(), beside_a_status.clone()), Some(Green));
    assert_eq!(
        in_the_end(new(), beside_a_status.with_check(|it| it.began = Some(at(99)))),
        Some(Red)
    );
}

#[test]
fn new_goes_by_the_clock_of_github() {
    let mut ahead = green().created(95);
    ahead.clock.observe("Fri, 15 Jan 2027 08:05:00 GMT", START);
    assert_eq!(ahead.clock.on_github(START).since(START).as_millis(), 300_500);
    let new = || Rules { new_since: Some(at(100)), ..Rules::default() };
    assert_eq!(in_the_end(new(), ahead.clone()), Some(NothingAppeared));
    assert_eq!(in_the_end(new(), ahead.created(395)), Some(Green));
}
