//! `watch`, `until` and `inbox`.

use predicates::prelude::*;
use predicates::str::{contains, starts_with};
use serde_json::json;

use crate::harness::{Printed, World, eventually, matches};

#[test]
fn until_waits_for_the_condition_and_leaves_nothing_behind() {
    let world = World::with_defaults();
    let until = world.spawn(&["until", "command", "--", "test", "-f", "ready.flag"]);
    world.await_status("waiters", 1);
    world.touch("ready.flag");
    until.finish().success().stdout("").stderr(matches(
        r#"^Waiting for cmd: test -f ready.flag \(last exit 1\)
succeeded: "test -f ready.flag" exited 0 after \d+\.\ds
$"#,
    ));
    world.await_status("pending", 0);
    assert!(!world.stored().contains("ready.flag"));
}

#[test]
fn until_exits_124_on_its_timeout_and_5_on_the_ttl() {
    let world = World::new().with("THATCH_WATCH_TTL_MINUTES", "0.001");
    world
        .run(&["until", "command", "--", "false"])
        .code(5)
        .stderr(contains("timed out after 60ms"));
    world
        .run(&["until", "--timeout", "100ms", "command", "--", "false"])
        .code(124)
        .stderr(contains("100ms"));
    world.run(&["until", "command", "--timeout", "0", "--", "true"]).success();
    world.run(&["until", "command", "--timeout", "0", "--", "false"]).code(124);
}

#[test]
fn a_watch_is_created_listed_shown_and_collected() {
    let world = World::with_defaults();
    world.script("healthy.sh", "test -f up");
    let create = ["watch", "create", "command", "--note", "then deploy", "--", "./healthy.sh"];
    let created = world.run(&create).success().stdout(matches("^watch_[0-9a-z]{8}\n$"));
    let id = created.line();
    created.stderr(
        starts_with("Watching cmd: ./healthy.sh (last exit 1). It ").and(contains(format!(
            "expires in 8h.\nGet its outcome with: thatch watch wait {id}\n"
        ))),
    );
    world.run(&["watch", "list"]).success().stderr("").stdout(matches(&format!(
        "^ID              STATE   AGE  EXPIRES  TARGET             STATUS       NOTE\n\
         {id}  active  \\d+s +in 8h    cmd: ./healthy.sh  last exit 1  then deploy\n$"
    )));
    world.run(&["watch", "show", &id]).stdout(contains(format!(
        "directory     {}",
        world.path("").components().as_path().display()
    )));

    world.touch("up");
    let wake_up = contains("- command_success: ").and(contains("s\n  note: then deploy\n"));
    world.run(&["watch", "wait", &id]).success().stdout(wake_up);
    world.run(&["watch", "list"]).success().stdout("").stderr("No watches.\n");
    assert_eq!(world.json(&["watch", "show", &id])["outcome"], "succeeded");
}

#[test]
fn json_has_the_fields_that_scripts_rely_on() {
    let world = World::new();
    let created =
        world.run(&["watch", "create", "command", "--json", "--", "test -f x"]).stderr("");
    let id = created.json()["id"].as_str().unwrap().to_owned();
    let listing = world.json(&["watch", "list"]);
    let fields = ["id", "source", "target", "state"].map(|field| &listing["watches"][0][field]);
    assert_eq!(fields, [&id, "command", "cmd: test -f x", "active"]);
    assert_eq!(listing["pending"], 0);

    world.touch("x");
    let wake_up = world.json(&["watch", "wait", &id]);
    assert_eq!(wake_up["session"], "default");
    assert!(wake_up["id"].is_string() && wake_up["text"].is_string());
    let event = &wake_up["events"][0];
    let fields = ["watch", "type", "target", "url", "outcome"].map(|field| &event[field]);
    assert_eq!(fields, [&id, "command_success", "cmd: test -f x", "", "succeeded"]);
    assert!(event["id"].is_string() && event["summary"].is_string());
    assert_eq!(
        world.json(&["until", "command", "--", "true"])["events"][0]["outcome"],
        "succeeded"
    );
}

#[test]
fn an_expiry_is_unknown() {
    let world = World::new();
    let id = world.watch(&["--ttl", "50ms", "--", "false"]);
    let text = starts_with("[thatch] outcome: unknown\n").and(contains("proves nothing"));
    world.run(&["watch", "wait", &id]).code(5).stdout(text);
}

#[test]
fn a_wait_that_times_out_keeps_the_watch() {
    let world = World::new();
    let id = world.watch_file("x");
    world.run(&["watch", "wait", &id, "--timeout", "20ms"]).code(124).stdout("");
    assert_eq!(world.state_of(&id), "active");
}

#[test]
fn a_cancel_ends_a_waiter_with_5() {
    let world = World::new();
    let id = world.watch_file("x");
    let waiter = world.spawn(&["watch", "wait", &id]);
    world.await_status("waiters", 1);
    world.run(&["watch", "cancel", &id]).success();
    waiter.finish().code(5).stdout(contains("was cancelled"));
    world.run(&["watch", "cancel", &id]).success().stderr(contains("had already ended"));
}

