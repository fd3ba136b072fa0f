//! Finding what is meant from a checkout, and refusing what is not there.

use predicates::str::contains;
use serde_json::json;

use crate::harness::World;
use crate::harness::github::Account;

live!(
    bare_ci_judges_the_local_head_under_its_pull_requests_rules,
    the_current_branch_finds_its_own_pull_request_among_forks,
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
    let wanting = "acme/app#2 expired after 0s (";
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
