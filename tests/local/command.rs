//! How a watched command is run.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use predicates::prelude::*;
use predicates::str::contains;
use rustix::process::Signal;

use crate::harness::{Printed, World, eventually, eventually_some, is_alive, signal};

fn create(world: &World, args: &[&str]) -> assert_cmd::assert::Assert {
    world.run(&[&["watch", "create", "command"], args].concat())
}

#[test]
fn a_condition_that_holds_is_refused_unless_that_is_fine() {
    let world = World::new();
    create(&world, &["--", "true"]).code(3).stdout("").stderr(contains("already met"));
    create(&world, &["--exit-code", "1", "--", "false"]).code(3);
    world.await_status("pending", 0);
    let id = world.watch(&["--ok-if-met", "--", "true"]);
    world.run(&["watch", "wait", &id]).success();
}

#[test]
fn a_missing_command_is_refused_with_the_end_of_its_stderr() {
    let world = World::new();
    create(&world, &["--", "no-such-tool --check"])
        .code(3)
        .stderr(contains("no-such-tool: command not found"));
    create(&world, &["--", "no-such-tool", "--check"])
        .code(3)
        .stderr(contains("no program \"no-such-tool\""));
    let noisy = r"yes | head -c 500000 >&2; printf '\033[2Jlast words' >&2; exit 127";
    let refusal = world.run(&["until", "command", "--", noisy]).code(3).err();
    assert!(
        refusal.contains("last words\nhint:")
            && !refusal.contains('\u{1b}')
            && refusal.len() < 2500
    );
}

#[test]
fn exit_codes_can_mean_success_or_failure() {
    let world = World::new();
    for (exit, code, kind) in [("4", 0, "command_success"), ("2", 1, "command_failure")] {
        world.write("code", "0");
        let id = world.watch(&[
            "--exit-code",
            "3,4",
            "--fail-on",
            "2",
            "--",
            "read c < code; exit ${c:-0}",
        ]);
        world.write("code", exit);
        assert_eq!(
            world.run(&["watch", "wait", "--json", &id]).code(code).json()["events"][0]["type"],
            kind
        );
    }
}

#[test]
fn death_by_a_signal_is_the_shells_code() {
    World::new().run(&["until", "command", "--fail-on", "137", "--", "kill -9 $$"]).code(1);
}

#[test]
fn one_word_is_a_script_and_several_are_taken_as_they_are() {
    let world = World::new();
    world.touch("a $(b) *");
    world.run(&["until", "command", "--", "[[ -d . ]] && true"]).success();
    world.run(&["until", "command", "--timeout", "0", "--", "test", "-f", "a $(b) *"]).success();
}

#[test]
fn words_and_variables_need_not_be_utf8() {
    let odd = OsStr::from_bytes(b"caf\xe9");
    let world = World::new().with("ODD", odd);
    let mut until = world.thatch(&[
        "until",
        "command",
        "--timeout",
        "0",
        "--",
        "bash",
        "-c",
        r#"[ "$0" = "$ODD" ] && [ "$0" = $'caf\xe9' ]"#,
    ]);
    until.arg(odd).assert().success();
}

#[test]
fn cd_is_relative_to_the_caller() {
    let world = World::new();
    world.touch("sub/marker");
    world.script("sub/check", "test -f marker");
    world
        .run(&["until", "command", "--cd", "sub", "--timeout", "0", "--", "./check", "now"])
        .success();
    create(&world, &["--cd", "nowhere", "--", "false"])
        .code(3)
        .stderr(contains("nowhere\": No such file"));
    create(&world, &["--cd", "sub/marker", "--", "false"])
        .code(3)
        .stderr(contains("Not a directory"));
}

#[test]
fn output_is_never_delivered_and_never_blocks() {
    let world = World::new();
    world.write("loud", "CLASSIFIED\n".repeat(100_000));
    let id = world.watch(&["--", "cat loud; cat loud >&2; test -f x"]);
    world.touch("x");
    world.run(&["watch", "wait", "--json", &id]).success().stdout(contains("CLASSIFIED").not());
    assert!(!world.stored().contains("CLASSIFIED"));
}

#[test]
fn a_timeout_kills_the_whole_group_and_is_no_match() {
    let world = World::new();
    let dies_happy = "trap 'exit 0' TERM; (trap '' TERM; exec sleep 1000) & echo $! > child; wait";
    let flags = ["--attempt-timeout=1s", "--poll=1h", "--exit-code=0,124", "--", dies_happy];
    let child = eventually_some("a run gets as far as its child", || {
        assert_eq!(world.json(&["watch", "show", &world.watch(&flags)])["status"], "last exit 124");
        world.pid_so_far_in("child")
    });
    eventually("the grandchild is dead", || !is_alive(child));
}

