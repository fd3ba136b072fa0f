//! The common errors, with their hints.

use insta::assert_snapshot;

use super::services::{with_github, with_opencode};
use super::transcript;
use crate::harness::World;

#[test]
fn wrong_usage() {
    let world = World::new();
    let shown = transcript(
        &world,
        &[
            "thatch watch create file ready --ttl soon",
            "thatch watch create port http",
            "thatch watch create file log --match '('",
            "THATCH_WATCH_TTL_MINUTES=soon thatch watch create file ready",
        ],
    );
    assert_snapshot!(shown, @r#"
    $ thatch watch create file ready --ttl soon
    --- stderr
    error: invalid value 'soon' for '--ttl <DURATION>': not a duration such as 500ms, 90s, 1h30m or '2 days'
    hint: thatch watch create file --help shows what it takes
    --- exit 2

    $ thatch watch create port http
    --- stderr
    error: a port is a number from 1 to 65535
    --- exit 2

    $ thatch watch create file log --match '('
    --- stderr
    error: the pattern is no regular expression: unclosed group
    hint: to wait for this very text, use --text in place of --match
    --- exit 2

    $ THATCH_WATCH_TTL_MINUTES=soon thatch watch create file ready
    --- stderr
    error: THATCH_WATCH_TTL_MINUTES is "soon": not a duration such as 500ms, 90s, 1h30m or '2 days'
    hint: correct THATCH_WATCH_TTL_MINUTES, or unset it for the default
    --- exit 2
    "#);
}

#[test]
fn nothing_to_show_or_wait_for() {
    let world = World::new();
    let shown = transcript(
        &world,
        &[
            "thatch watch show watch_none",
            "thatch watch show watch_none --json",
            "thatch watch wait",
            "thatch watch wait --session nightly",
        ],
    );
    assert_snapshot!(shown, @r#"
    $ thatch watch show watch_none
    --- stderr
    error: session default has no watch watch_none
    hint: thatch watch list --all shows every session's; an ended one is kept for 24 hours
    --- exit 3

    $ thatch watch show watch_none --json
    --- stderr
    {"error":{"code":"not_found","hint":"thatch watch list --all shows every session's; an ended one is kept for 24 hours","message":"session default has no watch watch_none"}}
    --- exit 3

    $ thatch watch wait
    --- stderr
    error: say what to wait for: unrelated scripts share the default session
    hint: use thatch watch wait ID, or name a session with --session
    --- exit 2

    $ thatch watch wait --session nightly
    --- stderr
    error: session nightly has nothing to wait for
    hint: create a watch first, or name one that has ended to get its outcome again
    --- exit 3
    "#);
}

#[test]
fn a_command_that_cannot_be_watched() {
    let world = World::new();
    let shown = transcript(
        &world,
        &["thatch watch create command -- true", "thatch watch create command -- no-such-program"],
    );
    assert_snapshot!(shown, @r#"
    $ thatch watch create command -- true
    --- stderr
    error: the condition is already met: "true" exited 0
    hint: go ahead now, or pass --ok-if-met to get the wake-up anyway
    --- exit 3

    $ thatch watch create command -- no-such-program
    --- stderr
    error: "no-such-program" exited 127, command not found: bash: no-such-program: command not found
    hint: check its spelling, PATH and directory
    --- exit 3
    "#);
}

#[test]
fn a_timeout_and_a_limit() {
    let world = World::new();
    let id = world.watch_file("never");
    let shown = transcript(
        &world,
        &[
            &format!("thatch watch wait {id} --timeout 1ms"),
            "THATCH_WATCH_MAX_PER_SESSION=1 thatch watch create file ready",
        ],
    );
    assert_snapshot!(shown, @r"
    $ thatch watch wait watch_00000001 --timeout 1ms
    --- stderr
    error: timed out after 1ms
    hint: the watch goes on; wait for it again
    --- exit 124

    $ THATCH_WATCH_MAX_PER_SESSION=1 thatch watch create file ready
    --- stderr
    error: session default is at its limit of 1 watch
    hint: cancel one (thatch watch list shows them), or raise THATCH_WATCH_MAX_PER_SESSION
    --- exit 3
    ");
}

#[test]
fn github() {
    let (world, _github) = with_github();
    let shown = transcript(
        &world,
        &[
            "GH_TOKEN= thatch watch create pr 7",
            "GH_TOKEN=expired thatch watch create pr 7",
            "thatch watch create pr 7 --events pr_coment",
            "thatch watch create ci",
        ],
    );
    assert_snapshot!(shown, @r#"
    $ GH_TOKEN= thatch watch create pr 7
    --- stderr
    error: there is no token for github.com
    hint: set GH_TOKEN to a valid token, or run gh auth login --hostname github.com
    --- exit 3

    $ GH_TOKEN=expired thatch watch create pr 7
    --- stderr
    error: GitHub answered 401 Unauthorized: "Bad credentials"
    hint: set GH_TOKEN to a valid token, or run gh auth login --hostname github.com
    --- exit 3

    $ thatch watch create pr 7 --events pr_coment
    --- stderr
    error: this source has no event "pr_coment"
    hint: choose from pr_comment, pr_review, pr_review_comment, pr_review_reply, pr_review_resolved, pr_commit, pr_status, pr_description, pr_conflict, pr_dequeued, pr_ci, ci_failed, ci_verdict
    --- exit 2

    $ thatch watch create ci
    --- stderr
    error: this directory is no git checkout with a commit to judge
    hint: name one with --pr, --commit, --branch or --tag
    --- exit 2
    "#);
}

#[test]
fn no_opencode() {
    let world = World::new();
    let shown = transcript(&world, &["thatch oc run hello"]);
    assert_snapshot!(shown, @r"
    $ thatch oc run hello
    --- stderr
    error: OpenCode is not running, and opencode is not on PATH
    hint: install OpenCode 2 with npm install -g @opencode/cli, or set OPENCODE_URL to a service that is running
    --- exit 3
    ");
}

#[test]
fn opencode() {
    let (world, _opencode) = with_opencode();
    let shown =
        transcript(&world, &["thatch oc run --model three hello", "thatch oc read ses_none"]);
    assert_snapshot!(shown, @r#"
    $ thatch oc run --model three hello
    --- stderr
    error: OpenCode has no model "three"
    hint: nearest: stub/one, stub/two
    --- exit 3

    $ thatch oc read ses_none
    --- stderr
    error: OpenCode has no thread ses_none
    --- exit 3
    "#);
}
