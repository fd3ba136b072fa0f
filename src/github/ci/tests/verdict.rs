//! What a tally amounts to, and when.

use super::*;
use crate::github::names::RunId;
use crate::github::pull::PullState;

#[test]
fn only_success_and_neutral_pass() {
    for (state, verdict) in [
        ("success", Verdict::Green),
        ("neutral", Verdict::Green),
        ("action_required", Verdict::NeedsAction),
        ("cancelled", Verdict::Red),
        ("unheard_of", Verdict::Red),
    ] {
        assert_eq!(plainly(github().status("a", state)), Some(verdict), "{state}");
        assert_eq!(
            plainly(github().status("a", "success").run("CI push", state, &[])),
            Some(verdict)
        );
        assert_eq!(plainly(github().status("a", state).status("b", LIVE)), None);
    }
}

#[test]
fn the_first_rule_that_applies_decides() {
    let conflict = |github: GitHubState| github.with_pull(|pull| pull.has_conflict = Some(true));
    let closed = |github: GitHubState| github.with_pull(|pull| pull.state = PullState::Closed);
    assert_eq!(plainly(conflict(github().status("a", "failure"))), Some(Verdict::Red));
    assert_eq!(plainly(conflict(github().status("a", LIVE))), Some(Verdict::Conflict));
    assert_eq!(plainly(conflict(github())), Some(Verdict::Conflict));
    assert_eq!(plainly(closed(github().status("a", LIVE))), Some(Verdict::PullEnded));
    assert_eq!(plainly(closed(github().status("a", "success"))), Some(Verdict::Green));
    assert_eq!(plainly(github()), Some(Verdict::NothingAppeared));
    assert_eq!(in_the_end(Rules { expect: vec!["a".into()], ..Rules::default() }, github()), None);
}

#[test]
fn green_must_hold_for_three_seconds_and_until_thirty_after_the_first_check() {
    let green = || github().status("bot", "success");
    let judged = |rules, fetches: Vec<GitHubState>| track(&rules, fetches).judgement;
    assert_eq!(judged(Rules::default(), vec![green().after(1), green().after(29)]), settling(30));
    assert_eq!(judged(Rules::default(), vec![green().after(100)]), settling(103));
    let more = green().status("late", "success").after(102);
    assert_eq!(judged(Rules::default(), vec![green().after(100), more]), settling(105));
    assert_eq!(
        judged(Rules::default(), vec![green().after(100), green().pushed().after(104)]),
        settling(107)
    );
    let explicit = Rules { settle: Some(Period::seconds(1)), ..Rules::default() };
    assert_eq!(judged(explicit, vec![green(), green().after(1)]), Judgement::Final(Verdict::Green));
}

#[test]
fn green_on_a_draft_has_to_settle_again_once_it_is_ready() {
    let skipped = || github().status("lint", "success").status("test", "skipped");
    let draft = skipped().with_pull(|pull| pull.is_draft = true);
    let fetches = [draft.clone(), draft.after(100), skipped().after(200), skipped().after(210)];
    assert_eq!(
        track(&Rules::default(), fetches).judgement,
        Judgement::Settling(START + Period::seconds(230))
    );
}

#[test]
fn with_nothing_but_skips_nothing_has_appeared() {
    let skips = || github().run("CI push", "skipped", SKIPPED);
    assert_eq!(said(Rules::default(), skips()), "CI tested nothing (1 skipped)");
    assert_eq!(track(&Rules::default(), [skips(), skips().after(119)]).verdict(), None);
    let beside_a_pass = || skips().run("Docs push", "success", PASSED);
    assert_eq!(said(Rules::default(), beside_a_pass()), "CI passed (1 passed, 1 skipped)");
    let both = Rules { workflows: vec!["CI".into(), "Docs".into()], ..Rules::default() };
    assert_eq!(in_the_end(both, beside_a_pass()), Some(NothingAppeared));
}

#[test]
fn each_way_to_end_badly_has_its_own_word_and_the_failure_comes_first() {
    let jobs = [("a", "cancelled"), ("b", "timed_out"), ("c", "failure")];
    let red = github().run("CI push", "failure", &jobs);
    let checks = ci_report::checks(&red.target, &track(&Rules::default(), [red.clone()]));
    assert_eq!(
        report::ci::troubles(&checks, true)[..2],
        [r#"  failure: "CI" / "c""#, "    log: gh api repos/acme/app/actions/jobs/2/logs"]
    );
    assert_eq!(said(Rules::default(), red), "CI failed (1 failed, 1 timed out, 1 cancelled)");
}

#[test]
fn the_guard_counts_from_the_opening_of_a_pull_request_whose_commit_is_older() {
    let opened =
        github().run("CI push", "success", PASSED).with_pull(|it| it.opened = Some(at(3600)));
    assert_eq!(track(&Rules::default(), [opened.after(3602)]).judgement, settling(3630));
}

#[test]
fn the_guard_counts_from_the_first_look_at_a_branch_that_has_no_run_of_its_own() {
    let elsewhere = || github().on_branch().run("CI push", "success", PASSED).for_ref("other");
    let judged = |github: GitHubState| track(&Rules::default(), [github.after(3600)]).judgement;
    assert_eq!(judged(elsewhere()), settling(3630));
    assert_eq!(
        judged(elsewhere().run("Docs push", "success", PASSED).created(3595)),
        settling(3625)
    );
    assert_eq!(judged(elsewhere().for_ref("topic")), settling(3603));
}

#[test]
fn the_guard_counts_from_the_first_look_at_an_old_pull_request_with_the_runs_of_another_branch() {
    let old = || github().with_pull(|pull| pull.opened = Some(START));
    let judged = |github: GitHubState| track(&Rules::default(), [github.after(3600)]).judgement;
    assert_eq!(judged(old().run("CI push", "success", PASSED).for_ref("scratch")), settling(3630));
    assert_eq!(judged(old().status("jenkins", "success")), settling(3603));
}

#[test]
fn a_single_run_needs_no_settling() {
    let alone = |state| {
        let mut github =
            github().run("CI push", state, &[("test", state)]).status("other", "failure");
        (github.pull, github.target.run) = (None, Some(RunId(0)));
        track(&Rules::default(), [github]).verdict()
    };
    assert_eq!(
        ["success", "failure", "skipped", LIVE].map(alone),
        [Some(Green), Some(Red), Some(NothingAppeared), None]
    );
}

#[test]
fn a_conflict_that_is_gone_at_the_second_look_was_a_stale_answer() {
    let with = |has_conflict| {
        github().status("a", LIVE).with_pull(|it| it.has_conflict = Some(has_conflict))
    };
    let judged = |fetches: Vec<GitHubState>| track(&Rules::default(), fetches).verdict();
    assert_eq!(judged(vec![with(true)]), None);
    assert_eq!(judged(vec![with(true), with(false).after(3), with(true).after(4)]), None);
    assert_eq!(judged(vec![with(true), with(true).after(3)]), Some(Conflict));
}