#[test]
fn a_watch_whose_first_run_timed_out_fires_on_a_real_exit() {
    let world = World::new().with("THATCH_WATCH_COMMAND_TIMEOUT_SECONDS", "0.3");
    let id = world.watch(&["--", "test -f x || sleep 1000"]);
    world.touch("x");
    world.run(&["watch", "wait", &id]).success();
}

#[test]
fn a_grandchild_that_holds_the_pipes_stalls_nothing_and_is_left_alone() {
    let world = World::new();
    world.watch(&["--poll", "1h", "--", "sleep 1000 & echo $! > child; exit 1"]);
    let child = world.pid_in("child");
    assert!(is_alive(child));
    signal(child, Signal::KILL);
}

#[test]
fn a_hung_command_delays_no_other_watch_and_dies_with_its_own() {
    let world = World::new();
    let hung = world.watch(&[
        "--attempt-timeout",
        "1h",
        "--",
        "test -f hang || exit 1; echo $$ > pid; sleep 1000",
    ]);
    world.touch("hang");
    let pid = world.pid_in("pid");
    let other = world.watch_file("x");
    world.touch("x");
    world.run(&["watch", "wait", &other]).success();
    world.run(&["watch", "cancel", &hung]).success();
    // Not merely dead: reaped.
    eventually("it is gone", || {
        rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap())
            .is_err()
    });
}

#[test]
fn killing_the_client_kills_its_baseline_and_creates_nothing() {
    let world = World::new();
    let create = world.spawn(&[
        "watch",
        "create",
        "command",
        "--attempt-timeout",
        "1h",
        "--",
        "echo $$ > pid; sleep 1000",
    ]);
    let pid = world.pid_in("pid");
    drop(create);
    eventually("the baseline is dead", || !is_alive(pid));
    world.await_status("active", 0);
}

#[test]
fn a_timeout_does_not_wait_for_a_hung_baseline() {
    let world = World::new();
    world
        .run(&["until", "command", "--timeout", "0", "--attempt-timeout", "1h", "--", "sleep 1000"])
        .code(124);
}

#[test]
fn a_deleted_worktree_falls_back_and_a_match_there_is_unknown() {
    let world = World::new();
    // What `git worktree add ../tree` leaves.
    world.write("main/.git/worktrees/tree/commondir", "../..\n");
    world.write(
        "tree/.git",
        format!("gitdir: {}\n", world.path("main/.git/worktrees/tree").display()),
    );
    world.touch("tree/sub/file");
    world.touch("main/sub/file");
    let id = world.watch(&["--cd", "tree/sub", "--", "test", "-f", "ready"]);

    fs::remove_dir_all(world.path("tree")).unwrap();
    let says_so = || {
        world.json(&["watch", "show", &id])["status"]
            .as_str()
            .unwrap()
            .contains("worktree was deleted")
    };
    eventually("the watch falls back", says_so);
    world.touch("main/sub/ready");
    let wake_up = contains("in the main checkout").and(contains("carry on").not());
    world.run(&["watch", "wait", &id]).code(5).stdout(wake_up);
}

#[test]
fn any_other_deleted_directory_is_failing_until_it_is_back() {
    let world = World::new();
    world.touch("build/file");
    let id = world.watch(&["--cd", "build", "--", "test", "-f", "ready"]);
    fs::remove_dir_all(world.path("build")).unwrap();
    eventually("the watch is failing", || world.state_of(&id) == "failing");
    world.touch("build/ready");
    world.run(&["watch", "wait", &id]).success();
}

#[test]
fn a_script_that_may_not_be_executed_is_refused() {
    let world = World::new();
    world.write("healthy.sh", "#!/bin/sh\n");
    world
        .run(&["watch", "create", "command", "--", "./healthy.sh"])
        .code(3)
        .stderr(contains("chmod +x"));
}

#[test]
fn a_command_gets_its_callers_umask_and_not_the_brokers() {
    let world = World::new();
    world.shell("umask 000; thatch broker start").success();
    for mask in ["0077", "0002"] {
        world
            .shell(&format!(
                "umask {mask}; thatch until command --fail-on 1 -- '[ $(umask) = {mask} ]'"
            ))
            .success();
    }
}
