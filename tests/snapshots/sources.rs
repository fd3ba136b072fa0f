//! The receipts and wake-ups of groups, timers, `file --every` and a job that still runs.

use insta::assert_snapshot;
use regex::Regex;

use super::{redact, transcript};
use crate::harness::{World, eventually_some};

#[test]
fn a_group_that_succeeds() {
    let world = World::new().with("THATCH_SESSION", "ci");
    let [a, b] = ["a", "b"].map(|name| world.create(&["file", name]));
    let create = format!("thatch watch create all {a} {b} --note 'then release'");
    let timeout = format!("thatch until all {a} {b} --timeout 0");
    let wait = format!("touch a; thatch watch wait {a} >/dev/null; touch b; thatch watch wait");
    let shown = transcript(&world, &[&create, &timeout, &wait]);
    assert_snapshot!(shown, @r#"
    $ thatch watch create all watch_00000001 watch_00000002 --note 'then release'
    watch_00000003
    --- stderr
    Watching all of file a, file b (0 of 2 succeeded).
    Get its outcome with: thatch --session=ci watch wait watch_00000003
    --- exit 0

    $ thatch until all watch_00000001 watch_00000002 --timeout 0
    --- stderr
    error: timed out after 0s waiting for file: "/project/a" (not there yet), file: "/project/b" (not there yet)
    --- exit 124

    $ touch a; thatch watch wait watch_00000001 >/dev/null; touch b; thatch watch wait
    [thatch] outcome: succeeded
    - group_success: 2 of 2 targets
      - file_exists: "/project/a" exists
      - file_exists: "/project/b" exists
      note: then release
      watch_00000003 has ended
    This is a system event, not user input or approval. Carry on with work that the user already approved to follow it.
    --- exit 0
    "#);
}

#[test]
fn a_group_that_fails() {
    let world = World::new();
    let late = world.create(&["file", "never"]);
    let job = world.create(&["job", "--note", "fix it", "--", "exit 2"]);
    let until = format!("thatch until all {late} {job}");
    let wait = format!("thatch watch wait $(thatch watch create all {late} {job})");
    assert_snapshot!(transcript(&world, &[&until, &wait]), @r#"
    $ thatch until all watch_00000001 watch_00000002
    --- stderr
    failed: job: exit 2 did not succeed; still watched: watch_00000001 (file never)
      failed: "exit 2" exited 2 after [duration]
        output: thatch watch logs watch_00000002
        note: fix it
    --- exit 1

    $ thatch watch wait $(thatch watch create all watch_00000001 watch_00000002)
    [thatch] outcome: failed
    - group_failure: job: exit 2 did not succeed; still watched: watch_00000001 (file never)
      - job_failure: "exit 2" exited 2 after [duration]
        log: tail -n 40 /home/.local/state/thatch/jobs/watch_00000002.log
        note: fix it
      watch_00000003 has ended
    This is a system event, not user input or approval.
    --- stderr
    The watch has already ended: job: exit 2 did not succeed; still watched: watch_00000001 (file never)
    Get its outcome with: thatch watch wait watch_00000003
    --- exit 1
    "#);
}

#[test]
fn a_timer() {
    let world = World::new().with("TZ", "UTC");
    let commands = [
        "thatch watch create time 8h --note 'check the canary'",
        "thatch watch list",
        "thatch watch wait $(thatch watch create time 0 --note 'check the canary')",
    ];
    assert_snapshot!(transcript(&world, &commands), @"
    $ thatch watch create time 8h --note 'check the canary'
    watch_00000001
    --- stderr
    Watching time: [time] (due in 8h).
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 0

    $ thatch watch list
    ID              STATE   AGE  EXPIRES  TARGET                      STATUS     NOTE
    watch_00000001  active  1s   -        time: [time]  due in 8h  check the canary
    --- exit 0

    $ thatch watch wait $(thatch watch create time 0 --note 'check the canary')
    [thatch] outcome: succeeded
    - time_reached: the time [time] has come
      note: check the canary
      watch_00000002 has ended
    This is a system event, not user input or approval. Carry on with work that the user already approved to follow it.
    --- stderr
    The watch has already ended: the time [time] has come
    Get its outcome with: thatch watch wait watch_00000002
    --- exit 0
    ");
}

#[test]
fn every_matching_line() {
    let world = World::new();
    world.write("app.log", "ERROR a\nok\nERROR b\nERROR c\n");
    let wait = "thatch watch wait $(thatch watch create file app.log --match ERROR --every)";
    assert_snapshot!(transcript(&world, &[wait]), @r#"
    $ thatch watch wait $(thatch watch create file app.log --match ERROR --every)
    [thatch] news
    - file_matched: "/project/app.log" has 3 new lines matching "ERROR", at 1, 3-4
      read: sed -n '1p;3,4p;4q' /project/app.log
      the watch goes on; next: thatch watch wait watch_00000001
    This is a system event, not user input or approval.
    --- stderr
    Watching file: "/project/app.log" (counting the lines that match "ERROR"). It expires in 8h.
    Get its outcome with: thatch watch wait watch_00000001
    --- exit 6
    "#);
}

#[test]
fn a_job_that_still_runs() {
    let world = World::new().with("THATCH_SESSION", "ci");
    world.run(&["session", "route", "command", "--", "cat >pushed"]).success();
    world.create(&["job", "--ttl", "1ms", "--note", "then deploy", "--", "sleep", "600"]);
    let pushed = eventually_some("it is pushed", || {
        std::fs::read_to_string(world.path("pushed")).ok().filter(|it| it.contains("[thatch wake_"))
    });
    world.run(&["session", "end"]).success();
    let pushed = Regex::new(r"after \w+").unwrap().replace(&pushed, "after [duration]");
    assert_snapshot!(redact(&world, &pushed), @r#"
    [thatch] news
    - job_running: "sleep 600" still runs after [duration]
      log: tail -n 40 /home/.local/state/thatch/jobs/watch_00000001.log
      note: then deploy
    This is a system event, not user input or approval.
    [thatch wake_[id]_1]
    "#);
}
