//! Watching a job as it runs: its output, and other watches that depend on it.

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::server::reserve;
use crate::harness::{Printed, Terminal, World, eventually};

/// Prints a line, and another with no ending once the file `go` exists.
const TWO_STAGES: &str = "echo one; until test -f go; do sleep 0.02; done; printf two >&2; exit 3";

#[test]
fn logs_prints_all_or_the_last_lines_and_collects_nothing() {
    let world = World::new();
    let id = world.create(&[
        "job",
        "--",
        r"for ((n = 1; n <= 30000; n++)); do echo $n; done; printf '\33[1m\377'",
    ]);
    world.await_status("pending", 1);
    let logs =
        |flags: &[&str]| world.run(&[&["watch", "logs", &id[6..10]], flags].concat()).success();
    let log = std::fs::read(world.json(&["watch", "show", &id])["log"].as_str().unwrap()).unwrap();
    assert_eq!(logs(&[]).get_output().stdout, log);
    assert_eq!(logs(&["--tail", "99999", "--follow"]).get_output().stdout, log);
    assert_eq!(logs(&["--tail", "2"]).get_output().stdout, b"30000\n\x1b[1m\xff");
    assert!(logs(&["--tail", "20001"]).get_output().stdout.starts_with(b"10001\n"));
    logs(&["--tail", "0"]).stdout("");
    logs(&["--tail", "2", "--json"]).stdout(predicate::str::starts_with("{\"line\":\"30000\"}\n"));
    world.run(&["watch", "wait", &id]).success().stdout(contains("job_success"));

    let file = world.create(&["file", "flag"]);
    world.run(&["watch", "logs", &file]).code(3).stderr(contains("only a job has a log"));
}

#[test]
fn follow_prints_output_as_it_comes_and_ends_with_the_job_or_its_reader() {
    let world = World::new();
    let id = world.create(&["job", "--", TWO_STAGES]);
    let terminal = Terminal::run(&world, &["watch", "logs", &id, "--follow"]);
    terminal.await_text("one");
    world.touch("go");
    let (code, text) = terminal.finish();
    assert!(code == 0 && text.ends_with("two"), "{text}");

    let endless = world.create(&["job", "--", "while :; do echo more; sleep 0.02; done"]);
    world
        .shell(&format!("set -o pipefail; thatch watch logs {endless} --follow | read -r"))
        .success();
    world.run(&["watch", "cancel", &endless]).success();
}

#[test]
fn until_shows_the_output_on_a_terminal_or_when_asked_and_never_on_stdout() {
    let world = World::new();
    let script = format!(r"printf '\33]0;title\7\33[31mred\33[0m\n'; {TWO_STAGES}");
    world.write("build.sh", script);
    let terminal = Terminal::run(&world, &["until", "job", "--", ". ./build.sh"]);
    terminal.await_text("one");
    world.touch("go");
    let (code, text) = terminal.finish();
    assert!(code == 1 && text.contains("red") && !text.contains("\u{1b}]0;"), "{text}");
    assert!(
        text.find("two") < text.find("exited 3") && text.matches(".log").count() == 1,
        "{text}"
    );

    let until = |flag| world.shell(&format!("thatch until job {flag} -- '. ./build.sh'")).code(1);
    until("").stderr(contains("one").not());
    assert!(until("--follow").stderr(contains("one\ntwo")).line().ends_with(".log"));
    world
        .run(&["watch", "create", "job", "--follow", "--", "true"])
        .code(2)
        .stderr(contains("watch logs"));
}

#[test]
fn a_wait_fails_when_the_job_that_it_depends_on_ends() {
    let world = World::new();
    let (_held, closed) = reserve("127.0.0.1:0").unwrap();
    let server = world.create(&["job", "--", TWO_STAGES]);
    let until = ["until", "port", &closed.to_string(), "--while-pid", &server];
    let waiter = world.spawn(&until);
    eventually("it waits", || world.json(&["broker", "status"])["waiters"] == 1);
    world.touch("go");
    waiter.finish().code(1).stderr(contains(format!("({server}) ended while waiting")));
    world.run(&until).code(1);
    world
        .run(&["until", "port", "1", "--while-pid", "watch_aaaaaaaa"])
        .code(3)
        .stderr(contains("no job"));
}
