//! Targets: words that say by their shape what to wait for, alone or several at once.

use std::os::unix::net::UnixListener;

use predicates::prelude::*;
use predicates::str::contains;

use super::{routed, unpolled};
use crate::harness::server::{self, reserve};
use crate::harness::{Printed, Terminal, World, eventually};

#[test]
fn a_timeout_names_the_late_in_the_order_typed_and_leaves_nothing() {
    let world = World::with_defaults();
    let (_held, closed) = reserve("127.0.0.1:0").unwrap();
    world.touch("early");
    let words = ["until", "./z", "./early", &closed.to_string(), "./z", "--timeout", "50ms"];
    let late = format!(
        "error: timed out after 50ms waiting for file: {:?} (not there yet), port: {closed} (closed)\n",
        world.path("z")
    );
    world.run(&words).code(124).stderr(predicate::str::ends_with(late));
    world.await_status("active", 0);
    world.await_status("pending", 0);
    world.run(&["watch", "list", "--all", "--ended"]).stdout("");
}

#[test]
fn one_bad_target_is_refused_before_any_is_watched() {
    let world = World::with_defaults().with("THATCH_WATCH_MAX_PER_SESSION", "3");
    for (words, code, cause) in [
        (&["./a", "70000"][..], 2, "from 1 to 65535"),
        (&["./a", "b"], 2, "it is not a source"),
        (&["./a", "watch_unknown1"], 3, "has no watch watch_unknown1"),
        (&["./a", "/dev/stdin"], 2, "own streams"),
        (&["./a", "https://git.corp/o/r/pull/1"], 3, "git.corp"),
        (&["./a", "./b", "./c"], 3, "would go over its limit of 3"),
        (&["./a", "--ttl", "1m", "port", "80"], 2, "cannot be mixed"),
    ] {
        world.run(&[&["watch", "create"], words].concat()).code(code).stderr(contains(cause));
    }
    world.run(&["watch", "list"]).stdout("");
}

#[test]
fn they_cost_one_turn_also_across_a_crash_and_end_with_their_group() {
    let world = routed();
    let job = world.create(&["job", "true"]);
    world.create(&["./a", &job, "./b", "--note", "then test"]);
    world.touch("a");
    world.await_status("active", 2);
    world.crash_broker();
    world.touch("b");
    let pushed = world.pushed_up_to("then test");
    assert_eq!(pushed.matches("file_exists").count(), 2, "{pushed}");
    assert_eq!(pushed.split_once("group_success").unwrap().1.matches("[thatch wake_").count(), 1);

    let group = world.create(&["./a", "./c", "./d"]);
    world.run(&["status"]).stdout("1 watch: all of file a, file c, file d\n");
    world.run(&["watch", "cancel", &group]).success();
    world.await_status("active", 0);
    world.await_status("pending", 0);
}

#[test]
fn until_makes_them_again_for_the_next_broker() {
    let world = unpolled();
    let until = world.spawn(&["until", "./a", "./b"]);
    world.await_status("waiters", 1);
    world.crash_broker();
    world.await_status("waiters", 1);
    world.await_status("active", 3);
    world.touch("a");
    world.touch("b");
    until.finish().success().stderr(contains("succeeded: 2 of 2 targets"));
}

#[test]
fn each_gets_a_last_look_when_the_server_ends() {
    let world = unpolled();
    let server = world.sleeper();
    let words = ["until", "socket:a", "socket:b", "--while-pid", &server.pid().to_string()];
    let (served, failed) = (world.spawn(&words), world.spawn(&[&words[..], &["./never"]].concat()));
    world.await_status("waiters", 2);
    let _listeners = ["a", "b"].map(|name| UnixListener::bind(world.path(name)).unwrap());
    drop(server);
    served.finish().success();
    failed.finish().code(1).stderr(contains("ended while waiting for file: "));
}

#[test]
fn a_terminal_has_a_live_line_for_each() {
    let (world, runtime) = (World::with_defaults().with("NO_COLOR", "1"), server::runtime());
    let open = server::serve(&runtime, axum::Router::new()).to_string();
    let terminal = Terminal::run(&world, &["until", &open, "./a", "./b"]);
    let rows = |a| format!("  ✓ {open} is open\r\n  {a}\r\n  • file: \"./b\" (not there yet)");
    terminal.await_text(&rows("• file: \"./a\" (not there yet)"));
    world.touch("a");
    terminal.await_text(&rows("✓ \"./a\" exists"));
    world.touch("b");
    let (exit, shown) = terminal.finish();
    assert!(exit == 0 && shown.ends_with("  succeeded: \"./b\" exists\r\n"), "{shown:?}");
}

#[test]
fn a_terminal_has_a_line_for_each_that_is_late() {
    let world = World::with_defaults().with("NO_COLOR", "1");
    let (_, shown) = Terminal::run(&world, &["until", "./a", "./b", "--timeout", "0"]).finish();
    let late = "for\r\n  file: \"./a\" (not there yet)\r\n  file: \"./b\" (not there yet)\r\n";
    assert!(shown.ends_with(late), "{shown:?}");
}

#[test]
fn an_agent_that_asks_again_keeps_its_one_group() {
    let world = World::with_defaults().with("CLAUDE_CODE_SESSION_ID", "c1");
    let group = world.create(&["./a", "./b"]);
    assert_eq!(world.create(&["./a", "./b", "--note", "again"]), group);
    // A member would end with its group, so it cannot stand for a watch of its own.
    world.create(&["./a"]);
    world.run(&["watch", "cancel", &group]).success();
    world.await_status("active", 1);
}

#[test]
fn an_old_server_on_the_port_is_named_and_does_not_pass_for_the_new() {
    let (world, runtime) = (World::with_defaults(), server::runtime());
    let site = axum::Router::new().route("/up", axum::routing::get(async || "up"));
    let port = server::serve(&runtime, site).port();
    let beside_new_server = |target: String| {
        let until = format!("thatch until {target} --while-pid $! --timeout 0");
        world.shell(&format!("sleep 600 >&- 2>&- & {until}; code=$?; kill $!; exit $code"))
    };
    let old = format!("is held by process {}", std::process::id());
    // The system counts the start of a process in ticks.
    eventually("a server is younger than this test", || {
        beside_new_server(port.to_string()).err().contains(&old)
    });
    beside_new_server(format!("port {port}")).code(3);
    beside_new_server(format!("localhost:{port}/up")).code(3).stderr(contains(old));
    // So answers a proxy, until the server behind it is up.
    beside_new_server(format!("localhost:{port}/down")).code(124);
    world.shell(&format!("thatch until port {port} --while-pid $$; exit")).success();
}
