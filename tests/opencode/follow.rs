//! `oc run` while it runs: what it shows, its timeout, and the input that it leaves alone.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use super::{ASK_FOR_SHELL, USE_SHELL, open};
use crate::harness::opencode::OpenCode;
use crate::harness::{Background, Printed, Terminal, World, eventually};

scenarios!(
    calls_and_the_answer_are_shown_as_they_come_without_control_codes,
    a_terminal_follows_unasked_and_shows_the_answer_once,
    following_goes_on_after_a_crash_of_the_broker,
    a_timeout_interrupts_the_run,
    a_timeout_does_not_wait_for_a_persons_answer,
    input_that_is_not_sent_is_named_and_left_unread,
);

/// Starts `oc run --follow` with its stderr in a file.
pub fn follow(world: &World, brief: &str) -> Background {
    let script = r#"exec thatch oc run --follow "$0" 2> ../shown"#;
    Background::start(world.command("bash").args(["-c", script, brief]))
}

/// Waits until the followed run has shown this, and returns all that it has shown.
#[track_caller]
pub fn await_shown(world: &World, text: &str) -> String {
    let shown = || fs::read_to_string(world.path("../shown")).unwrap_or_default();
    eventually(text, || shown().contains(text));
    shown()
}

fn calls_and_the_answer_are_shown_as_they_come_without_control_codes(
    world: &mut World,
    opencode: &OpenCode,
) {
    let call = r#"@tool shell {"command": "true \u001b\ntrue"}"#;
    let run = follow(world, &format!("{call}\n@hold one\\e[2J\\ntwo"));
    await_shown(world, "tool shell: true true\n");
    world.run(&["oc", "run", "@say another's"]).success().stderr(contains("another's").not());
    opencode.release();
    run.finish().success().stdout("one\u{1b}[2J\ntwo\n");
    let shown = await_shown(world, "succeeded");
    assert!(shown.starts_with("tool shell: true true\none[2J\ntwo\nsucceeded: ses_"), "{shown}");

    let run = world.run(&["oc", "run", "--follow", "--json", USE_SHELL]).success();
    let lines = run.err();
    let lines: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines[0], json!({"update": {"type": "tool", "name": "shell", "input": "echo hi"}}));
    assert_eq!(
        (&lines[1]["update"]["text"], &run.json()["answer"]),
        (&json!("after"), &json!("after"))
    );
}

fn a_terminal_follows_unasked_and_shows_the_answer_once(world: &mut World, opencode: &OpenCode) {
    let brief = USE_SHELL.replace("@say", "@hold");
    let terminal = Terminal::run(world, &["oc", "run", "--title", "t", &brief]);
    terminal.await_text("tool shell: echo hi");
    opencode.release();
    let (exit, screen) = terminal.finish();
    assert_eq!((exit, screen.matches("after").count()), (0, 1), "{screen}");
    assert!(screen.contains("digest 1 call") && !screen.contains("none"), "{screen}");
}

fn following_goes_on_after_a_crash_of_the_broker(world: &mut World, opencode: &OpenCode) {
    let run = follow(world, "@hold late");
    opencode.await_holds(1);
    world.await_status("waiters", 1);
    world.kill_broker();
    world.await_status("waiters", 1);
    opencode.release();
    run.finish().success().stdout("late\n");
    await_shown(world, "late\nsucceeded");
}

fn a_timeout_interrupts_the_run(world: &mut World, opencode: &OpenCode) {
    let run = world.run(&["oc", "run", "--timeout", "2s", "@hold"]).code(124).stdout("");
    let thread = opencode.threads()[0]["id"].as_str().unwrap().to_owned();
    let hint = format!("the run was interrupted; thatch oc read {thread}");
    run.stderr(contains("timed out after 2s").and(contains(hint)));
    eventually("it is interrupted", || opencode.outcomes(&thread) == ["interrupted"]);
    assert_eq!(world.json(&["watch", "list", "--all"])["watches"], json!([]));
    world.run(&["oc", "run", "--timeout", "1h", "@say soon"]).success().stdout("soon\n");
}

fn a_timeout_does_not_wait_for_a_persons_answer(world: &mut World, opencode: &OpenCode) {
    let args = ["oc", "run", "--timeout", "3s", "--permissions", ASK_FOR_SHELL, USE_SHELL];
    let (exit, screen) = Terminal::run(world, &args).finish();
    assert_eq!(exit, 124, "{screen}");
    eventually("nothing runs", || opencode.get("session/active") == json!({}));
}

fn input_that_is_not_sent_is_named_and_left_unread(world: &mut World, opencode: &OpenCode) {
    const WARNING: &str = "warning: stdin was not sent: add a -";
    let thread = open(world, "@hold");
    opencode.await_holds(1);
    world.write("patch", "a patch\n");
    for script in [
        "cat patch | thatch oc run Review",
        "thatch oc open Review < patch",
        "cat patch | thatch oc fanout --model one Review",
        &format!("cat patch | thatch oc steer {thread} Review"),
        &format!("cat patch | thatch oc send {thread} Review"),
        // The writer has yet to write.
        "mkfifo slow; { cat slow; cat patch; } | { thatch oc run Review; : > slow; }",
    ] {
        world.shell(script).success().stderr(contains(WARNING));
    }
    for script in ["cat patch | thatch oc run Review -", "thatch oc run Review < /dev/null"] {
        world.shell(script).success().stderr(contains("warning").not());
    }
    let each = "printf 'a\\nb\\nc\\n' | while read name; do thatch oc run \"@say $name\"; done";
    world.shell(each).success().stdout("a\nb\nc\n");

    let waiting = Background::start(
        world.command("bash").args(["-c", "exec thatch oc run @hold < patch 2> ../shown"]),
    );
    await_shown(world, WARNING);
    opencode.release();
    waiting.finish().success();
}
