//! Lists of watches, sessions and threads, and the details of one.

use insta::assert_snapshot;

use super::services::{with_github, with_opencode};
use super::transcript;
use crate::harness::World;

/// So long that the time left reads the same throughout a test.
const TTL: &str = "--ttl=2d";

#[test]
fn empty_lists() {
    let (world, _opencode) = with_opencode();
    let shown = transcript(
        &world,
        &["thatch watch list", "thatch session list", "thatch oc list", "thatch inbox"],
    );
    assert_snapshot!(shown, @r"
    $ thatch watch list
    --- stderr
    No watches.
    --- exit 0

    $ thatch session list
    --- stderr
    No session holds anything.
    --- exit 0

    $ thatch oc list
    --- stderr
    No threads here.
    --- exit 0

    $ thatch inbox
    --- stderr
    The inbox is empty.
    --- exit 0
    ");
}

#[test]
fn watches_and_sessions() {
    let (world, _github) = with_github();
    world.watch(&[TTL, "--note", "then deploy", "--", "false"]);
    world.create(&["ci", TTL, "--pr", "7"]);
    world.watch(&["--ok-if-met", "--", "true"]);
    world.run(&["session", "route", "--session=nightly", "command", "--", "cat"]).success();
    world.create(&["branch", TTL, "main", "--session=nightly"]);
    let shown = transcript(
        &world,
        &[
            "thatch watch list",
            "thatch watch list --all",
            "thatch session list",
            "thatch session show --session nightly",
        ],
    );
    assert_snapshot!(shown, @r#"
    $ thatch watch list
    ID              STATE   AGE  EXPIRES  TARGET      STATUS              NOTE
    watch_00000001  active  1s   in 2d    acme/app#7  abc1234: 1 running
    watch_00000002  active  1s   in 2d    cmd: false  last exit 1         then deploy
    1 event detected, waiting to be collected: cmd: true x1
    --- exit 0

    $ thatch watch list --all
    ID              SESSION  STATE   AGE  EXPIRES  TARGET         STATUS              NOTE
    watch_00000003  nightly  active  1s   in 2d    acme/app@main  abc1234: 1 running
    watch_00000001  default  active  1s   in 2d    acme/app#7     abc1234: 1 running
    watch_00000002  default  active  1s   in 2d    cmd: false     last exit 1         then deploy
    1 event detected, waiting to be collected: cmd: true x1
    --- exit 0

    $ thatch session list
    SESSION  ACTIVE  DORMANT  UNREAD  WOKEN BY           DIRECTORY
    default  2       0        1                          /project
    nightly  1       0        0       the command "cat"  /project
    --- exit 0

    $ thatch session show --session nightly
    session          nightly
    active watches   1
    dormant watches  0
    unread events    0
    woken by         the command "cat"
    state            idle
    directory        /project
    --- exit 0
    "#);
}

#[test]
fn a_live_watch() {
    let world = World::new();
    let id = world.watch(&[TTL, "--poll=1h", "--fail-on=2", "--note=then deploy", "--", "false"]);
    let shown = transcript(
        &world,
        &[&format!("thatch watch show {id}"), &format!("thatch watch cancel {id}")],
    );
    assert_snapshot!(shown, @r"
    $ thatch watch show watch_00000001
    id            watch_00000001
    session       default
    state         active
    status        last exit 1
    command       false
    directory     /project
    succeeds on   exit 0
    fails on      exit 2
    killed after  30s
    note          then deploy
    created       just now
    polled every  1h
    next poll     [time]
    expires       in 2d
    --- exit 0

    $ thatch watch cancel watch_00000001
    --- stderr
    Cancelled watch_00000001.
    --- exit 0
    ");
}

#[test]
fn a_job_that_has_ended() {
    let world = World::new();
    let id = world.create(&["job", "--", "exit 3"]);
    world.await_status("pending", 1);
    let shown = transcript(&world, &[&format!("thatch watch show {id}")]);
    assert_snapshot!(shown, @r#"
    $ thatch watch show watch_00000001
    id         watch_00000001
    session    default
    state      ended
    outcome    failed
    status     "exit 3" exited 3 after [duration]
    command    exit 3
    directory  /project
    log        /home/.local/state/thatch/jobs/watch_00000001.log
    created    just now
    unread     1 event
    --- exit 0
    "#);
}

#[test]
fn a_watch_of_ci() {
    let (world, _github) = with_github();
    let id =
        world.create(&["ci", TTL, "--poll=1h", "--pr=7", "--expect=build", "--ignore-check=docs"]);
    let shown = transcript(&world, &[&format!("thatch watch show {id}")]);
    assert_snapshot!(shown, @r#"
    $ thatch watch show watch_00000001
    id            watch_00000001
    session       default
    state         active
    status        abc1234: 1 running
    target        acme/app#7
    expects       "build"
    ignores       "docs"
    created       just now
    polled every  1h
    next poll     [time]
    expires       in 2d
    --- exit 0
    "#);
}

#[test]
fn threads() {
    let (world, opencode) = with_opencode();
    world.run(&["oc", "run", "--title", "Review", "--model", "one", "@say Done."]).success();
    world.run(&["oc", "open", "--title", "Refactor", "--model", "two", "@hold Done."]).success();
    opencode.await_holds(1);
    let shown = transcript(&world, &["thatch oc list", "thatch oc models"]);
    assert_snapshot!(shown, @r"
    $ thatch oc list
    THREAD             STATE             UPDATED   MODEL     TITLE
    ses_0000000000001  running, watched  just now  stub/two  Refactor
    ses_0000000000002  idle              just now  stub/one  Review
    --- exit 0

    $ thatch oc models
    MODEL     VARIANTS
    stub/one  high
    stub/two  low, high
    --- exit 0
    ");
}
