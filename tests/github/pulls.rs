//! The events of a standing watch on a pull request.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{HEAD, await_status, expect};
use crate::harness::github::Account;
use crate::harness::{Printed, World};

live!(
    the_conversation_is_reported_without_its_words,
    a_review_that_is_submitted_late_is_news,
    long_lists_are_read_to_their_end,
    ignored_authors_and_marked_replies_wake_nobody,
    its_state_is_followed_to_the_merge,
    each_result_fires_and_each_commit_gets_one_verdict,
    finished_ci_is_in_the_receipt_and_is_no_event,
    once_waits_for_the_verdict,
    a_flood_hides_no_red_check,
    faults_end_nothing_and_lose_nothing,
);

fn the_conversation_is_reported_without_its_words(world: &mut World, github: &Account) {
    github.play(json!([{"do": "comment"}, {"do": "inline", "thread": "old"}, {"do": "resolve"}]));
    let id = world.create(&["pr", "1"]);
    github.play(json!([
        {"do": "edit", "title": "marked title"},
        {"do": "comment", "body": "marked body"},
        {"do": "comment", "author": null},
        {"do": "inline", "thread": "new", "author": "bob", "body": "marked remark", "path": "marked.rs"},
        {"do": "inline", "thread": "new"},
        {"do": "review", "body": "marked review"},
        {"do": "review", "state": "approved", "body": ""},
        {"do": "resolve", "thread": "new"},
        {"do": "resolve", "thread": "old", "resolved": false},
    ]));
    let events = expect(
        world,
        &id,
        &[
            "pr_description: the title or the description was edited",
            "pr_comment: alice commented",
            "pr_comment: a deleted account commented",
            "pr_review_comment: bob commented on the code",
            "pr_review_reply: alice replied in a review thread",
            "pr_review: alice left a review",
            "pr_review: alice approved",
            "pr_review_resolved: a review thread was resolved",
            "pr_review_resolved: a review thread was reopened",
        ],
    );
    assert_eq!(events[1]["url"], "https://github.com/acme/app/pull/1#issuecomment-7000000002");
    assert!(events.iter().all(|event| event["sha"] == HEAD && event["outcome"].is_null()));

    github.play(json!([{"do": "review", "state": "changes_requested"}]));
    world.run(&["watch", "wait", &id]).code(4).stdout(contains("alice requested changes"));
    let kept = world.stored() + &json!(events).to_string();
    assert!(!kept.contains("marked") && !kept.contains(&github.token));
}

fn a_review_that_is_submitted_late_is_news(world: &mut World, github: &Account) {
    github.play(json!([
        {"do": "review", "name": "slow", "author": "bob", "state": "pending", "body": ""},
        {"do": "inline", "review": "slow"},
    ]));
    let id = world.create(&["pr", "1"]);
    github.play(json!([{"do": "inline"}]));
    expect(world, &id, &["pr_review_comment: alice commented on the code"]);
    github.play(json!([{"do": "review", "name": "slow", "state": "approved"}]));
    expect(
        world,
        &id,
        &["pr_review: bob approved", "pr_review_comment: bob commented on the code"],
    );
}

fn long_lists_are_read_to_their_end(world: &mut World, github: &Account) {
    github.play(json!([{"do": "comment", "count": 100}]));
    github.play((0..105).map(|n| json!({"do": "inline", "thread": format!("t{n}")})).collect());
    let id = world.create(&["pr", "1"]);
    github.play(json!([
        {"do": "comment", "author": "bob"},
        {"do": "inline", "thread": "t0", "author": "bob"},
        {"do": "resolve", "thread": "t104"},
    ]));
    // The three lists are separate pages, so one look may see only the later changes.
    crate::harness::eventually("all is seen", || world.run(&["inbox", "--count"]).line() == "3");
    world.run(&["watch", "wait", &id]).code(6).stdout(
        contains("bob commented").and(contains("bob replied")).and(contains("was resolved")),
    );

    let review = [json!({"do": "review", "name": "long", "body": ""})];
    github.play(
        review.into_iter().chain(vec![json!({"do": "inline", "review": "long"}); 101]).collect(),
    );
    expect(world, &id, &["pr_review_comment: alice commented on the code"; 101]);
}

