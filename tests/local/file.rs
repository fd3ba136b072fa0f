//! Files as programs really write them.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{FileExt, symlink};

use predicates::str::contains;
use serde_json::json;
use thatch_core::base::time::{Period, Time};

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

    #[track_caller]
    pub(super) fn await_missing(&self, id: &str) {
        eventually("it is missed", || {
            self.json(&["watch", "show", id])["status"] == "not there yet"
        });
    }

    /// Waits until the watch has seen the file at this size, and found no match.
    #[track_caller]
    pub(super) fn await_size(&self, id: &str, size: u64) {
        let mut socket = self.socket();
        let searched = json!(["searched", format!("{size} bytes")]);
        eventually("the file has been read", || {
            let watch = socket.ask(json!({"op": "show", "watch": id}))["watch"].take();
            assert_eq!(watch["state"], "active");
            watch["description"]["details"].as_array().unwrap().contains(&searched)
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
fn a_rewrite_that_keeps_its_last_lines_is_read_again() {
    let (world, rest) = (unpolled(), "line\n".repeat(5000));
    world.write("state", format!("starting\n{rest}"));
    let id = world.create(&["file", "state", "--match", "finished"]);
    world.run(&["broker", "stop"]).success();
    world.write("state", format!("finished\n{rest}more\n"));
    world.end_of(&id, 0);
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
    world.await_missing(&id);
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
fn a_rotated_log_is_followed_for_a_writer_that_still_has_it_open() {
    for (rotated, is_replaced) in [("app.log.1", true), ("app.log.1", false), ("app-1.log", true)] {
        let world = unpolled();
        world.write("app.log", "starting\n");
        let mut writer = File::options().append(true).open(world.path("app.log")).unwrap();
        let id = world.create(&["file", "app.log", "--match", "ready"]);
        world.rename("app.log", rotated);
        if is_replaced {
            world.write("app.log", "new\n");
            world.await_size(&id, 4);
        } else {
            world.await_missing(&id);
        }
        writer.write_all(b"ready\n").unwrap();
        world.end_of(&id, 0);
    }
}

#[test]
fn a_stable_file_is_one_that_its_writer_has_finished() {
    let world = unpolled();
    let id = world.create(&["file", "out", "--stable"]);
    world.append("out", "part");
    let end = world.end_of(&id, 0);
    assert!(end["summary"].as_str().unwrap().ends_with("exists, and is stable"));
    let ended: Time = end["at"].as_str().unwrap().parse().unwrap();
    let written = Time::from(world.path("out").metadata().unwrap().modified().unwrap());
    assert!(ended.since(written) >= Period::millis(750));

    // The end of the writer, and a timeout, both leave the time to see that it is.
    world.shell("echo all > whole & thatch until file whole --stable --while-pid $!").success();
    assert!(world.holds(&["file", "out", "--stable"]));
    assert!(!world.holds(&["file", "missing", "--stable"]));
    assert!(world.holds(&["file", "out", "--stable", "--text", "part"]));
    assert!(!world.holds(&["file", "out", "--stable", "--text", "whole"]));
    assert!(!world.holds(&["file", "out", "--stable", "--changed"]));
}
