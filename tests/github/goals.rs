//! `--state`.

use predicates::str::contains;
use serde_json::json;

use super::{HEAD, await_status, expect};
use crate::harness::World;
use crate::harness::github::Account;

live!(
    each_state_ends_the_watch_that_waits_for_it,
    each_goal_is_blocked_or_failed_by_its_own_causes,
    a_merge_without_approval_is_no_approval,
    a_rulesets_approvals_are_counted_where_github_gives_no_decision,
);

fn goals(world: &World) -> [String; 3] {
    ["merged", "approved", "ready"].map(|state| world.create(&["pr", "1", "--state", state]))
}

fn each_state_ends_the_watch_that_waits_for_it(world: &mut World, github: &Account) {
    github.play(json!([
        {"do": "protect", "approvals": 2},
        {"do": "review", "state": "approved"},
        {"do": "run", "jobs": {"test": "success"}, "state": "success"},
    ]));
    let [merged, approved, _] = goals(world);
    let until = world.spawn(&["until", "pr", "1", "--state", "ready"]);
    await_status(world, &approved, "not approved");
    github.play(json!([{"do": "review", "author": "bob", "state": "approved"}]));
    expect(world, &approved, &["pr_review: it is approved"]);
    until.finish().success().stdout(format!("{HEAD}\n")).stderr(contains("it is ready"));
    github.play(json!([{"do": "merge", "commit": "C"}]));
    expect(world, &merged, &["pr_status: it was merged as 32096c2"]);
}

fn each_goal_is_blocked_or_failed_by_its_own_causes(world: &mut World, github: &Account) {
    let exits = |steps, expected: [i32; 3]| {
        let ids = goals(world);
        github.play(steps);
        for (id, exit) in ids.iter().zip(expected) {
            let timeout = if exit == 124 { "1s" } else { "50s" };
            world.run(&["watch", "wait", id, "--timeout", timeout]).code(exit);
        }
    };
    exits(json!([{"do": "queue"}, {"do": "dequeue"}, {"do": "conflict"}]), [4, 124, 4]);
    github.play(json!([{"do": "conflict", "value": false}]));
    exits(json!([{"do": "review", "name": "no", "state": "changes_requested"}]), [124, 4, 4]);
    github.play(json!([{"do": "review", "name": "no", "state": "dismissed"}]));
    exits(json!([{"do": "check", "state": "failure"}]), [124, 124, 1]);
    github.play(json!([{"do": "push"}]));
    exits(json!([{"do": "close"}]), [1, 1, 1]);
}

fn a_merge_without_approval_is_no_approval(world: &mut World, github: &Account) {
    github.play(json!([{"do": "merge"}]));
    for (state, exit) in [("merged", 0), ("approved", 5), ("ready", 5)] {
        world
            .run(&["until", "pr", "1", "--state", state])
            .code(exit)
            .stderr(contains("it was merged"));
    }
}

fn a_rulesets_approvals_are_counted_where_github_gives_no_decision(
    world: &mut World,
    github: &Account,
) {
    let until = ["until", "pr", "1", "--state", "approved", "--timeout", "0"];
    github.play(json!([{"do": "ruleset", "approvals": 2}, {"do": "review", "state": "approved"}]));
    world.run(&until).code(124);
    github.play(json!([{"do": "review", "author": "bob", "state": "approved"}]));
    world.run(&until).success();
}
