//! What is required or expected.

use super::*;
use crate::github::ci::check::Creator;
use crate::github::ci::commit::HiddenChecks;
use crate::github::ci::wanted::Wanted;
use crate::github::names::AppId;

#[test]
fn a_required_name_is_waited_for_and_may_be_all_that_counts() {
    let optional = || github().status("optional", "failure");
    assert_eq!(plainly(github().status("a", "success").requiring("e2e")), Some(NeverReported));
    assert_eq!(
        plainly(github().run("e2e push", "success", &[]).requiring("e2e")),
        Some(NeverReported)
    );
    assert_eq!(in_the_end(required(), optional()), Some(Verdict::Red));
    assert_eq!(in_the_end(required(), optional().requiring("e2e")), Some(NeverReported));
    let passed = optional().requiring("e2e").status("e2e", "success");
    assert_eq!(in_the_end(required(), passed.clone()), Some(Verdict::Green));
    assert_eq!(
        in_the_end(required(), passed.run("CI push", "failure", &[("e2e", "failure")])),
        Some(Verdict::Red)
    );
}

#[test]
fn required_waits_for_a_job_that_a_live_run_may_still_bring() {
    let passed = [("test", "success")];
    let twice = || github().requiring("test").run("CI push", "success", &passed);
    assert_eq!(
        in_the_end(required(), twice().run("CI pull_request", LIVE, &[("build", LIVE)])),
        None
    );
    assert_eq!(
        in_the_end(required(), twice().run("CI pull_request", LIVE, &passed)),
        Some(Verdict::Green)
    );
    assert_eq!(in_the_end(required(), twice().run("Docs push", LIVE, &[])), Some(Verdict::Green));

    let of_ci = || Rules { workflows: vec!["CI".into()], ..required() };
    let both = || github().requiring("test").requiring("e2e");
    assert_eq!(in_the_end(of_ci(), both().run("CI push", LIVE, &passed)), None);
    assert_eq!(
        in_the_end(of_ci(), both().run("CI push", "success", &passed)),
        Some(Verdict::Green)
    );
    let fork = both().status("e2e", "success").run("CI push", "action_required", &[]);
    assert_eq!(in_the_end(required(), fork), Some(Verdict::NeedsAction));
}

#[test]
fn a_wanted_check_that_the_token_cannot_read_is_no_verdict_and_no_hang() {
    let hidden = |overall: &str| {
        let mut github = github().requiring("scanner").status("cla", "success");
        github.commit().hidden = Some(HiddenChecks { overall: overall.into(), bad: 0, live: 0 });
        in_the_end(
            Rules { required: true, ignore: vec!["other".into()], ..Rules::default() },
            github,
        )
    };
    assert_eq!(
        ["success", "pending", "failure"].map(hidden),
        [Some(Verdict::NothingAppeared), None, Some(Verdict::Red)]
    );
}

#[test]
fn a_required_name_that_nothing_can_bring_blocks_after_five_times_appear() {
    let filtered = || github().requiring("lib").run("CI push", "success", PASSED);
    let judged = |rules, seconds| track(&rules, [filtered(), filtered().after(seconds)]).verdict();
    assert_eq!(judged(Rules::default(), 599), None);
    assert_eq!(judged(Rules::default(), 600), Some(NeverReported));
    assert_eq!(track(&required(), [filtered()]).due(&required()), Some(at(600)));
    assert_eq!(judged(expecting("lib"), 6000), None);
    assert_eq!(in_the_end(required(), filtered().status("optional", LIVE)), None);
    assert_eq!(
        in_the_end(ignoring("slow"), filtered().run("Lib push", LIVE, &[("slow", LIVE)])),
        None
    );
}

#[test]
fn a_required_name_is_red_if_a_run_could_not_start_and_nothing_else_is_live() {
    let broken = || github().requiring("test").run("Broken push", "startup_failure", &[]);
    assert_eq!(in_the_end(required(), broken()), Some(Red));
    assert_eq!(in_the_end(required(), broken().run("CI push", LIVE, &[])), None);
    assert_eq!(in_the_end(required(), broken().run("CI push", "success", PASSED)), Some(Green));
}

