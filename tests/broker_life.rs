//! The ways in which a command with a background process usually breaks.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::thread::{self, JoinHandle};

use predicates::str::contains;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use serde_json::{Value, json};

use crate::harness::{Printed, Socket, World, eventually, eventually_some, is_alive, signal};

fn brokers_started(world: &World) -> usize {
    world.run(&["broker", "logs"]).out().matches("broker started").count()
}

#[test]
fn two_hundred_cold_clients_start_one_broker() {
    let world = World::new().with("THATCH_WATCH_POLL_SECONDS", "3600");
    // Each takes two descriptors here, and a shell on macOS allows 256.
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.current.map(|it| it.max(1024)), ..limit })
        .unwrap();
    let clients: Vec<_> =
        (0..200).map(|_| world.spawn(&["watch", "create", "command", "--", "false"])).collect();
    clients.into_iter().for_each(|client| drop(client.finish().success()));
    assert_eq!(
        (brokers_started(&world), world.json(&["broker", "status"])["active"].take()),
        (1, json!(200))
    );
}

#[test]
fn a_stale_socket_blocks_nothing() {
    let world = World::new();
    let id = world.watch_file("x");
    world.kill_broker();
    assert!(world.state().join("broker.sock").exists());
    assert_eq!(world.broker_pid(), None);
    assert_eq!(world.state_of(&id), "active");
}

#[test]
fn a_file_in_the_sockets_place_blocks_nothing() {
    let world = World::new();
    world.write(world.state().join("broker.sock"), "");
    world.run(&["watch", "list"]).success();
}

#[test]
#[cfg(target_os = "macos")]
fn a_sandbox_is_named_before_any_broker_has_run() {
    let world = World::new();
    let profile = "(version 1) (allow default) (deny network*)";
    let list = world.shell(&format!("/usr/bin/sandbox-exec -p '{profile}' thatch watch list"));
    list.code(3).stderr(contains("a sandbox refuses the broker's socket"));
    assert!(!world.state().join("journal.db").exists());
}

#[test]
fn a_suspended_broker_gives_an_error_and_is_not_replaced() {
    let world = World::new();
    world.run(&["broker", "start"]).success();
    let pid = world.broker_pid().unwrap();
    signal(pid, Signal::STOP);
    let refusal = world.run(&["watch", "create", "command", "--", "false"]);
    signal(pid, Signal::CONT);
    let refusal = refusal.code(3).stderr(contains("running, but does not answer"));
    refusal.stderr(contains(format!("kill -CONT {pid} ")));
    assert_eq!((world.broker_pid(), brokers_started(&world)), (Some(pid), 1));
    assert_eq!(world.json(&["watch", "list"])["watches"], json!([]));
}

#[test]
fn a_deleted_socket_is_bound_again() {
    let world = World::new();
    let id = world.watch_file("x");
    for _ in 0..2 {
        fs::remove_file(world.state().join("broker.sock")).unwrap();
        assert_eq!(world.state_of(&id), "active");
    }
    assert_eq!(brokers_started(&world), 1);
}

#[test]
fn a_broker_whose_directory_is_deleted_leaves_and_until_goes_on() {
    let world = World::new();
    let until = world.spawn(&["until", "command", "--", "test -f x"]);
    world.await_status("waiters", 1);
    let pid = world.broker_pid().unwrap();
    // Or on a busy machine, it could bind its socket again half-way through.
    signal(pid, Signal::STOP);
    fs::remove_dir_all(world.state()).unwrap();
    signal(pid, Signal::CONT);
    eventually("the broker leaves", || !is_alive(pid));
    world.touch("x");
    until.finish().success();
}

#[test]
fn every_shell_finds_the_same_broker() {
    let world = World::new();
    let mut start = world.thatch(&["broker", "start", "--json"]);
    let pid = start.env("XDG_RUNTIME_DIR", world.path("")).assert().json()["pid"].take();
    assert_eq!(world.json(&["broker", "status"])["pid"], pid);
    assert_eq!(fs::read_dir(world.path("")).unwrap().count(), 0);

    std::os::unix::fs::symlink(world.state(), world.path("link")).unwrap();
    let mut by_link = world.thatch(&["broker", "status", "--json"]);
    assert_eq!(by_link.env("THATCH_HOME", "link/").assert().json()["pid"], pid);
}

