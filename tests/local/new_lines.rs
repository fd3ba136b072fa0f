//! Which lines of a file are new, after all that can be done to it.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::SystemTime;

use super::unpolled;
use crate::harness::World;

const NEW: [&str; 5] = ["file", "log", "--match", "ready", "--new"];

impl World {
    /// Puts a file with this text in the log's place, as rsync does.
    fn replace_log(&self, text: &str) {
        self.write(".log.tmp", text);
        self.rename(".log.tmp", "log");
    }

    /// Does all of it before the broker next looks, though it still hears of each step.
    #[cfg(target_os = "linux")]
    fn while_broker_is_paused(&self, act: impl FnOnce()) {
        use rustix::process::Signal;

        let broker = self.broker_pid().unwrap();
        crate::harness::signal(broker, Signal::STOP);
        act();
        crate::harness::signal(broker, Signal::CONT);
    }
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
fn old_lines_do_not_become_new_by_a_touch_or_a_move_and_back() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&["file", "log", "--match", "ready", "--new"]);
    world.shell("touch log").success();
    world.rename("log", "aside");
    world.await_missing(&id);
    world.rename("aside", "log");
    world.append("log", "more\n");
    world.await_size(&id, 11);
}

#[test]
fn a_new_line_begins_after_what_does_not_show_but_not_after_old_text() {
    for old in ["ok\n\x1b[0m", "\u{feff}", "50%\r\x1b[2K"] {
        let world = unpolled();
        world.write("log", old);
        let id = world.create(&["file", "log", "--match", "^ready$", "--new"]);
        world.append("log", "ready\n");
        world.end_of(&id, 0);
    }
    let world = unpolled();
    world.write("log", "not \x1b[1m");
    let id = world.create(&["file", "log", "--match", "^ready$", "--new"]);
    world.append("log", "ready\n");
    world.await_size(&id, 14);
}

#[test]
fn a_longer_copy_has_only_its_added_lines_new() {
    for is_seen in [true, false] {
        let world = unpolled();
        world.write("log", "ready\n");
        let ids = [&NEW[..], &["file", "log", "--match", "ready", "--count", "2"]]
            .map(|source| world.create(source));
        if !is_seen {
            world.run(&["broker", "stop"]).success();
        }
        world.replace_log("ready\nmore\n");
        world.run(&["broker", "start"]).success();
        ids.iter().for_each(|id| world.await_size(id, 11));
        world.replace_log("ready\nmore\nready\n");
        ids.iter().for_each(|id| drop(world.end_of(id, 0)));
    }
}

#[test]
fn a_replacement_that_is_no_longer_copy_is_new() {
    for text in ["ready\n", "ready\nstopped\n", "other\nstopped\nready\n"] {
        let world = unpolled();
        world.write("log", "ready\nstopped\n");
        let long_ago = SystemTime::UNIX_EPOCH;
        File::open(world.path("log")).unwrap().set_modified(long_ago).unwrap();
        let id = world.create(&NEW);
        world.replace_log(text);
        world.end_of(&id, 0);
    }
}

#[test]
fn a_log_that_follows_a_rotation_is_new_though_it_begins_the_same() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&NEW);
    world.run(&["broker", "stop"]).success();
    world.rename("log", "log.1");
    world.write("log", "ready\nmore\n");
    world.end_of(&id, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_log_that_is_deleted_and_created_is_new_though_it_begins_the_same() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&NEW);
    world.while_broker_is_paused(|| {
        fs::remove_file(world.path("log")).unwrap();
        world.write("log", "ready\nmore\n");
    });
    world.end_of(&id, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_same_text_is_new_again_though_another_program_has_read_it() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&NEW);
    world.while_broker_is_paused(|| {
        world.write("log", "ready\n");
        fs::read(world.path("log")).unwrap();
    });
    world.end_of(&id, 0);
}

#[test]
fn a_touch_straight_after_a_write_makes_no_line_new() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&NEW);
    for lines in 1..=10 {
        world.append("log", ".\n");
        world.await_size(&id, 6 + 2 * lines);
        world.shell("touch log; cat log").success();
    }
    world.append("log", ".\n");
    world.await_size(&id, 28);
}

#[test]
fn a_crash_that_takes_a_search_back_neither_loses_nor_repeats_a_line() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&[&NEW[..], &["--count", "3"]].concat());
    world.append("log", "ready\nmore\n");
    world.await_size(&id, 17);
    world.kill_broker();
    world.append("log", "ready\n");
    world.run(&["broker", "start"]).success();
    world.await_size(&id, 23);
    assert_eq!(world.json(&["watch", "show", &id])["status"], "2 of 3 new lines match \"ready\"");
    world.kill_broker();
    world.append("log", "ready\n");
    world.end_of(&id, 0);
}

#[test]
fn a_crash_does_not_take_back_that_the_log_was_written_again() {
    let world = unpolled();
    world.write("log", "ready\n");
    let id = world.create(&[&NEW[..], &["--count", "2"]].concat());
    // Neither write makes it shorter, and the second brings back the text that was old.
    let log = File::options().write(true).open(world.path("log")).unwrap();
    for text in ["starting\n", "ready\nmore\n"] {
        log.write_all_at(text.as_bytes(), 0).unwrap();
        world.await_size(&id, text.len() as u64);
    }
    world.kill_broker();
    world.append("log", "ready\n");
    world.end_of(&id, 0);
}
