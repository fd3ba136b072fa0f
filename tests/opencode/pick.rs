//! Applying a member's work to the caller's checkout.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::json;

use super::members::{LIST_FILES, checkout_state, commit_files, settled, shell, start};
use super::{WRITE, only_report, open};
use crate::harness::opencode::OpenCode;
use crate::harness::{Printed, World};

scenarios!(
    every_kind_of_change_arrives_by_a_pick_or_by_its_patch,
    the_callers_changes_and_commits_since_are_kept,
    a_conflict_changes_nothing,
    an_edit_that_git_was_told_to_overlook_is_kept,
    a_write_that_fails_half_way_is_taken_back,
    a_member_that_still_runs_is_refused,
    what_is_no_members_work_is_refused,
);

fn every_kind_of_change_arrives_by_a_pick_or_by_its_patch(world: &mut World, _: &OpenCode) {
    let work = r"git mv old-name new-name; git -c user.name=m -c user.email=m commit -qm renamed; \
        rm -r doomed inner; echo file > inner; chmod +x tool; printf '\0\1\377' > blob; \
        ln -s lines link; mkdir -p 'süß/a b'; echo ü > 'süß/a b/日本語*'; echo dash > ./-n; \
        printf 'caf\351\r\nno newline' > latin; touch empty";
    let [member, _] = settled(world, &format!("@run {}", work.replace("\\\n", "")));
    let wanted = member.shell(world, LIST_FILES);
    assert!(wanted.contains("./empty"), "{wanted}");

    let patch = format!("thatch oc diff {} > ../patch", member.thread);
    let apply = "git clone -q . ../copy; cd ../copy; git apply ../patch 2>/dev/null";
    assert_eq!(shell(world, &format!("{patch}; {apply}; {LIST_FILES}")), wanted);

    let picked = member.pick(world).success();
    picked.stdout(contains("changes: 11 files").and(contains("renamed old-name to new-name")));
    assert_eq!(shell(world, LIST_FILES), wanted);
    assert_eq!(
        shell(world, "git diff --cached --name-only; git log --format=%s"),
        "files\nfirst\n"
    );
    assert_eq!(member.shell(world, LIST_FILES), wanted);
    member.pick(world).success().stdout("changes: none\n");
}

fn the_callers_changes_and_commits_since_are_kept(world: &mut World, _: &OpenCode) {
    let [member, _] = settled(world, "hello");
    member.shell(world, "edit s/^10$/theirs/ lines; echo more >> old-name; echo new > made");
    shell(
        world,
        "git mv old-name moved; edit s/^1$/committed/ lines; git commit -qam since
         edit s/^5$/staged/ lines; git add lines; edit s/^20$/unstaged/ lines
         echo mine > untracked; echo mine > my.log; rm doomed",
    );
    let index = shell(world, "git ls-files --stage");
    shell(world, &format!("cd inner; thatch oc pick {}", member.thread));
    assert_eq!(
        shell(world, "grep '[a-z]' lines; tail -n1 moved; cat made untracked my.log"),
        "committed\nstaged\ntheirs\nunstaged\nmore\nnew\nmine\nmine\n"
    );
    assert_eq!(shell(world, "git ls-files --stage"), index);
    assert!(!world.path("doomed").exists() && !world.path("old-name").exists());
}

fn a_conflict_changes_nothing(world: &mut World, _: &OpenCode) {
    let [member, _] = settled(world, "hello");
    member.shell(
        world,
        "edit s/^10$/theirs/ lines; rm doomed; mkdir dir; echo new | tee a made dir/file forced.log
         git add -f forced.log",
    );
    for (mine, file) in [
        ("edit s/^10$/mine/ lines", "lines"),
        ("echo mine > doomed", "doomed"),
        ("echo mine > made", "made"),
        ("echo mine > forced.log", "forced.log"),
        ("echo mine > dir", "dir"),
        ("ln -s inner dir", "dir"),
        ("mkdir made; echo mine > made/my.log", "made"),
        ("edit s/^10$/mine/ lines; git commit -qam mine", "lines"),
    ] {
        shell(world, &format!("git reset -q --hard; git clean -qfdx; {mine}"));
        let before = checkout_state(world);
        let refused = member.pick(world).code(4).stdout(format!("conflict: {file}\n"));
        refused.stderr(contains("nothing was changed"));
        assert_eq!(checkout_state(world), before, "{mine}");
    }
    let refused = world.run(&["oc", "pick", &member.thread, "--json"]).code(4).json();
    assert_eq!(refused["conflicts"], json!(["lines"]));

    let advice = member.pick(world).err();
    world.shell(advice.rsplit_once(": ").unwrap().1).code(1);
    assert!(shell(world, "cat lines made").contains("mine\n=======\ntheirs\n"));
}

