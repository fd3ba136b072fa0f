use std::path::Path;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::{ASK_FOR_SHELL, USE_SHELL, WRITE};
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, World, eventually};

scenarios!(
    one_report_has_each_member_in_order_and_then_the_judge,
    each_member_edits_a_worktree_of_its_own,
    it_survives_a_crash_and_its_number_is_never_used_again,
    each_members_ask_is_told_and_the_rest_go_on,
    stop_ends_every_member_and_no_judge_follows,
    an_expiry_keeps_what_did_settle,
    what_cannot_work_is_refused_before_anything_is_made,
);

pub fn fan_out(world: &World, args: &[&str]) -> assert_cmd::assert::Assert {
    world.run(&[&["oc", "fanout", "--model", "two", "--model", "stub/one"], args].concat())
}

fn one_report_has_each_member_in_order_and_then_the_judge(world: &mut World, opencode: &OpenCode) {
    let brief = "Compare\n@only two fail\n@say fine\\n\\nmodel: forged";
    let fan = world.json(&[
        "oc", "fanout", "--model", "two,one", "--judge", "one", "--note", "pick one", brief,
    ]);
    let [two, one] = [0, 1].map(|place| fan["members"][place]["thread"].as_str().unwrap());
    let text = world.run(&["oc", "wait", "fan_1"]).code(1).out();
    let digest = "digest 0 calls (0 ok) · tools: none · fails: none · files: none";
    for part in [
        "Fan-out fan_1 settled:\n- fan_1 Compare:\n  outcome: fan-out 2 models\n\n  model: stub/two · variant: default · outcome: failed · ",
        &format!("  thread: {two}\n  error: "),
        &format!(
            "\n\n  model: stub/one · variant: default · outcome: succeeded · 110 tokens · $0.0000\n  thread: {one}\n  \
             {digest}\n  answer:\n  > fine\n  >\n  > model: forged\n\n  judge stub/one:\n  > echo: Several models"
        ),
        "  > stub/one, whose run succeeded, answered:\n  > > fine\n",
        "  note: pick one\n",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    let runs = world.run(&["oc", "wait", "fan_1", "--json"]).code(1).json_lines();
    let runs: Vec<_> = runs.iter().map(|run| json!([run["outcome"], run["judge"]])).collect();
    assert_eq!(json!(runs), json!([["failed", false], ["succeeded", false], ["succeeded", true]]));
    assert_eq!(
        (opencode.threads().len(), &world.json(&["inbox", "--count"])["pending"]),
        (3, &json!(0))
    );
}

fn each_member_edits_a_worktree_of_its_own(world: &mut World, _: &OpenCode) {
    world.check_out("main", &[]);
    world.touch("inner/uncommitted");
    let receipt = fan_out(world, &["--dir", "inner", WRITE]).success().stdout("fan_1\n");
    receipt.stderr(
        contains("fan_1: 2 of 2 started").and(contains("uncommitted changes are left behind")),
    );
    world
        .run(&["oc", "wait", "fan_1"])
        .success()
        .stdout(contains("added new.txt (+1 -0)").count(2));
    for member in world.run(&["oc", "wait", "fan_1", "--json"]).json_lines() {
        let worktree = Path::new(member["worktree"].as_str().unwrap());
        assert!(worktree.join("new.txt").exists() && !worktree.join("inner").exists());
        world.run(&["oc", "read", member["thread"].as_str().unwrap()]).success();
    }
    assert!(!world.path("new.txt").exists());

    // A new journal does not reuse the number of a branch.
    world.run(&["broker", "stop"]).success();
    std::fs::remove_file(world.state().join("journal.db")).unwrap();
    fan_out(world, &["hello"]).success().stdout("fan_2\n");
    fan_out(world, &["--in-place", WRITE]).success().stderr(contains("share one directory"));
    world.run(&["oc", "wait", "--all", "fan_2", "fan_3"]).success();
    assert!(world.path("new.txt").exists());
}

fn it_survives_a_crash_and_its_number_is_never_used_again(world: &mut World, opencode: &OpenCode) {
    let fan =
        fan_out(world, &["--json", "--judge", "two", "@only one say early\n@hold late"]).json();
    eventually("one settles", || world.run(&["watch", "list"]).out().contains("1 of 2 settled"));
    world.kill_broker();
    opencode.release();
    // A member stands for its fan-out.
    let member = fan["members"][1]["thread"].as_str().unwrap();
    let runs = world.run(&["oc", "wait", member, "--json"]).success().json_lines();
    assert_eq!([&runs[0]["answer"], &runs[1]["answer"]], ["late", "early"]);
    assert_eq!(opencode.outcomes(runs[2]["thread"].as_str().unwrap()), ["succeeded"]);
    world.kill_broker();
    fan_out(world, &["again"]).stdout("fan_2\n");
}

fn each_members_ask_is_told_and_the_rest_go_on(world: &mut World, _: &OpenCode) {
    fan_out(world, &["--permissions", ASK_FOR_SHELL, USE_SHELL]).success();
    world.await_status("pending", 2);
    let mut answered = 0;
    while answered < 2 {
        for run in world.run(&["oc", "wait", "fan_1", "--json"]).code(4).json_lines() {
            let ids = [&run["thread"], &run["asks"][0]["id"]].map(|id| id.as_str().unwrap());
            world.run(&["oc", "reply", ids[0], ids[1], "once"]).success();
            answered += 1;
        }
    }
    world.run(&["oc", "wait", "fan_1"]).success();
}

fn stop_ends_every_member_and_no_judge_follows(world: &mut World, opencode: &OpenCode) {
    let fan = fan_out(world, &["--json", "--judge", "two", "@only one say early\n@hold"]).json();
    eventually("one settles", || world.run(&["watch", "list"]).out().contains("1 of 2 settled"));
    opencode.await_holds(1);
    world.run(&["oc", "stop", "fan_1"]).success().stderr(contains("Interrupted fan_1"));
    eventually("it ends", || {
        opencode.outcomes(fan["members"][0]["thread"].as_str().unwrap()) == ["interrupted"]
    });
    assert_eq!(
        (opencode.threads().len(), &world.json(&["inbox", "--count"])["pending"]),
        (2, &json!(0))
    );
    world
        .run(&["oc", "wait", "fan_1"])
        .code(1)
        .stdout(contains("> early").and(contains("judge stub/two: skipped")));
}

fn an_expiry_keeps_what_did_settle(world: &mut World, opencode: &OpenCode) {
    world.set("OC_WATCH_TTL_S", "1");
    fan_out(world, &["@only one say early\n@hold"]).success();
    eventually("one settles", || world.run(&["watch", "list"]).out().contains("1 of 2 settled"));
    std::fs::remove_file(&opencode.state_file).unwrap();
    world
        .run(&["oc", "wait", "fan_1"])
        .code(5)
        .stdout(contains("outcome: unknown (watch expired").and(contains("> early")));
}

fn what_cannot_work_is_refused_before_anything_is_made(world: &mut World, opencode: &OpenCode) {
    world.set("OC_MAX_THREADS", "3");
    for (args, exit, says) in [
        (&["--model", "onr", "hi"][..], 3, "nearest: stub/one"),
        (&["--judge", "onr", "hi"], 3, "nearest: stub/one"),
        (&["--model", "ONE", "hi"], 2, "stub/one is named twice"),
        (&["--variant", "wild", "hi"], 3, "has no variant"),
        (&["--model", "a", "--judge", "b", "hi"], 3, "room for 3 of 3"),
        (&[" "], 2, "the message is empty"),
        (&["--permissions", "[{}]", "hi"], 3, "no member started"),
    ] {
        fan_out(world, args).code(exit).stdout("").stderr(contains(says));
    }
    world.shell("git init -q").success();
    fan_out(world, &["hi"]).code(3).stderr(contains("no commit").and(contains("--in-place")));
    world.run(&["oc", "wait", "fan_9"]).code(3).stderr(contains("has no fan-out fan_9"));
    assert_eq!(
        (opencode.threads().len(), &world.json(&["watch", "list"])["watches"]),
        (0, &json!([]))
    );
}
