use predicates::str::contains;
use serde_json::json;

use super::{ASK_FOR_SHELL, USE_SHELL, open};
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, Terminal, World, eventually, matches};

scenarios!(
    run_exits_4_and_leaves_the_thread_answerable,
    a_form_is_answered_by_key,
    a_bare_reject_takes_no_outcome_from_the_runs_around_it,
    run_on_a_terminal_asks_the_person,
    a_rejection_lets_the_run_go_on,
    a_subagents_ask_ends_the_wait_too,
    a_run_that_stops_with_no_idle_row_is_interrupted,
);

/// The thread, and the id of its ask.
fn blocked(world: &World, brief: &str) -> (String, String) {
    let run = world.run(&["oc", "run", "--json", "--permissions", ASK_FOR_SHELL, brief]);
    let report = run.code(4).json();
    assert_eq!(report["outcome"], "blocked");
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    (text(&report["thread"]), text(&report["asks"][0]["id"]))
}

fn run_exits_4_and_leaves_the_thread_answerable(world: &mut World, _: &OpenCode) {
    let (thread, ask) = blocked(world, USE_SHELL);
    let asks = format!(
        "permission {ask} \"shell\"\n  > [\"echo hi\"]\n  reply: thatch oc reply {thread} {ask} (once"
    );
    world.run(&["oc", "wait", &thread]).code(4).stdout(contains(asks));

    world
        .run(&["oc", "reply", &thread, &ask, "--answer", "{}"])
        .code(2)
        .stderr(contains("once, always or reject"));
    world.run(&["oc", "reply", &thread, &ask, "once"]).success();
    world.run(&["oc", "wait", &thread]).success().stdout(contains("digest 1 call (1 ok)"));
    world.run(&["oc", "reply", &thread, &ask, "once"]).code(3).stderr(contains("no open ask"));
}

fn ask_for_a_colour() -> String {
    let options = ["Red", "Blue"].map(|label| json!({"label": label, "description": label}));
    let question = json!({"header": "Colour", "question": "Which?", "options": options});
    format!("@tool question {}", json!({"questions": [question]}))
}

fn a_form_is_answered_by_key(world: &mut World, _: &OpenCode) {
    let thread = open(world, &ask_for_a_colour());
    let field = r#"> q0 (string: "Red" | "Blue") Colour: Which?"#;
    world.run(&["oc", "wait", &thread]).code(4).stdout(contains(field));

    let ask = world.run(&["oc", "wait", &thread, "--json"]).code(4).json()["asks"][0].take();
    assert_eq!(ask["kind"], "form");
    world
        .run(&[
            "oc",
            "reply",
            &thread,
            ask["id"].as_str().unwrap(),
            "--answer",
            r#"{"q0": "Blue"}"#,
        ])
        .success();
    world.run(&["oc", "wait", &thread]).success();
    world.run(&["oc", "read", &thread, "--full"]).stdout(matches("result=.*Blue"));
}

fn a_rejection_lets_the_run_go_on(world: &mut World, _: &OpenCode) {
    let (thread, ask) = blocked(world, USE_SHELL);
    world.run(&["oc", "reply", &thread, &ask, "reject"]).success();
    world.run(&["oc", "wait", &thread]).success().stdout(contains("digest 1 call (0 ok, 1 err)"));
}

fn a_subagents_ask_ends_the_wait_too(world: &mut World, _: &OpenCode) {
    let input =
        json!({"agent": "general", "description": "child", "prompt": format!("\n{USE_SHELL}")});
    let (thread, ask) = blocked(world, &format!("@tool subagent {input}\n@say parent done"));
    world.run(&["oc", "reply", &thread, &ask, "once"]).success();
    assert_eq!(world.json(&["oc", "wait", &thread])["answer"], "parent done");
}

fn a_run_that_stops_with_no_idle_row_is_interrupted(world: &mut World, opencode: &OpenCode) {
    world.set("OC_BACKSTOP_MS", "200");
    let (thread, ask) = blocked(world, USE_SHELL);
    opencode
        .post(&format!("session/{thread}/permission/{ask}/reply"), json!({"decision": "reject"}));
    world.run(&["oc", "wait", &thread]).code(1).stdout(contains("outcome: interrupted"));
    assert_eq!(opencode.outcomes(&thread).len(), 0);
}

fn run_on_a_terminal_asks_the_person(world: &mut World, _: &OpenCode) {
    let brief = format!("{}\n{USE_SHELL}\\e[2J", ask_for_a_colour());
    let run = || Terminal::run(world, &["oc", "run", "--permissions", ASK_FOR_SHELL, &brief]);

    let mut terminal = run();
    terminal.answer("Which?", "blue");
    terminal.answer("[l]eave it open:", "what?\no");
    let (exit, shown) = terminal.finish();
    assert!(exit == 0 && shown.contains("after[2J") && shown.contains("(2 ok)"), "{shown}");

    let mut terminal = run();
    terminal.answer("Which?", "Red");
    terminal.answer("[l]eave it open:", "l");
    let (exit, shown) = terminal.finish();
    assert!(exit == 4 && shown.contains("reply: thatch oc reply"), "{shown}");
}

fn a_bare_reject_takes_no_outcome_from_the_runs_around_it(world: &mut World, opencode: &OpenCode) {
    let thread = world.run(&["oc", "open", "--permissions", ASK_FOR_SHELL, "@say good"]).line();
    let wait = |flags: &[&str]| world.run(&[&["oc", "wait", &thread, "--json"], flags].concat());
    wait(&[]).success();
    world.run(&["oc", "send", &thread, USE_SHELL]).success();
    let ask = wait(&[]).code(4).json()["asks"][0]["id"].as_str().unwrap().to_owned();
    opencode
        .post(&format!("session/{thread}/permission/{ask}/reply"), json!({"decision": "reject"}));
    eventually("it stops", || opencode.get("session/active") == json!({}));
    wait(&["--since", "0"]).code(1);

    opencode.post(&format!("session/{thread}/prompt"), json!({"text": "@say theirs"}));
    assert_eq!(wait(&[]).code(1).json()["outcome"], "interrupted");
    assert_eq!(wait(&[]).success().json()["answer"], "theirs");
}
