//! What survives, and what happens when the journal cannot be trusted.

use std::fs;

use predicates::str::contains;
use rusqlite::Connection;
use serde_json::json;

use crate::harness::{Printed, World, eventually};

fn journal(world: &World) -> Connection {
    Connection::open(world.state().join("journal.db")).unwrap()
}

#[test]
fn what_was_acknowledged_survives_kill_9_and_is_not_offered_again() {
    let world = World::new();
    let (read, unread) =
        (world.watch(&["--ok-if-met", "--", "true"]), world.watch(&["--ttl", "0", "--", "false"]));
    let cancelled = world.watch_file("x");
    world.run(&["watch", "cancel", &cancelled]).success();
    let outcome = world.json(&["watch", "wait", &read]);
    let inbox = world.json(&["inbox"]);
    assert_eq!(inbox["events"][0]["watch"], unread);

    world.kill_broker();
    assert_eq!(world.json(&["inbox"])["events"], inbox["events"]);
    assert_eq!(world.json(&["watch", "wait", &read])["id"], outcome["id"]);
    assert_eq!(world.state_of(&cancelled), "gone");
}

#[test]
fn a_journal_that_cannot_be_written_refuses_requests_and_holds_events() {
    let world = World::new();
    let id = world.watch_file("x");
    let blocker = journal(&world);
    blocker.execute_batch("BEGIN IMMEDIATE").unwrap();
    world
        .run(&["watch", "create", "command", "--", "false"])
        .code(3)
        .stderr(contains("cannot write the journal"));
    world.run(&["watch", "cancel", &id]).code(3);
    world.await_status("active", 1);
    world.run(&["until", "command", "--", "true"]).success();

    world.touch("x");
    eventually("the watch fires", || world.state_of(&id) == "gone");
    world.run(&["watch", "wait", &id, "--timeout", "0"]).code(124);
    drop(blocker);
    world.run(&["watch", "wait", &id]).success();
}

#[test]
fn a_damaged_journal_is_moved_aside_and_the_user_is_told() {
    for damage in [&b"this is no database, though it is long enough to pass for one"[..], b""] {
        let world = World::new();
        world.write(world.state().join("journal.db"), damage);
        let warning = world
            .run(&["watch", "list"])
            .success()
            .stderr(contains("warning: the journal was damaged"));
        let aside = warning.err().split('"').nth(1).unwrap().to_owned();
        assert_eq!(fs::read(aside).unwrap(), damage);
        world.watch_file("x");
    }
}

#[test]
fn a_journal_of_a_newer_format_is_left_untouched() {
    let world = World::new();
    world.watch_file("x");
    world.run(&["broker", "stop"]).success();
    journal(&world).pragma_update(None, "user_version", 2).unwrap();
    let before = fs::read(world.state().join("journal.db")).unwrap();
    world.run(&["watch", "list"]).code(3).stderr(contains("it has format 2"));
    assert_eq!(fs::read(world.state().join("journal.db")).unwrap(), before);
}

/// The fixture stands for journals in users' hands. Never edit it: migrate.
#[test]
fn a_journal_of_format_1_opens_whole() {
    let world = World::new();
    fs::create_dir_all(world.state()).unwrap();
    journal(&world).execute_batch(include_str!("fixtures/journal-1.sql")).unwrap();
    let listing = world.json(&["watch", "list", "--all"]);
    let sources: Vec<_> =
        listing["watches"].as_array().unwrap().iter().map(|watch| &watch["source"]).collect();
    assert_eq!((json!(sources), &listing["pending"]), (json!(["run", "command"]), &json!(2)));
    world.run(&["inbox"]).stdout(contains("note: then deploy")).stdout(contains("> echo: hello"));
}
