//! `doctor`, and `setup service`.

use serde_json::Value;

use crate::harness::github::Fake;
use crate::harness::{Printed, World, eventually, is_alive, parent_of, signal};

/// One check, from a run that must exit with `code`.
#[track_caller]
fn check(world: &World, name: &str, code: i32) -> Value {
    let report = world.run(&["doctor", "--json"]).code(code).json();
    let checks = report["checks"].as_array().unwrap();
    checks.iter().find(|check| check["name"] == name).cloned().unwrap_or_default()
}

#[track_caller]
fn assert_fix(check: &Value, status: &str, fix: &str) {
    assert!(check["status"] == status && check["fix"].as_str().unwrap().contains(fix), "{check}");
}

#[test]
fn what_is_only_not_set_up_is_no_problem() {
    let world = World::new();
    for name in ["settings", "broker", "journal", "caller"] {
        assert_eq!(check(&world, name, 0)["status"], "ok");
    }
    assert_fix(&check(&world, "github", 0), "off", "gh auth login");
    assert_fix(&check(&world, "delegation", 0), "off", "npm install");
    assert_eq!(check(&world, "pi", 0), Value::Null);
}

#[test]
fn a_broker_that_has_lost_its_standby_is_a_problem() {
    let world = World::new();
    world.run(&["broker", "start"]).success();
    let standby = parent_of(world.broker_pid().unwrap());
    signal(standby, rustix::process::Signal::KILL);
    eventually("it is dead", || !is_alive(standby));
    assert_fix(&check(&world, "broker", 1), "problem", "thatch broker start");
}

#[test]
fn a_token_is_tried() {
    let github = Fake::start("right");
    let world = World::new().on_github(&github.url, "right").with("GH_REPO", "acme/app");
    assert_eq!(check(&world, "github", 0)["summary"], "the token can see acme/app");
    github.accept_only("another");
    assert_fix(&check(&world, "github", 1), "problem", "set GH_TOKEN");
}

#[test]
fn an_agents_files_are_compared_with_todays() {
    let world = World::new();
    world.script(world.bin().join("pi"), "");
    assert_fix(&check(&world, "pi", 0), "off", "thatch setup pi");
    world.run(&["setup", "pi"]).success();
    assert_eq!(check(&world, "pi", 0)["status"], "ok");
    world.write(world.home().join(".pi/agent/extensions/thatch.ts"), "// Written by thatch setup.");
    assert_fix(&check(&world, "pi", 1), "problem", "thatch setup pi");
}

#[test]
fn each_problem_comes_with_its_fix() {
    let problem = |name: &str, value: &str, check_name, fix| {
        assert_fix(&check(&World::new().with(name, value), check_name, 1), "problem", fix);
    };
    problem("OC_MAX_THREADS", "many", "settings", "OC_MAX_THREADS");
    problem("THATCH_HOME", "/dev/null/thatch", "broker", "THATCH_HOME");
    problem("OPENCODE_URL", "ftp://x", "delegation", "http://127.0.0.1");
    problem("PI_SESSION_ID", "abc", "caller", "thatch setup pi");
}

#[test]
#[cfg(target_os = "linux")]
fn the_service_runs_this_program_on_this_state_and_leaves_jobs_alone() {
    let mut world = World::new();
    world.set("THATCH_HOME", world.path("100% \"mine\""));
    let path = world.home().join(".config/systemd/user/thatch.service");
    world
        .run(&["setup", "service"])
        .success()
        .stderr(predicates::str::contains("systemctl --user enable --now"))
        .stderr(predicates::str::contains("loginctl enable-linger"));
    let unit = std::fs::read_to_string(&path).unwrap();
    let start = format!("\nExecStart=\"{}/thatch\" broker --service\n", world.bin().display());
    for line in [&start, r#"/100%% \"mine\"""#, "\nKillMode=process\n", "\nOOMPolicy=continue\n"] {
        assert!(unit.contains(line), "{unit}");
    }
    world.run(&["setup", "service", "--remove"]).success();
    assert!(!path.exists());
}

#[test]
#[cfg(target_os = "macos")]
fn the_launch_agent_is_a_valid_plist_that_names_this_state() {
    let mut world = World::new();
    world.set("THATCH_HOME", world.path("<R&D>"));
    world.run(&["setup", "service"]).success();
    let read = "/usr/bin/plutil -extract EnvironmentVariables.THATCH_HOME raw -o - \
        ~/Library/LaunchAgents/thatch.broker.plist";
    assert_eq!(world.shell(read).success().line(), world.state().to_str().unwrap());
}
