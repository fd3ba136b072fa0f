//! Clients and servers that misbehave, and a system that runs out.

use std::convert::Infallible;
use std::io::Write;
use std::os::unix::net::UnixStream;

use axum::Router;
use axum::body::Body;
use axum::routing::get;
use futures_util::stream;
use predicates::str::contains;
use rustix::fs::{Mode, OFlags, open};
use serde_json::json;

use crate::harness::github::Fake;
use crate::harness::{Printed, World, eventually, server};

/// Less than any flood, and more than the broker needs. In KiB. macOS refuses it, and the tests
/// then run with no cap.
pub const CAP_MEMORY: &str = "ulimit -d 400000";

fn still_works(world: &World) {
    let id = world.create(&["file", "proof"]);
    world.touch("proof");
    world.run(&["watch", "wait", &id]).success();
}

fn endless() -> Body {
    Body::from_stream(stream::repeat(Ok::<_, Infallible>("x".repeat(1 << 16))))
}

#[test]
fn a_client_that_never_reads_holds_up_nobody_and_loses_nothing() {
    let world = World::new();
    let _broker = world.broker_after(CAP_MEMORY);
    let id = world.watch(&["--ok-if-met", "--note", &"n".repeat(2000), "--", "true"]);
    let mut deaf = world.socket().0.into_inner();
    deaf.set_nonblocking(true).unwrap();
    let request = format!("{}\n", json!({"op": "wait", "ids": [id]}));
    // The broker stops reading from it once its replies have nowhere to go.
    while deaf.write_all(request.as_bytes()).is_ok() {}
    still_works(&world);
    drop(deaf);
    world.run(&["inbox", "--take"]).stdout(contains(id));
}

#[test]
fn a_client_that_dies_mid_line_or_behind_a_wait_leaves_nothing() {
    let world = World::new();
    let id = world.watch_file("x");
    let cancel = json!({"op": "cancel", "watches": [id]}).to_string();
    world.socket().0.get_mut().write_all(&cancel.as_bytes()[..cancel.len() - 1]).unwrap();
    let mut eager = world.socket();
    eager.send(format!("{}\n{cancel}", json!({"op": "wait", "ids": [id]})));
    world.await_status("waiters", 1);
    drop(eager);
    world.await_status("waiters", 0);
    assert_eq!(world.state_of(&id), "active");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "there, it takes no descriptor to look at a process")]
fn out_of_descriptors_nothing_is_taken_for_gone_and_all_goes_on_afterwards() {
    let world = World::new();
    let _broker = world.broker_after("ulimit -n 64");
    let sleeper = world.sleeper();
    world.write("log", "starting\n");
    let ids = [
        world.create(&["pid", &sleeper.pid().to_string()]),
        world.create(&["job", "--", "while test -e log; do sleep 0.05; done"]),
        world.create(&["file", "log", "--match", "ready"]),
        world.create(&["command", "--", "test ! -e log"]),
    ];
    let mut early = world.socket();
    let crowd: Vec<_> =
        (0..80).map(|_| UnixStream::connect(world.state().join("broker.sock")).unwrap()).collect();
    eventually("every look fails", || {
        let listing = early.ask(json!({"op": "list"}))["listing"].take();
        assert_eq!(listing["pending"], 0);
        listing["watches"].as_array().unwrap().iter().all(|watch| watch["state"] == "failing")
    });
    drop((crowd, sleeper));
    world.write("log", "ready\n");
    eventually("there is room", || {
        world.run(&["watch", "wait", &ids[2]]).get_output().status.success()
    });
    std::fs::remove_file(world.path("log")).unwrap();
    world.run(&["watch", "wait", "--all", &ids[0], &ids[1], &ids[3]]).success();
}

#[test]
fn an_endless_answer_fails_its_own_request() {
    let runtime = server::runtime();
    let flood = server::serve(&runtime, Router::new().fallback(async || endless()));
    let url = format!("http://{flood}");
    let world = World::new().on_github(&url, "token").with("OPENCODE_URL", &url);
    let _broker = world.broker_after(CAP_MEMORY);
    world.run(&["oc", "list"]).code(3).stderr(contains("its answer is over"));
    let report = world.run(&["doctor"]).code(1).out();
    assert!(
        report.contains(&format!("cannot read GitHub at {url}: its answer is over 64 MiB")),
        "{report}"
    );
    still_works(&world);
}

#[test]
fn an_endless_stream_frame_is_dropped_and_the_stream_opened_again() {
    let (runtime, (opened, openings)) = (server::runtime(), std::sync::mpsc::channel());
    let routes = Router::new().route("/api/info", get(async || r#"{"version": "2"}"#)).route(
        "/api/event",
        get(async move || opened.send(()).map(|()| endless()).unwrap_or_default()),
    );
    let world = World::new().with("OPENCODE_URL", server::serve(&runtime, routes).to_string());
    let broker = world.broker_after(CAP_MEMORY);
    world.run(&["oc", "open", "hello"]).code(3);
    (0..2).for_each(|_| openings.recv_timeout(crate::harness::PATIENCE).unwrap());
    assert_eq!(world.broker_pid(), Some(broker.pid()));
}

#[test]
fn fifty_watches_that_hang_delay_no_other() {
    let world = World::new();
    for _ in 0..50 {
        world.watch(&[
            "--attempt-timeout",
            "1h",
            "--",
            "test -e hang || exit 1; echo >> hung; exec sleep 600",
        ]);
    }
    let quick = world.watch_file("x");
    world.touch("hang");
    eventually("all hang", || std::fs::read(world.path("hung")).unwrap_or_default().len() == 50);
    world.touch("x");
    world.run(&["watch", "wait", &quick]).success();
    still_works(&world);
}

/// A pipe that nobody writes to stands in for a dead mount.
#[test]
fn a_file_that_never_answers_fails_what_needs_it_and_delays_nothing_else() {
    let address = "https://127.0.0.1:1";
    let mut world = World::new().with("GITHUB_API_URL", address).with("GH_TOKEN", "t");
    let pipe = world.path("pipe");
    world.set("SSL_CERT_FILE", &pipe);
    world.shell("mkfifo pipe").success();
    let stuck =
        [["until", "http", address], ["until", "pr", "acme/app#1"]].map(|it| world.spawn(&it));
    let mut writer = None;
    eventually("the broker reads it", || {
        writer = open(&pipe, OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty()).ok();
        writer.is_some()
    });
    still_works(&world);
    for waiter in stuck {
        waiter.finish().code(3).stderr(contains("certificates: the file system does not answer"));
    }
}

#[test]
fn a_stop_lets_a_push_in_flight_finish() {
    let world = World::new().with("THATCH_SESSION", "hook");
    let route = "cat >> pushed; while test -S \"$HOME\"/.local/state/thatch/broker.sock; do sleep 0.02; done; sleep 3";
    world.run(&["session", "route", "command", "--", route]).success();
    world.create(&["file", "."]);
    eventually("it is handed over", || world.path("pushed").exists());
    world.run(&["broker", "stop"]).success();
    world.run(&["inbox", "--count"]).stdout("0\n");
}

#[test]
fn a_watch_that_has_used_up_the_quota_starves_no_other_request() {
    let github = Fake::start("token");
    let world = World::new().on_github(&github.url, "token").with("GH_REPO", "acme/app");
    world.create(&["pr", "7", "--poll", "1ms"]);
    // A quarter of 5,000 an hour, less the reserve.
    for spent in (35..=1135).step_by(100) {
        eventually("it spends its allowance", || github.requests().len() >= spent);
    }
    world.run(&["doctor"]).success();
}
