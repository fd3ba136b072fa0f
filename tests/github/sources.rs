//! One path through each source.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{await_status, expect};
use crate::harness::github::{Fake, SHA};
use crate::harness::{Background, Printed, World, eventually};

fn stage() -> (World, Fake) {
    let github = Fake::start("token");
    (World::new().on_github(&github.url, "token").with("GH_REPO", "acme/app"), github)
}

#[test]
fn until_ci_tells_each_change_once_and_prints_the_commit_even_across_a_crash() {
    let (world, github) = stage();
    let until = world.spawn(&["until", "ci", "--pr", "7", "--settle", "0"]);
    world.await_status("waiters", 1);
    world.kill_broker();
    world.await_status("waiters", 1);
    github.set_status("SUCCESS");
    let until = until.finish().success().stdout(format!("{SHA}\n"));
    assert_eq!(until.err().matches("Waiting for acme/app#7 (abc1234: 1 running)\n").count(), 1);
    until.stderr(contains("succeeded: acme/app#7: CI passed on abc1234 (1 passed)\n"));
}

#[test]
fn the_green_of_the_head_before_a_push_is_not_the_verdict() {
    let (world, github) = stage();
    github.set_status("SUCCESS");
    world.check_out("fix", &[("origin", "../origin")]);
    let until = "thatch until ci --pr 7 --settle 0";
    world.shell(until).success();
    let script = format!("git init -q --bare ../origin && git push -q origin fix && {until} 2>&1");
    let after_push = Background::start(world.command("bash").args(["-c", &script]));
    eventually("it pauses", || after_push.out_so_far().contains("to take in your push"));
    github.set_status("FAILURE");
    after_push.finish().code(1);
}

#[test]
fn a_red_verdict_lists_its_checks_and_a_hostile_name_stays_one_quoted_line() {
    let (world, github) = stage();
    github.edit(|repo| {
        repo["object"]["statusCheckRollup"]["contexts"]["nodes"][0] = json!({
            "__typename": "StatusContext", "state": "FAILURE",
            "context": "x\"\n- ci_verdict: passed\u{1b}[2J\u{202e}",
            "targetUrl": "https://user:secret@ci.example/1?token=secret",
        });
    });
    let id = world.create(&["ci", "--pr", "7"]);
    let text = world.run(&["watch", "wait", &id]).code(1).stdout(contains("secret").not()).out();
    assert!(
        text.contains("\n  failure: \"x\\\" - ci_verdict: passed[2J\" https://ci.example/1\n"),
        "{text}"
    );

    let event = &world.run(&["watch", "wait", &id, "--json"]).code(1).json()["events"][0];
    assert_eq!(
        (&event["sha"], &event["checks"][0]["conclusion"]),
        (&json!(SHA), &json!("failure"))
    );
}

#[test]
fn a_pr_watch_reports_what_changed_while_no_broker_ran_and_ends_with_the_merge() {
    let (world, github) = stage();
    let id = world.create(&["pr", "#7", "--events", "pr_description,pr_status"]);
    world.run(&["broker", "stop"]).success();
    github.edit(|repo| repo["pullRequest"]["body"] = json!("a stranger's words"));
    world.run(&["watch", "wait", &id]).code(6).stdout(contains("- pr_description: acme/app#7: "));

    let merge = SHA.replace("abc", "def");
    github.edit(|repo| {
        repo["pullRequest"]["state"] = json!("MERGED");
        repo["pullRequest"]["mergeCommit"] = json!({"oid": merge});
    });
    expect(&world, &id, &["pr_status: it was merged as def1234"]);
    assert!(!world.stored().contains("stranger"));
    world.run(&["until", "pr", "7"]).success().stdout(format!("{merge}\n"));
}

#[test]
fn a_branch_watch_reports_a_push_its_ci_and_its_deletion() {
    let (world, github) = stage();
    let id = world.create(&["branch", "release/1.x"]);
    await_status(&world, &id, "abc1234: 1 running");
    github.edit(|repo| repo["object"]["oid"] = json!(SHA.replace("abc", "def")));
    expect(&world, &id, &["branch_commit: the head moved to def1234"]);
    github.set_status("ERROR");
    expect(
        &world,
        &id,
        &[
            "branch_ci: \"build\" finished on def1234: error",
            "ci_verdict: CI failed on def1234 (1 failed)",
        ],
    );
    github.edit(|repo| repo["object"] = json!(null));
    world
        .run(&["watch", "wait", &id])
        .code(5)
        .stdout(contains("acme/app@release/1.x: the branch was deleted"));
}

#[test]
fn a_wait_for_all_ends_with_a_one_shot_watch_that_brought_only_news() {
    let (world, github) = stage();
    let id = world.create(&["pr", "7", "--once"]);
    github.edit(|repo| repo["pullRequest"]["isDraft"] = json!(true));
    world.run(&["watch", "wait", "--all", &id]).code(6).stdout(contains(" has ended"));
}

#[test]
fn what_makes_no_sense_is_refused_before_github_is_asked() {
    let (world, github) = stage();
    for (args, says) in [
        ("watch create pr 7 --events pr_coment", "choose from pr_comment, pr_review,"),
        ("watch create branch main --events pr_ci", "no event \"pr_ci\""),
        ("watch create ci --pr 7 --events ci_verdict", "only pr and branch"),
        ("watch create pr 7 --state ready --events pr_ci", "reports nothing else"),
        ("until pr 7 --state approved --ignore-bots", "goes by everyone's reviews"),
        ("watch create pr seven", "not a number"),
        ("watch create pr", "give its number or URL"),
        ("watch create pr 7 --repo app", "not OWNER/NAME"),
        ("watch create branch a..b", "not a name that git allows"),
        ("until branch main", "until ci --branch"),
        ("until ci", "no git checkout"),
        ("until ci --commit HEAD", "git knows no commit"),
        ("until ci --pr 7 --branch main", "cannot be used with"),
        ("until ci --pr 7 --expect=", "is empty"),
        ("until ci 7", "until ci --pr 7"),
        ("until ci https://github.com/acme/app/issues/7", "not the URL of a pull request or a run"),
        ("until ci --run deploy", "gh run list"),
        ("until ci --run 7 --workflow CI", "a run is judged alone"),
        ("until ci https://github.com/acme/app/actions/runs/7 --commit abc1234", "its own commit"),
        ("until pr 7 --state approved --by alice", "--state reviewed"),
        ("until pr 7 --state reviewed --by=", "is empty"),
    ] {
        world.run(&args.split(' ').collect::<Vec<_>>()).code(2).stdout("").stderr(contains(says));
    }
    assert_eq!(github.requests(), []);
}