fn an_edit_that_git_was_told_to_overlook_is_kept(world: &mut World, _: &OpenCode) {
    let [member, _] = settled(world, "hello");
    member.shell(world, "echo theirs > tool; echo new > a");
    for flag in ["assume-unchanged", "skip-worktree"] {
        shell(world, &format!("git update-index --{flag} tool; echo mine > tool"));
        let before = checkout_state(world);
        member.pick(world).failure();
        assert_eq!(checkout_state(world), before, "{flag}");
        shell(world, &format!("git update-index --no-{flag} tool"));
    }
}

fn a_write_that_fails_half_way_is_taken_back(world: &mut World, _: &OpenCode) {
    let [member, _] = settled(world, "hello");
    member.shell(world, "rm doomed; echo theirs >> lines; echo new | tee a z.bad");
    let filter = "echo '*.bad filter=broken' > .git/info/attributes; c='git config filter.broken'
        $c.clean cat; $c.smudge false; $c.required true";
    shell(world, &format!("{filter}; edit 1d lines"));
    let before = checkout_state(world);
    member.pick(world).code(3).stderr(contains("nothing was changed"));
    assert_eq!(checkout_state(world), before);
}

fn a_member_that_still_runs_is_refused(world: &mut World, opencode: &OpenCode) {
    commit_files(world);
    let [member, _] = start(world, &[&WRITE.replace("@say", "@hold")]);
    opencode.await_holds(2);
    member.pick(world).code(3).stderr(contains("is still running"));
    world.run(&["oc", "stop", "fan_1", "--detach"]).success();
    member.pick(world).code(3).stderr(contains("is still running"));
    assert!(!world.path("new.txt").exists());

    world.run(&["oc", "stop", &member.thread]).success();
    crate::harness::eventually("it ends", || !opencode.outcomes(&member.thread).is_empty());
    member.pick(world).success();
    assert!(world.path("new.txt").exists());
}

fn what_is_no_members_work_is_refused(world: &mut World, _: &OpenCode) {
    let [gone, member] = settled(world, WRITE);
    let [shared, _] = start(world, &["--in-place", "hello"]);
    world.run(&["oc", "wait", "fan_2"]).success();
    let plain = open(world, "hello");
    only_report(world, &plain, 0);
    std::fs::remove_dir_all(&gone.dir).unwrap();
    let before = checkout_state(world);

    for command in ["diff", "pick"] {
        for (thread, cause) in [
            (&*plain, "is not a member of a fan-out"),
            (&shared.thread, "has no worktree of its own"),
            (&gone.thread, "\" is gone"),
            ("ses_none", "has no thread ses_none"),
        ] {
            world.run(&["oc", command, thread]).code(3).stdout("").stderr(contains(cause));
        }
    }
    world
        .run(&["oc", "diff", "fan_2"])
        .code(3)
        .stderr(contains("no member of fan_2 has a worktree"));
    world.run(&["oc", "diff", "fan_9"]).code(3).stderr(contains("there is no fan-out fan_9"));
    world.run(&["oc", "pick", "fan_1"]).code(2).stderr(contains("thatch oc diff fan_1"));

    let pick = format!("OC_ROOT=.. thatch oc pick {}", member.thread);
    world.shell(&format!("cd ../home; {pick}")).code(3).stderr(contains("not in a git repository"));
    let elsewhere = world.shell(&format!("git clone -q . ../copy; cd ../copy; {pick}"));
    elsewhere.code(3).stderr(contains("in another repository"));
    member.shell(world, "git init -q lib; git -C lib commit -q --allow-empty -m lib");
    member.pick(world).code(3).stderr(contains("lib, which is a submodule or another repository"));
    assert_eq!(checkout_state(world), before);
}
