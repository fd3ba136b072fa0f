//! `pid`, and `--while-pid`.

use predicates::str::contains;
use rustix::process::Signal;
use serde_json::json;

use super::unpolled;
use crate::harness::{Background, signal};

#[test]
fn a_process_has_ended_even_before_its_parent_reaps_it() {
    let world = unpolled();
    let sleeper = world.sleeper();
    let pid = sleeper.pid().to_string();
    let id = world.create(&["pid", &pid]);
    assert_eq!(world.state_of(&id), "active");
    signal(sleeper.pid(), Signal::KILL);
    let summary = format!("process {pid} (sleep) has ended; its exit code is not known");
    assert_eq!(world.end_of(&id, 0)["summary"], summary);
    world.run(&["until", "pid", &pid]).success().stderr(contains("there is no process"));
}

#[test]
fn a_process_of_another_user_has_not_ended() {
    assert!(!unpolled().holds(&["pid", "1"]));
}

#[test]
fn another_process_with_the_same_id_is_not_the_same() {
    let world = unpolled();
    let sleeper = world.sleeper();
    let id = world.create(&["pid", &sleeper.pid().to_string()]);
    let mut socket = world.socket();
    let mut source = socket.ask(json!({"op": "show", "watch": id}))["watch"]["spec"].take();
    source["process"]["birth"]["moment"] = 1.into();
    let earlier = socket.ask(json!({"op": "create", "source": source}));
    assert_eq!(earlier["watch"]["outcome"], "succeeded");
    source["process"]["birth"]["namespace"] = "a container's".into();
    assert_eq!(
        socket.ask(json!({"op": "create", "source": source}))["error"]["code"],
        "cannot_run"
    );
}

#[test]
fn the_end_of_any_while_pid_fails_the_watch_also_after_a_restart() {
    let world = unpolled();
    let (first, second) = (world.sleeper(), world.sleeper());
    let pids = [first.pid(), second.pid()].map(|pid| format!("--while-pid={pid}"));
    let seen = world.create(&["command", &pids[0], &pids[1], "--", "false"]);
    let unseen = world.create(&["file", "never", &pids[0]]);
    drop(second);
    assert_eq!(world.end_of(&seen, 1)["type"], "watch_orphaned");
    world.kill_broker();
    drop(first);
    assert_eq!(world.end_of(&unseen, 1)["type"], "watch_orphaned");
}

#[test]
fn a_process_that_meets_the_condition_as_it_ends_has_not_failed() {
    let world = unpolled();
    for condition in ["command -- test -s out", "file out --match '^done$'"] {
        world.touch("out");
        let writer = "while test -e hold; do sleep 0.02; done; printf done > out";
        world.touch("hold");
        let script = format!("{{ {writer}; }} & thatch until --while-pid $! {condition}");
        let until = Background::start(world.command("bash").args(["-c", &script]));
        world.await_status("waiters", 1);
        std::fs::remove_file(world.path("hold")).unwrap();
        until.finish().success();
    }
}
