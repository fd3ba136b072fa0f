//! The calls that need no prompt: what `setup` allows, and what such a call cannot be made to do.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use regex::Regex;
use serde_json::json;
use thatch_core::agent::allowed::CALLS;

use crate::harness::github::Fake;
use crate::harness::{Printed, World, checkout};

fn in_claude() -> World {
    World::new().with("CLAUDE_CODE_SESSION_ID", "c1")
}

/// Lists the calls in an asset, where each `line` has some words and then a choice of last words.
fn calls_in(asset: &str, line: &str) -> Vec<String> {
    let text = fs::read_to_string(checkout().join("cli/assets").join(asset)).unwrap();
    let word = Regex::new(r"\w+").unwrap();
    let words = |text: &str| word.find_iter(text).map(|it| it.as_str().to_owned()).collect();
    let mut calls = Vec::new();
    for (_, [first, choices]) in
        Regex::new(line).unwrap().captures_iter(&text).map(|it| it.extract())
    {
        let [first, choices]: [Vec<String>; 2] = [first, choices].map(words);
        calls
            .extend(choices.into_iter().map(|last| [first.clone(), vec![last]].concat().join(" ")));
    }
    calls
}

#[test]
fn both_hosts_allow_just_the_calls_that_thatch_keeps_in_bounds() {
    assert_eq!(calls_in("codex.rules", r#"pattern=\["thatch"(.*)\[(.*)\]\]"#), CALLS);
    assert_eq!(calls_in("thatch/permissions.ts", r#"(?m)^  "(.*)\((.*)\)",$"#), CALLS);
}

#[test]
fn an_allowed_call_reaches_further_only_in_the_form_that_a_host_asks_about() {
    for (variable, own) in
        [("CLAUDE_CODE_SESSION_ID", "claude:c1"), ("CODEX_THREAD_ID", "codex:c1")]
    {
        let world = World::new().with(variable, "c1");
        let is_refused = |call: &[&str], session| {
            let hint = format!("begin the call with: thatch --session={session}");
            world.run(call).code(3).stderr(contains(hint));
        };
        is_refused(&["inbox", "--take", "--session", "pi:p1"], "pi:p1");
        is_refused(&["watch", "list", "--all"], own);
        is_refused(&["until", "all", "/etc/passwd"], own);
        is_refused(&["watch", "create", "all", "1", "2"], own);
        world.run(&["inbox", "--session", own]).success();
        world.run(&["--session=pi:p1", "inbox", "--take"]).success();
        world.run(&["--session", own, "watch", "list", "--all"]).success();

        let pid = std::process::id().to_string();
        is_refused(&["until", "ci", "-R", "acme/app", "--pr", "7", "--while-pid", &pid], own);
    }
}

#[test]
fn git_runs_nothing_that_a_repository_names() {
    let github = Fake::start("token");
    let world = in_claude().on_github(&github.url, "token");
    world.check_out("fix", &[("origin", "https://github.com/acme/app"), ("lazy", ".")]);
    world.script("program", &format!("touch {}; false", world.path("ran").display()));
    let configure = r#"git add program
        git config core.fsmonitor "$PWD/program"
        git config remote.lazy.promisor true
        git config remote.lazy.uploadpack "$PWD/program""#;
    world.shell(configure).success();

    for revision in [":program", "1234567890123456789012345678901234567890~0"] {
        world.run(&["watch", "create", "ci", "--commit", revision]);
        assert!(!world.path("ran").exists(), "{revision}");
        world.shell(&format!("git rev-parse --verify '{revision}^{{commit}}'"));
        fs::remove_file(world.path("ran")).expect("git alone runs it");
    }
}

#[test]
fn no_program_is_taken_from_the_project() {
    let github = Fake::start("token");
    let mut world = in_claude().with("GITHUB_API_URL", &github.url);
    world.check_out("fix", &[("origin", "https://github.com/acme/app")]);
    let (own, tools) = (world.bin(), world.bin().with_file_name("tools"));
    world.script(tools.join("gh"), "echo token");
    world.touch("bin/made");
    for program in ["git", "gh", "bin/git", "bin/gh"] {
        world.script(program, &format!(": > {}", world.path("ran").display()));
    }
    let path = [own, ".".into(), world.path("bin"), tools];
    world.set("PATH", std::env::join_paths(path).unwrap());

    world.create(&["ci", "--pr", "7"]);
    assert!(!world.path("ran").exists());
}

#[test]
fn setup_and_doctor_give_the_setting_that_claudes_sandbox_lacks() {
    let world = World::new();
    let setting = contains(r#"{"sandbox":{"excludedCommands":["thatch watch create pr *","#);
    world.run(&["setup", "claude"]).success().stderr(setting.clone().not());
    world.write(".claude/settings.local.json", json!({"sandbox": {"enabled": true}}).to_string());
    world.run(&["doctor"]).code(1).stdout(setting.clone());

    let said = world.run(&["setup", "claude"]).success().stderr(setting).err();
    world.write(world.home().join(".claude/settings.json"), &said[said.find('{').unwrap()..]);
    world.run(&["doctor"]).success();
}

#[test]
fn doctor_finds_a_path_on_which_a_sandboxed_agent_could_put_its_own_thatch() {
    let world = World::new();
    world.run(&["setup", "codex"]).success();
    world.shell("PATH=$PATH:$PWD/.venv/bin thatch doctor").success();
    world.shell("PATH=$PWD/.venv/bin:$PATH thatch doctor").code(1).stdout(contains(".venv/bin"));
}

#[test]
fn an_agent_in_a_loop_is_told_to_end_its_turn() {
    let world = in_claude().with("THATCH_SESSION", "headless");
    let create = ["watch", "create", "file", "ready"];
    world.run(&create).stderr(contains("cannot be woken"));
    let world = world.with("THATCH_LOOP", "1");
    world.run(&create).stderr(contains("End your turn").and(contains("watch wait").not()));
    let elsewhere = world.run(&[&["--session", "other"], &create[..]].concat());
    assert!(elsewhere.err().contains("cannot be woken"));
}
