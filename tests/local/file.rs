//! Files as programs really write them.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileExt, symlink};

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use super::unpolled;
use crate::harness::{World, eventually};

impl World {
    pub(super) fn append(&self, name: &str, text: impl AsRef<[u8]>) {
        let log = File::options().append(true).create(true).open(self.path(name));
        log.unwrap().write_all(text.as_ref()).unwrap();
    }

    pub(super) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Waits until the watch has seen the file at this size, and found no match.
    #[track_caller]
    pub(super) fn await_size(&self, id: &str, size: u64) {
        let mut socket = self.socket();
        let journal = rusqlite::Connection::open(self.state().join("journal.db")).unwrap();
        eventually("the file has been read", || {
            let watch = socket.ask(json!({"op": "show", "watch": id}))["watch"].take();
            assert_eq!(watch["state"], "active");
            let select = "SELECT body FROM watches WHERE id = ?";
            let saved: String = journal.query_row(select, [id], |row| row.get(0)).unwrap();
            let saved: Value = serde_json::from_str(&saved).unwrap();
            saved["source"]["snapshot"]["stamp"]["size"] == size
        });
    }
}

#[test]
fn it_may_appear_below_parents_that_do_not_exist_yet_or_behind_a_link() {
    let world = unpolled();
    symlink("far/away", world.path("link")).unwrap();
    ["v1/old", "v2/flag"].into_iter().for_each(|path| world.touch(path));
    symlink("v1", world.path("current")).and(symlink("v2", world.path("next"))).unwrap();
    let ids = ["a/b/c/flag", "link", "moved/flag", "current/flag"]
        .map(|path| world.create(&["file", path]));
    ids.iter().for_each(|id| assert_eq!(world.state_of(id), "active"));
    ["a/b/c/flag", "far/away", "staged/flag"].into_iter().for_each(|path| world.touch(path));
    world.rename("staged", "moved");
    world.rename("next", "current");
    ids.iter().for_each(|id| assert_eq!(world.end_of(id, 0)["type"], "file_exists"));
}

#[test]
fn it_is_followed_into_a_directory_that_is_made_anew() {
    let world = unpolled();
    world.write("dist/log", "old\n");
    let id = world.create(&["file", "dist/log", "--match", "ready"]);
    fs::remove_dir_all(world.path("dist")).unwrap();
    world.write("dist/log", "booting\n");
    world.await_size(&id, 8);
    world.append("dist/log", "ready\n");
    world.end_of(&id, 0);
}

#[test]
fn a_write_a_replacement_and_a_new_entry_are_changes_and_a_read_is_none() {
    let world = unpolled();
    ["written", "replaced", "next", "dir/a"].into_iter().for_each(|name| world.write(name, "1"));
    let ids = ["written", "replaced", "dir"].map(|path| world.create(&["file", path, "--changed"]));
    fs::read(world.path("written")).unwrap();
    assert!(!world.holds(&["file", "written", "--changed"]));
    world.await_status("active", 3);
    world.append("written", "2");
    world.rename("next", "replaced");
    fs::remove_file(world.path("dir/a")).unwrap();
    ids.iter().for_each(|id| assert_eq!(world.end_of(id, 0)["type"], "file_changed"));
}

#[test]
fn it_is_gone_with_its_directory_but_not_when_it_cannot_be_seen() {
    let world = unpolled();
    world.touch("run/lock");
    let id = world.create(&["file", "run/lock", "--gone"]);
    assert_eq!(world.state_of(&id), "active");
    world.rename("run", "ran");
    assert_eq!(world.end_of(&id, 0)["type"], "file_gone");
    symlink("loop", world.path("loop")).unwrap();
    assert!(!world.holds(&["file", "loop", "--gone"]));
    world.run(&["until", "file", "loop/lock", "--gone"]).code(3).stderr(contains("cannot read"));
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
fn new_skips_what_is_there_but_not_what_is_written_in_its_place() {
    let rewrites: [fn(&World); 6] = [
        |world| world.append("log", "ready\n"),
        |world| world.write("log", "ready\n"),
        |world| world.write("log", "ready\nand then much more than before\n"),
        |world| world.write("log", "ready\nstopped\n.\n"),
        |world| {
            world.rename("log", "log.1");
            world.write("log", "ready\n");
        },
        |world| {
            world.append("log", "ready\n");
            world.rename("log", "log.1");
            world.touch("log");
        },
    ];
    for rewrite in rewrites {
        let world = World::new();
        world.write("log", "ready\nstopped\n");
        let id = world.create(&["file", "log", "--match", "ready", "--new"]);
        world.append("log", ".\n");
        world.await_size(&id, 16);
        // With no broker, nothing in between is seen.
        world.run(&["broker", "stop"]).success();
        let long_ago = fs::FileTimes::new().set_accessed(std::time::UNIX_EPOCH);
        File::open(world.path("log")).unwrap().set_times(long_ago).unwrap();
        rewrite(&world);
        assert_eq!(world.end_of(&id, 0)["type"], "file_matched");
    }
}

#[test]
fn a_rewrite_that_keeps_its_last_lines_is_read_again() {
    let (world, rest) = (unpolled(), "line\n".repeat(5000));
    world.write("state", format!("starting\n{rest}"));
    let id = world.create(&["file", "state", "--match", "finished"]);
    world.run(&["broker", "stop"]).success();
    world.write("state", format!("finished\n{rest}more\n"));
    world.end_of(&id, 0);
}

#[test]
fn old_lines_do_not_become_new_by_a_touch_or_a_move_and_back() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&["file", "log", "--match", "ready", "--new"]);
    world.shell("touch log").success();
    world.rename("log", "aside");
    eventually("it is missed", || world.json(&["watch", "show", &id])["status"] == "not there yet");
    world.rename("aside", "log");
    world.append("log", "more\n");
    world.await_size(&id, 11);
}

#[test]
fn another_file_that_gets_the_inode_of_a_deleted_one_is_not_taken_for_it() {
    let world = World::new();
    world.touch("log");
    let id = world.create(&["file", "log", "--match", "ready"]);
    world.run(&["broker", "stop"]).success();
    fs::remove_file(world.path("log")).unwrap();
    (0..20).for_each(|other| world.write(other.to_string(), "ready\n"));
    world.run(&["broker", "start"]).success();
    eventually("it is missed", || world.json(&["watch", "show", &id])["status"] == "not there yet");
}

#[test]
fn a_growing_log_is_read_once() {
    let world = unpolled();
    world.write("log", "waiting\n".repeat(2000));
    let id = world.create(&["file", "log", "--match", "ready"]);
    world.run(&["broker", "stop"]).success();
    File::options()
        .write(true)
        .open(world.path("log"))
        .unwrap()
        .write_all_at(b"ready", 8000)
        .unwrap();
    world.append("log", "more\n");
    world.run(&["broker", "start"]).success();
    world.await_size(&id, 16005);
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
}
