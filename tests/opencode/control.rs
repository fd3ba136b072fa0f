//! Steering, stopping, attaching, and reading the record.

use predicates::str::contains;
use rustix::process::Signal;
use serde_json::json;

use super::{only_report, open, their_thread};
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, World, eventually, heed_interrupts, signal};

scenarios!(
    a_steer_joins_the_run_and_is_counted,
    an_interrupt_that_parks_a_steer_is_reported_once,
    stop_interrupts_with_no_wake_up_and_takes_its_steer_back,
    detach_drops_only_the_watch_and_keeps_no_report_from_anyone,
    a_run_that_ended_unseen_keeps_its_report_through_a_send_or_a_stop,
    a_prompt_that_an_interrupt_parks_is_no_endless_wait,
    attach_watches_only_a_running_thread,
    a_persons_prompt_in_the_same_run_lends_it_nothing,
    since_reads_the_record_and_collects_nothing,
    ctrl_c_interrupts_run_and_leaves_a_waited_run_alone,
);

fn held(world: &World, opencode: &OpenCode) -> String {
    let thread = open(world, "@hold mine");
    opencode.await_holds(1);
    thread
}

fn a_steer_joins_the_run_and_is_counted(world: &mut World, opencode: &OpenCode) {
    let thread = held(world, opencode);
    let deadline = || world.json(&["watch", "list"])["watches"][0]["deadline"].take();
    let before = deadline();
    world.run(&["oc", "steer", &thread, "first"]).success();
    world.thatch(&["oc", "steer", &thread, "-"]).write_stdin("@say steered").assert().success();
    world
        .run(&["oc", "steer", &thread, "\n@say steered", "--session", "other"])
        .stderr(contains("no wake-up"));
    world.kill_broker();
    assert_eq!(deadline(), before);
    opencode.release();
    let report = only_report(world, &thread, 0);
    assert_eq!((&report["steers"], &report["answer"]), (&json!(2), &json!("steered")));
    world.run(&["oc", "steer", &thread, "late"]).code(3).stderr(contains("is idle"));
}

fn an_interrupt_that_parks_a_steer_is_reported_once(world: &mut World, opencode: &OpenCode) {
    let thread = held(world, opencode);
    world.run(&["oc", "steer", &thread, "parked"]).success();
    opencode.post(&format!("session/{thread}/interrupt"), json!({}));
    assert_eq!(only_report(world, &thread, 1)["outcome"], "interrupted");
    assert_eq!(opencode.get(&format!("session/{thread}/inbox")).as_array().unwrap().len(), 1);

    world.run(&["oc", "send", &thread, "\n@say next"]).success();
    let report = only_report(world, &thread, 0);
    assert_eq!((&report["steers"], &report["answer"]), (&json!(0), &json!("next")));
}

fn stop_interrupts_with_no_wake_up_and_takes_its_steer_back(
    world: &mut World,
    opencode: &OpenCode,
) {
    let thread = held(world, opencode);
    world.run(&["oc", "steer", &thread, "parked"]).success();
    let waiter = world.spawn(&["oc", "wait", &thread]);
    world.await_status("waiters", 1);
    world.run(&["oc", "stop", &thread]).success().stdout("").stderr(contains("Interrupted"));
    waiter.finish().code(1).stdout(contains("outcome: interrupted"));
    eventually("the run ends", || opencode.outcomes(&thread) == ["interrupted"]);
    assert_eq!(opencode.get(&format!("session/{thread}/inbox")), json!([]));
    assert_eq!(world.json(&["inbox", "--count"])["pending"], 0);
    world.run(&["oc", "stop", &thread]).success().stderr(contains("no run to interrupt"));
}

fn detach_drops_only_the_watch_and_keeps_no_report_from_anyone(
    world: &mut World,
    opencode: &OpenCode,
) {
    let thread = open(world, "@say unread");
    world.await_status("pending", 1);
    world.run(&["oc", "send", &thread, "@hold went on"]).success();
    world.run(&["oc", "stop", &thread, "--detach"]).success().stdout(contains("> unread"));
    opencode.release();
    eventually("the run ends", || opencode.outcomes(&thread) == ["succeeded"; 2]);
    assert_eq!(world.json(&["inbox", "--count"])["pending"], 0);
    assert_eq!(only_report(world, &thread, 0)["answer"], "went on");
}

