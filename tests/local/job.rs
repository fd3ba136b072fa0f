//! A command that is run once.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::time::{Duration, SystemTime};

use nix::sys::signal::SigSet;
use predicates::prelude::*;
use predicates::str::contains;
use rustix::process::Signal;
use serde_json::json;

use super::unpolled;
use crate::harness::{Printed, Terminal, World, eventually, is_alive, signal};

/// Exits with what is written to `go`, or when the test's directory goes.
const GATED: &str = "echo $$ > job; echo $PPID > keeper; echo ran >> runs
    until test -s go || test ! -e job; do sleep 0.02; done; exit $(cat go)";

#[test]
fn it_runs_in_the_callers_world_and_only_its_log_has_the_output() {
    let world = unpolled().with("MARK", "s3cret");
    world.touch("sub/x");
    let script = "ls; echo $MARK >&2; cat; exit 3";
    let id = world.create(&["job", "--cd", "sub", "--note", "fix it", "--", script]);
    let job = world.end_of(&id, 1)["job"].take();
    let log = job["log"].as_str().unwrap();
    assert_eq!(
        (&job["exit_code"], fs::read_to_string(log).unwrap()),
        (&3.into(), "x\ns3cret\n".into())
    );
    assert_eq!(fs::metadata(log).unwrap().permissions().mode() & 0o777, 0o600);
    let text = contains("exited 3 after")
        .and(contains(format!("  log: tail -n 40 {log}\n  note: fix it")));
    world.run(&["watch", "wait", &id]).stdout(text.and(contains("s3cret").not()));
    assert!(!world.stored().contains("s3cret"));
}

#[test]
fn until_prints_the_log_and_a_signal_is_a_failure() {
    let world = unpolled();
    world.shell("cat \"$(thatch until job -- 'echo built')\"").success().stdout("built\n");
    world.run(&["until", "job", "--", "kill -9 $$"]).code(1).stderr(contains("signal 9 (SIGKILL)"));
    // Its watch is gone, so no command could show it.
    let text = world.json(&["until", "job", "--", "true"])["text"].to_string();
    assert!(text.contains(" has ended") && !text.contains("next:"), "{text}");
}

#[test]
fn its_log_is_whole_however_it_is_written() {
    let world = unpolled();
    let script = "echo one; echo two > /dev/stderr; yes | head -c 3000000
        { while test -e hold; do sleep 0.02; done; echo late; } &";
    world.touch("hold");
    let log = world.run(&["until", "job", "--", script]).success().line();
    let text = || fs::read_to_string(&log).unwrap();
    assert_eq!((&text()[..10], text().len()), ("one\ntwo\ny\n", 3_000_008));
    fs::remove_file(world.path("hold")).unwrap();
    eventually("its child has written", || text().ends_with("late\n"));
}

#[test]
fn it_ignores_no_signal_that_the_brokers_starter_did() {
    let world = unpolled();
    world.shell("trap '' HUP; thatch watch list").success();
    world.run(&["until", "job", "--", "kill -HUP $$"]).code(1).stderr(contains("SIGHUP"));
    world.run(&["until", "command", "--fail-on", "129", "--", "kill -HUP $$"]).code(1);
}

#[test]
fn it_blocks_no_signal_that_the_brokers_starter_did() {
    let world = unpolled();
    SigSet::all().thread_block().unwrap();
    world.run(&["broker", "start"]).success();
    SigSet::all().thread_unblock().unwrap();
    world.run(&["until", "job", "--", "kill $$"]).code(1).stderr(contains("SIGTERM"));
    world.run(&["until", "command", "--fail-on", "143", "--", "kill $$"]).code(1);
}

#[test]
fn what_cannot_start_is_refused_and_leaves_nothing() {
    let world = unpolled();
    world.touch("plain");
    for (words, code, cause) in [
        (&["--", "no-such", "x"][..], 3, "no program \"no-such\""),
        (&["--", "./plain", "x"], 3, "Permission denied"),
        (&["--cd", "nowhere", "--", "true"], 3, "nowhere"),
        (&["--", " "], 2, "empty"),
    ] {
        world
            .run(&[&["watch", "create", "job"], words].concat())
            .code(code)
            .stderr(contains(cause));
    }
    world.await_status("active", 0);
    assert_eq!(fs::read_dir(world.state().join("jobs")).unwrap().count(), 0);
}