fn ignored_authors_and_marked_replies_wake_nobody(world: &mut World, github: &Account) {
    let id = world.create(&["pr", "1", "--ignore-bots", "--ignore-author", "@Bob"]);
    let by_name =
        world.create(&["pr", "1", "--ignore-author", "ci[bot]", "--events", "pr-comment"]);
    github.play(json!([
        {"do": "comment", "author": "ci[bot]"},
        {"do": "review", "author": "bob", "state": "changes_requested"},
        {"do": "comment", "author": "dev", "body": "Done. <!-- thatch -->"},
        {"do": "inline", "author": "dev", "body": "<!-- thatch -->"},
        {"do": "comment", "author": "ci"},
        {"do": "comment", "author": "dev"},
        {"do": "comment", "body": "<!-- thatch -->"},
    ]));
    for id in [id, by_name] {
        expect(
            world,
            &id,
            &[
                "pr_comment: ci commented",
                "pr_comment: dev commented",
                "pr_comment: alice commented",
            ],
        );
    }
}

fn its_state_is_followed_to_the_merge(world: &mut World, github: &Account) {
    let id = world.create(&["pr", "1", "--events", "pr_commit,pr_status,pr_conflict,pr_dequeued"]);
    github.play(json!([{"do": "conflict"}]));
    assert_eq!(
        expect(world, &id, &["pr_conflict: 6dcd4ce conflicts with the base"])[0]["outcome"],
        "blocked"
    );
    github.play(json!([{"do": "conflict", "value": null}, {"do": "edit", "draft": true}]));
    expect(world, &id, &["pr_status: it became a draft"]);
    github.play(json!([{"do": "conflict"}, {"do": "edit", "draft": false}]));
    expect(world, &id, &["pr_status: it was marked ready for review"]);
    github.play(json!([{"do": "push", "commit": "B", "stale_rollup": 60}, {"do": "conflict", "value": false}]));
    expect(world, &id, &["pr_commit: the head moved to ae4f281"]);
    github.play(json!([{"do": "queue"}, {"do": "dequeue"}]));
    expect(world, &id, &["pr_dequeued: it was removed from the merge queue (failed_checks)"]);
    github.play(json!([{"do": "queue"}, {"do": "merge", "commit": "C"}]));
    expect(world, &id, &["pr_status: it was merged as 32096c2"]);
    world.run(&["watch", "wait", &id]).success();
}

fn each_result_fires_and_each_commit_gets_one_verdict(world: &mut World, github: &Account) {
    github.play(json!([{"do": "run", "jobs": {"lint": "queued", "test": "queued"}}]));
    let (id, red) =
        (world.create(&["pr", "1"]), world.create(&["pr", "1", "--events", "ci_failed"]));
    let failure = "\"CI\" / \"test\" finished on 6dcd4ce: failure";
    let (result, verdict) =
        (format!("pr_ci: {failure}"), "ci_verdict: CI failed on 6dcd4ce (1 failed, 1 passed)");
    github.play(json!([{"do": "job", "name": "lint", "state": "success"}]));
    expect(world, &id, &["pr_ci: \"CI\" / \"lint\" finished on 6dcd4ce: success"]);
    github.play(json!([{"do": "run", "jobs": {"test": "failure"}, "state": "failure"}]));
    let events = expect(world, &id, &[&result, verdict]);
    assert_eq!(
        events[1]["checks"][1]["log"],
        "gh api repos/acme/app/actions/jobs/60000000002/logs"
    );
    expect(world, &red, &[&format!("ci_failed: {failure}")]);

    github.play(json!([{"do": "check", "app": "late", "state": "success"}]));
    expect(world, &id, &["pr_ci: \"late\" finished on 6dcd4ce: success"]);
    github.play(
        json!([{"do": "rerun"}, {"do": "run", "jobs": {"test": "failure"}, "state": "failure"}]),
    );
    expect(world, &id, &[&result, "ci_verdict: CI failed on 6dcd4ce (1 failed, 2 passed)"]);
    github.play(json!([{"do": "push", "commit": "B"}, {"do": "run", "name": "next", "state": "action_required"}]));
    expect(
        world,
        &id,
        &[
            "pr_commit: the head moved to ae4f281",
            "pr_ci: \"CI\" finished on ae4f281: action_required",
            "ci_verdict: CI on ae4f281 awaits approval or another action (1 awaiting action)",
        ],
    );
    github.play(json!([{"do": "run", "workflow": "Broken", "state": "startup_failure"}]));
    let verdict = "ci_verdict: CI failed on ae4f281 (1 failed, 1 awaiting action)";
    expect(world, &id, &["pr_ci: \"Broken\" finished on ae4f281: startup_failure", verdict]);
}

