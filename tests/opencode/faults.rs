use predicates::str::contains;
use reqwest::Method;
use serde_json::json;

use super::open;
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, World, eventually};

scenarios!(
    the_stream_reconnects_and_what_it_missed_is_found,
    the_backstop_covers_a_stream_that_stays_down,
    a_prompt_whose_reply_is_lost_is_not_posted_twice,
    run_reconnects_to_a_new_broker,
    a_settle_while_the_broker_is_down_is_reported,
    a_later_run_does_not_lend_its_outcome,
    a_deleted_thread_is_unknown,
    a_working_run_outlives_its_deadline,
    a_run_that_is_out_of_sight_at_its_deadline_expires,
);

fn the_stream_reconnects_and_what_it_missed_is_found(world: &mut World, opencode: &OpenCode) {
    let thread = open(world, "@hold missed");
    opencode.await_holds(1);
    opencode.wire.cut_streams(true);
    let opened = opencode.wire.streams_opened();
    eventually("thatch tries to reconnect", || opencode.wire.streams_opened() > opened);
    opencode.release();
    eventually("the run settles", || opencode.outcomes(&thread).len() == 1);
    assert_eq!(world.json(&["inbox", "--count"])["pending"], 0);

    opencode.wire.cut_streams(false);
    assert_eq!(world.json(&["oc", "wait", &thread])["answer"], "missed");
}

fn the_backstop_covers_a_stream_that_stays_down(world: &mut World, opencode: &OpenCode) {
    world.set("OC_BACKSTOP_MS", "200");
    opencode.wire.cut_streams(true);
    world.run(&["oc", "run", "@say polled"]).success().stdout("polled\n");
}

fn a_prompt_whose_reply_is_lost_is_not_posted_twice(world: &mut World, opencode: &OpenCode) {
    opencode.wire.lose_prompt_replies();
    let report = world.run(&["oc", "run", "--json", "@fail"]).code(1).json();
    assert_eq!(opencode.outcomes(report["thread"].as_str().unwrap()), ["failed"]);
}

fn run_reconnects_to_a_new_broker(world: &mut World, opencode: &OpenCode) {
    let run = world.spawn(&["oc", "run", "@hold survived"]);
    world.await_status("waiters", 1);
    world.kill_broker();
    world.await_status("waiters", 1);
    opencode.release();
    run.finish().success().stdout("survived\n");
    assert_eq!(opencode.threads().len(), 1);
}

fn a_settle_while_the_broker_is_down_is_reported(world: &mut World, opencode: &OpenCode) {
    let thread = open(world, "@hold meanwhile");
    world.kill_broker();
    opencode.release();
    eventually("the run settles", || opencode.outcomes(&thread).len() == 1);
    world.run(&["broker", "start"]).success();
    world.await_status("pending", 1);
    world.run(&["inbox"]).stdout(contains("> meanwhile"));
}

fn a_later_run_does_not_lend_its_outcome(world: &mut World, opencode: &OpenCode) {
    let thread = open(world, "@hold");
    opencode.await_holds(1);
    world.run(&["broker", "stop"]).success();
    opencode.post(&format!("session/{thread}/interrupt"), json!({}));
    eventually("the run ends", || opencode.outcomes(&thread).len() == 1);
    opencode.post(&format!("session/{thread}/prompt"), json!({"text": "@say theirs"}));
    eventually("the next one ends", || opencode.outcomes(&thread).len() == 2);
    world.run(&["oc", "wait", &thread]).code(1).stdout(contains("outcome: interrupted"));
}

fn a_deleted_thread_is_unknown(world: &mut World, opencode: &OpenCode) {
    let thread = open(world, "@hold");
    world.run(&["broker", "stop"]).success();
    opencode.api.call(Method::DELETE, &format!("session/{thread}"), None);
    world.run(&["oc", "wait", &thread]).code(5).stdout(contains("error: the thread was deleted"));
    for command in [&["read", &thread][..], &["send", &thread, "hi"]] {
        world
            .run(&[&["oc"], command].concat())
            .code(3)
            .stderr(contains(format!("has no thread {thread}")));
    }
}

fn a_working_run_outlives_its_deadline(world: &mut World, opencode: &OpenCode) {
    // A run that the service has not begun by its deadline would expire.
    let thread = open(world, "@hold at last");
    opencode.await_holds(1);
    world.run(&["oc", "stop", "--detach", &thread]).success();
    world.set("OC_WATCH_TTL_S", "1");
    world.run(&["oc", "attach", &thread]).success();
    let watch = world.json(&["watch", "list"])["watches"][0].take();
    let show = ["watch", "show", watch["id"].as_str().unwrap()];
    eventually("the deadline moves", || world.json(&show)["deadline"] != watch["deadline"]);
    opencode.release();
    world.run(&["oc", "wait", &thread]).success().stdout(contains("> at last"));
}

fn a_run_that_is_out_of_sight_at_its_deadline_expires(world: &mut World, opencode: &OpenCode) {
    world.set("OC_WATCH_TTL_S", "1");
    let thread = open(world, "@hold");
    std::fs::remove_file(&opencode.state_file).unwrap();
    world
        .run(&["oc", "wait", &thread])
        .code(5)
        .stdout(contains("outcome: unknown (watch expired;"));
}
