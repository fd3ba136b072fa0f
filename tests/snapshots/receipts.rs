//! What a command says when it leaves a watch with the broker.

use insta::assert_snapshot;

use super::services::{with_github, with_opencode};
use super::transcript;
use crate::harness::{World, server};

#[test]
fn command() {
    let world = World::new();
    let shown =
        transcript(&world, &["thatch watch create command --note 'then deploy' -- test -f ready"]);
    assert_snapshot!(shown, @"
    $ thatch watch create command --note 'then deploy' -- test -f ready
    watch_00000001
    --- stderr
    Watching cmd: test -f ready (last exit 1). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 0
    ");
}

#[test]
fn job() {
    let world = World::new();
    let shown = transcript(&world, &["thatch watch create job -- sleep 600"]);
    assert_snapshot!(shown, @"
    $ thatch watch create job -- sleep 600
    watch_00000001
    --- stderr
    Watching job: sleep 600 (running).
    Its output goes to /home/.local/state/thatch/jobs/watch_00000001.log
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 0
    ");
    world.run(&["session", "end"]).success();
}

#[test]
fn pid() {
    let world = World::new();
    let process = world.sleeper();
    let shown = transcript(&world, &[&format!("thatch watch create pid {}", process.pid())]);
    assert_snapshot!(shown, @"
    $ thatch watch create pid [pid]
    watch_00000001
    --- stderr
    Watching process [pid] (sleep) (running). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 0
    ");
}

#[test]
fn file() {
    let world = World::new();
    world.write("server.log", "starting\n");
    let shown = transcript(
        &world,
        &[
            "thatch watch create file ready",
            "thatch watch create file server.log --match listening --ttl 2d",
        ],
    );
    assert_snapshot!(shown, @r#"
    $ thatch watch create file ready
    watch_00000001
    --- stderr
    Watching file: "/project/ready" (not there yet). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 0

    $ thatch watch create file server.log --match listening --ttl 2d
    watch_00000002
    --- stderr
    Watching file: "/project/server.log" (no line matches "listening"). It expires in 2d.
    Get its outcome with: thatch watch wait watch_00000002
    --- exit 0
    "#);
}

#[test]
fn port_and_http() {
    let world = World::new();
    let (_reserved, address) = server::reserve("127.0.0.1:0").unwrap();
    let shown = transcript(
        &world,
        &[
            &format!("thatch watch create port {address}"),
            &format!("thatch watch create http http://{address}/up"),
        ],
    );
    assert_snapshot!(shown, @"
    $ thatch watch create port 127.0.0.1:[port]
    watch_00000001
    --- stderr
    Watching port: 127.0.0.1:[port] (closed). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 0

    $ thatch watch create http http://127.0.0.1:[port]/up
    watch_00000002
    --- stderr
    Watching http://127.0.0.1:[port]/up (refuses the connection). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000002
    --- exit 0
    ");
}

#[test]
fn ci_pr_and_branch() {
    let (world, _github) = with_github();
    let shown = transcript(
        &world,
        &[
            "thatch watch create ci --pr 7",
            "thatch watch create pr 7",
            "thatch watch create pr 7 --state approved",
            "thatch watch create branch main",
        ],
    );
    assert_snapshot!(shown, @"
    $ thatch watch create ci --pr 7
    watch_00000001
    --- stderr
    Watching acme/app#7 (abc1234: 1 running). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 0

    $ thatch watch create pr 7
    watch_00000002
    --- stderr
    Watching acme/app#7 (CI running, not approved). It expires in 7d.
    Get its outcome with: thatch watch wait watch_00000002
    --- exit 0

    $ thatch watch create pr 7 --state approved
    watch_00000003
    --- stderr
    Watching acme/app#7 (CI running, not approved). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000003
    --- exit 0

    $ thatch watch create branch main
    watch_00000004
    --- stderr
    Watching acme/app@main (abc1234: 1 running). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000004
    --- exit 0
    ");
}

#[test]
fn a_session_with_a_route() {
    let world = World::new();
    let shown = transcript(
        &world,
        &[
            "thatch session route --session nightly command -- cat",
            "thatch watch create file ready --session nightly",
        ],
    );
    assert_snapshot!(shown, @r#"
    $ thatch session route --session nightly command -- cat
    --- stderr
    Session nightly is woken by the command "cat".
    --- exit 0

    $ thatch watch create file ready --session nightly
    watch_00000001
    --- stderr
    Watching file: "/project/ready" (not there yet). It expires in 8h.
    The wake-up will be pushed by the command "cat".
    Get its outcome with: thatch --session=nightly watch wait watch_00000001
    --- exit 0
    "#);
}

#[test]
fn a_run_and_a_fan_out() {
    let (world, _opencode) = with_opencode();
    let shown = transcript(
        &world,
        &[
            "thatch oc open --title Review '@hold Done.'",
            "thatch oc fanout --model one,two --in-place '@hold Done.'",
        ],
    );
    assert_snapshot!(shown, @r"
    $ thatch oc open --title Review '@hold Done.'
    ses_0000000000001
    --- stderr
    Sent to ses_0000000000001 Review
    The watch expires in 30m, unless the run is still working.
    Collect its report with: thatch oc wait ses_0000000000001
    --- exit 0

    $ thatch oc fanout --model one,two --in-place '@hold Done.'
    fan_1
    --- stderr
    fan_1: 2 of 2 started
      ses_thatch00000000000000000001  stub/one  sent
      ses_thatch00000000000000000002  stub/two  sent
    They share one directory, so their edits can collide.
    The watch expires in 30m, unless a run is still working.
    Collect its report with: thatch oc wait fan_1
    --- exit 0
    ");
}