fn finished_ci_is_in_the_receipt_and_is_no_event(world: &mut World, github: &Account) {
    let jobs = json!({"a": "success", "b": "success", "c": "failure"});
    github.play(json!([{"do": "run", "jobs": jobs, "state": "failure"}]));
    let receipt = contains("CI had already finished on 6dcd4ce: 1 failure, 2 success. No event");
    let id = world.run(&["watch", "create", "pr", "1", "--once"]).success().stderr(receipt).line();
    github.play(json!([{"do": "comment"}]));
    expect(world, &id, &["pr_comment: alice commented"]);

    let only_ci = world.create(&["pr", "1", "--once", "--events", "ci_verdict"]);
    world.run(&["watch", "wait", &only_ci]).code(1);
}

fn once_waits_for_the_verdict(world: &mut World, github: &Account) {
    github.play(json!([{"do": "run", "jobs": {"lint": "queued", "test": "queued"}}]));
    let [id, first_red] =
        ["pr_ci", "ci_failed"].map(|kind| world.create(&["pr", "1", "--once", "--events", kind]));
    github.play(json!([{"do": "job", "name": "lint", "state": "failure"}]));
    expect(world, &first_red, &["ci_verdict: CI failed on 6dcd4ce (1 failed, 1 queued)"]);
    await_status(world, &id, "1 failed, 1 queued");
    github.play(json!([{"do": "run", "jobs": {"test": "success"}, "state": "failure"}]));
    expect(world, &id, &["ci_verdict: CI failed on 6dcd4ce (1 failed, 1 passed)"]);
    assert_eq!(world.state_of(&id), "gone");
}

fn a_flood_hides_no_red_check(world: &mut World, github: &Account) {
    github.play(json!([{"do": "run", "jobs": {"slow": "queued"}}]));
    let id = world.create(&["pr", "1", "--note", "answer reviews"]);
    github.play(json!([{"do": "comment", "count": 25}, {"do": "job", "state": "failure"}]));
    let text = world.run(&["watch", "wait", &id]).code(6).out();
    let count = |part| text.matches(part).count();
    assert_eq!(
        [count("- pr_comment"), count("- pr_ci"), count("  log: gh api"), count("note: ")],
        [10, 1, 1, 1]
    );
    assert!(text.contains("- 15 more events"), "{text}");
}

fn faults_end_nothing_and_lose_nothing(world: &mut World, github: &Account) {
    let id = world.create(&["pr", "1", "--events", "pr_comment"]);
    github.play(json!([{"do": "fail", "count": 1000}, {"do": "comment"}]));
    await_status(world, &id, "502 Bad Gateway");
    github.play(json!([{"do": "heal"}]));
    expect(world, &id, &["pr_comment: alice commented"]);

    github.play(json!([{"do": "secondary_limit", "seconds": 629, "status": 429}]));
    await_status(world, &id, "rate limit");
    let asked = github.requests().len();
    world.run(&["watch", "create", "pr", "1"]).code(3).stderr(contains("try again in 10m"));
    assert_eq!((github.requests().len(), world.state_of(&id)), (asked, "failing".to_owned()));
}
