//! After a reboot the key is gone, and with it all that was sealed.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::github::Fake;
use crate::harness::{Printed, World, eventually};

#[test]
fn a_command_is_dormant_until_its_session_resumes_it() {
    let mut world = World::new().with("THATCH_SESSION", "script");
    let (command, file) = (world.watch_prod(), world.create(&["file", "flag"]));
    world.reboot();
    world.set("TARGET", "staging");
    assert_eq!([&command, &file].map(|id| world.state_of(id)), ["dormant", "active"]);
    let says_why = contains("is dormant").and(contains("thatch --session=script session resume"));
    world.run(&["watch", "wait", &command]).code(5).stdout(says_why);
    world.run(&["inbox"]).stdout(contains("left 1 watch dormant"));

    world.set("TARGET", "");
    world
        .run(&["session", "resume"])
        .stdout(contains("left dormant").and(contains("needs $TARGET")));
    world.set("TARGET", "prod");
    world.run(&["session", "resume"]).stdout(contains(format!("1 watch re-armed:\n  {command}")));
    world.run(&["inbox", "--count"]).stdout("0\n");
    world.crash_broker();
    world.touch("prod");
    world.run(&["watch", "wait", &command]).success();
}

#[test]
#[cfg(target_os = "linux")]
fn a_resume_that_cannot_be_saved_is_not_acknowledged() {
    let world = World::new().with("THATCH_SESSION", "script").with("TARGET", "prod");
    let command = world.watch_prod();
    world.reboot();
    assert_eq!(world.state_of(&command), "dormant");
    world.limit_brokers_files(Some(0));
    world.run(&["session", "resume"]).code(3).stderr(contains("free space"));
}

#[test]
fn github_goes_on_if_gh_has_the_token_and_otherwise_once_a_call_brings_one() {
    let github = Fake::start("token");
    let mut world = World::new().with("GITHUB_API_URL", &github.url);
    world.set("GH_CONFIG_DIR", world.path("gh"));
    world.write("gh/token", "token");
    world.script(world.bin().join("gh"), r#"cat "$GH_CONFIG_DIR/token""#);
    let by_gh = world.create(&["pr", "acme/app#7"]);
    let by_variable =
        world.shell("GH_TOKEN=token thatch watch create pr acme/app#7").success().line();
    world.reboot();
    world.set("GH_CONFIG_DIR", "");
    github.edit(|repo| repo["pullRequest"]["state"] = "MERGED".into());
    world.run(&["watch", "wait", &by_gh]).success();
    world.run(&["watch", "wait", &by_variable]).code(5).stdout(contains("needs its GitHub token"));

    world.shell("GH_TOKEN=token thatch watch list").success();
    world.run(&["watch", "wait", &by_variable]).success();
}

#[test]
fn a_route_that_has_lost_its_variables_still_runs_and_its_events_are_kept() {
    let world = World::new();
    let route = "cat >> told; echo \"LOG is $LOG\" >> told";
    let mut choose = world.thatch(&["session", "route", "command", "--", route]);
    choose.env("LOG", "set").assert().success();
    world.create(&["file", "flag"]);
    world.reboot();
    world.touch("flag");
    world.shell("LOG=borrowed thatch watch list").success();
    world.await_hold("kept to be collected");
    let told = fs::read_to_string(world.path("told")).unwrap();
    assert!(told.matches("file_exists").count() == 1 && told.ends_with("LOG is \n"), "{told}");
    world.run(&["inbox", "--take"]).stdout(contains("file_exists"));

    world.shell("LOG=again thatch session resume").success();
    world.create(&["file", "flag"]);
    world.await_status("pending", 0);
    eventually("it ran", || fs::read_to_string(world.path("told")).unwrap().ends_with("again\n"));
}

#[test]
fn a_copy_of_the_state_does_not_take_the_originals_key_away() {
    let world = World::new();
    let id = world.watch_prod();
    world.run(&["broker", "stop"]).success();
    let copy = World::new().with("THATCH_HOME", world.path("copy"));
    assert_cmd::Command::new("cp").arg("-R").args([world.state(), copy.state()]).assert().success();
    copy.shell("thatch broker start && thatch broker stop").success();
    assert_ne!(copy.key_names(), world.key_names(), "its own key's name is not saved");
    copy.run(&["watch", "cancel", &id]).success();
    assert_eq!(world.state_of(&id), "active");
}
