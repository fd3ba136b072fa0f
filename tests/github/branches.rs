//! The events of a watch on a branch.

use predicates::str::contains;
use serde_json::json;

use super::{await_status, expect};
use crate::harness::World;
use crate::harness::github::Account;

live!(
    workflow_runs_are_followed_past_a_push,
    once_with_a_workflow_waits_for_its_next_end,
    a_push_that_starts_no_run_does_not_hide_the_last_ones_end
);

fn workflow_runs_are_followed_past_a_push(world: &mut World, github: &Account) {
    github.play(json!([
        {"do": "push", "branch": "a/b#1", "commit": "B"},
        {"do": "run", "workflow": "Deploy", "name": "old", "commit": "B", "state": "success"},
    ]));
    let flags = ["--workflow", "deploy", "--events", "branch_commit,branch_workflow"];
    let id = world.create(&[&["branch", "refs/heads/a/b#1"], &flags[..]].concat());
    github.play(json!([
        {"do": "run", "commit": "B"},
        {"do": "run", "workflow": "Deploy", "commit": "B"},
        {"do": "pr", "branch": "a/b#1", "fork": "stranger"},
        {"do": "run", "workflow": "Deploy", "name": "the stranger's"},
    ]));
    expect(world, &id, &["branch_workflow: \"Deploy\" started (queued) on ae4f281 [push]"]);
    github.play(json!([{"do": "close"}, {"do": "push", "branch": "a/b#1", "commit": "C"}]));
    expect(world, &id, &["branch_commit: the head moved to 32096c2"]);
    github.play(json!([{"do": "job", "run": "Deploy"}]));
    expect(world, &id, &["branch_workflow: \"Deploy\" queued -> in_progress on ae4f281 [push]"]);

    let many = (0..120)
        .map(|n| json!({"do": "run", "name": n.to_string(), "commit": "C", "state": "success"}));
    github.play(many.chain([json!({"do": "run", "name": "Deploy", "state": "failure"})]).collect());
    expect(world, &id, &["branch_workflow: \"Deploy\" completed (failure) on ae4f281 [push]"]);
    github.play(json!([{"do": "delete_branch", "branch": "a/b#1"}]));
    expect(world, &id, &["branch_deleted: the branch was deleted"]);
}

fn once_with_a_workflow_waits_for_its_next_end(world: &mut World, github: &Account) {
    github.play(json!([
        {"do": "push", "branch": "main", "commit": "B"},
        {"do": "run", "workflow": "Deploy site", "name": "old", "commit": "B", "state": "failure"},
    ]));
    let id = world.create(&["branch", "--workflow", "deploy", "--once"]);
    github.play(json!([
        {"do": "merge", "commit": "C"},
        {"do": "run", "commit": "C", "jobs": {"test": "failure"}, "state": "failure"},
    ]));
    await_status(world, &id, "32096c2: no run of \"deploy\"");
    github.play(json!([{"do": "run", "workflow": "Deploy site", "commit": "C", "jobs": {"ship": "queued"}}]));
    await_status(world, &id, "1 queued");
    github.play(json!([{"do": "run", "name": "Deploy site", "jobs": {"ship": "timed_out"}, "state": "failure"}]));
    world
        .run(&["watch", "wait", &id])
        .code(1)
        .stdout(contains("acme/app@main: CI failed on 32096c2 (1 timed out)"));
}

fn a_push_that_starts_no_run_does_not_hide_the_last_ones_end(world: &mut World, github: &Account) {
    github.play(
        json!([{"do": "merge", "commit": "B"}, {"do": "run", "workflow": "Deploy", "commit": "B"}]),
    );
    let id = world.create(&["branch", "main", "--workflow", "deploy", "--once"]);
    github.play(json!([{"do": "push", "branch": "main", "commit": "C"}]));
    await_status(world, &id, "32096c2");
    github.play(json!([{"do": "run", "name": "Deploy", "state": "failure"}]));
    world.run(&["watch", "wait", &id]).code(1).stdout(contains("completed (failure) on ae4f281"));
}
