//! What watches share, and what they spend.

use predicates::str::contains;
use serde_json::{Value, json};

use super::{await_status, expect};
use crate::harness::github::Account;
use crate::harness::{World, eventually};

live!(
    twenty_five_targets_share_a_query_and_a_deleted_one_fails_alone,
    live_ci_is_probed_for_free_until_something_ends,
    a_pull_request_is_probed_for_free_until_somebody_writes,
    no_pull_request_is_probed_once_there_are_more_than_eight,
    a_query_that_is_too_heavy_is_split,
    a_small_limit_stretches_the_interval,
    a_burst_of_new_waiters_shares_queries,
    a_list_too_long_to_read_gives_no_verdict,
    doctor_shows_the_quota_and_whether_the_repository_is_seen,
);

fn is_query(request: &&Value) -> bool {
    request["path"] == "/graphql"
}

fn twenty_five_targets_share_a_query_and_a_deleted_one_fails_alone(
    world: &mut World,
    github: &Account,
) {
    world.set("THATCH_WATCH_POLL_SECONDS", "2");
    github.play(vec![json!({"do": "pr"}); 23].into());
    github.play(
        json!([{"do": "repo", "name": "acme/doomed"}, {"do": "pr"}, {"do": "latency", "ms": 5}]),
    );
    let watch = |pull: &str| world.create(&["pr", pull, "--events", "pr_comment,pr_status"]);
    let doomed = watch("acme/doomed#1");
    let ids: Vec<_> = (1..=24).chain([24; 10]).map(|number| watch(&number.to_string())).collect();

    let before = github.log()["graphql_spent"].as_u64().unwrap();
    let began = std::time::Instant::now();
    github.play(json!([{"do": "delete_repo"}]));
    github.play((1..=24).map(|pr| json!({"do": "edit", "pr": pr, "draft": true})).collect());
    ids.iter().for_each(|id| drop(expect(world, id, &["pr_status: it became a draft"])));
    world.run(&["watch", "wait", &doomed]).code(5).stdout(contains("acme/doomed#1 is not found"));

    let (log, rounds) = (github.log(), began.elapsed().as_secs() / 2 + 2);
    assert!(log["graphql_spent"].as_u64().unwrap() - before <= rounds, "{log}");
    assert_eq!(
        (&log["peak_concurrency"], world.state_of(&ids[0])),
        (&json!(1), "active".to_owned())
    );
}

fn live_ci_is_probed_for_free_until_something_ends(world: &mut World, github: &Account) {
    world.set("THATCH_WATCH_POLL_SECONDS", "");
    github.play(json!([
        {"do": "run", "jobs": {"test": "in_progress"}},
        {"do": "check", "app": "scanner"},
        {"do": "status"},
    ]));
    let id = world.create(&["ci", "--pr", "1"]);
    let free = |path: &str| {
        let is_it = |request: &&Value| {
            request["status"] == 304 && request["path"].as_str().unwrap().contains(path)
        };
        github.requests().iter().filter(is_it).count()
    };
    eventually("each list is probed", || {
        ["/runs?", "/check-runs?", "/status?"].map(free).iter().all(|&n| n >= 2)
    });
    assert!(github.requests().iter().filter(is_query).count() < free("/runs?") + 1);

    for (step, status) in [
        (json!({"do": "status", "state": "success"}), "2 running"),
        (json!({"do": "check", "app": "scanner", "state": "success"}), "1 running"),
        (json!({"do": "run", "jobs": {"test": "failure"}, "state": "failure"}), "CI failed"),
    ] {
        github.play(json!([step]));
        await_status(world, &id, status);
    }
    let paid_probes = github
        .requests()
        .into_iter()
        .filter(|request| request["status"] == 200 && request["conditional"] == true);
    assert!(paid_probes.count() >= 2, "the ends were found by heartbeats alone");
}

/// How many probes of a pull request were answered with `status`.
fn pull_probes(github: &Account, status: u16) -> usize {
    let is_it = |request: &&Value| {
        request["status"] == status && request["path"].as_str().unwrap().contains("/pulls/")
    };
    github.requests().iter().filter(is_it).count()
}