#[test]
fn of_several_results_the_worst_is_the_exit_code() {
    let world = World::new();
    let good = world.watch(&["--ok-if-met", "--", "true"]);
    let failed = world.watch(&["--fail-on", "1", "--", "false"]);
    let expired = world.watch(&["--ttl", "0", "--", "false"]);
    world.run(&["watch", "wait", "--all", &good]).success();
    world.run(&["watch", "wait", "--all", &good, &expired]).code(5);
    world.run(&["watch", "wait", "--all", &good, &expired, &failed]).code(1);
}

#[test]
fn only_take_and_follow_consume_the_inbox() {
    let world = World::new();
    world.watch(&["--ok-if-met", "--", "true"]);
    let peeked = world.json(&["inbox"]);
    world.run(&["inbox", "--count"]).stdout("1\n");
    world
        .run(&["watch", "list"])
        .stdout("1 event detected, waiting to be collected: cmd: true x1\n");
    assert_eq!(world.json(&["inbox", "--take"])["events"], peeked["events"]);
    world.run(&["inbox", "--take"]).success().stdout("");

    let follower = world.spawn(&["inbox", "--follow", "--json"]);
    for taken in 1..=2 {
        world.watch(&["--ok-if-met", "--", "true"]);
        eventually("it prints the wake-up", || follower.out_so_far().lines().count() == taken);
    }
    world.await_status("pending", 0);
}

#[test]
fn a_wake_up_that_nobody_read_stays_in_the_inbox_and_keeps_its_exit_code() {
    let world = World::new();
    let id = world.watch(&["--fail-on", "1", "--", "false"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut wait = world.command("thatch");
    // Another test's fork can hold the reader for a moment, and then the write succeeds.
    eventually("the pipe is broken", || std::io::Write::write(&mut &writer, b"x").is_err());
    assert_eq!(wait.args(["watch", "wait", &id]).stdout(writer).status().unwrap().code(), Some(1));
    assert_eq!(world.json(&["inbox", "--count"]), json!({"pending": 1}));
}

#[test]
fn a_wait_on_several_does_not_return_one_that_was_collected() {
    let world = World::new();
    let (first, second) = (world.watch(&["--ok-if-met", "--", "true"]), world.watch_file("x"));
    world.run(&["watch", "wait", &first, &second]).success();
    world.run(&["watch", "wait", &first, &second, "--timeout", "0"]).code(124);
}

#[test]
fn a_unique_prefix_of_one_of_the_sessions_ids_is_enough() {
    let world = World::new();
    // Of 37, two begin alike.
    let mut ids: Vec<_> = (0..37).map(|_| world.create(&["file", "x"])).collect();
    ids.sort();
    let shared = ids.windows(2).find(|pair| pair[0][..7] == pair[1][..7]).unwrap();
    world.run(&["watch", "cancel", &shared[0][..7]]).code(2).stderr(contains(&shared[1]));
    assert_eq!(world.json(&["watch", "show", &ids[0][..13]])["id"], ids[0]);
    world.run(&["watch", "cancel", &ids[0][..13], "--session", "other"]).code(3);
    world.run(&["watch", "cancel", &ids[0][6..13]]).success().stderr(contains(&ids[0]));
    world.await_status("active", 36);
}

#[test]
fn the_ended_are_listed_with_their_outcome_and_the_latest_first() {
    let world = World::new();
    let (failed, cancelled) = (world.create(&["job", "false"]), world.watch_file("a"));
    world.watch_file("b");
    world.run(&["watch", "wait", &failed]).code(1);
    world.run(&["watch", "cancel", &cancelled]).success();
    let ended = world.json(&["watch", "list", "--ended"])["watches"].take();
    let rows = ended.as_array().unwrap().iter().map(|watch| {
        (
            watch["id"].as_str().unwrap(),
            watch["outcome"].as_str().unwrap(),
            watch["log"].is_string(),
        )
    });
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [(&*cancelled, "unknown", false), (&*failed, "failed", true)]
    );
    assert!(ended[1]["ended"].is_string());
    world.run(&["watch", "list", "--ended"]).stdout(contains("OUTCOME  ENDED"));
    world.run(&["watch", "list", "--ended", "--session", "other"]).stdout("");
}

#[test]
fn a_wait_for_all_that_times_out_names_the_late() {
    let world = World::new();
    let ids = [world.create(&["job", "true"]), world.watch_file("late")];
    world.run(&["watch", "wait", &ids[0]]).success();
    let wait = world.run(&["watch", "wait", "--all", &ids[0], &ids[1], "--timeout", "50ms"]);
    wait.code(124).stderr(contains("after 50ms waiting for cmd: test -f late (last exit 1)\n"));
}
