//! `file --every`, on logs as programs really write them.

use predicates::str::contains;

use super::lines::utf_16;
use super::unpolled;
use crate::harness::{Printed, World};

impl World {
    /// Collects news until it has counted this many lines, and returns what its commands print.
    #[track_caller]
    fn new_lines(&self, id: &str, expected: u64) -> String {
        let (mut count, mut printed) = (0, String::new());
        while count < expected {
            let wake_up = self.run(&["watch", "wait", "--json", id]).code(6).json();
            assert!(!wake_up.to_string().contains("secret"));
            for event in wake_up["events"].as_array().unwrap() {
                count += event["lines"]["count"].as_u64().unwrap();
                let read = format!("PATH=/usr/bin:/bin; {}", event["read"].as_str().unwrap());
                printed += &self.shell(&read).success().out();
            }
        }
        assert_eq!(count, expected, "{printed}");
        printed
    }
}

#[test]
fn no_match_is_lost_or_repeated_across_a_crash() {
    let world = unpolled();
    let log = "it's $(a) log";
    world.write(log, "E old\nok\n");
    let [all, new] = [&[][..], &["--new"]]
        .map(|flag| world.create(&[&["file", log, "--match", "^E", "--every"], flag].concat()));
    assert_eq!(world.new_lines(&all, 1), "E old\n");
    world.append(log, "E secret\nok\nE half");
    assert_eq!(world.new_lines(&new, 2).trim_end(), "E secret\nE half");
    world.kill_broker();
    world.append(log, " and the rest\nE last\n");
    assert_eq!(world.new_lines(&new, 1), "E last\n");
    assert_eq!(world.new_lines(&all, 3), "E secret\nE half and the rest\nE last\n");
    assert!(!world.stored().contains("secret\n"));
}

#[test]
fn a_rotated_log_is_read_on_and_a_truncated_one_from_its_start() {
    let world = unpolled();
    world.write("log", "ok\n");
    let id = world.create(&["file", "log", "--match", "^E", "--every"]);
    world.kill_broker();
    world.append("log", "E before\n");
    world.rename("log", "log.1");
    world.write("log", "E after\nok\nok\n");
    assert_eq!(world.new_lines(&id, 2), "E before\nE after\n");

    world.append("log.1", "E late\n");
    world.append("log", "ok\n");
    assert_eq!(world.new_lines(&id, 1), "E late\n");
    world.write("log", "E anew\n");
    assert_eq!(world.new_lines(&id, 1), "E anew\n");
}

#[test]
fn an_unfinished_line_that_may_not_match_counts_once_it_is_at_rest() {
    let world = unpolled();
    let id = world.create(&["file", "log", "--match", "80$", "--every"]);
    world.append("log", "on 80");
    assert_eq!(world.new_lines(&id, 1).trim_end(), "on 80");
    world.append("log", "\nand 80\n");
    assert_eq!(world.new_lines(&id, 1), "and 80\n");
}

#[test]
fn the_lines_of_a_log_in_utf_16_are_numbered_and_printed() {
    let world = unpolled();
    world.write("log", utf_16("\u{feff}E old\n\u{10a}\n", u16::to_le_bytes));
    let id = world.create(&["file", "log", "--text", "E", "--every", "--new"]);
    world.append("log", utf_16("ok\nE né\n", u16::to_le_bytes));
    assert_eq!(world.new_lines(&id, 1), "E né\n");
}

#[test]
fn a_flood_is_one_event() {
    let world = unpolled();
    let id = world.create(&["file", "log", "--match", "ERROR", "--every"]);
    let burst = "ERROR\nok\n".repeat(1000);
    (0..100).for_each(|_| world.append("log", &burst));
    world.await_size(&id, 100 * burst.len() as u64);
    world.run(&["inbox", "--count"]).stdout("1\n");
    assert_eq!(world.new_lines(&id, 100_000), "ERROR\n".repeat(100_000));
}

#[test]
fn it_needs_a_pattern_and_a_watch_that_goes_on() {
    let world = unpolled();
    world.run(&["watch", "create", "file", "log", "--every"]).code(2).stderr(contains("--match"));
    let every = ["file", "log", "--match", "E", "--every"];
    for command in [&["until"][..], &["watch", "create", "--once"]] {
        world.run(&[command, &every].concat()).code(2).stderr(contains("has no end"));
    }
}
