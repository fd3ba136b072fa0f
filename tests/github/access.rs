//! Which repository is asked about, with which token, and where that token may go.

use predicates::prelude::*;
use predicates::str::contains;

use super::expect;
use crate::harness::github::Fake;
use crate::harness::{World, eventually};

const CREATE: [&str; 6] = ["watch", "create", "pr", "7", "--repo", "acme/app"];

fn without_token(github: &Fake) -> World {
    World::new().with("GITHUB_API_URL", &github.url)
}

#[test]
fn a_missing_or_bad_token_is_refused_with_the_fix_and_never_shown() {
    let github = Fake::start("good");
    let fix = "hint: set GH_TOKEN to a valid token, or run gh auth login --hostname github.com";
    let mut world = without_token(&github);
    world
        .run(&CREATE)
        .code(3)
        .stderr(contains("there is no token for github.com").and(contains(fix)));
    for (token, cause) in [("marked-1", "Bad credentials"), ("marked\n2", "does not hold a token")]
    {
        world.set("GH_TOKEN", token);
        world
            .run(&CREATE)
            .code(3)
            .stderr(contains(cause).and(contains(fix)).and(contains("marked").not()));
    }
    assert!(!world.stored().contains("marked"));
    world.run(&["watch", "list"]).success().stdout("");
}

#[test]
fn the_variables_come_before_gh_in_order() {
    let github = Fake::start("");
    let mut world = without_token(&github);
    world.script(
        world.bin().join("gh"),
        "[ \"$*\" = 'auth token --hostname github.com' ] && echo third",
    );
    for (variable, token) in
        [("GH_ENTERPRISE_TOKEN", "third"), ("GITHUB_TOKEN", "second"), ("GH_TOKEN", "first")]
    {
        world.set(variable, format!(" {}\r\n", token.replace("third", "of-another-host")));
        github.accept_only(token);
        world.run(&CREATE).success();
    }
    assert!(github.requests().iter().all(|(_, token, _)| token != "of-another-host"));
}

#[test]
fn a_refusal_is_told_only_if_a_fresh_token_does_not_cure_it() {
    let github = Fake::start("old");
    let world = without_token(&github);
    world.write("login", "old");
    world.script(world.bin().join("gh"), &format!("cat {}", world.path("login").display()));
    let id = world.create(&CREATE[2..]);

    world.write("login", "new");
    github.accept_only("new");
    github.edit(|repo| repo["pullRequest"]["isDraft"] = true.into());
    expect(&world, &id, &["pr_status: it became a draft"]);

    github.accept_only("nobody's");
    world
        .run(&["watch", "wait", &id])
        .code(5)
        .stdout(contains("Bad credentials").and(contains("fix: set")));
    assert_eq!(world.state_of(&id), "failing");
    github.accept_only("new");
    eventually("it sees again", || world.state_of(&id) == "active");
}

#[test]
fn a_gh_that_is_killed_is_no_refusal() {
    let github = Fake::start("old");
    let world = without_token(&github);
    let (login, doom) = (world.path("login"), world.path("doom"));
    let gh = format!("test -e {} && kill -9 $$; cat {}", doom.display(), login.display());
    world.write("login", "old");
    world.script(world.bin().join("gh"), &gh);
    let id = world.create(&CREATE[2..]);

    world.touch("doom");
    world.write("login", "new");
    github.accept_only("new");
    eventually("the watch says why it cannot look", || {
        world.json(&["watch", "show", &id])["status"].to_string().contains("killed by signal 9")
    });
    std::fs::remove_file(doom).unwrap();
    eventually("it sees again", || world.state_of(&id) == "active");
    world.run(&["inbox", "--count"]).stdout("0\n");
}

#[test]
fn a_redirect_to_another_host_is_not_followed() {
    let (github, elsewhere) = (Fake::start("token"), Fake::start("token"));
    let world = World::new().on_github(&github.url, "token");
    let id = world.create(&CREATE[2..]);
    github.redirect_to(&elsewhere.url);
    super::await_status(&world, &id, "it redirects to another host");
    assert_eq!(elsewhere.requests(), []);
}

#[test]
fn the_repository_comes_from_the_best_remote_on_a_github() {
    let github = Fake::start("token");
    let world = World::new().on_github(&github.url, "token");
    // The fake calls every repository acme/app, so only the first look shows what was asked.
    let first_asked = |owner: &str| {
        let before = github.requests().len();
        world.run(&["until", "pr", "7", "--timeout", "0"]).code(124);
        assert_eq!(github.requests()[before].2["owner0"], owner);
    };
    world.check_out("main", &[("upstream", "https://gitlab.com/elsewhere/app.git")]);
    world.run(&["until", "pr", "7"]).code(3).stderr(contains("no git remote on GitHub"));

    world.script(world.bin().join("ssh"), "[ \"$*\" = '-G work' ] && echo hostname ssh.github.com");
    world.shell("git remote add backup git@work:aliased/app.git").success();
    first_asked("aliased");
    world
        .shell("git config url.git@github.com:.insteadOf gh: && git remote add origin gh:me/app")
        .success();
    first_asked("me");
    world.shell("git config remote.backup.gh-resolved base").success();
    first_asked("aliased");
}

#[test]
fn an_enterprise_server_has_its_own_paths_and_token() {
    let github = Fake::start("corp");
    let world = World::new()
        .with("GITHUB_API_URL", format!("{}/api/v3/", github.url))
        .with("GH_ENTERPRISE_TOKEN", "corp");
    world.write(world.home().join(".config/gh/hosts.yml"), "git.corp:\n    user: me\n");
    world.check_out("main", &[("origin", "ssh://git@git.corp:2222/acme/app.git")]);
    world
        .run(&["watch", "create", "pr", "7"])
        .success()
        .stderr(contains("Watching git.corp/acme/app#7"));
    let paths: Vec<_> = github.requests().into_iter().take(2).map(|(path, ..)| path).collect();
    assert_eq!(paths, ["/api/graphql", "/api/v3/repos/acme/app/rules/branches/main"]);
}