#[test]
fn it_outlives_its_broker_and_its_true_exit_code_is_reported() {
    for (is_killed, ends_unseen) in [(true, true), (true, false), (false, true), (false, false)] {
        let world = unpolled();
        let id = world.create(&["job", "--", GATED]);
        if is_killed {
            world.kill_broker()
        } else {
            drop(world.run(&["broker", "stop"]).success())
        }
        if !ends_unseen {
            assert_eq!(world.state_of(&id), "active");
        }
        let keeper = world.pid_in("keeper");
        world.write("go", "7");
        eventually("the job has ended", || !is_alive(keeper));
        assert_eq!(world.end_of(&id, 1)["job"]["exit_code"], 7);
    }
}

#[test]
fn until_finds_its_job_again_after_a_crash_and_does_not_start_another() {
    let world = unpolled();
    let until = world.spawn(&["until", "job", "--", GATED]);
    world.await_status("waiters", 1);
    world.kill_broker();
    world.write("go", "0");
    until.finish().success();
    assert_eq!(fs::read_to_string(world.path("runs")).unwrap(), "ran\n");
}

#[test]
fn one_that_is_lost_or_stopped_by_a_shutdown_is_unknown() {
    for how in [Signal::KILL, Signal::TERM] {
        let world = unpolled();
        let id = world.create(&["job", "--", &format!("trap 'exit 0' TERM; {GATED}")]);
        signal(world.pid_in("keeper"), how);
        assert_eq!(world.end_of(&id, 5)["type"], "job_lost");
        world.run(&["watch", "cancel", &id]).success();
        assert!(!is_alive(world.pid_in("job")));
    }
}

#[test]
fn a_cancel_ends_what_is_left_of_a_job_that_died_with_its_keeper() {
    let world = unpolled();
    let talkative = "sleep 600 & echo $! > child; echo $$ > job; echo $PPID > keeper
        while :; do echo x; sleep 0.02; done";
    let id = world.create(&["job", "--", talkative]);
    signal(world.pid_in("keeper"), Signal::KILL);
    eventually("its next write has ended it", || !is_alive(world.pid_in("job")));
    world.run(&["watch", "cancel", &id]).success();
    assert!(!is_alive(world.pid_in("child")));
}

#[test]
fn one_that_is_suspended_can_still_shut_down() {
    let world = unpolled();
    let id = world.create(&["job", "--", &format!("trap 'touch closed; exit' TERM; {GATED}")]);
    signal(world.pid_in("job"), Signal::STOP);
    world.run(&["watch", "cancel", &id]).success();
    assert!(world.path("closed").exists());
}

#[test]
fn a_create_fails_only_if_its_job_did_not_run_however_often_the_broker_is_stopped() {
    let world = unpolled();
    let script = "for n in {1..40}; do thatch watch create job -- \"touch $n.ran\" || touch $n.refused; done";
    std::thread::scope(|scope| {
        let creates = scope.spawn(|| world.shell(script).success());
        while !creates.is_finished() {
            world.run(&["broker", "stop"]).success();
        }
    });
    world.run(&["broker", "start"]).success();
    world.await_status("active", 0);
    for number in 1..=40 {
        let [ran, refused] = ["ran", "refused"].map(|it| world.path(&format!("{number}.{it}")));
        assert_ne!(ran.exists(), refused.exists(), "job {number}");
    }
}