#[test]
fn a_cold_start_keeps_none_of_the_callers_pipes() {
    let world = World::new();
    // Each substitution ends only when every writer of its pipe has closed it.
    let script = "x=$({ y=$(thatch watch create command -- false 2>&1); } 9>&1); echo done";
    world.shell(script).success().stdout("done\n");
    let broker = rustix::process::Pid::from_raw(world.broker_pid().unwrap() as i32);
    assert_eq!(rustix::process::getsid(broker).ok(), broker);
}

#[test]
fn the_broker_keeps_nothing_of_its_first_caller() {
    let world = World::new();
    world
        .thatch(&["watch", "create", "command", "--", "false"])
        .env("FIRST", "marked-secret")
        .assert()
        .success();
    let sees_only_its_caller = r#"[ -z "$FIRST" ] && [ "$SECOND" = yes ]"#;
    let mut until =
        world.thatch(&["until", "command", "--timeout", "0", "--", sees_only_its_caller]);
    until.env("SECOND", "yes").assert().success();
    assert!(!world.stored().contains("marked-secret"));

    #[cfg(target_os = "linux")]
    {
        let process = std::path::PathBuf::from(format!("/proc/{}", world.broker_pid().unwrap()));
        assert_eq!(fs::read_link(process.join("cwd")).unwrap().as_os_str(), "/");
        assert!(!fs::read_to_string(process.join("environ")).unwrap().contains("FIRST"));
    }
}

#[test]
fn a_home_too_long_for_a_socket_works() {
    let mut world = World::new();
    world.set("THATCH_HOME", world.path(&"h".repeat(200)));
    let id = world.watch_file("x");
    assert_eq!(world.state_of(&id), "active");
}

