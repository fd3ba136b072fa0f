//! Finding what is meant from a checkout, and refusing what is not there.

use predicates::str::contains;
use serde_json::json;

use crate::harness::github::Account;
use crate::harness::{Printed, World};

live!(
    bare_ci_judges_the_local_head_under_its_pull_requests_rules,
    the_current_branch_finds_its_own_pull_request_among_forks,
    a_detached_or_renamed_head_finds_the_pull_request_that_it_heads,
    a_commit_finds_no_pull_request_that_is_not_its_own,
    in_a_jj_workspace_the_pushed_working_copy_is_meant,
    what_is_not_there_is_refused_with_the_fix,
);

fn bare_ci_judges_the_local_head_under_its_pull_requests_rules(
    world: &mut World,
    github: &Account,
) {
    world.set("GH_REPO", "");
    let head = world.check_out("fix", &[("origin", "git@github.com:acme/app.git")]);
    let until = ["until", "ci", "--settle", "0"];
    world.run(&until).code(3).stderr(contains("push it first"));

    github.play(json!([
        {"do": "push", "branch": "fix", "commit": head},
        {"do": "check", "commit": head, "state": "success"},
        {"do": "protect", "checks": ["e2e"]},
    ]));
    world.run(&until).success().stdout(format!("{head}\n"));
    github.play(json!([{"do": "pr", "branch": "fix"}]));
    let wanting = "after 0s waiting for acme/app#2 (";
    world
        .run(&[&until[..], &["--timeout", "0"]].concat())
        .code(124)
        .stderr(contains(wanting))
        .stderr(contains("no result for \"e2e\""));
}

fn the_current_branch_finds_its_own_pull_request_among_forks(world: &mut World, github: &Account) {
    world.set("GH_REPO", "");
    github.play(json!([
        {"do": "pr", "branch": "fix", "fork": "me"},
        {"do": "pr", "branch": "fix", "fork": "me"},
        {"do": "close"},
        {"do": "pr", "branch": "fix", "fork": "stranger"},
        {"do": "repo", "name": "me/app", "parent": "acme/app"},
    ]));
    world.check_out("fix", &[("origin", "https://github.com/me/app")]);
    let finds = |number: u32, args: &[&str]| {
        let create = world.run(&[&["watch", "create", "pr"], args].concat());
        create.success().stderr(contains(format!("Watching acme/app#{number} ")));
    };
    finds(2, &[]);
    world.shell("git remote add upstream https://github.com/acme/app").success();
    finds(2, &[]);
    world.shell("git config branch.fix.merge refs/pull/4/head").success();
    finds(4, &[]);
    finds(1, &["https://github.com/ACME/App/pull/1/files#diff-0"]);
}

#[track_caller]
fn assert_finds(world: &World, number: u32) {
    let watching = format!("Watching acme/app#{number} ");
    world.run(&["watch", "create", "pr"]).success().stderr(contains(watching));
}

fn commit(world: &World) -> String {
    world.shell("git commit -q --allow-empty -m next && git rev-parse HEAD").success().line()
}

fn a_detached_or_renamed_head_finds_the_pull_request_that_it_heads(
    world: &mut World,
    github: &Account,
) {
    world.set("GH_REPO", "");
    let head = world.check_out("fix", &[("origin", "git@github.com:acme/app.git")]);
    github.play(json!([
        {"do": "pr", "branch": "fix"},
        {"do": "merge"},
        {"do": "pr", "branch": "renamed", "commit": head},
    ]));
    world.shell("git update-ref refs/remotes/origin/renamed HEAD").success();
    assert_finds(world, 3);
    world.shell("git checkout -q --detach").success();
    assert_finds(world, 3);
    github.play(json!([{"do": "merge"}]));
    world.run(&["until", "pr"]).success().stderr(contains("acme/app#3"));

    // As after `gh pr checkout --detach`.
    github.play(json!([{"do": "pr", "fork": "guest", "commit": commit(world)}]));
    assert_finds(world, 4);

    let head = commit(world);
    github.play(json!([
        {"do": "pr", "fork": "me", "commit": head},
        {"do": "pr", "fork": "stranger", "commit": head},
        {"do": "repo", "name": "me/app", "parent": "acme/app"},
    ]));
    world.shell("git remote set-url origin git@github.com:me/app").success();
    assert_finds(world, 5);
}

fn a_commit_finds_no_pull_request_that_is_not_its_own(world: &mut World, github: &Account) {
    let merge = world.check_out("main", &[("origin", "git@github.com:acme/app.git")]);
    let finds_none = |steps| {
        github.play(steps);
        world.run(&["until", "pr"]).code(3).stderr(contains("acme/app has no pull request for"));
    };
    finds_none(json!([{"do": "merge", "commit": merge}]));
    finds_none(json!([{"do": "pr", "branch": "copy-of-main", "commit": merge}]));
    world.shell("git checkout -q --detach").success();
    finds_none(json!([{"do": "push", "branch": "copy-of-main"}, {"do": "push", "branch": "main"}]));

    let release = commit(world);
    world.shell("git update-ref refs/remotes/origin/release HEAD").success();
    finds_none(json!([{"do": "pr", "fork": "stranger", "commit": release}]));
}

fn in_a_jj_workspace_the_pushed_working_copy_is_meant(world: &mut World, github: &Account) {
    let parent = world.check_out("main", &[("origin", "git@github.com:acme/app.git")]);
    let pushed = commit(world);
    world.shell("git checkout -q --detach HEAD~").success();
    world.write(".jj/repo", "");
    github.play(json!([
        {"do": "push", "branch": "main", "commit": parent},
        {"do": "check", "commit": parent, "state": "success"},
        {"do": "pr", "branch": "fix", "commit": pushed},
        {"do": "check", "commit": pushed, "state": "failure"},
    ]));
    let jj = format!(
        "case $* in
            *'-r @ -T commit_id --ignore-working-copy'*) echo {pushed};;
            *--ignore-working-copy*) echo '{pushed} : described : {parent} : fix ~';;
        esac"
    );
    world.script(world.bin().join("jj"), &jj);
    world.run(&["until", "ci"]).code(1).stdout(format!("{pushed}\n"));
    world.run(&["until", "ci", "--commit", "@"]).code(1).stdout(format!("{pushed}\n"));
    assert_finds(world, 2);
}

fn what_is_not_there_is_refused_with_the_fix(world: &mut World, _: &Account) {
    world.check_out("fix", &[]);
    for (args, cause, fix) in [
        ("pr 9", "acme/app#9 is not found", "check the number"),
        ("pr 1 -R acme/nope", "acme/nope#1 is not found", "the token can see the repository"),
        ("pr", "no pull request for branch \"fix\"", "gh pr create"),
        ("branch nope", "acme/app has no branch \"nope\"", "push it first"),
        ("ci --tag v9", "acme/app has no tag \"v9\"", "push the tag first"),
        ("ci --commit fffffff", "acme/app has no commit \"fffffff\"", "push it first"),
    ] {
        let args: Vec<_> = ["watch", "create"].into_iter().chain(args.split(' ')).collect();
        world.run(&args).code(3).stdout("").stderr(contains(cause)).stderr(contains(fix));
    }
    world.run(&["watch", "list"]).success().stdout("");
}