fn attach_watches_only_a_running_thread(world: &mut World, opencode: &OpenCode) {
    let thread = their_thread(world, opencode, json!({}));
    let prompt = |text| opencode.post(&format!("session/{thread}/prompt"), json!({"text": text}));
    prompt("@fail");
    eventually("the first run ends", || opencode.outcomes(&thread).len() == 1);
    world
        .run(&["oc", "attach", &thread])
        .success()
        .stdout(contains("· idle"))
        .stderr(contains("no watch"));

    prompt("@hold theirs");
    opencode.await_holds(1);
    for _ in 0..2 {
        let attached = world.run(&["oc", "attach", &thread]).success();
        attached
            .stdout(contains(format!("attached {thread} \"theirs\"")))
            .stdout(contains("open asks: none · running"));
    }
    opencode.release();
    world.await_status("pending", 1);
    assert_eq!(only_report(world, &thread, 0)["answer"], "theirs");
}

fn a_persons_prompt_in_the_same_run_lends_it_nothing(world: &mut World, opencode: &OpenCode) {
    let thread = held(world, opencode);
    opencode
        .post(&format!("session/{thread}/prompt"), json!({"text": "@fail", "delivery": "queue"}));
    opencode.release();
    assert_eq!(only_report(world, &thread, 0)["answer"], "mine");
    assert_eq!(opencode.outcomes(&thread).last().unwrap(), "failed");
    only_report(world, &thread, 1);
}

fn since_reads_the_record_and_collects_nothing(world: &mut World, opencode: &OpenCode) {
    let thread = open(world, "@tool shell {\"command\": \"exit 0\"}\n@say first");
    only_report(world, &thread, 0);
    world.run(&["oc", "send", &thread, "@fail"]).success();
    world.await_status("pending", 1);
    let since = |time: &str| world.run(&["oc", "wait", &thread, "--since", time]);
    since("0").code(1).stdout(contains("digest 1 call")).stdout(contains("answer: (none)"));
    assert_eq!(world.json(&["inbox", "--count"])["pending"], 1);
    only_report(world, &thread, 1);

    let idle = opencode.get(&format!("session/{thread}"))["time"]["idle"].to_string();
    since(&idle).code(3).stderr(contains("has not settled since"));
    since("yesterday").code(2);
    world.run(&["oc", "send", &thread, "@hold third"]).success();
    opencode.await_holds(1);
    let waiter = world.spawn(&["oc", "wait", &thread, "--since", &idle, "--json"]);
    world.await_status("waiters", 1);
    opencode.release();
    assert_eq!(waiter.finish().success().json()["answer"], "third");
}

fn ctrl_c_interrupts_run_and_leaves_a_waited_run_alone(world: &mut World, opencode: &OpenCode) {
    let waited = held(world, opencode);
    heed_interrupts();
    let commands = [world.spawn(&["oc", "wait", &waited]), world.spawn(&["oc", "run", "@hold"])];
    opencode.await_holds(2);
    world.await_status("waiters", 2);
    commands.iter().for_each(|command| signal(command.pid(), Signal::INT));
    let run = opencode.threads().into_iter().find(|thread| thread["id"] != *waited).unwrap();
    eventually("the run ends", || {
        opencode.outcomes(run["id"].as_str().unwrap()) == ["interrupted"]
    });
    opencode.release();
    assert_eq!(only_report(world, &waited, 0)["answer"], "mine");
}

fn a_run_that_ended_unseen_keeps_its_report_through_a_send_or_a_stop(
    world: &mut World,
    opencode: &OpenCode,
) {
    // With these, the watches are dormant after a reboot, until the call that stops one.
    world.set("OPENCODE_URL", opencode.wire.url());
    world.set("OPENCODE_PASSWORD", &opencode.password);
    let [sent, stopped] = [(); 2].map(|()| open(world, "@hold unseen"));
    world.reboot();
    opencode.release();
    eventually("both end", || {
        opencode.outcomes(&sent).len() + opencode.outcomes(&stopped).len() == 2
    });

    world.run(&["oc", "stop", &stopped]).success().stdout(contains("> unseen"));
    world.run(&["oc", "send", &sent, "@say next"]).success();
    world
        .run(&["oc", "wait", &sent, "--all"])
        .stdout(contains("> unseen"))
        .stdout(contains("> next"));
}

fn a_prompt_that_an_interrupt_parks_is_no_endless_wait(world: &mut World, opencode: &OpenCode) {
    world.set("OC_BACKSTOP_MS", "200");
    let thread = held(world, opencode);
    world.run(&["oc", "send", &thread, "parked"]).success();
    opencode.post(&format!("session/{thread}/interrupt"), json!({}));
    assert!(only_report(world, &thread, 1)["error"].as_str().unwrap().contains("not started"));
}
