//! What only the real service does.

use predicates::str::contains;
use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;

use super::follow::{await_shown, follow};
use super::{only_report, open, their_thread};
use crate::harness::opencode::OpenCode;
use crate::harness::{World, eventually, signal};

live_scenarios!(
    a_run_that_fails_in_milliseconds_is_not_missed,
    a_rate_limit_that_is_being_retried_is_no_failure,
    a_followed_run_shows_each_retry,
    a_service_that_stops_during_a_wait_is_started_again,
    a_service_that_is_killed_during_a_run_is_started_again,
    the_digest_has_the_files_that_the_shell_made,
    the_digest_starts_after_a_compaction_in_mid_run,
    a_run_that_the_service_resumes_after_a_restart_is_reported_once,
    a_run_that_the_service_resumes_after_a_kill_is_reported_once,
    a_thread_that_is_deleted_in_mid_run_is_no_success,
    a_repeated_prompt_does_not_turn_a_failure_into_a_success,
);

fn a_run_that_fails_in_milliseconds_is_not_missed(world: &mut World, opencode: &OpenCode) {
    let thread =
        their_thread(world, opencode, json!({"model": {"providerID": "stub", "id": "none"}}));
    for _ in 0..10 {
        world.run(&["oc", "send", &thread, "hello"]).success();
        assert!(only_report(world, &thread, 1)["error"].as_str().unwrap().contains("none"));
    }
}

fn a_rate_limit_that_is_being_retried_is_no_failure(world: &mut World, opencode: &OpenCode) {
    world.set("OC_BACKSTOP_MS", "200");
    let thread = open(world, "@busy");
    opencode.await_holds(2);
    world.run(&["oc", "wait", &thread, "--timeout", "0"]).code(124);
    opencode.release();
    let report = only_report(world, &thread, 0);
    assert_eq!((&report["answer"], &report["error"]), (&json!("recovered"), &json!(null)));
}

fn a_followed_run_shows_each_retry(world: &mut World, opencode: &OpenCode) {
    let run = follow(world, "@busy");
    assert!(await_shown(world, " (attempt 2): scripted 429\n").starts_with("retry "));
    opencode.release();
    run.finish().success().stdout("recovered\n");
}

fn a_service_that_stops_during_a_wait_is_started_again(world: &mut World, opencode: &OpenCode) {
    opencode.install_in(world);
    let thread = open(world, "@hold");
    let waiter = world.spawn(&["oc", "wait", &thread]);
    world.await_status("waiters", 1);
    opencode.await_holds(1);
    assert!(opencode.real().service(&["stop"]));
    waiter.finish().success().stdout(contains("restarted"));
}

fn a_service_that_is_killed_during_a_run_is_started_again(world: &mut World, opencode: &OpenCode) {
    opencode.install_in(world);
    let run = follow(world, "@hold");
    opencode.await_holds(1);
    signal(opencode.real().pid(), Signal::KILL);
    run.finish().success().stdout(contains("restarted"));
}

fn the_digest_has_the_files_that_the_shell_made(world: &mut World, _: &OpenCode) {
    world.check_out("main", &[]);
    world.run(&["oc", "run", "@run touch made"]).success().stderr(contains("files: made\n"));
}

fn the_digest_starts_after_a_compaction_in_mid_run(world: &mut World, opencode: &OpenCode) {
    let command = json!({"command": "touch started; until test -f go; do sleep 0.05; done"});
    let thread = open(world, &format!("@tool shell {command}\n@say after"));
    eventually("the tool runs", || world.path("started").exists());
    opencode.post(&format!("session/{thread}/compact"), json!({}));
    world.touch("go");
    let report = only_report(world, &thread, 0);
    assert!(report["digest"].as_str().unwrap().starts_with("digest 0 calls"), "{report}");
    assert_eq!(
        opencode.get(&format!("session/{thread}/message?type=compaction"))[0]["status"],
        "completed"
    );
}

fn resumed(world: &mut World, opencode: &OpenCode, kill: bool) {
    world.set("OC_BACKSTOP_MS", "5000");
    let thread = open(world, "@hold");
    opencode.await_holds(1);
    opencode.restart(kill);
    opencode.release();
    only_report(world, &thread, 0);
    assert_eq!(opencode.outcomes(&thread), ["succeeded"]);
}

fn a_run_that_the_service_resumes_after_a_restart_is_reported_once(
    world: &mut World,
    opencode: &OpenCode,
) {
    resumed(world, opencode, false);
}

fn a_run_that_the_service_resumes_after_a_kill_is_reported_once(
    world: &mut World,
    opencode: &OpenCode,
) {
    resumed(world, opencode, true);
}

fn a_thread_that_is_deleted_in_mid_run_is_no_success(world: &mut World, opencode: &OpenCode) {
    let thread = open(world, "@hold");
    opencode.await_holds(1);
    opencode.api.call(Method::DELETE, &format!("session/{thread}"), None);
    // The service interrupts it first, and that may be what is seen.
    let exit = world.run(&["oc", "wait", &thread]).get_output().status.code().unwrap();
    let report = only_report(world, &thread, exit);
    assert!(
        report["outcome"] == "interrupted" || report["error"] == "the thread was deleted",
        "{report}"
    );
}

fn a_repeated_prompt_does_not_turn_a_failure_into_a_success(
    world: &mut World,
    opencode: &OpenCode,
) {
    let thread = their_thread(world, opencode, json!({}));
    for runs in 1..=2 {
        opencode
            .post(&format!("session/{thread}/prompt"), json!({"id": "msg_twice", "text": "@fail"}));
        eventually("it ends", || opencode.outcomes(&thread).len() == runs);
    }
    assert_eq!(opencode.outcomes(&thread), ["succeeded", "failed"]);
    only_report(world, &thread, 1);
    world.run(&["oc", "wait", &thread, "--since", "0"]).code(1);
}