#[test]
fn the_state_is_private_even_if_the_directory_was_not() {
    let world = World::new();
    fs::create_dir_all(world.state()).unwrap();
    fs::set_permissions(world.state(), fs::Permissions::from_mode(0o755)).unwrap();
    world.watch(&["--", "test -f unlogged"]);
    let files = fs::read_dir(world.state()).unwrap().map(|file| file.unwrap().path());
    for path in files.chain([world.state()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert!(!world.run(&["broker", "logs"]).out().contains("unlogged"));
}

#[test]
fn a_home_that_cannot_be_used_says_why() {
    let mut world = World::new();
    world.touch("file");
    world.set("THATCH_HOME", world.path("file"));
    world.run(&["watch", "list"]).code(3).stderr(contains("file\": not a directory"));

    world.touch("shared/file");
    fs::set_permissions(world.path("shared"), fs::Permissions::from_mode(0o1777)).unwrap();
    world.set("THATCH_HOME", world.path("shared"));
    world.run(&["watch", "list"]).code(3).stderr(contains("shared between users"));
}

#[test]
fn asking_never_starts_a_broker() {
    let world = World::new();
    assert_eq!(
        world.json(&["broker", "status"]),
        json!({"running": false, "pid": null, "version": null})
    );
    for args in [["broker", "stop"], ["broker", "logs"], ["completions", "bash"]] {
        world.run(&args).success();
    }
    assert!(!world.state().exists());
}

#[test]
fn start_and_stop_can_be_repeated_and_stop_frees_the_lock() {
    let world = World::new();
    assert_eq!(world.json(&["broker", "start"]), world.json(&["broker", "start"]));
    world.run(&["broker"]).code(3).stderr(contains("already running"));
    for _ in 0..2 {
        world.run(&["broker", "stop"]).success();
        File::open(world.state().join("broker.lock")).unwrap().try_lock_shared().unwrap();
    }
}

#[test]
fn stop_ends_waiters_with_3_and_kills_running_commands() {
    let world = World::new();
    let id = world.watch(&[
        "--attempt-timeout",
        "1h",
        "--",
        "test -f hang || exit 1; echo $$ > pid; sleep 1000",
    ]);
    let waiters =
        [world.spawn(&["watch", "wait", &id]), world.spawn(&["until", "command", "--", "false"])];
    world.await_status("waiters", 2);
    world.touch("hang");
    let pid = world.pid_in("pid");
    world.run(&["broker", "stop"]).success();
    for waiter in waiters {
        waiter.finish().code(3).stderr(contains("the broker was stopped"));
    }
    eventually("the command is dead", || !is_alive(pid));
    assert_eq!(world.broker_pid(), None);
}

#[test]
fn a_broker_in_the_foreground_leaves_on_sigterm_or_when_idle() {
    let world = World::new();
    let broker = world.spawn(&["broker"]);
    eventually("it serves", || world.broker_pid() == Some(broker.pid()));
    signal(broker.pid(), Signal::TERM);
    broker.finish().success().stderr(contains("reason=Stop"));
    world.run(&["broker", "--idle-exit", "50ms"]).success().stderr(contains("reason=Idle"));
    assert!(!world.state().join("broker.sock").exists());
}

#[test]
fn broker_start_keeps_a_broker_that_would_have_left() {
    let world = World::new();
    let (broker, holder) = eventually_some("a broker is caught before it leaves", || {
        let broker = world.spawn(&["broker", "--idle-exit", "1s"]);
        let connect =
            || std::os::unix::net::UnixStream::connect(world.state().join("broker.sock")).ok();
        let holder = eventually_some("it listens, or has left", || {
            connect().map(Some).or((!is_alive(broker.pid())).then_some(None))
        })?;
        (world.broker_pid() == Some(broker.pid())).then_some((broker, holder))
    });
    world.run(&["broker", "start"]).success();
    drop(holder);
    // A second broker, with twice the patience, is the clock.
    World::new().run(&["broker", "--idle-exit", "2s"]).success();
    assert_eq!(world.broker_pid(), Some(broker.pid()));
}

#[test]
fn waiters_reconnect_after_a_crash_and_after_an_upgrade() {
    let world = World::new();
    let id = world.watch_file("x");
    let waiters = [
        world.spawn(&["watch", "wait", &id]),
        world.spawn(&["until", "command", "--", "test -f x"]),
    ];
    world.await_status("waiters", 2);
    world.crash_broker();
    world.await_status("waiters", 2);

    let mut newer_client = world.socket();
    newer_client.ask(json!({"op": "shutdown", "reason": "upgrade"}));
    assert_eq!(newer_client.receive(), json!({"bye": {"reason": "upgrade"}}));
    eventually("a third broker starts", || brokers_started(&world) == 3);
    world.await_status("waiters", 2);
    world.touch("x");
    waiters.into_iter().for_each(|waiter| drop(waiter.finish().success()));
}

/// A broker of another version, which knows only what is frozen. Returns why it was shut down.
fn other_version(world: &World, version: &'static str, protocol: u32) -> JoinHandle<Value> {
    fs::create_dir_all(world.state()).unwrap();
    let lock = File::create(world.state().join("broker.lock")).unwrap();
    lock.lock().unwrap();
    let listener = UnixListener::bind(world.state().join("broker.sock")).unwrap();
    let path = world.state().join("broker.sock");
    thread::spawn(move || {
        loop {
            let mut client = Socket::new(listener.accept().unwrap().0);
            assert_eq!(client.receive()["op"], "hello");
            let mut request =
                client.ask(json!({"hello": {"protocol": protocol, "version": version, "pid": 1}}));
            if request["op"] == "shutdown" {
                fs::remove_file(path).unwrap();
                lock.unlock().unwrap();
                return request["reason"].take();
            }
        }
    })
}

#[test]
fn a_newer_client_replaces_an_older_broker() {
    let world = World::new();
    let old = other_version(&world, "0.0.1", 0);
    world
        .run(&["watch", "list"])
        .success()
        .stderr(contains("warning: replacing the broker of version 0.0.1"));
    assert_eq!(old.join().unwrap(), "upgrade");
    assert_eq!(world.json(&["broker", "status"])["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn an_older_client_leaves_a_newer_broker_alone_but_can_stop_it() {
    let world = World::new();
    let new = other_version(&world, "99.0.0", 99);
    world.run(&["watch", "list"]).code(3).stderr(contains("the broker is version 99.0.0"));
    assert_eq!(world.json(&["broker", "status"])["version"], "99.0.0");
    world.run(&["broker", "stop"]).success();
    assert_eq!(new.join().unwrap(), "stop");
}
