//! After a crash or a stop, everything goes on as its creator left it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use predicates::str::contains;
use rustix::process::Signal;

use crate::harness::github::Fake;
use crate::harness::{World, eventually, is_alive, parent_of, server, signal};

#[test]
fn with_nobody_typing_each_true_outcome_is_pushed_once() {
    let github = Fake::start("token");
    let world = World::new().on_github(&github.url, "token");
    world.route_to_log();
    world.watch_prod();
    world.create(&["pr", "acme/app#7"]);
    world.write("dump", "until test -e loaded; do sleep 0.02; done; exit 4");
    world.shell("thatch watch create job -- bash < dump").success();

    world.crash_broker();
    world.touch("prod");
    world.touch("loaded");
    github.edit(|repo| repo["pullRequest"]["state"] = "MERGED".into());
    let kinds = ["- command_success", "- job_failure", "- pr_status"];
    kinds.iter().for_each(|kind| drop(world.await_told(kind)));
    world.await_status("pending", 0);
    let told = world.await_told("exited 4");
    assert_eq!(told.lines().filter(|line| line.starts_with("- ")).count(), 3, "{told}");
    assert_eq!(world.path("told").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn no_later_caller_lends_its_environment() {
    let world = World::new().with("THATCH_SESSION", "script").with("TARGET", "staging");
    let id = world.watch_prod();
    world.crash_broker();
    world.run(&["session", "resume"]).success().stderr("No watch was dormant.\n");
    world.run(&["watch", "wait", &id, "--timeout", "300ms"]).code(124);
    world.touch("prod");
    world.run(&["watch", "wait", &id]).success().stderr("");
}

#[test]
fn a_stop_leaves_no_process_and_the_next_broker_goes_on() {
    let world = World::new();
    world.route_to_log();
    world.create(&["file", "flag"]);
    let broker = world.broker_pid().unwrap();
    let standby = parent_of(broker);
    world.run(&["broker", "stop"]).success();
    eventually("both have gone", || !is_alive(broker) && !is_alive(standby));
    world.run(&["broker", "start"]).success();
    world.touch("flag");
    assert!(!world.await_told("file_exists").contains("dormant"));
}

#[test]
fn the_standby_leaves_with_a_broker_that_is_told_to_or_is_idle_or_refuses_to_start() {
    let ends: [fn(&World, u32); 2] = [
        |_, broker| signal(broker, Signal::TERM),
        |world, broker| {
            let journal = rusqlite::Connection::open(world.state().join("journal.db")).unwrap();
            journal.pragma_update(None, "user_version", 99).unwrap();
            signal(broker, Signal::KILL);
        },
    ];
    for end in ends {
        let world = World::new();
        world.run(&["broker", "start"]).success();
        let broker = world.broker_pid().unwrap();
        let standby = parent_of(broker);
        end(&world, broker);
        eventually("the standby has gone", || !is_alive(standby));
        assert_eq!(world.broker_pid(), None);
    }

    let world = World::new();
    world.run(&["broker", "--detach", "--idle-exit", "50ms"]).success();
    assert_eq!(world.broker_pid(), None);
}

#[test]
fn a_stop_between_two_brokers_ends_the_standby() {
    let world = World::new();
    world.run(&["broker", "start"]).success();
    let broker = world.broker_pid().unwrap();
    let standby = parent_of(broker);
    signal(standby, Signal::STOP);
    signal(broker, Signal::KILL);
    let stop = world.spawn(&["broker", "stop"]);
    eventually("it is dismissed", || !world.state().join("standby.lock").exists());
    signal(standby, Signal::CONT);
    stop.finish().success();
    eventually("the standby has gone", || !is_alive(standby));
    assert_eq!(world.lock_holder(), Some(broker));
}

#[test]
fn a_waiter_leaves_the_restart_to_the_standby() {
    let world = World::new();
    let _until = world.spawn(&["until", "file", "never"]);
    world.await_status("waiters", 1);
    let standby = parent_of(world.broker_pid().unwrap());
    for _ in 0..5 {
        world.crash_broker();
        world.await_status("waiters", 1);
        assert_eq!(parent_of(world.broker_pid().unwrap()), standby);
    }
}

#[test]
fn a_run_that_hangs_is_ended_and_what_an_earlier_one_left_is_not() {
    let world = World::new();
    let check = "test -e left || { sleep 600 & echo $! > left; }
        test -e hang -a ! -e hung || exit 1; trap '' TERM; sleep 600 & echo $! > hung; wait";
    world.watch(&["--attempt-timeout", "1h", "--", check]);
    world.touch("hang");
    let (left, hung) = (world.pid_in("left"), world.pid_in("hung"));
    world.crash_broker();
    eventually("the run has ended", || !is_alive(hung));
    assert!(is_alive(left));
    signal(left, Signal::KILL);
}

#[test]
fn a_url_keeps_its_password() {
    let (world, runtime) = (World::new(), server::runtime());
    let up = world.path("up");
    let site = Router::new().fallback(async move |headers: HeaderMap| {
        // That is "me:p@ss".
        let is_known = headers.get("authorization").is_some_and(|it| it == "Basic bWU6cEBzcw==");
        if is_known && up.exists() { StatusCode::OK } else { StatusCode::UNAUTHORIZED }
    });
    let site = server::serve(&runtime, site);
    let id = world.create(&["http", &format!("http://me:p%40ss@{site}")]);
    world.crash_broker();
    world.touch("up");
    world.run(&["watch", "wait", &id]).success();
    assert!(!world.stored().contains("p%40ss"));
}

#[test]
fn the_key_is_there_only_while_something_is_sealed() {
    let world = World::new();
    world.create(&["file", "never"]);
    assert!(!world.has_key());
    let id = world.watch_prod();
    assert!(world.has_key());
    world.run(&["watch", "cancel", &id]).success();
    assert!(!world.has_key());

    world.watch_prod();
    let (broker, name) = (world.broker_pid().unwrap(), world.key_names().pop_first().unwrap());
    signal(broker, Signal::STOP);
    fs::remove_dir_all(world.state()).unwrap();
    signal(broker, Signal::CONT);
    eventually("the broker leaves", || !is_alive(broker));
    assert_eq!(rustix::shm::unlink(name), Err(rustix::io::Errno::NOENT));
}

#[test]
#[cfg(target_os = "linux")]
fn a_key_that_is_removed_is_put_back() {
    let world = World::new();
    let id = world.watch_prod();
    let key = format!("/dev/shm{}", world.key_names().pop_first().unwrap());
    for _ in 0..3 {
        assert_eq!(fs::metadata(&key).unwrap().permissions().mode() & 0o777, 0o600);
        fs::remove_file(&key).unwrap();
        eventually("it is back", || fs::read(&key).is_ok_and(|key| key.iter().any(|&it| it != 0)));
    }
    world.crash_broker();
    world.touch("prod");
    world.run(&["watch", "wait", &id]).success();
}

#[test]
fn a_service_takes_over_from_a_broker_that_a_command_started() {
    let world = World::new();
    let waiter = world.spawn(&["watch", "wait", &world.watch_prod()]);
    world.await_status("waiters", 1);
    let standby = parent_of(world.broker_pid().unwrap());
    let service = world.spawn(&["broker", "--service"]);
    eventually("it serves", || world.broker_pid() == Some(service.pid()) && !is_alive(standby));
    world.touch("prod");
    waiter.finish().success().stdout(contains("command_success"));
}
