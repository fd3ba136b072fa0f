use predicates::prelude::*;
use predicates::str::contains;

use super::open;
use crate::harness::opencode::{API_KEY, Kind, OpenCode};
use crate::harness::server::reserve;
use crate::harness::{Printed, World, eventually};

scenarios!(
    a_service_that_is_down_is_started,
    a_wait_starts_the_service_that_holds_its_run,
    bad_input_is_refused_before_anything_is_made,
    plugins_that_are_slow_to_load_are_waited_for,
    a_wrong_password_is_refused,
    a_password_from_the_caller_outlasts_a_crash_and_is_asked_for_after_a_reboot,
    the_recorded_password_goes_only_to_the_recorded_service,
    a_web_page_is_not_opencode,
);

fn a_service_that_is_down_is_started(world: &mut World, opencode: &OpenCode) {
    opencode.install_in(world);
    opencode.stop();
    world.run(&["oc", "run", "@say up"]).success().stdout("up\n");
}

fn a_wait_starts_the_service_that_holds_its_run(world: &mut World, opencode: &OpenCode) {
    world.set("OC_BACKSTOP_MS", "5000");
    opencode.install_in(world);
    let thread = super::open(world, "@hold");
    opencode.await_holds(1);
    world.run(&["broker", "stop"]).success();
    opencode.stop();
    opencode.release();
    world.run(&["oc", "wait", &thread]).success();
}

fn bad_input_is_refused_before_anything_is_made(world: &mut World, opencode: &OpenCode) {
    for (flags, code, cause) in [
        (&["--model", "stub/onee", "hi"][..], 3, "no model \"stub/onee\"\nhint: nearest: stub/one"),
        (&["--model", "stub/one", "--variant", "max", "hi"], 3, "has no variant \"max\""),
        (&["--variant", "high", "hi"], 2, "--model"),
        (&["--dir", "nowhere", "hi"], 3, "nowhere\": No such file"),
        (&["--permissions", "[{", "hi"], 2, "--permissions"),
        (&["--permissions", r#"[{"x": 1}]"#, "hi"], 3, "400 Bad Request: Missing key"),
        (&[" "], 2, "the message is empty"),
        (&["-"], 2, "the message is empty"),
    ] {
        let refusal = world.run(&[&["oc", "open"], flags].concat()).code(code).stdout("");
        refusal.stderr(contains(cause).and(contains(API_KEY).not()));
    }
    assert_eq!(
        (opencode.threads().len(), world.json(&["watch", "list"])["watches"].take()),
        (0, serde_json::json!([]))
    );
}

fn plugins_that_are_slow_to_load_are_waited_for(world: &mut World, opencode: &OpenCode) {
    opencode.wire.delay_plugins();
    world.run(&["oc", "run", "--model", "stub/two", "@say ready"]).success().stdout("ready\n");
}

fn a_wrong_password_is_refused(world: &mut World, opencode: &OpenCode) {
    world.set("OPENCODE_URL", &opencode.url);
    world.set("OPENCODE_PASSWORD", "wrong");
    world.run(&["oc", "run", "--json", "hi"]).code(3).stderr(contains(r#""code":"unauthorized""#));
}

fn a_password_from_the_caller_outlasts_a_crash_and_is_asked_for_after_a_reboot(
    world: &mut World,
    opencode: &OpenCode,
) {
    world.set("OPENCODE_URL", opencode.url.trim_start_matches("http://"));
    world.set("OPENCODE_PASSWORD", &opencode.password);
    let thread = open(world, "@hold back");
    let state = |script| world.shell(script).success().json()["watches"][0]["state"].take();
    world.crash_broker();
    assert!(!world.stored().contains(&opencode.password));
    assert_eq!(state("OPENCODE_PASSWORD= thatch watch list --json"), "active");

    world.reboot();
    assert_eq!(state("OPENCODE_PASSWORD= thatch watch list --json"), "dormant");
    assert_eq!(state("OPENCODE_URL=localhost:1 thatch watch list --json"), "dormant");
    let wait = world.shell(&format!("OPENCODE_PASSWORD= thatch oc wait {thread}"));
    wait.code(5).stdout(contains("watch dormant"));
    opencode.release();
    world.run(&["oc", "wait", &thread]).success();
}

fn the_recorded_password_goes_only_to_the_recorded_service(world: &mut World, opencode: &OpenCode) {
    world.set("OPENCODE_URL", opencode.wire.url());
    world.run(&["oc", "open"]).success();
    world.set("OPENCODE_URL", &opencode.url);
    world.run(&["oc", "open"]).code(3).stderr(contains("401"));
}

fn a_web_page_is_not_opencode(world: &mut World, opencode: &OpenCode) {
    world.set("OPENCODE_URL", format!("{}/elsewhere", opencode.url));
    world.set("OPENCODE_PASSWORD", &opencode.password);
    world.run(&["oc", "run", "hi"]).code(3).stderr(contains("not OpenCode 2"));
}

#[test]
fn with_no_opencode_the_error_says_how_to_get_it() {
    let world = World::new();
    let hint = contains("opencode is not on PATH\nhint: install OpenCode 2");
    world.run(&["oc", "run", "hi"]).code(3).stderr(hint.clone());
    // As a service that was killed leaves it.
    let (_held, dead) = reserve("127.0.0.1:0").unwrap();
    world.write(
        world.home().join(".local/state/opencode/service.json"),
        format!(r#"{{"url": "http://{dead}"}}"#),
    );
    world.run(&["oc", "run", "hi"]).code(3).stderr(hint);
}

#[test]
fn a_start_that_fails_says_why() {
    let world = World::new();
    world.script(world.bin().join("opencode"), "echo port in use >&2; exit 1");
    world.run(&["oc", "run", "hi"]).code(3).stderr(contains("opencode exited 1: port in use"));
}

#[test]
fn a_service_that_was_named_is_never_started() {
    let (_held, dead) = reserve("127.0.0.1:0").unwrap();
    let world = World::new().with("OPENCODE_URL", format!("http://{dead}"));
    world.script(world.bin().join("opencode"), &format!("> {}", world.path("started").display()));
    let refusal = world.run(&["oc", "run", "hi"]).code(3);
    assert!(refusal.err().contains("does not answer: Connection refused"), "{}", refusal.err());
    assert!(!world.path("started").exists());
}

#[test]
fn a_state_file_cannot_point_away_from_this_machine() {
    let mut world = World::new();
    world.set("XDG_STATE_HOME", world.path("state"));
    world.write(
        "state/opencode/service.json",
        r#"{"url": "http://opencode.invalid", "password": "x"}"#,
    );
    world.run(&["oc", "run", "hi"]).code(3).stderr(contains("not loopback"));
}

#[test]
fn an_idle_connection_is_given_up_before_the_service_would_close_it() {
    super::play(Kind::Fake, |world, opencode| {
        open(world, "@hold");
        eventually("thatch hangs up", || opencode.wire.hang_ups() > 0);
    });
}