#[test]
fn a_host_that_is_only_typed_is_refused_before_any_request() {
    let github = Fake::start("token");
    let mut world =
        World::new().on_github(&github.url, "token").with("GH_ENTERPRISE_TOKEN", "corp");
    for (args, host) in [
        ("until pr https://any.example/acme/app/pull/7", "any.example"),
        ("until pr https://github.com@any.example/acme/app/pull/7", "any.example"),
        ("until pr any.ghe.com/acme/app#7", "any.ghe.com"),
        ("until ci --pr https://any.example/acme/app/pull/7", "any.example"),
        ("until ci --branch main --repo git@any.example:acme/app", "any.example"),
        ("watch create branch --repo any.example/acme/app", "any.example"),
    ] {
        world
            .run(&args.split(' ').collect::<Vec<_>>())
            .code(3)
            .stderr(contains(format!("{host} is not a GitHub that you have set up")))
            .stderr(contains(format!("gh auth login --hostname {host}, or set GH_HOST={host}")));
    }
    world.check_out("main", &[("origin", "https://github.com/acme/app")]);
    world.shell("git config remote.origin.gh-resolved any.example/acme/app").success();
    world.run(&["doctor"]).code(1).stdout(contains("any.example is not a GitHub that you have"));
    assert_eq!(github.requests(), []);

    world.set("GH_HOST", "git.corp");
    world.write(world.home().join(".config/gh/hosts.yml"), "any.example:\n    user: me\n");
    world.create(&["pr", "https://any.example/acme/app/pull/7"]);
}

#[test]
fn an_ssh_alias_is_looked_up_as_it_is_written() {
    let github = Fake::start("token");
    let world = World::new().on_github(&github.url, "token");
    let ssh = "case $2 in GitHub-Work | github.com-work | GH_2 | github.2) echo hostname github.com;; \
               *) echo hostname $2;; esac";
    world.script(world.bin().join("ssh"), ssh);
    world.check_out("main", &[("origin", "git@GitHub-Other:acme/app")]);
    world.run(&["until", "pr", "7"]).code(3).stderr(contains("no git remote on GitHub"));
    for address in [
        "git@GitHub-Work:acme/app",
        "ssh://git@GitHub-Work:22/acme/app.git",
        "git@github.com-work:/acme/app.git",
        "GH_2:acme/app",
        "git@github.2:acme/app",
    ] {
        world.shell(&format!("git remote set-url origin {address}")).success();
        world.run(&["until", "pr", "7", "--timeout", "0"]).code(124);
    }
}

#[test]
fn a_403_is_told_with_its_own_cause_and_fix() {
    let blocked = "a proxy or firewall seems to block GitHub's GraphQL API with 403 Forbidden";
    let (json, page) = (r#"{"message": "Not here"}"#, "<html><title>Not here</title></html>");
    for (header, body, cause, fix) in [
        (("via", "proxy"), json, blocked, "/graphql, or check HTTPS_PROXY"),
        (("via", "proxy"), page, blocked, "/graphql, or check HTTPS_PROXY"),
        (("via", "proxy"), "Not here\n", blocked, "/graphql, or check HTTPS_PROXY"),
        (("x-github-request-id", "1"), json, "GitHub answered 403", "the organization's rules"),
        (("x-github-sso", "required"), json, "GitHub answered 403", "single sign-on"),
        (("x-accepted-github-permissions", "checks=read"), json, "403", "\"checks=read\""),
    ] {
        let github = Fake::start("token");
        github.forbid_queries(&[header], body);
        World::new()
            .on_github(&github.url, "token")
            .run(&CREATE)
            .code(3)
            .stderr(contains(cause).and(contains("\"Not here\"")).and(contains(fix)))
            .stderr(contains("valid token").not());
        assert_eq!(github.requests().len(), 1);
    }
}

#[test]
fn a_watch_outlasts_a_proxy_that_blocks_it_for_a_while() {
    let github = Fake::start("token");
    let world = World::new().on_github(&github.url, "token");
    let id = world.create(&CREATE[2..]);
    github.forbid_queries(&[], r#"{"message": "Not now"}"#);
    super::await_status(&world, &id, "a proxy or firewall");
    github.allow_queries();
    github.edit(|repo| repo["pullRequest"]["isDraft"] = true.into());
    expect(&world, &id, &["pr_status: it became a draft"]);
}

#[test]
fn a_jj_workspace_is_refused_if_jj_cannot_say_what_is_meant() {
    let github = Fake::start("token");
    let world = World::new().on_github(&github.url, "token");
    world.check_out("main", &[("origin", "https://github.com/acme/app")]);
    world.write(".jj/repo", "");
    world.touch("below/file");
    for source in ["ci", "pr"] {
        let refusal = world.shell(&format!("cd below && thatch until {source}")).code(3);
        refusal.stderr(contains("in this jj workspace: jj cannot be run"));
    }
    world.script(world.bin().join("jj"), "echo Error: broken >&2; false");
    world.run(&["until", "ci"]).code(3).stderr(contains("jj failed: \"Error: broken\""));
    assert_eq!(github.requests(), []);

    world.run(&["until", "ci", "--commit", "HEAD", "--timeout", "0"]).code(124);
    let plain = "cd below && git init -q && git commit -q --allow-empty -m first && \
                 git checkout -q --detach && thatch until ci --repo acme/app --timeout 0";
    world.shell(plain).code(124);
}
