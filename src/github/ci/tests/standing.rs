//! Which results stand.

use super::*;

const CI: &str = "CI pull_request";

#[test]
fn only_the_newest_run_of_each_workflow_and_event_counts() {
    let failed = || github().run("CI push", "failure", &[("test", "failure")]);
    let passed = [("test", "success")];
    assert_eq!(plainly(failed().run("CI push", "success", &passed)), Some(Verdict::Green));
    assert_eq!(plainly(failed().run("CI push", LIVE, &[])), None);
    assert_eq!(plainly(failed().run("CI pull_request", "success", &passed)), Some(Verdict::Red));
    assert_eq!(plainly(github().run("CI push", LIVE, &passed)), None);
}

#[test]
fn a_run_that_only_skips_hides_nothing() {
    let labelled = |state, jobs| github().run(CI, state, jobs).run(CI, "skipped", SKIPPED);
    assert_eq!(plainly(labelled("failure", FAILED)), Some(Red));
    assert_eq!(plainly(labelled(LIVE, &[("test", LIVE)]).status("lint", "success")), None);
    assert_eq!(plainly(labelled(LIVE, &[]).status("lint", "success")), None);
    assert_eq!(plainly(labelled("startup_failure", &[])), Some(Red));
    assert_eq!(said(Rules::default(), labelled("success", PASSED)), "CI passed (1 passed)");
}

#[test]
fn a_run_that_skips_more_replaces_only_the_jobs_that_it_ran() {
    let after = |older| {
        let newer = [("lint", "success"), ("gpu (${{ matrix.card }})", "skipped")];
        github().run(CI, "failure", older).run(CI, "success", &newer).run(CI, "success", &newer)
    };
    assert_eq!(plainly(after(&[("lint", "failure"), ("gpu (a)", "success")])), Some(Green));
    assert_eq!(plainly(after(&[("lint", "success"), ("gpu (a)", "failure")])), Some(Red));
}

#[test]
fn a_run_that_skips_the_same_replaces_the_older_whole() {
    let older = github().run(CI, "failure", &[("old name", "failure"), ("deploy", "skipped")]);
    let newer = older.run(CI, "success", &[("test", "success"), ("deploy", "skipped")]);
    assert_eq!(said(Rules::default(), newer), "CI passed (1 passed, 1 skipped)");
}

#[test]
fn a_failure_is_not_final_while_a_newer_run_may_yet_replace_it() {
    let again = github().run(CI, "failure", FAILED).run(CI, LIVE, &[("docs", "skipped")]);
    assert_eq!(in_the_end(fail_fast(), again), None);
}

#[test]
fn a_cancelled_job_stands_only_if_it_had_begun_or_the_newer_run_passed_nothing() {
    let judged = |never_began, lint| {
        let older = github().run(CI, "cancelled", &[("gpu", "cancelled")]);
        let older = older.with_check(|job| job.details.never_began = never_began);
        plainly(older.run(CI, lint, &[("lint", lint), ("gpu", "skipped")]).status("cla", "success"))
    };
    assert_eq!(judged(false, "success"), Some(Red));
    assert_eq!(judged(true, "success"), Some(Green));
    assert_eq!(judged(true, "skipped"), Some(Red));
}

#[test]
fn a_run_that_was_never_approved_gives_way_to_one_that_was() {
    let approved = [("test", "success"), ("deploy", "skipped")];
    let fork = github().run(CI, "action_required", &[]).run(CI, "success", &approved);
    assert_eq!(plainly(fork), Some(Green));
}

#[test]
fn a_cancelled_run_is_dropped_if_another_of_its_workflow_passed_every_job_that_it_had() {
    let beside = |name: &str, other, passed: &str| {
        let cancelled = github().run("CI push", "cancelled", &[(name, "cancelled")]);
        plainly(cancelled.run(other, "success", &[(passed, "success")]))
    };
    assert_eq!(beside("test", CI, "test"), Some(Green));
    assert_eq!(beside("test on ${{ matrix.os }}", CI, "test on linux"), Some(Green));
    assert_eq!(beside("test", CI, "test (linux)"), Some(Green));
    assert_eq!(beside("test", CI, "tests"), Some(Red));
    assert_eq!(beside("test", "Other pull_request", "test"), Some(Red));

    let cancelled = || github().run("CI push", "cancelled", &[]).status("cla", "success");
    assert_eq!(plainly(cancelled().run(CI, "success", PASSED)), Some(Green));
    assert_eq!(plainly(cancelled().run(CI, "skipped", SKIPPED)), Some(Red));
    assert_eq!(plainly(cancelled().run(CI, "cancelled", PASSED)), Some(Red));
    assert_eq!(in_the_end(fail_fast(), cancelled().run(CI, LIVE, &[])), None);
}

