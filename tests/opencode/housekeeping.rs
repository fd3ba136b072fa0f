//! The root, the budget, and the lists.

use std::os::unix::fs::symlink;
use std::path::Path;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use super::fanout::fan_out;
use super::{WRITE, only_report, open, their_thread};
use crate::harness::opencode::{API_KEY, OpenCode};
use crate::harness::{Printed, World, matches};

scenarios!(
    a_thread_outside_the_root_cannot_be_made_or_addressed,
    the_budget_counts_a_sessions_own_threads_and_names_the_one_that_crossed_it,
    the_models_are_listed_without_their_keys,
    a_unique_prefix_stands_for_a_thread,
    clean_deletes_only_what_thatch_made_and_nobody_needs,
    clean_keeps_a_worktree_until_its_work_is_merged,
    clean_sees_what_git_status_does_not,
);

fn ids(threads: &Value) -> Vec<&str> {
    threads.as_array().unwrap().iter().map(|thread| thread["id"].as_str().unwrap()).collect()
}

fn a_thread_outside_the_root_cannot_be_made_or_addressed(world: &mut World, opencode: &OpenCode) {
    let outside = their_thread(world, opencode, json!({}));
    world.touch("inner/deeper/file");
    symlink(world.path(""), world.path("inner/way-out")).unwrap();
    symlink(world.path("inner"), world.path("way-in")).unwrap();
    world.set("OC_ROOT", "way-in");

    for dir in [".", "inner/way-out", "inner/deeper/../.."] {
        world.run(&["oc", "open", "--dir", dir]).code(3).stderr(contains("outside the root"));
    }
    for command in
        ["read", "attach", "stop", "rewind", "wait", "send hi", "steer hi", "reply per_1 once"]
    {
        let mut args: Vec<_> = ["oc"].into_iter().chain(command.split(' ')).collect();
        args.insert(2, &outside);
        world.run(&args).code(3).stderr(contains("outside the root").and(contains("OC_ROOT")));
    }
    let inside = world.run(&["oc", "open", "--dir", "way-in/deeper"]).success().line();
    assert_eq!(ids(&world.json(&["oc", "list"])["threads"]), [&inside]);
    world.set("OC_ROOT", "nowhere");
    world.run(&["oc", "list"]).code(2).stderr(contains("OC_ROOT is \"nowhere\""));
}

fn the_budget_counts_a_sessions_own_threads_and_names_the_one_that_crossed_it(
    world: &mut World,
    opencode: &OpenCode,
) {
    world.set("OC_BUDGET_TOKENS", "200");
    world.run(&["oc", "run", "first"]).success();
    let second = their_thread(world, opencode, json!({}));
    world.run(&["oc", "send", &second, "second"]).success();
    only_report(world, &second, 0);
    world.kill_broker();

    let refusal = format!("the budget of 200 tokens is spent: 220 so far, crossed by {second}");
    for args in [&["open", "x"][..], &["send", &second, "x"], &["fanout", "--model", "one", "x"]] {
        world.run(&[&["oc"], args].concat()).code(3).stderr(contains(&refusal));
    }
    world
        .run(&["oc", "budget"])
        .success()
        .stdout(contains("220 tokens").and(contains("a budget of 200")));
    world.run(&["oc", "run", "x", "--session", "other"]).success();
    for enough in ["1k", "2,000", "0"] {
        world.set("OC_BUDGET_TOKENS", enough);
        world.run(&["oc", "open"]).success();
    }
}

fn a_unique_prefix_stands_for_a_thread(world: &mut World, opencode: &OpenCode) {
    let (own, theirs) = (open(world, "hi"), their_thread(world, opencode, json!({})));
    let shared = own.bytes().zip(theirs.bytes()).take_while(|(one, other)| one == other).count();
    assert_eq!(world.json(&["oc", "wait", &own[..=shared]])["thread"], own);
    assert_eq!(world.json(&["oc", "read", &theirs[..=shared]])["thread"], theirs);
    world.run(&["oc", "stop", &own[..shared]]).failure();
    let ids = world.socket().ask(json!({"op": "ids", "session": "default"}));
    assert_eq!(ids["ids"]["threads"], json!({own: "hi"}));
}

