//! Each limit of `docs/promises.md`: just below it works, and far past it is refused.

use std::io::Write;

use predicates::str::contains;

use super::faults::CAP_MEMORY;
use crate::harness::opencode::{Kind, OpenCode};
use crate::harness::{World, eventually};

#[test]
fn an_endless_brief_or_request_is_refused_within_bounded_memory() {
    let world = World::new();
    let _opencode = OpenCode::start(Kind::Fake, &world);
    let _broker = world.broker_after(CAP_MEMORY);
    world.shell("yes | head -c 1000000 | thatch oc open -").success();
    world
        .shell(&format!("{CAP_MEMORY}; yes | thatch oc open -"))
        .code(3)
        .stderr(contains("over 16 MiB"));
    let mut socket = world.socket();
    while socket.0.get_mut().write_all(&[b'x'; 1 << 16]).is_ok() {}
    assert!(socket.receive()["error"]["message"].as_str().unwrap().contains("over 16 MiB"));
}

#[test]
fn a_note_a_pattern_and_a_list_of_processes_have_their_limits() {
    let world = World::new();
    let _broker = world.broker_after(CAP_MEMORY);
    let create =
        |flags: &[String]| world.thatch(&["watch", "create", "file", "x"]).args(flags).assert();
    type Flags = fn(usize) -> Vec<String>;
    let limits: [(usize, Flags); 3] = [
        (2000, |size| vec![format!("--note={}", "é".repeat(size))]),
        (4000, |size| vec![format!("--match={}", "x".repeat(size))]),
        (100, |size| vec![format!("--while-pid={}", std::process::id()); size]),
    ];
    for (limit, flags) in limits {
        create(&flags(limit)).success();
        create(&flags(limit + 1)).failure().stderr(contains(format!(" {limit} ")));
    }
    create(&[r"--match=(\w{999}){999}".into()]).code(2).stderr(contains("size limit"));
}

#[test]
fn past_its_connections_the_broker_refuses_work_and_can_still_be_stopped() {
    let world = World::new();
    let broker = world.broker_after("ulimit -n 100");
    let mut crowd: Vec<_> = (0..49).map(|_| world.socket()).collect();
    eventually("there is room for one", || {
        world.run(&["watch", "list"]).get_output().status.success()
    });
    crowd.push(world.socket());
    world.run(&["watch", "list"]).code(3).stderr(contains("limit of 50 connections"));
    world.run(&["broker", "stop"]).success();
    broker.finish().success();
}

#[test]
#[cfg(target_os = "linux")]
fn watches_that_come_and_go_leave_no_descriptor_or_kernel_watch() {
    use serde_json::json;

    let world = World::new();
    let mut socket = world.socket();
    let (sleeper, broker) = (world.sleeper(), world.broker_pid().unwrap());
    let mut churn = |round: usize| {
        world.touch(&format!("{round}/other"));
        for source in [
            json!({"type": "file", "path": format!("{round}/flag")}),
            json!({"type": "pid", "process": {"id": sleeper.pid()}}),
            json!({"type": "job", "words": ["sleep", "600"]}),
            json!({"type": "command", "words": ["false"]}),
        ] {
            let caller = json!({"dir": world.path("")});
            let id = socket.ask(json!({"op": "create", "source": source, "caller": caller}))["watch"]["id"].take();
            assert_eq!(
                socket.ask(json!({"op": "cancel", "watches": [id]}))["cancelled"]["cancelled"],
                json!([id])
            );
        }
    };
    let held = || {
        let files = std::fs::read_dir(format!("/proc/{broker}/fdinfo")).unwrap().flatten();
        let facts = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
        facts.map(|facts| 1 + facts.matches("inotify wd:").count()).sum::<usize>()
    };
    let before = held();
    (0..60).for_each(&mut churn);
    // The first file watch starts a watcher, which stays, and so does the first key.
    eventually("all is given back", || held() <= before + 4);
}

#[test]
fn the_log_keeps_two_mebibytes_at_most() {
    let world = World::new();
    world.write(world.state().join("broker.log"), "old\n".repeat(300_000));
    world.write(world.state().join("broker.log.old"), "older\n");
    world.watch_file("x");
    let size = |name| world.state().join(name).metadata().unwrap().len();
    assert!(size("broker.log") < 1000 && size("broker.log.old") == 1_200_000);
}
