//! What a wake-up or a receipt gives its reader to act on.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use crate::harness::github::Account;
use crate::harness::{Printed, World};

live!(
    each_comment_or_review_has_one_command_that_prints_it,
    green_ci_is_no_leave_to_go_on_while_changes_are_requested,
    the_receipt_names_red_ci_and_an_open_thread,
);

fn each_comment_or_review_has_one_command_that_prints_it(world: &mut World, github: &Account) {
    let id = world.create(&["pr", "1"]);
    github.play(json!([
        {"do": "comment"},
        {"do": "review"},
        {"do": "inline"},
        {"do": "review", "name": "long"},
        {"do": "inline", "review": "long"},
        {"do": "inline", "review": "long"},
        {"do": "review", "state": "approved", "body": ""},
    ]));
    let wake_up = world.run(&["watch", "wait", &id, "--json"]).json();
    let events = wake_up["events"].as_array().unwrap().iter();
    assert_eq!(
        events.map(|event| event["read"].as_str().unwrap_or_default()).collect::<Vec<_>>(),
        [
            "gh api repos/acme/app/issues/comments/7000000001 -q .body",
            "gh api repos/acme/app/pulls/1/reviews/6000000001 -q .body",
            "gh api repos/acme/app/pulls/comments/5000000001 -q '{path,line,body}'",
            "gh api graphql -f query='{node(id:\"PRR_UHVsbFJlcXVlc3RSZXZpZXc6NjAwMDAwMDAwMw\")\
             {...on PullRequestReview{body comments(first:100){nodes{path line body}}}}}'",
            "",
            "",
            "",
        ]
    );
    assert_eq!(wake_up["states"][&id]["summary"], "no CI yet, approved, 3 open threads");
}

fn green_ci_is_no_leave_to_go_on_while_changes_are_requested(world: &mut World, github: &Account) {
    github.play(json!([
        {"do": "review", "name": "no", "state": "changes_requested"},
        {"do": "review"},
        {"do": "run", "jobs": {"test": "in_progress"}},
    ]));
    let ids = [
        world.create(&["pr", "1", "--once"]),
        world.create(&["pr", "1", "--once", "--events", "ci_verdict"]),
    ];
    let ci = world.create(&["ci", "--pr", "1"]);
    github.play(json!([{"do": "run", "jobs": {"test": "success"}, "state": "success"}]));
    let wait = world.run(&["watch", "wait", &ci]).success();
    wait.stdout(contains("now: changes requested\n").and(contains("Carry").not()));
    for id in ids {
        let wait = world.run(&["watch", "wait", &id]).success();
        wait.stdout(contains("now: CI passed, changes requested\n").and(contains("Carry").not()));
    }

    github.play(json!([{"do": "review", "name": "no", "state": "dismissed"}]));
    world.run(&["watch", "create", "pr", "1"]).stderr(contains(", not approved). "));
}

fn the_receipt_names_red_ci_and_an_open_thread(world: &mut World, github: &Account) {
    github.play(json!([
        {"do": "run", "jobs": {"lint": "success", "test": "failure"}, "state": "failure"},
        {"do": "inline"},
    ]));
    let receipt = world.run(&["watch", "create", "pr", "1"]).success().err();
    insta::assert_snapshot!(receipt.split("Get its outcome").next().unwrap(), @r#"
    Watching acme/app#1 (CI failed, not approved, 1 open thread). It expires in 7d.
      read: gh api graphql -f query='{repository(owner:"acme",name:"app"){pullRequest(number:1){reviewThreads(first:100){nodes{id isResolved path line comments(last:100){nodes{author{login}body}}}}}}}' -q '..|select(.isResolved?==false)'
    CI had already finished on 6dcd4ce: 1 failure, 1 success. No event will repeat that.
    "CI" / "test" failed; log: gh api repos/acme/app/actions/jobs/60000000002/logs
    "#);
}