fn the_models_are_listed_without_their_keys(world: &mut World, _: &OpenCode) {
    let json = world.json(&["oc", "models"]);
    assert_eq!(json["models"][0], json!({"id": "stub/one", "variants": ["high"]}));
    let text = world.run(&["oc", "models"]).success().stdout(contains("stub/one  high")).out();
    assert!(!format!("{json}{text}{}", world.stored()).contains(API_KEY));
}

fn clean_deletes_only_what_thatch_made_and_nobody_needs(world: &mut World, opencode: &OpenCode) {
    let (done, theirs) = (open(world, "done"), their_thread(world, opencode, json!({})));
    only_report(world, &done, 0);
    let unread = world.run(&["oc", "open", "unread", "--session", "other"]).line();
    world.await_status("pending", 1);
    let running = open(world, "@hold");
    opencode.await_holds(1);
    world.run(&["oc", "list"]).stdout(matches(&format!("TITLE\n{running} +running, watched")));

    let dry = world.run(&["oc", "clean"]).success().stdout(contains(&theirs).not());
    dry.stdout(contains("kept: it is running"))
        .stderr(contains("1 thread to delete, 2 kept. This was a dry run"));
    assert_eq!(opencode.threads().len(), 4);
    world.run(&["oc", "clean", "--force"]).success().stderr(contains("1 thread deleted"));
    let left = json!(opencode.threads());
    assert!(
        ids(&left).len() == 3
            && [theirs, unread, running].iter().all(|id| ids(&left).contains(&id.as_str()))
    );
}

fn clean_keeps_a_worktree_until_its_work_is_merged(world: &mut World, opencode: &OpenCode) {
    world.check_out("main", &[]);
    let fan = fan_out(world, &["--json", &format!("@only one say nothing\n{WRITE}")]).json();
    world.run(&["oc", "wait", "fan_1"]).success();
    let [worked, idled] = [0, 1].map(|place| fan["members"][place]["worktree"].as_str().unwrap());
    let clean = || world.run(&["oc", "clean", "--force"]).success();

    clean().stdout(contains("kept: its worktree holds uncommitted changes"));
    assert!(!Path::new(idled).exists());
    world.shell(&format!("cd {worked} && git add . && git commit -qm work")).success();
    clean().stdout(contains("kept: its worktree holds commits that are not merged"));
    world.shell("git merge -q thatch/fan_1/1-stub-two").success();
    clean().stdout(contains("deleted, with its worktree"));
    assert_eq!((Path::new(worked).exists(), opencode.threads().len()), (false, 0));
    world
        .shell("git branch --list 'thatch/*'; git worktree list --porcelain")
        .stdout(contains("thatch/fan").not());
}

fn clean_sees_what_git_status_does_not(world: &mut World, _: &OpenCode) {
    let head = world.check_out("main", &[]);
    let add_submodule = format!("git update-index --add --cacheinfo 160000,{head},lib");
    let commit = "git commit -qm detached";
    world.shell(&format!("git checkout -q --detach && {add_submodule} && {commit}")).success();
    world.touch("gone/file");
    let fan = fan_out(world, &["--json", "--dir", "gone", "hello"]).json();
    world.run(&["oc", "wait", "fan_1"]).success();
    world.write(format!("{}/lib/work", fan["members"][0]["worktree"].as_str().unwrap()), "");
    std::fs::remove_dir_all(world.path("gone")).unwrap();
    world.shell("git checkout -q main").success();

    let cleaned = world.run(&["oc", "clean", "--force"]).success();
    cleaned.stdout(contains("files in a submodule").and(contains("commits that are not merged")));
}