fn a_pull_request_is_probed_for_free_until_somebody_writes(world: &mut World, github: &Account) {
    world.set("THATCH_WATCH_POLL_SECONDS", "");
    let id = world.create(&["pr", "1", "--events", "pr_comment,pr_review"]);
    eventually("it is probed", || pull_probes(github, 304) >= 2);
    for (step, event) in [
        (json!({"do": "comment"}), "pr_comment: alice commented"),
        (json!({"do": "review", "state": "approved"}), "pr_review: alice approved"),
    ] {
        github.play(json!([step]));
        expect(world, &id, &[event]);
    }
    assert!(pull_probes(github, 200) >= 2, "both were found by heartbeats alone");

    // A star changes GitHub's answer, and is no reason for a query. A heartbeat may fall in between.
    let queries = || github.requests().iter().filter(is_query).count();
    let free = pull_probes(github, 304);
    eventually("the last event is read for good", || pull_probes(github, 304) >= free + 2);
    let before = queries();
    for _ in 0..3 {
        let paid = pull_probes(github, 200);
        github.play(json!([{"do": "star"}]));
        eventually("the star is seen", || pull_probes(github, 200) > paid);
    }
    assert!(queries() <= before + 1);
}

fn no_pull_request_is_probed_once_there_are_more_than_eight(world: &mut World, github: &Account) {
    world.set("THATCH_WATCH_POLL_SECONDS", "");
    github.play(vec![json!({"do": "pr"}); 8].into());
    let watch = |pull: u32| world.create(&["pr", &pull.to_string(), "--state", "approved"]);
    let ids: Vec<_> = (1..=9).map(watch).collect();
    // One for each may be under way.
    let most = pull_probes(github, 200) + pull_probes(github, 304) + 8;
    github.play(json!([{"do": "review", "pr": 9, "state": "approved"}]));
    expect(world, &ids[8], &["pr_review: it is approved"]);
    assert!(pull_probes(github, 200) + pull_probes(github, 304) <= most);
}

fn a_query_that_is_too_heavy_is_split(world: &mut World, github: &Account) {
    world.set("THATCH_WATCH_POLL_SECONDS", "1");
    github.play(vec![json!({"do": "pr"}); 5].into());
    let watch = |pull: u32| world.create(&["pr", &pull.to_string(), "--events", "pr_status"]);
    let ids: Vec<_> = (1..=6).map(watch).collect();
    github.play(json!([{"do": "too_heavy", "above": 2}]));
    github.play((1..=6).map(|pr| json!({"do": "edit", "pr": pr, "draft": true})).collect());
    ids.iter().for_each(|id| drop(expect(world, id, &["pr_status: it became a draft"])));
}

fn a_small_limit_stretches_the_interval(world: &mut World, github: &Account) {
    github.play(json!([{"do": "primary_limit", "limit": 80, "remaining": 80, "seconds": 3600}]));
    let id = world.create(&["pr", "1", "--events", "pr_status"]);
    let spent = || github.log()["graphql_spent"].as_u64().unwrap();
    eventually("the allowance is nearly spent", || spent() >= 17);
    world.run(&["watch", "wait", &id, "--timeout", "2s"]).code(124);
    assert!(spent() <= 20, "{}", spent());
}

fn a_burst_of_new_waiters_shares_queries(world: &mut World, github: &Account) {
    world.set("THATCH_WATCH_POLL_SECONDS", "");
    github.play(vec![json!({"do": "pr"}); 19].into());
    let began = std::time::Instant::now();
    let wait = |pull: u32| world.spawn(&["until", "ci", "--pr", &pull.to_string()]);
    let _waiters: Vec<_> = (1..=20).map(wait).collect();
    world.await_status("waiters", 20);
    let queries = github.requests().iter().filter(is_query).count();
    assert!(queries as u128 <= 1 + began.elapsed().as_millis() / 250, "{queries}");
}

fn doctor_shows_the_quota_and_whether_the_repository_is_seen(world: &mut World, _: &Account) {
    world.run(&["doctor"]).success().stdout(contains("can see acme/app; 4999 of 5000 points"));
    world.set("GH_REPO", "acme/hidden");
    world.run(&["doctor"]).code(1).stdout(contains("the token can see the repository"));
    world.set("GH_REPO", "");
    world.run(&["doctor"]).success().stdout(contains("the token works on github.com"));
}

fn a_list_too_long_to_read_gives_no_verdict(world: &mut World, github: &Account) {
    github.play(json!([
        {"do": "fine_grained"},
        {"do": "run", "state": "success"},
        {"do": "job", "count": 1001, "state": "success"},
    ]));
    let until = world.run(&["until", "ci", "--pr", "1", "--settle", "0"]);
    until.code(3).stderr(contains("1,000 items or more"));
}
