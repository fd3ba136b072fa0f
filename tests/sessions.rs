//! Sessions: who sees what, and limits.

use predicates::str::contains;
use serde_json::json;

use crate::harness::{Printed, World};

#[test]
fn a_session_sees_only_its_own_watches() {
    let world = World::new().with("THATCH_SESSION", "mine");
    let theirs = world.watch(&["--session", "theirs", "--", "false"]);
    assert_eq!(world.json(&["watch", "list"])["watches"], json!([]));
    for verb in ["show", "cancel", "wait"] {
        world.run(&["watch", verb, &theirs]).code(3).stderr(contains("session mine has no watch"));
    }
    world.run(&["watch", "list", "--all"]).stdout(contains(format!("{theirs}  theirs   active")));
    assert_eq!(
        world.json(&["session", "show"]),
        json!({"id": "mine", "active": 0, "dormant": 0, "pending": 0, "route": null, "state": null})
    );
    let dir = world.path("").components().as_path().display().to_string();
    world.run(&["session", "list"]).stdout(format!(
        "SESSION  ACTIVE  DORMANT  UNREAD  DIRECTORY\ntheirs   1       0        0       {dir}\n"
    ));
}

#[test]
fn the_receipts_command_works_as_printed() {
    let world = World::new();
    let create =
        ["watch", "create", "command", "--session", "it's $mine", "--ok-if-met", "--", "true"];
    let receipt = world.run(&create).success().err();
    world.shell(receipt.split_once("with: ").unwrap().1).success();
}

#[test]
fn only_a_named_session_can_wait_without_ids() {
    let mut world = World::new();
    world.run(&["watch", "wait"]).code(2).stderr(contains("default session"));
    world.run(&["oc", "wait"]).code(2);
    world.set("THATCH_SESSION", "agent");
    world.run(&["watch", "wait"]).code(3).stderr(contains("nothing to wait for"));
    world.run(&["oc", "wait"]).code(3);
    world.watch_file("x");
    world.touch("x");
    world.run(&["watch", "wait"]).success();
}

#[test]
fn the_limit_is_the_callers() {
    let world = World::new();
    world.watch_file("x");
    let mut create = world.thatch(&["watch", "create", "command", "--", "false"]);
    create
        .env("THATCH_WATCH_MAX_PER_SESSION", "1")
        .assert()
        .code(3)
        .stderr(contains("limit of 1 watch"));
    world.watch_file("y");
}

#[test]
fn end_cancels_the_sessions_watches_and_no_others() {
    let world = World::new();
    let (kept, ended) = (world.watch_file("x"), world.watch(&["--session", "done", "--", "false"]));
    assert_eq!(world.json(&["session", "end", "--session", "done"])["cancelled"], json!([ended]));
    assert_eq!([world.state_of(&kept), world.state_of(&ended)], ["active", "gone"]);
}

#[test]
fn the_session_of_until_ends_with_it_even_on_sigkill() {
    let world = World::new();
    let until = world.spawn(&["until", "command", "--", "false"]);
    world.await_status("active", 1);
    assert_eq!(world.json(&["watch", "list"])["watches"], json!([]));
    drop(until);
    world.await_status("active", 0);
}
