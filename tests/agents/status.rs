//! `thatch status`, and the footer that extensions keep up to date.

use insta::assert_snapshot;
use predicates::str::contains;
use rustix::process::Signal;
use serde_json::json;

use crate::harness::github::Fake;
use crate::harness::{Printed, World, eventually, signal};

fn watch_as(world: &World, session: &str, name: &str) -> String {
    world.watch(&["--session", session, "--", "test", "-f", name])
}

#[test]
fn with_no_broker_it_says_nothing_and_starts_none() {
    let world = World::new();
    world.run(&["status"]).success().stdout("").stderr("");
    assert_eq!(world.json(&["status"]), json!({"active": 0, "pending": 0, "dormant": 0}));
    assert!(!world.state().exists());
}

#[test]
fn a_person_sees_every_session_and_an_agent_its_own() {
    let github = Fake::start("token");
    let world = World::new().with("GITHUB_API_URL", &github.url).with("GH_TOKEN", "token");
    world.create(&["pr", "acme/app#7", "--session", "pi:p1"]);
    world.create(&["job", "--session", "claude:c1", "--", "sleep", "600"]);
    world.create(&["file", "logs/ready"]);
    watch_as(&world, "pi:p1", "met");
    world.touch("met");
    world.await_status("pending", 1);
    let _until = world.spawn(&["until", "file", "never"]);
    world.await_status("waiters", 1);

    let calls = "thatch status; thatch status --json; PI_SESSION_ID=p1 thatch status
        thatch status --session default; thatch status --session other";
    assert_snapshot!(world.shell(calls).success().out(), @r#"
    3 watches, 1 event held: acme/app#7 CI running; sleep 600; file ready
    {"active":3,"dormant":0,"pending":1}
    1 watch, 1 event held: acme/app#7 CI running
    1 watch: file ready
    "#);
    world.run(&["session", "end", "--session", "claude:c1"]).success();
}

#[test]
fn a_dormant_watch_is_named_first() {
    let world = World::new();
    world.create(&["file", "ready"]);
    world.watch_file("done");
    world.reboot();
    world.run(&["broker", "start"]).success();
    assert_snapshot!(world.run(&["status"]).success().out(), @r"
    2 watches, 1 dormant, 1 event held: test -f done dormant; file ready
    ");
}

#[test]
fn a_footer_that_shows_a_job_waits_without_asking_again() {
    let world = World::new().with("THATCH_SESSION", "host");
    world.create(&["job", "--", "sleep", "600"]);
    let mut socket = world.socket();
    let overview = socket.ask(json!({"op": "overview", "session": "host"}))["overview"].take();
    let again = json!({"op": "overview", "session": "host", "unlike": overview});
    socket.send(again);
    world.run(&["session", "end"]).success();
    assert_eq!(socket.receive()["overview"]["active"], 0);
}

#[test]
fn a_suspended_broker_does_not_hang_a_prompt() {
    let world = World::new();
    world.watch_file("never");
    let broker = world.broker_pid().unwrap();
    signal(broker, Signal::STOP);
    let status = world.run(&["status"]);
    signal(broker, Signal::CONT);
    status.code(3).stdout("").stderr(contains("does not answer"));
}

#[test]
fn a_footer_waits_for_another_line_through_a_crash() {
    let world = World::new();
    let footer =
        |shown: &str| world.spawn(&["session", "footer", "--session=host", "--shown", shown]);
    let empty = footer("");
    watch_as(&world, "other", "other");
    watch_as(&world, "host", "met");
    let line = empty.finish().success().line();
    assert_eq!(line, "1 watch: test -f met");

    let armed = footer(&line);
    world.crash_broker();
    eventually("the broker is back", || world.broker_pid().is_some());
    world.touch("met");
    armed.finish().success().stdout("1 event held\n");
}
