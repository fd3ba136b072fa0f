use predicates::prelude::*;
use predicates::str::contains;

use super::{WRITE, only_report, open};
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, Terminal, World};

live_scenarios!(
    a_stage_can_be_cleared_or_committed_and_nothing_happens_unasked,
    a_branch_or_a_rewind_that_keeps_files_needs_no_question,
    it_is_refused_while_any_watch_is_armed,
);

/// A thread with two runs, of which the second wrote a file and then failed.
fn stage(world: &World) -> String {
    let thread = open(world, "@say first");
    only_report(world, &thread, 0);
    world.run(&["oc", "send", &thread, &WRITE.replace("@say wrote", "@fail")]).success();
    only_report(world, &thread, 1);
    thread
}

fn a_stage_can_be_cleared_or_committed_and_nothing_happens_unasked(
    world: &mut World,
    _: &OpenCode,
) {
    world.check_out("main", &[]);
    let thread = stage(world);
    let rewind = |flags: &[&str]| world.run(&[&["oc", "rewind", &thread], flags].concat());
    let is_there = || world.path("new.txt").exists();
    rewind(&["--clear"]).code(3).stderr(contains("no rewind staged"));
    rewind(&[]).code(3).stderr(contains("whoever changed it: new.txt").and(contains("--yes")));
    for (reply, exit) in [("", 3), ("y", 0)] {
        assert!(is_there());
        let mut terminal = Terminal::run(world, &["oc", "rewind", &thread]);
        terminal.answer("[y/N]", reply);
        assert_eq!(terminal.finish().0, exit);
    }
    rewind(&["--keep-files"]).code(3).stderr(contains("staged already"));
    assert!(!is_there());

    rewind(&["--clear", "--yes"]).success();
    assert!(is_there());
    // The clear leaves an idle row that says `succeeded`.
    world.run(&["oc", "wait", &thread]).code(1);
    rewind(&["--commit", "--yes"])
        .success()
        .stdout(contains("files: new.txt\ndigest 1 call").and(contains("committed")));
    assert!(!is_there());
    world.run(&["oc", "read", &thread]).stdout(contains("first").and(contains("@tool").not()));
}

fn a_branch_or_a_rewind_that_keeps_files_needs_no_question(world: &mut World, opencode: &OpenCode) {
    let thread = stage(world);
    let child = world.run(&["oc", "rewind", &thread, "--branch"]).success().line();
    world.run(&["oc", "read", &child]).stdout(contains("first").and(contains("@tool").not()));
    world.run(&["oc", "rewind", &thread, "--keep-files"]).success().stdout(contains("files: kept"));
    world
        .run(&["oc", "rewind", &thread, "--yes"])
        .success()
        .stdout(contains("files: no git history"));
    world.run(&["oc", "rewind", &thread, "--commit"]).code(3).stderr(contains("for good"));
    assert!(world.path("new.txt").exists());

    // A copy inherits thatch's mark, but may be a person's.
    world
        .run(&["oc", "clean", "--force"])
        .success()
        .stdout(contains("rewind staged").and(contains(&child).not()));
    assert_eq!(opencode.threads().len(), 2);
}

fn it_is_refused_while_any_watch_is_armed(world: &mut World, opencode: &OpenCode) {
    let thread = world.run(&["oc", "open", "@hold", "--session", "other"]).line();
    opencode.await_holds(1);
    world.run(&["oc", "rewind", &thread, "--yes"]).code(3).stderr(contains("a watch is armed"));
    world.run(&["oc", "stop", &thread, "--detach", "--session", "other"]).success();
    world.run(&["oc", "rewind", &thread, "--yes"]).code(3).stderr(contains("is running"));
}
