//! Watches that are made before their branch, commit or pull request is on GitHub.

use predicates::str::contains;
use serde_json::json;

use super::{await_status, expect};
use crate::harness::github::Account;
use crate::harness::{Printed, World};

live!(
    all_that_happened_before_the_first_read_is_reported,
    an_old_pull_request_of_the_same_branch_is_passed_over,
    a_branch_and_a_commit_are_waited_for,
    only_what_is_checked_out_is_waited_for,
    an_agent_that_asks_again_after_a_commit_gets_the_same_watch,
);

/// Checks out the branch `fix`, and returns its commit.
fn check_out(world: &World) -> String {
    world.check_out("fix", &[("origin", "git@github.com:acme/app.git")])
}

fn all_that_happened_before_the_first_read_is_reported(world: &mut World, github: &Account) {
    let head = check_out(world);
    let receipt = contains("Watching acme/app (no pull request for branch \"fix\" yet).");
    let id = world.run(&["watch", "create", "pr"]).success().stderr(receipt).line();
    world.crash_broker();
    github.play(json!([
        {"do": "push", "branch": "fix", "commit": head},
        {"do": "pr", "branch": "fix"},
        {"do": "push", "commit": "B", "actor": "format[bot]"},
        {"do": "edit", "body": "A summary.", "actor": "summary[bot]"},
        {"do": "comment"},
        {"do": "check", "state": "failure"},
    ]));
    expect(
        world,
        &id,
        &[
            "pr_commit: the head moved to ae4f281",
            "pr_description: the title or the description was edited",
            "pr_comment: alice commented",
            "pr_ci: \"some-app\" finished on ae4f281: failure",
            "ci_verdict: CI failed on ae4f281 (1 failed)",
        ],
    );
}

fn an_old_pull_request_of_the_same_branch_is_passed_over(world: &mut World, github: &Account) {
    check_out(world);
    github.play(json!([{"do": "pr", "branch": "fix"}, {"do": "merge"}]));
    let ids = [world.create(&["pr"]), world.create(&["pr", "--state", "merged"])];
    world.run(&["until", "pr"]).code(3).stderr(contains("has no pull request"));

    // The new one has come and gone between two looks.
    world.run(&["broker", "stop"]).success();
    github.play(json!([{"do": "pr", "branch": "fix", "commit": "B"}, {"do": "close"}]));
    for id in ids {
        world.run(&["watch", "wait", &id]).code(1).stdout(contains("acme/app#3: it was closed"));
    }
}

fn a_branch_and_a_commit_are_waited_for(world: &mut World, github: &Account) {
    let head = check_out(world);
    let branch = world.create(&["branch"]);
    let push = world.create(&["branch", "fix", "--once", "--events", "branch_commit"]);
    let verdicts = [&["ci"][..], &["ci", "--commit", "HEAD"], &["ci", "--branch", "fix"]]
        .map(|args| world.create(args));
    await_status(world, &branch, "not pushed yet");

    github.play(json!([{"do": "push", "branch": "fix", "commit": head}]));
    world.run(&["watch", "wait", &push]).code(6).stdout(contains("the head moved"));
    await_status(world, &branch, "no checks");
    assert_eq!(world.run(&["inbox", "--count"]).line(), "0");

    github.play(json!([{"do": "run", "commit": head, "state": "failure"}]));
    for id in verdicts {
        world.run(&["watch", "wait", &id]).code(1);
    }

    world.shell("git checkout -q -b next").success();
    let late = world.create(&["branch"]);
    github.play(json!([
        {"do": "push", "branch": "next", "commit": "B"},
        {"do": "run", "name": "next", "commit": "B", "state": "failure"},
    ]));
    expect(
        world,
        &late,
        &[
            "branch_ci: \"CI\" finished on ae4f281: failure",
            "branch_workflow: \"CI\" completed (failure) on ae4f281 [push]",
            "ci_verdict: CI failed on ae4f281 (1 failed)",
        ],
    );
}

fn only_what_is_checked_out_is_waited_for(world: &mut World, github: &Account) {
    check_out(world);
    github.play(json!([{"do": "repo", "name": "acme/other"}]));
    let is_refused = |command: &str| drop(world.shell(&format!("thatch {command}")).code(3));
    for source in [
        "pr 9",
        "pr -R acme/other",
        "branch fxi",
        "branch fix -R acme/other",
        "ci --branch fxi",
        "ci --pr 9 --commit HEAD",
        "ci --commit ffffffffffffffffffffffffffffffffffffffff",
    ] {
        is_refused(&format!("watch create {source}"));
    }
    for until in ["until pr", "until ci", "until ci --branch fix"] {
        is_refused(until);
    }
    world.shell("git checkout -q -b main").success();
    is_refused("watch create pr");
    world
        .shell("git checkout -q fix && git remote set-url origin git@github.com:acme/ap")
        .success();
    for source in ["pr", "branch", "ci"] {
        is_refused(&format!("watch create {source} -R acme/ap"));
    }
}

fn an_agent_that_asks_again_after_a_commit_gets_the_same_watch(
    world: &mut World,
    github: &Account,
) {
    world.set("THATCH_SESSION", "pi:one");
    check_out(world);
    let id = world.create(&["pr"]);
    world.shell("git commit -q --allow-empty -m next").success();
    assert_eq!(world.create(&["pr"]), id);
    github.play(json!([{"do": "pr", "branch": "fix"}]));
    assert_eq!(world.create(&["pr"]), id);
    await_status(world, &id, "open");
    assert_eq!(world.create(&["pr", "2"]), id);
    assert_ne!(world.create(&["pr", "1"]), id);
    assert_ne!(world.create(&["pr", "--once"]), id);
}
