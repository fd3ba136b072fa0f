//! The routes that need no agent, and the relay that extensions use.

use std::fs;

use predicates::str::contains;
use serde_json::Value;

use crate::harness::{Printed, World, eventually, eventually_some};

fn world() -> World {
    World::new().with("THATCH_SESSION", "host").with("OC_DEBOUNCE_MS", "20")
}

fn routed(script: &str) -> World {
    let world = world();
    world.run(&["session", "route", "command", "--", script]).success();
    world
}

fn fire(world: &World, note: &str) -> String {
    world.watch(&["--ok-if-met", "--note", note, "--", "true"])
}

fn contents(world: &World, name: &str) -> String {
    fs::read_to_string(world.path(name)).unwrap_or_default()
}

#[test]
fn a_command_gets_the_wake_up_on_stdin_and_its_exit_acknowledges() {
    let world = routed("{ cat; echo $THATCH_OUTCOME $THATCH_WAKE_ID; } >>got; test -f accept");
    world
        .run(&["watch", "create", "command", "--ok-if-met", "--note", "deploy", "--", "true"])
        .stderr(contains("will be pushed by the command"));
    world.await_hold("(the command exited 1)");
    world.touch("accept");
    world.await_status("pending", 0);

    let got = contents(&world, "got");
    let ids: Vec<_> = got.lines().filter_map(|line| line.strip_prefix("succeeded ")).collect();
    assert!(ids.len() >= 2 && ids.iter().all(|id| *id == ids[0]), "{got}");
    assert!(got.contains("note: deploy") && got.contains(&format!("[thatch {}]", ids[0])));
}

#[test]
fn the_last_state_stands_even_across_a_crash() {
    let world = routed("cat >>got");
    world.run(&["session", "state", "busy"]).success();
    fire(&world, "first");
    world.await_hold("1 event detected, waiting for idle to deliver: cmd: true x1");
    world.kill_broker();
    world.await_hold("waiting for idle");
    world.run(&["session", "state", "compacting"]).success();
    world.await_hold("waiting for a compaction");
    world.run(&["session", "state", "aborted"]).success();
    world.await_hold("held since Escape");
    fire(&world, "second");
    assert_eq!(contents(&world, "got"), "");

    world.run(&["session", "state", "idle"]).success();
    world.await_status("pending", 0);
    let got = contents(&world, "got");
    assert!(got.starts_with("[thatch] outcome: succeeded while the run was cancelled\n"), "{got}");
    assert_eq!((got.matches("[thatch wake_").count(), got.matches("note: ").count()), (1, 2));
}

#[test]
fn with_no_route_again_wake_ups_stay_in_the_inbox() {
    let world = routed("cat >>got");
    assert_eq!(world.json(&["session", "show"])["route"], "the command \"cat\"");
    world.run(&["session", "route", "none"]).success();
    fire(&world, "kept");
    world.await_hold("waiting to be collected");
    assert_eq!(world.json(&["session", "show"])["route"], Value::Null);
}

#[test]
#[cfg(target_os = "linux")]
fn a_notification_holds_no_markup_and_no_option() {
    let world = world();
    world.script(
        world.bin().join("notify-send"),
        &format!("printf '%s\\n' \"$@\" >{}", world.path("shown").display()),
    );
    world.run(&["session", "route", "desktop"]).success();
    fire(&world, "<a href=x>R&D");
    world.await_status("pending", 0);
    let shown = contents(&world, "shown");
    assert!(shown.starts_with("--app-name=thatch\n--\nthatch: succeeded\n"), "{shown}");
    assert!(shown.ends_with("(&lt;a href=x>R&amp;D)\n"), "{shown}");
}

#[test]
#[cfg(target_os = "macos")]
fn a_notification_that_may_not_have_been_shown_stays_in_the_inbox() {
    let world = world();
    world.script(world.bin().join("osascript"), "");
    world.run(&["session", "route", "desktop"]).success().stderr(contains("Script Editor"));
    let id = fire(&world, "unseen");
    world.await_hold("may have shown nothing");
    world.run(&["inbox", "--take"]).stdout(contains(id));
}

#[test]
fn a_relay_is_offered_a_wake_up_until_it_says_that_it_was_taken() {
    let world = world();
    let relay = world.spawn(&["session", "relay", "--json"]);
    eventually("it waits", || world.json(&["session", "show"])["route"] == "its extension");
    world.run(&["broker", "stop"]).success();
    fire(&world, "first");
    let declined = relay.finish().success().json();
    let offered = world.json(&["session", "relay"]);
    assert_eq!(offered["id"], declined["id"]);

    world.kill_broker();
    let relay =
        world.spawn(&["session", "relay", "--json", "--taken", offered["id"].as_str().unwrap()]);
    world.await_status("pending", 0);
    fire(&world, "second");
    let next = relay.finish().success().json();
    assert_eq!(next["events"].as_array().unwrap().len(), 1);
    assert_eq!(next["events"][0]["note"], "second");
}

