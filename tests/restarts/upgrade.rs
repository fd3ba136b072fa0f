//! Another build of the same version takes the broker's place.

use std::fs;
use std::io::Write;
use std::path::Path;

use assert_cmd::assert::Assert;
use rustix::process::Signal;

use crate::harness::{Background, Printed, World, eventually, is_alive, parent_of, signal};

fn run(world: &World, program: &Path, args: &[&str]) -> Assert {
    assert_cmd::Command::from_std(world.command(program)).args(args).assert()
}

#[test]
fn the_later_build_wins_and_two_in_use_do_not_take_turns() {
    let world = World::new();
    world.route_to_log();
    let waiter = world.spawn(&["until", "file", "prod"]);
    world.watch_prod();
    world.await_status("waiters", 1);
    let standby = parent_of(world.broker_pid().unwrap());
    world.upgrade();
    eventually("the old standby has gone", || !is_alive(standby));

    let broker = world.broker_pid();
    for _ in 0..3 {
        world.run(&["watch", "list"]).success().stderr("");
        world.shell("thatch watch list").success().stderr("");
    }
    assert_eq!(world.broker_pid(), broker);

    // The earlier build's waiter does not bring its own back either.
    world.crash_broker();
    world.await_status("waiters", 1);
    let broker = world.broker_pid();
    world.shell("thatch watch list").success();
    assert_eq!(world.broker_pid(), broker);
    world.touch("prod");
    waiter.finish().success();
    world.await_told("command_success");
}

#[test]
fn no_request_is_carried_out_twice_across_a_replacement() {
    let world = World::new();
    world.run(&["broker", "start"]).success();
    let builds = [world.later_build(), world.bin().join("thatch")];
    let create = |number: usize| {
        let job = format!("echo {number} >> ran");
        let source: &[&str] =
            if number % 4 < 2 { &["file", "never"] } else { &["job", "--", &job] };
        Background::start(world.command(&builds[number % 2]).args(["watch", "create"]).args(source))
    };
    let creates: Vec<_> = (0..24).map(create).collect();
    creates.into_iter().for_each(|create| drop(create.finish().success()));
    world.await_status("pending", 12);
    assert_eq!(world.json(&["broker", "status"])["active"], 12);
    assert_eq!(fs::read_to_string(world.path("ran")).unwrap().lines().count(), 12);
    assert_eq!(world.run(&["inbox"]).out().matches("job_success").count(), 12);
}

#[test]
fn a_broker_in_the_foreground_turns_into_the_later_build() {
    let world = World::new();
    let service = world.spawn(&["broker", "--service"]);
    eventually("it serves", || world.broker_pid() == Some(service.pid()));
    let id = world.watch_prod();
    let built = || world.socket().ask(r#"{"op": "hello", "protocol": 1, "version": "0.0.0"}"#);
    let before = built();
    run(&world, &world.later_build(), &["watch", "list"]).success().stderr("");
    assert_eq!(world.broker_pid(), Some(service.pid()));
    assert!(built()["hello"]["built"].as_str() > before["hello"]["built"].as_str());
    world.touch("prod");
    world.run(&["watch", "wait", &id]).success();
}

/// The test plays the keeper of version 0.1, which holds no lock and writes two slots.
#[test]
fn a_keeper_of_the_last_release_is_waited_for() {
    let world = World::new();
    let id = world.create(&["job", "--", "echo $PPID > keeper; exec sleep 600"]);
    let keeper = world.sleeper();
    let watch = world.create(&["pid", &keeper.pid().to_string()]);
    let shown = world.socket().ask(serde_json::json!({"op": "show", "watch": watch}));
    world.run(&["broker", "stop"]).success();
    let own_keeper = world.pid_in("keeper");
    signal(own_keeper, Signal::TERM);
    eventually("its own keeper has gone", || !is_alive(own_keeper));

    let record = |end: &str| {
        let slots = format!("{:511}\n{end:511}\n", shown["watch"]["spec"]["process"].to_string());
        // In place, as a keeper does. The broker must never find it empty.
        let path = world.state().join(format!("jobs/{id}.state"));
        let file = std::fs::File::options().write(true).open(path).unwrap();
        (&file).write_all(slots.as_bytes()).unwrap();
        file.set_len(slots.len() as u64).unwrap();
    };
    record("null");
    world.run(&["watch", "wait", &id, "--timeout", "200ms"]).code(124);
    record(r#"{"how":{"exit_code":7},"took":"1s","at":"2027-01-02T10:00:00Z"}"#);
    drop(keeper);
    assert_eq!(
        world.run(&["watch", "wait", "--json", &id]).code(1).json()["events"][0]["job"]["exit_code"],
        7
    );
}
