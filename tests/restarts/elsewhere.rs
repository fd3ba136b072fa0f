//! Callers and brokers in other namespaces or on other machines, and users with no home.

use std::fs::{self, File};

use predicates::str::contains;
use serde_json::json;

use crate::harness::{Background, Printed, World, matches, server};

/// With `unshare` and `mount` on its `PATH`.
fn world() -> World {
    let world = World::new();
    let path = format!("{}:/usr/bin:/bin", world.bin().display());
    world.with("PATH", path)
}

#[test]
#[ignore = "needs root, for namespaces: run scripts/live as root"]
fn as_root_there_is_no_verdict_about_another_network() {
    let (world, runtime) = (world(), server::runtime());
    let site = server::serve(&runtime, axum::Router::new()).to_string();
    let earlier = world.create(&["port", &site, "--gone"]);
    world.run(&["broker", "stop"]).success();
    // Whether or not its loopback is up, nothing that it finds there counts.
    world.shell("unshare --net thatch broker start").success();

    for source in [&["port", &site, "--gone"][..], &["http", &site], &["command", "--", "true"]] {
        let until = world.run(&[&["until"], source].concat());
        until.code(3).stderr(contains("another network namespace"));
    }
    world.run(&["until", "file", "."]).success();
    world
        .run(&["until", "job", "--", &format!(": </dev/tcp/{}", site.replace(':', "/"))])
        .success();
    world.run(&["watch", "wait", &earlier]).code(5).stdout(contains("another network namespace"));

    world.run(&["broker", "stop"]).success();
    assert_eq!(world.state_of(&earlier), "active");
    drop(runtime);
    world.run(&["watch", "wait", &earlier]).success();
}

#[test]
#[ignore = "needs root, for namespaces: run scripts/live as root"]
fn as_root_there_is_no_verdict_about_other_files() {
    let world = world();
    world.touch("private/outside");
    world.touch("shared/flag");
    let [private, shared] =
        ["private/outside", "shared/flag"].map(|path| world.create(&["file", path, "--gone"]));
    let inside = |script: &str| {
        let script = format!("mount -t tmpfs none private && touch private/inside && {script}");
        world.shell(&format!("unshare --mount bash -c '{script}'"))
    };
    for source in ["file private/inside --gone", "file private/a/b", "command -- true"] {
        inside(&format!("thatch until {source}")).code(3).stderr(contains("sees other files"));
    }
    let bound = inside("mount --bind private/inside shared/flag && thatch until file shared/flag");
    bound.code(3).stderr(contains("sees other files at"));
    inside("thatch until file shared/flag").success();
    inside("thatch until job -- test -e private/inside").success();

    world.run(&["broker", "stop"]).success();
    inside("thatch broker start").success();
    world.run(&["watch", "wait", &private]).code(5).stdout(contains("sees other files at"));
    fs::remove_file(world.path("shared/flag")).unwrap();
    world.run(&["watch", "wait", &shared]).success();
}

#[test]
#[ignore = "needs root, for namespaces: run scripts/live as root"]
fn as_root_a_caller_in_another_pid_namespace_is_served_or_told_why_not() {
    let world = world().with("THATCH_WATCH_POLL_SECONDS", "1d");
    world.run(&["broker", "start"]).success();
    let inside = |script: &str| {
        world.shell(&format!("unshare --pid --fork --mount-proc bash -c '{script}; exit $?'"))
    };
    inside("thatch until file .").success();
    inside(r#"thatch until job -- "sleep 0.2; exit 3""#).code(1);
    inside(r#"thatch until job --timeout 300ms -- "trap \"touch ended\" EXIT; sleep 600""#)
        .code(124);
    assert!(world.path("ended").exists());
    inside("thatch watch create job -- true").code(3).stderr(contains("another pid namespace"));
    inside("thatch until command -- true").code(3).stderr(contains("other files or processes"));
}

#[test]
#[ignore = "needs root, for namespaces: run scripts/live as root"]
fn as_root_an_upgrade_does_not_move_the_broker_into_a_container() {
    let world = world();
    world.run(&["broker", "start"]).success();
    let (broker, later) = (world.broker_pid(), world.later_build());
    for namespace in ["--net", "--mount", "--pid --fork"] {
        let list = world.shell(&format!("unshare {namespace} {} watch list", later.display()));
        list.code(3).stderr(contains("an older build"));
    }
    assert_eq!(world.broker_pid(), broker);
}

#[test]
#[ignore = "needs root, to mount: run scripts/live as root"]
fn as_root_with_no_shared_memory_the_key_lives_in_the_broker_alone() {
    let world = world();
    let script = r#"set -e; mount -t tmpfs -o ro none /dev/shm
        thatch watch create command -- false; thatch watch list
        thatch broker stop; thatch watch list; thatch broker logs"#;
    let done = world.shell(&format!("unshare --mount bash -c '{script}'")).success();
    done.stdout(matches("(?s) active .* dormant .*no shared memory"));
}

#[test]
#[ignore = "needs root, to mount: run scripts/live as root"]
fn as_root_a_log_on_a_small_disk_leaves_room_for_an_outcome_and_a_cancel() {
    let world = world();
    let script = r#"set -e; mkdir small; mount -t tmpfs -o size=8m none small
        export THATCH_HOME=$PWD/small/state; trap "thatch broker stop" EXIT
        endless=$(thatch watch create job -- yes)
        long=$(thatch watch create job -- "echo first; yes | head -c 50M; echo last; exit 3")
        thatch watch wait $long || echo "exit $?"
        thatch watch cancel $endless
        head -n1 small/state/jobs/$long.log; tail -n1 small/state/jobs/$long.log"#;
    let done = world.shell(&format!("unshare --mount bash -c '{script}'")).success();
    done.stdout(contains("exited 3")).stdout(contains("exit 1\nfirst\nlast\n"));
}

#[test]
fn a_lock_that_is_held_from_another_machine_is_named_with_a_way_to_go_on() {
    let process = json!({"id": 1, "birth": {"boot": "its own", "namespace": "", "moment": 1}});
    let signature = json!({"host": "far", "boot": "its own", "process": process}).to_string();
    for (signature, cause) in
        [(&*signature, "another machine, \"far\""), ("", "by no broker that runs here")]
    {
        let world = World::new();
        world.write(world.state().join("broker.lock"), signature);
        let lock = File::open(world.state().join("broker.lock")).unwrap();
        lock.lock().unwrap();
        let refusal = world.run(&["watch", "list"]).code(3).stderr(contains(cause));
        assert!(refusal.err().contains("export THATCH_HOME=") && !refusal.err().contains("kill"));
    }
}

#[test]
fn with_no_home_to_write_to_a_wait_still_waits() {
    for home in ["file", "/proc"] {
        let mut world = World::new();
        world.touch("file");
        // The rest of the path gives each test a directory of its own.
        world.set("HOME", world.path(home).join(format!(".{}", world.path("").display())));
        let until = Background::start(world.command("thatch").args(["until", "file", "flag"]));
        world.await_status("waiters", 1);
        world.touch("flag");
        let warning =
            until.finish().success().stderr(contains("no home directory to write to")).err();
        world.run(&["broker", "stop"]).success();
        fs::remove_dir_all(warning.split('"').nth(1).unwrap()).unwrap();
    }
}