#[test]
fn all_that_it_started_ends_with_its_watch() {
    let stubborn = "set -m; (trap '' TERM; exec sleep 100) & echo $! > child; wait";
    let ends: [fn(&World, &str); 4] = [
        |world, job| {
            let id = world.create(&["job", "--", job]);
            world.pid_in("child");
            world.run(&["watch", "cancel", &id]).success();
        },
        |world, job| {
            let _killed_on_return = world.spawn(&["until", "job", "--", job]);
            world.pid_in("child");
        },
        |world, job| {
            eventually("a job gets as far as its child", || {
                let until = world.run(&["until", "job", "--timeout", "2s", "--", job]).code(124);
                until.out().contains(".log") && world.pid_so_far_in("child").is_some()
            });
        },
        |world, job| {
            let other = world.sleeper();
            let id = world.create(&["job", "--while-pid", &other.pid().to_string(), "--", job]);
            world.pid_in("child");
            drop(other);
            world.end_of(&id, 1);
        },
    ];
    // Side by side, since each takes the whole grace.
    std::thread::scope(|scope| {
        for end in ends {
            scope.spawn(move || {
                let world = unpolled();
                end(&world, stubborn);
                let child = world.pid_in("child");
                eventually("the job's child is dead", || !is_alive(child));
                world.await_status("active", 0);
            });
        }
    });
}

#[test]
fn whatever_stops_it_returns_once_it_has_shut_down() {
    // It takes longer over that than a hasty grace would allow.
    let server = "trap 'sleep 4; touch closed; exit' TERM; echo $$ > job; sleep 600 & wait";
    let stops: [fn(&World, &str); 5] = [
        |world, job| {
            let id = world.create(&["job", "--", job]);
            world.pid_in("job");
            world.run(&["watch", "cancel", &id]).success();
        },
        |world, job| {
            world.create(&["job", "--", job]);
            world.pid_in("job");
            world.run(&["session", "end"]).success();
        },
        |world, job| {
            eventually("a job gets as far as its trap", || {
                world.run(&["until", "job", "--timeout", "2s", "--", job]).code(124);
                world.pid_so_far_in("job").is_some()
            });
        },
        |world, job| {
            let until = world.spawn(&["until", "job", "--", job]);
            world.pid_in("job");
            world.await_status("waiters", 1);
            signal(until.pid(), Signal::TERM);
            until.finish().interrupted();
        },
        |world, job| {
            let until = world.spawn(&["until", "job", "--", job]);
            world.pid_in("job");
            world.await_status("waiters", 1);
            world.run(&["broker", "stop"]).success();
            until.finish().code(3);
        },
    ];
    std::thread::scope(|scope| {
        for (number, stop) in stops.into_iter().enumerate() {
            scope.spawn(move || {
                let world = unpolled();
                stop(&world, server);
                assert!(world.path("closed").exists(), "stop {number} returned early");
            });
        }
    });
}

#[test]
fn a_script_that_is_stopped_never_gets_to_its_next_line() {
    let world = unpolled();
    // With `set -m`, each child has a process group of its own, as under `timeout`.
    let script = "for n in {1..40}; do \
        (set -m; sh -c 'echo >> started; exec sleep 600'; : > went-on) & done; wait";
    let id = world.create(&["job", "--", script]);
    eventually("all have started", || {
        world.path("started").metadata().is_ok_and(|it| it.len() == 40)
    });
    world.run(&["watch", "cancel", &id]).success();
    assert!(!world.path("went-on").exists());
}

#[test]
fn it_reads_its_callers_pipe_or_file_and_leaves_a_loop_its_list() {
    let world = unpolled();
    world.write("script", "exit 1");
    world.write("list", "a\nb\nc\n");
    for failing in
        ["bash < script", "bash <<< 'exit 1'", "bash /dev/stdin < script", "'bash <&3' 3< script"]
    {
        world.shell(&format!("thatch until job -- {failing}")).code(1).stderr(contains("exited 1"));
    }
    let named = world.shell("thatch watch create job -- bash <(cat script)").success().line();
    assert_eq!(world.end_of(&named, 1)["job"]["exit_code"], 1);
    let piped = "yes | head -c 1000000 | thatch watch create job -- 'cat > got'";
    world.end_of(&world.shell(piped).success().line(), 0);
    assert_eq!(world.path("got").metadata().unwrap().len(), 1_000_000);

    let each =
        r#"while read -r item; do echo $item: $(cat $(thatch until job -- cat)); done < list"#;
    world.shell(each).success().stdout("a: b c\nb: c\nc:\n");
}

