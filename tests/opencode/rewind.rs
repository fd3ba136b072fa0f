use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::members::{LIST_FILES, commit_files, restore, shell};
use super::{WRITE, only_report, open};
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, Terminal, World, eventually};

live_scenarios!(
    a_stage_can_be_cleared_or_committed_and_nothing_happens_unasked,
    a_branch_or_a_rewind_that_keeps_files_needs_no_question,
    it_is_refused_while_any_watch_is_armed,
    edits_made_during_and_after_a_run_come_back_by_the_printed_command,
    an_edit_made_during_an_interrupted_run_is_saved_too,
    edits_are_saved_before_a_clear_and_a_later_commit_names_what_was_saved,
    files_that_cannot_be_saved_are_not_rewound,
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

fn edits_made_during_and_after_a_run_come_back_by_the_printed_command(
    world: &mut World,
    _: &OpenCode,
) {
    commit_files(world);
    let work = "echo run > 'né w'; echo run >> file; rm doomed; touch ../../started; \
        until test -f ../../go; do sleep 0.05; done";
    shell(world, "git mv lines tool doomed inner");
    let thread = world.run(&["oc", "open", "--dir", "inner", &format!("@run {work}")]).line();
    eventually("the tool runs", || world.path("../started").exists());
    shell(world, "cd inner; echo during | tee -a lines notes; chmod +x tool; touch ../../go");
    only_report(world, &thread, 0);
    shell(world, "cd inner; echo after | tee -a 'né w' file doomed ../old-name later my.log");
    let (files, index) = (shell(world, LIST_FILES), shell(world, "git ls-files --stage"));

    world.run(&["oc", "rewind", &thread, "--commit"]).code(3);
    assert_eq!(shell(world, "git for-each-ref refs/thatch"), "");
    let rewound = world.run(&["oc", "rewind", &thread, "--commit", "--yes"]).success();
    assert!(!world.path("inner/notes").exists() && !world.path("inner/né w").exists());
    restore(world, &rewound.stdout(contains(format!("saved: refs/thatch/{thread}/1\n"))).out());
    assert_eq!((shell(world, LIST_FILES), shell(world, "git ls-files --stage")), (files, index));
}

fn an_edit_made_during_an_interrupted_run_is_saved_too(world: &mut World, opencode: &OpenCode) {
    commit_files(world);
    let thread = open(world, "@run touch a\n@run touch made ../started; sleep 600");
    eventually("the tool runs", || world.path("../started").exists());
    shell(world, "echo during >> lines");
    world.run(&["oc", "stop", &thread]).success();
    eventually("it ends", || opencode.get("session/active") == json!({}));
    let files = shell(world, LIST_FILES);
    restore(world, &world.run(&["oc", "rewind", &thread, "--commit", "--yes"]).success().out());
    assert_eq!(shell(world, LIST_FILES), files);
}

fn edits_are_saved_before_a_clear_and_a_later_commit_names_what_was_saved(
    world: &mut World,
    _: &OpenCode,
) {
    world.check_out("main", &[]);
    let thread = stage(world);
    let rewind = |flags: &[&str]| {
        world.run(&[&["oc", "rewind", &thread, "--yes"], flags].concat()).success().out()
    };
    rewind(&[]);
    world.write("new.txt", "mine");
    let cleared = rewind(&["--clear"]);
    assert_eq!(shell(world, "cat new.txt"), "made");
    restore(world, &cleared);
    rewind(&[]);
    let committed = rewind(&["--commit"]);
    assert!(!world.path("new.txt").exists());
    restore(world, &committed);
    assert_eq!(shell(world, "cat new.txt"), "mine");
}

fn files_that_cannot_be_saved_are_not_rewound(world: &mut World, opencode: &OpenCode) {
    world.check_out("main", &[]);
    let thread = stage(world);
    let rewind = || world.run(&["oc", "rewind", &thread, "--commit", "--yes"]).code(3);
    world.write(".gitignore", "new.txt");
    rewind().stderr(contains("new.txt, which cannot be saved because git ignores it"));
    assert_eq!(shell(world, "cat new.txt; rm .gitignore; git for-each-ref refs/thatch"), "made");

    let prompt = opencode.get(&format!("session/{thread}/message?type=user"))[0]["id"].take();
    opencode.post(&format!("session/{thread}/revert/stage"), json!({"messageID": prompt}));
    rewind().stderr(contains("whose files thatch has not saved"));
}