#[test]
fn a_relay_ends_with_whoever_was_reading_it() {
    world().shell("thatch session relay | true; exit ${PIPESTATUS[0]}").code(3);
}

#[test]
fn the_project_hears_once_of_a_session_that_died() {
    let github = crate::harness::github::Fake::start("token");
    let world = routed("cat >>got").with("THATCH_WATCH_DEATH_MINUTES", "1ms");
    let (world, dead) = (world.on_github(&github.url, "token"), ["--session", "pi:gone"]);
    let review = world.create(&[&dead[..], &["pr", "acme/app#7"]].concat());
    let relay = world.spawn(&[&["session", "relay"], &dead[..]].concat());
    let lost = world.watch(&[&dead[..], &["--", "test", "-f", "never"]].concat());
    eventually("it waits", || world.run(&["session", "list"]).out().contains("its extension"));
    drop(relay);
    world.watch(&[&dead[..], &["--ok-if-met", "--", "true"]].concat());

    world.await_hold("needing no action");
    assert_eq!(contents(&world, "got"), "");
    fire(&world, "something else");
    let got = eventually_some("it is told", || {
        Some(contents(&world, "got")).filter(|it| it.contains("wake_"))
    });
    assert!(got.contains("\"pi:gone\" no longer answers, so its 1 watch was CANCELLED"), "{got}");
    assert_eq!([&lost, &review].map(|id| world.state_of(id)), ["gone", "active"]);
    assert_eq!(world.json(&[&["inbox", "--count"], &dead[..]].concat())["pending"], 2);
}

#[test]
fn a_command_gets_one_line_for_a_phone() {
    let world = routed("printf %s \"$THATCH_SUMMARY\" >line");
    fire(&world, "two\nlines");
    world.await_status("pending", 0);
    let line = contents(&world, "line");
    assert!(
        line.starts_with("thatch: succeeded: \"true\" exited 0") && line.ends_with(" (two lines)"),
        "{line}"
    );
}

#[test]
fn a_route_that_cannot_work_is_refused_and_the_earlier_one_stays() {
    let world = routed("cat >>got");
    world.write("not-executable", "#!/bin/sh\n");
    for words in [
        &["nowhere"][..],
        &["nowhere --now | cat"],
        &["nowhere", "x"],
        &["./not-executable"],
        &["./not-executable", "x"],
    ] {
        let route = [&["session", "route", "command", "--"], words].concat();
        world.run(&route).code(3).stderr(contains(words[0].split(' ').next().unwrap()));
    }
    assert_eq!(world.json(&["session", "show"])["route"], "the command \"cat\"");
    for script in ["if true; then cat; fi", "f () { cat; }; f", "A=1 cat", "\"$SHELL\" -c cat"] {
        world.run(&["session", "route", "command", "--", script]).success();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_desktop_that_shows_nothing_is_refused_and_found_by_doctor() {
    let (world, desktop) = (world(), ["session", "route", "desktop"]);
    world.run(&desktop).code(3).stderr(contains("notify-send is not on PATH"));
    world.script(world.bin().join("notify-send"), "true");
    world.run(&desktop).success();
    world.script(world.bin().join("notify-send"), "echo Cannot autolaunch D-Bus >&2; exit 1");
    world.run(&desktop).code(3).stderr(contains("Cannot autolaunch D-Bus"));
    world.run(&["doctor"]).code(1).stdout(contains("no notification can be shown"));
}

#[test]
fn a_test_goes_by_the_route_and_fails_with_it() {
    let test = ["session", "route", "test"];
    world().run(&test).code(3).stderr(contains("has no route"));

    let world = routed("cat >>got; test -f accept");
    world.run(&test).code(3).stderr(contains("the command exited 1"));
    world.touch("accept");
    assert_eq!(world.json(&test)["delivered"], true);
    assert_eq!(contents(&world, "got").matches("- route_test: ").count(), 2);
    assert_eq!(world.json(&["session", "show"])["pending"], 0);
}

#[test]
fn a_test_of_an_extension_waits_at_the_gate() {
    let world = world();
    world.run(&["session", "state", "busy"]).success();
    let relay = world.spawn(&["session", "relay", "--json"]);
    eventually("it waits", || world.json(&["session", "show"])["route"] == "its extension");
    assert_eq!(world.json(&["session", "route", "test"])["delivered"], false);
    world.await_hold("waiting for idle");
    world.run(&["session", "state", "idle"]).success();
    assert_eq!(relay.finish().success().json()["events"][0]["type"], "route_test");
}

#[test]
fn doctor_reports_any_session_whose_route_is_failing() {
    let world = routed("test -f accept");
    fire(&world, "stuck");
    world.await_hold("(the command exited 1)");
    let doctor = ["doctor", "--session", "other"];
    world
        .run(&doctor)
        .code(1)
        .stdout(contains("session host cannot be sent 1 event: the command exited 1"));
    world.touch("accept");
    world.await_status("pending", 0);
    world.run(&doctor).success();
}
