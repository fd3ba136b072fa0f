//! What `oc clean` keeps of a member's work, and what `--discard` saves of it.

use predicates::prelude::*;
use predicates::str::contains;

use super::members::{LIST_FILES, commit_files, restore, settled, shell, start};
use super::{WRITE, only_report, open};
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, World};

scenarios!(
    ignored_files_stay_until_a_discard_that_has_listed_them,
    discarded_work_comes_back_by_the_printed_command,
    the_commits_of_a_worktree_that_is_gone_are_saved,
    what_runs_or_cannot_be_saved_is_not_discarded,
);

const DISCARD: [&str; 5] = ["oc", "clean", "--discard", "fan_1", "--force"];

fn ignored_files_stay_until_a_discard_that_has_listed_them(world: &mut World, _: &OpenCode) {
    let results = "mkdir out; echo 42 > out/result; echo secret > inner/run.log";
    let [member, idle] = settled(world, &format!("@only one say nothing\n@run {results}"));
    let cleaned = world.run(&["oc", "clean", "--force"]).success();
    cleaned.stdout(contains("kept: its worktree holds files that git ignores"));
    assert!(!idle.dir.exists());

    member.shell(world, "echo work > made");
    world.run(&DISCARD[..4]).success().stdout(contains(
        "  its work is not merged, and will be saved under a git ref\n  \
         inner/run.log is ignored by git, and will be deleted for good\n  \
         out/ is ignored by git, and will be deleted for good\n",
    ));
    assert_eq!(member.shell(world, "cat out/result; git for-each-ref refs/thatch"), "42\n");

    world.run(&DISCARD).success().stdout(contains("out/ is ignored by git, and was deleted"));
    assert!(!member.dir.exists());
    let saved = shell(world, "git log --all --format= --name-only");
    assert!(
        saved.contains("made") && !saved.contains(".log") && !saved.contains("out/"),
        "{saved}"
    );
}

fn discarded_work_comes_back_by_the_printed_command(world: &mut World, opencode: &OpenCode) {
    let [member, _] = settled(world, &format!("@only one say nothing\n{WRITE}"));
    let other = open(world, "hello");
    only_report(world, &other, 0);
    member.shell(
        world,
        r"git rm -q doomed; git commit -qm 'its commit'; echo only-staged > lines; git add lines
          echo later > lines; chmod +x tool; printf '\0\377' > 'blöb'",
    );
    let work = member.shell(world, LIST_FILES);
    // Saving needs no identity of the user's.
    world.write(world.home().join(".gitconfig"), "[user]\nuseConfigOnly = true");

    let discarded = world.run(&DISCARD).success().stdout(contains("saved: refs/thatch/").count(1));
    assert_eq!(shell(world, "git branch --format='%(refname:short)'"), "main\n");
    assert_eq!((member.dir.exists(), opencode.threads().len()), (false, 1));
    shell(world, "git gc -q --prune=now");
    restore(world, &discarded.out());
    assert_eq!(member.shell(world, LIST_FILES), work);
    let history = member.shell(world, "git log --patch");
    assert!(history.contains("its commit") && history.contains("+only-staged"), "{history}");
    world.run(&DISCARD).code(3).stderr(contains("there is no fan-out fan_1"));
}

fn the_commits_of_a_worktree_that_is_gone_are_saved(world: &mut World, _: &OpenCode) {
    let [member, _] = settled(world, WRITE);
    member.shell(world, "git add .; git commit -qm work; rm -r \"$PWD\"");
    let discarded = world.run(&[&DISCARD[..], &["--json"]].concat()).success().json();
    for thread in discarded["threads"].as_array().unwrap() {
        shell(world, thread["saved"]["restore"].as_str().unwrap());
    }
    assert_eq!(member.shell(world, "cat new.txt"), "made");
}

fn what_runs_or_cannot_be_saved_is_not_discarded(world: &mut World, opencode: &OpenCode) {
    commit_files(world);
    let [nested, locked] = start(world, &["@hold"]);
    opencode.await_holds(2);
    world.run(&DISCARD).code(3).stdout(contains("kept: it is running").count(2));
    opencode.release();
    world.run(&["oc", "wait", "fan_1"]).success();

    nested.shell(world, "git init -q lib; git -C lib commit -q --allow-empty -m lib");
    locked.shell(world, "echo work > made; git worktree lock .");
    let kept = world.run(&DISCARD).code(3).stderr(contains("0 threads deleted, 2 kept"));
    kept.stdout(contains("another repository").and(contains("locked")));
    assert!(nested.dir.join("lib").exists() && locked.dir.join("made").exists());
}