#[test]
fn it_reads_nothing_from_a_terminal_or_a_socket() {
    let world = unpolled();
    let (_kept_open, socket) = std::os::unix::net::UnixStream::pair().unwrap();
    let mut until = world.command("thatch");
    until.args(["until", "job", "--timeout", "30s", "--", "cat"]);
    assert!(until.stdin(std::os::fd::OwnedFd::from(socket)).output().unwrap().status.success());
    assert_eq!(Terminal::run(&world, &["until", "job", "--", "cat"]).finish().0, 0);
}

#[test]
fn it_has_its_callers_limits_and_not_those_of_whoever_started_the_broker() {
    let world = unpolled().with("PATH", "/usr/bin:/bin");
    let thatch = world.bin().join("thatch").display().to_string();
    world.shell(&format!("ulimit -n 64; nice -n 19 {thatch} watch list")).success();
    let facts = "echo $(ulimit -n) $(ps -o nice= -p $$) $(umask)";
    let script = format!(
        "ulimit -n 300; umask 027; bash -c '{facts}'; cat $({thatch} until job -- '{facts}')"
    );
    let printed = world.shell(&script).success().out();
    let (direct, as_job) = printed.trim_end().split_once('\n').unwrap();
    assert!(direct == as_job && direct.starts_with("300 "), "{printed}");
}

#[test]
fn its_log_is_capped_and_keeps_its_head_and_tail_also_from_the_background() {
    let world = unpolled();
    let script = "echo first; head -c 300000000 /dev/zero
        { until test -e more; do sleep 0.02; done; head -c 200000000 /dev/zero; echo last; } &";
    let log = world.run(&["until", "job", "--", script]).success().line();
    world.touch("more");
    eventually("its child has written", || {
        assert!(fs::metadata(&log).unwrap().len() <= 256 << 20);
        let (file, mut end) = (File::open(&log).unwrap(), [0; 5]);
        file.read_exact_at(&mut end, file.metadata().unwrap().len() - 5).is_ok()
            && end == *b"last\n"
    });
    let bytes = fs::read(&log).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let (head, rest) = text.split_once("\n[thatch: ").unwrap();
    let (left_out, tail) = rest.split_once(" bytes of output are left out here]\n").unwrap();
    assert!(head.starts_with("first\n"));
    assert_eq!(head.len() + left_out.parse::<usize>().unwrap() + tail.len(), 500_000_011);
}

#[test]
fn a_script_on_the_socket_has_the_broker_start_it() {
    let world = unpolled();
    let source = json!({"type": "job", "words": ["cat; exit $CODE"], "dir": "/"});
    let caller = json!({"env": {"CODE": "7"}});
    let create = json!({"op": "create", "source": source, "caller": caller});
    let id = world.socket().ask(create)["watch"]["id"].take();
    assert_eq!(world.end_of(id.as_str().unwrap(), 1)["job"]["exit_code"], 7);
}

#[test]
fn it_does_not_expire_while_it_runs() {
    let world = unpolled();
    let id = world.create(&["job", "--ttl", "1ms", "--", GATED]);
    let deadline = || world.json(&["watch", "show", &id])["deadline"].take();
    let first = deadline();
    eventually("the deadline has moved on", || deadline() != first);
    world.write("go", "0");
    world.end_of(&id, 0);
}

#[test]
fn a_log_goes_a_day_after_its_job_unless_that_is_still_to_be_reported() {
    let world = unpolled();
    let [old, fresh] = [(); 2].map(|()| world.run(&["until", "job", "--", "true"]).line());
    let unread = world.create(&["job", "--", "true"]);
    world.await_status("pending", 1);
    world.run(&["broker", "stop"]).success();
    let unread = world.state().join(format!("jobs/{unread}.log")).display().to_string();
    for file in
        [&old, &unread].into_iter().flat_map(|log| [log.clone(), log.replace(".log", ".state")])
    {
        File::open(file)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_hours(25))
            .unwrap();
    }
    world.run(&["broker", "start"]).success();
    eventually("the old log is gone", || !fs::exists(&old).unwrap());
    assert!(fs::exists(fresh).unwrap() && fs::exists(unread).unwrap());
}