#[test]
fn a_required_job_that_is_skipped_passes_unless_a_job_of_its_run_failed_before_it() {
    let after =
        |build| github().requiring("test").run("CI push", build, &[("build", build), SKIPPED[0]]);
    assert_eq!(in_the_end(required(), after("success")), Some(Green));
    assert_eq!(in_the_end(required(), after("failure")), Some(Red));
    let skipped_first =
        after("failure").with_check(|skip| skip.ended = Some(START - Period::seconds(9)));
    assert_eq!(in_the_end(required(), skipped_first), Some(Green));
}

#[test]
fn the_skip_of_a_label_does_not_answer_for_a_required_job_that_is_still_to_start() {
    let real = github().requiring("test").run("CI push", LIVE, &[("build", LIVE)]);
    assert_eq!(in_the_end(required(), real.run("CI push", "skipped", SKIPPED)), None);
}

#[test]
fn a_check_that_is_required_of_one_app_is_not_met_by_another() {
    let from = |creator| {
        let mut github = github().requiring("scan").status("scan", "success");
        github.required.insert(Wanted::Check("scan".into(), Some(AppId(1))));
        github.with_check(|check| check.details.creator = creator)
    };
    assert_eq!(plainly(from(Creator::App(AppId(1)))), Some(Green));
    assert_eq!(plainly(from(Creator::Unknown)), Some(Green));
    assert_eq!(plainly(from(Creator::NoApp)), Some(NeverReported));
    assert_eq!(
        said(Rules::default(), from(Creator::App(AppId(2)))),
        r#"a required check never reported (1 passed, no result from the required app for "scan")"#
    );
    let impostor = from(Creator::App(AppId(1))).status("scan", "failure");
    let impostor = impostor.with_check(|check| check.details.creator = Creator::App(AppId(2)));
    assert_eq!(in_the_end(required(), impostor), Some(Green));
}

#[test]
fn a_workflow_that_a_ruleset_requires_must_run_and_pass() {
    let mut ruled = github().run("CI push", "failure", FAILED);
    ruled.required.insert(Wanted::Workflow(".github/workflows/audit.yml".into()));
    let audit = |state| {
        let from_elsewhere = "acme/policy/.github/workflows/audit.yml@refs/heads/main";
        let github = ruled.clone().run("Audit pull_request", state, &[("licences", state)]);
        in_the_end(required(), github.with_listed(|run| run.path = from_elsewhere.into()))
    };
    assert_eq!(in_the_end(required(), ruled.clone()), Some(NeverReported));
    assert_eq!([LIVE, "failure", "success"].map(audit), [None, Some(Red), Some(Green)]);
}

#[test]
fn a_status_on_the_test_merge_commit_overrules_that_of_the_head() {
    let merged = |head, merge| {
        let mut github = github().requiring("e2e").status("e2e", head);
        github
            .commit()
            .add_merge_statuses(super::github().status("e2e", merge).commit().checks.clone());
        plainly(github)
    };
    assert_eq!(merged("success", "failure"), Some(Red));
    assert_eq!(merged(LIVE, "success"), Some(Green));
}

#[test]
fn a_run_that_does_not_count_accounts_for_no_hidden_failure() {
    let mut nightly = github().status("cla", "success").run("Nightly schedule", "failure", FAILED);
    nightly.commit().hidden = Some(HiddenChecks { overall: "failure".into(), bad: 1, live: 0 });
    assert_eq!(plainly(nightly), Some(Red));
}

#[test]
fn a_live_job_that_is_not_waited_for_accounts_for_no_hidden_check_but_itself() {
    let beside_slow = |overall: &str, bad, live| {
        let mut github = github().run("CI push", LIVE, &[PASSED[0], ("slow", LIVE)]);
        github.commit().hidden = Some(HiddenChecks { overall: overall.into(), bad, live });
        in_the_end(ignoring("slow"), github)
    };
    assert_eq!(beside_slow("pending", 0, 1), Some(Green));
    assert_eq!(beside_slow("pending", 0, 2), None);
    assert_eq!(beside_slow("failure", 1, 1), Some(Red));
}