#[test]
fn a_pass_on_another_branch_does_not_replace_a_failure_on_this_one() {
    let first = |branch| github().on_branch().run("CI push", "failure", FAILED).for_ref(branch);
    let then = |github: GitHubState, branch| {
        plainly(github.run("CI push", "success", PASSED).for_ref(branch))
    };
    assert_eq!(then(first("topic"), "other"), Some(Red));
    assert_eq!(then(first("other"), "topic"), Some(Green));
}

#[test]
fn a_report_that_is_filed_under_a_run_after_its_end_is_not_replaced_with_it() {
    let filed = |seconds| {
        let first = github().run(CI, "success", &[("label", "success"), ("report", "failure")]);
        let first = first.with_check(|report| report.began = Some(at(seconds)));
        plainly(first.run(CI, "success", &[("label", "success")]))
    };
    assert_eq!([0, 60].map(filed), [Some(Green), Some(Red)]);
}

#[test]
fn a_pass_excuses_no_timeout_long_after_it_and_no_failure_before_the_cancel() {
    let passed = || github().run("CI push", "success", &[PASSED[0], ("gate", "success")]);
    let cancelled = || passed().run(CI, "cancelled", &[("test", "cancelled")]);
    let timed_out = cancelled().with_listed(|run| run.latest.ended = Some(at(3600)));
    assert_eq!(plainly(timed_out), Some(Red));
    assert_eq!(plainly(cancelled().created(3600)), Some(Green), "a duplicate is cancelled at once");

    let gate_fails = |when| {
        let run = passed().run(CI, "cancelled", &[("test", "cancelled"), ("gate", "failure")]);
        plainly(run.with_check(|gate| gate.ended = Some(when)))
    };
    assert_eq!([START - Period::seconds(5), at(5)].map(gate_fails), [Some(Red), Some(Green)]);

    let elsewhere = passed().on_branch().for_ref("other");
    assert_eq!(plainly(elsewhere.run("CI push", "cancelled", &[])), Some(Red));
}

#[test]
fn a_run_that_is_cancelled_in_the_queue_replaces_nothing() {
    let real = github().run(CI, "failure", &[FAILED[0], ("preview", "skipped")]);
    let first_label = real.run(CI, "cancelled", &[("test", "cancelled")]);
    let first_label = first_label.with_check(|job| job.details.never_began = true);
    let second_label = first_label.run(CI, "success", &[SKIPPED[0], ("preview", "success")]);
    assert_eq!(plainly(second_label), Some(Red));
}

#[test]
fn a_gate_that_a_label_passes_does_not_overrule_the_real_one_that_ends_later() {
    let real = |state| {
        let run = github().requiring("gate").run(CI, state, &[("test", state), ("gate", state)]);
        let run = run.with_check(|gate| gate.ended = gate.ended.and(Some(at(600))));
        in_the_end(required(), run.run(CI, "success", &[SKIPPED[0], ("gate", "success")]))
    };
    assert_eq!([LIVE, "failure"].map(real), [None, Some(Red)]);
}

#[test]
fn deployments_that_run_side_by_side_are_not_tries_of_each_other() {
    let event = "Smoke deployment_status";
    let second = |first: GitHubState| plainly(first.run(event, "success", PASSED).created(10));
    let failed = || github().run(event, "failure", FAILED);
    assert_eq!(second(github().run(event, LIVE, &[])), None);
    assert_eq!(second(failed().with_listed(|run| run.latest.ended = Some(at(20)))), Some(Red));
    assert_eq!(second(failed()), Some(Green));
}
