//! What survives, and what happens when the journal cannot be trusted.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use predicates::prelude::*;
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
#[cfg(target_os = "linux")]
fn a_disk_that_fills_refuses_creates_and_once_it_has_room_nothing_is_missing() {
    let world = World::new();
    let id = world.watch_file("x");
    world.limit_brokers_files(Some(0));
    world.run(&["watch", "create", "file", "y"]).code(3).stderr(contains("free space"));
    world.run(&["watch", "create", "job", "--", "touch ran"]).code(3);
    world.run(&["doctor"]).code(1).stdout(contains("free space"));
    world.touch("x");
    eventually("the watch fires", || world.state_of(&id) == "gone");
    world.limit_brokers_files(None);
    world.await_status("pending", 1);
    eventually("it is saved", || world.run(&["inbox"]).out().contains(&id));
    world.kill_broker();
    world.run(&["watch", "wait", &id]).success().stderr("");
    assert!(!world.path("ran").exists());
}

#[test]
fn a_journal_that_is_read_only_is_refused_and_left_as_it_is() {
    let world = World::new();
    world.unprivileged(&["watch", "create", "file", "x"]).success();
    world.unprivileged(&["broker", "stop"]).success();
    let path = world.state().join("journal.db");
    let before = fs::read(&path).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o400)).unwrap();
    world.unprivileged(&["watch", "list"]).code(3).stderr(contains("Permission denied"));
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn damage_is_never_passed_over_and_what_was_damaged_is_kept() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(b'x'),
        |bytes| bytes[0] ^= 1,
    ];
    for (damage, file) in damages.into_iter().flat_map(|it| [(it, "db"), (it, "db-wal")]) {
        let world = World::new();
        world.watch_file("x");
        if file == "db" {
            drop(world.run(&["broker", "stop"]))
        } else {
            world.kill_broker()
        }
        world.remove_key();
        let path = world.state().join("journal").with_extension(file);
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(&path, &bytes).unwrap();
        let list = world.run(&["watch", "list"]).success();
        let warning = list.stderr(contains("warning: the journal was damaged")).err();
        let aside = Path::new(warning.split('"').nth(1).unwrap()).with_extension(file);
        assert_eq!(fs::read(aside).unwrap(), bytes);
        world.watch_file("x");
    }
}

#[test]
fn one_bad_row_costs_only_itself() {
    let world = World::new();
    let [bad, good] = ["x", "y"].map(|name| world.watch_file(name));
    world.run(&["broker", "stop"]).success();
    let spoil = "UPDATE watches SET body = CAST(x'7bff' AS TEXT) WHERE id = ?";
    journal(&world).execute(spoil, [&bad]).unwrap();
    world.run(&["watch", "list"]).stderr(contains("All but 1 watch and 0 unread events"));
    assert_eq!([bad, good].map(|id| world.state_of(&id)), ["gone", "active"]);
}

#[test]
fn a_journal_that_is_deleted_is_written_again_by_its_broker_or_missed_by_the_next() {
    for file in ["journal.db", "journal.db-wal"] {
        let world = World::new();
        let delete = || fs::remove_file(world.state().join(file)).unwrap();
        world.watch_file("x");
        delete();
        world.watch_file("y");
        world.kill_broker();
        world.run(&["broker", "start"]).stderr(contains("warning").not());
        world.await_status("active", 2);
        world.watch_file("z");
        world.reboot();
        delete();
        world.run(&["watch", "list"]).stderr(contains("warning: the journal was damaged"));
    }
}

#[test]
fn a_journal_of_a_newer_format_is_left_untouched() {
    let world = World::new();
    world.watch_file("x");
    world.run(&["broker", "stop"]).success();
    journal(&world).pragma_update(None, "user_version", 99).unwrap();
    let before = fs::read(world.state().join("journal.db")).unwrap();
    world.run(&["watch", "list"]).code(3).stderr(contains("it has format 99"));
    assert_eq!(fs::read(world.state().join("journal.db")).unwrap(), before);
}

/// The fixtures stand for journals in users' hands. Never edit one: migrate.
#[test]
fn a_journal_of_format_1_opens_whole() {
    let world = World::new();
    fs::create_dir_all(world.state()).unwrap();
    journal(&world).execute_batch(include_str!("../fixtures/journal-1.sql")).unwrap();
    let listing = world.json(&["watch", "list", "--all"]);
    let sources: Vec<_> =
        listing["watches"].as_array().unwrap().iter().map(|watch| &watch["source"]).collect();
    assert_eq!((json!(sources), &listing["pending"]), (json!(["run", "command"]), &json!(3)));
    assert_eq!(world.state_of("watch_rdddabbw"), "dormant");
    world.run(&["inbox"]).stdout(contains("note: then deploy")).stdout(contains("> echo: hello"));

    // And again, now that it has been migrated.
    world.crash_broker();
    world.run(&["inbox", "--count"]).stdout("3\n").stderr("");
    world.run(&["session", "show", "--session=nightly"]).stdout(contains("the command \"mail\""));
    assert!(world.stored().contains(r#""public":{"PATH":"/nonexistent"}"#));
}
