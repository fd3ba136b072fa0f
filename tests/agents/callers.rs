//! Calls from inside an agent, with only its variables and its name to stand for it.

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Printed, World};

fn in_pi() -> World {
    World::new().with("PI_SESSION_ID", "p1")
}

#[test]
fn a_named_session_outranks_the_agent() {
    let session = |world: &World| world.json(&["session", "show"])["id"].take();
    assert_eq!(session(&in_pi()), "pi:p1");
    assert_eq!(session(&in_pi().with("THATCH_SESSION", "mine")), "mine");
}

#[test]
fn of_nested_agents_the_nearest_process_is_calling() {
    let world = in_pi().with("CODEX_THREAD_ID", "c1");
    for name in ["pi", "codex"] {
        std::os::unix::fs::symlink("/bin/bash", world.bin().join(name)).unwrap();
    }
    let nested = |outer, inner| {
        let script = format!(r#"{outer} -c "{inner} -c 'thatch session show --json; :'; :""#);
        world.shell(&script).json()["id"].take()
    };
    assert_eq!(nested("codex", "pi"), "pi:p1");
    assert_eq!(nested("pi", "codex"), "codex:c1");
}

#[test]
fn what_the_broker_runs_does_not_pass_for_the_agent() {
    let world = in_pi().with("CLAUDE_CODE_MESSAGING_TOKEN", "hunter2").with("KEPT", "yes");
    let check = r#"test "$PI_SESSION_ID$CLAUDE_CODE_MESSAGING_TOKEN$KEPT" = yes"#;
    world.run(&["until", "command", "--fail-on", "1", "--", check]).success();
    assert!(!world.stored().contains("hunter2"));
}

#[test]
fn an_agent_that_cannot_be_woken_is_told_how_to_wait_even_in_json() {
    let world = in_pi();
    for format in [&[][..], &["--json"]] {
        world
            .run(&[format, &["watch", "create", "command", "--", "false"]].concat())
            .success()
            .stderr(
                contains("cannot be woken")
                    .and(contains("thatch setup pi"))
                    .and(contains("thatch watch wait watch_")),
            );
    }
}

#[test]
fn an_agent_has_25_watches_and_a_repeat_is_the_same_one() {
    let world = in_pi();
    let ids: Vec<_> = ('a'..='y').map(|name| world.watch_file(&name.to_string())).collect();
    world
        .run(&["watch", "create", "command", "--", "false"])
        .code(3)
        .stderr(contains("limit of 25"));

    let deadline =
        || world.json(&["watch", "show", &ids[0]])["deadline"].as_str().unwrap().to_owned();
    let before = deadline();
    assert_eq!(world.watch(&["--ttl", "9h", "--", "test", "-f", "a"]), ids[0]);
    assert!(deadline() > before);
}

#[test]
fn the_same_words_in_another_environment_are_another_watch() {
    let ids = in_pi()
        .shell("for f in a b; do F=$f thatch watch create command -- 'test -e $F'; done")
        .out();
    assert_ne!(ids.lines().next().unwrap(), ids.lines().nth(1).unwrap());
}

#[test]
fn no_turn_is_promised_by_another_session_or_a_chosen_route() {
    let world = in_pi();
    let create = ["watch", "create", "command", "--", "false"];
    world.run(&[&["--session", "other"], &create[..]].concat()).stderr(contains("cannot be woken"));
    world.run(&["session", "route", "command", "--", "AUTH='Bearer hunter2' true"]).success();
    world.run(&create).stderr(contains("pushed by a command.\nGet its outcome with"));
}
