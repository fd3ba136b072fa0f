//! Which lines of a file match, and how many.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::unpolled;
use crate::harness::World;

pub(super) fn utf_16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn a_match_may_be_split_across_writes_and_its_line_is_never_told_or_kept() {
    let world = unpolled();
    let id = world.create(&["file", "log", "--match", "^caf. .* on port 8080$"]);
    world.append("log", b"starting\r\ncaf\xe9 s3cret on po");
    world.await_size(&id, 27);
    world.append("log", "rt 8080\r\n");
    world.run(&["watch", "wait", "--json", &id]).success().stdout(contains("s3cret").not());
    assert!(!world.stored().contains("s3cret"));
}

#[test]
fn a_last_line_needs_no_line_ending() {
    let world = World::with_defaults();
    world.write("status", "done");
    assert!(world.holds(&["file", "status", "--match", "^done$"]));
    assert!(!world.holds(&["file", "status", "--match", "^don$"]));
}

#[test]
fn a_search_that_makes_no_sense_is_refused() {
    let world = unpolled();
    world
        .run(&["until", "file", ".", "--match", "x"])
        .code(3)
        .stderr(contains("not a regular file"));
    world.run(&["until", "file", "x", "--match", "("]).code(2).stderr(contains("unclosed group"));
    world.run(&["until", "file", "x", "--new"]).code(2).stderr(contains("--match"));
    world.run(&["until", "file", "x", "--gone", "--changed"]).code(2);
    let refused = |flags: &[&str], cause: &str| {
        world
            .run(&[&["watch", "create", "file", "x"], flags].concat())
            .code(2)
            .stderr(contains(cause));
    };
    refused(&["--match", "[ready"], "use --text");
    refused(&["--match", r"done\n"], "needs a line break");
    refused(&["--text", "one\ntwo"], "needs a line break");
    refused(&["--match", r"\x1b\[32mok"], "needs an escape");
    refused(&["--text", ""], "is empty");
    refused(&["--text", "a", "--match", "a"], "cannot be used with");
    for count in ["0", "-1", "1.5", "two", ""] {
        refused(&["--text", "a", "--count", count], "a whole number of lines, 1 or more");
    }
    refused(&["--count", "2"], "--text");
    refused(&["--count", "2", "--changed"], "cannot be used with");
    refused(&["--text", "a", "--count", "2", "--every"], "cannot be used with");
    refused(&["--text", "a", "--stable", "--every"], "cannot be used with");
    refused(&["--gone", "--stable"], "cannot be used with");
    world
        .run(&["until", "http", "localhost:1", "--match", r"ok\n"])
        .code(2)
        .stderr(contains("line break"));
    for (goal, cause) in [
        (json!("gone"), "both gone and stable"),
        (json!({"match": {"pattern": "a", "every": true}}), "has no end"),
        (json!({"match": {"pattern": "a", "count": 0}}), "nonzero"),
    ] {
        let source = json!({"type": "file", "path": world.path("x"), "goal": goal, "stable": true});
        let reply = world.socket().ask(json!({"op": "create", "source": source}));
        assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
    }
    world.await_status("active", 0);
}

#[test]
fn a_line_matches_without_its_colours() {
    let world = unpolled();
    world.write("log", "  \x1b[32m➜\x1b[39m  \x1b[1mLocal\x1b[22m:   http://localhost:5173/\n");
    assert!(world.holds(&["file", "log", "--match", "Local: +http"]));
    assert!(!world.holds(&["file", "log", "--match", "32"]));
}

#[test]
fn a_log_in_utf_16_may_be_cut_anywhere() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let (world, text) = (unpolled(), utf_16("\u{feff}prêt\r\n😀\r\nprêt\r\n", to_bytes));
        world.write("log", &text[..14]);
        assert!(world.holds(&["file", "log", "--match", "^prêt$"]));
        let id = world.create(&["file", "log", "--match", "^prêt$", "--new"]);
        for size in 15..=28 {
            world.append("log", &text[size - 1..size]);
            world.await_size(&id, size as u64);
        }
        world.append("log", &text[28..]);
        world.end_of(&id, 0);
    }
}

#[test]
fn text_is_literal_and_is_suggested_for_a_pattern_that_was_meant_so() {
    let world = unpolled();
    world.write("log", "[1/2] c++ done (1.5s)\n");
    assert!(world.holds(&["file", "log", "--text", "[1/2] c++ done (1.5"]));
    assert!(!world.holds(&["file", "log", "--text", "c.. done"]));
    let timed_out =
        |regex| world.run(&["until", "file", "log", "--match", regex, "--timeout", "0"]).code(124);
    timed_out("c++ done (1.5s)").stderr(contains("--text"));
    timed_out("c++ failed").stderr(contains("--text").not());
}

#[test]
fn a_count_is_of_lines_and_goes_on_through_rotations() {
    let world = unpolled();
    world.write("log", "up up\nno\n");
    let id = world.create(&["file", "log", "--text", "up", "--count", "5"]);
    for rotation in 1..=3 {
        world.rename("log", &format!("log.{rotation}"));
        world.write("log", "up\n".to_owned() + &".".repeat(rotation));
        world.await_size(&id, 3 + rotation as u64);
    }
    fs::remove_file(world.path("log.3")).unwrap();
    world.append("log", "\n");
    world.await_size(&id, 7);
    assert_eq!(world.json(&["watch", "show", &id])["status"], "4 of 5 lines match \"up\"");
    world.append("log", "up\n");
    assert!(
        world.end_of(&id, 0)["summary"]
            .as_str()
            .unwrap()
            .ends_with("has 5 lines that match \"up\"")
    );
}

#[test]
fn lines_that_are_overwritten_no_longer_count() {
    let world = unpolled();
    world.write("results", "a ok\nb ...\n");
    let id = world.create(&["file", "results", "--text", "ok", "--count", "3"]);
    world.write("results", "a ok\nb ok\nc ...\n");
    world.await_size(&id, 16);
    world.write("results", "a ok\nb ok\nc ok\n");
    world.end_of(&id, 0);
}
