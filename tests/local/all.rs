//! Groups of watches.

use predicates::str::contains;

use super::{routed, unpolled};
use crate::harness::Printed;

#[test]
fn its_members_cost_one_turn_also_across_a_crash() {
    let world = routed();
    let [a, b] = ["a", "b"].map(|name| world.create(&["file", name, "--note", name]));
    world.create(&["all", &a[6..], &b, "--note", "then release"]);
    world.touch("a");
    world.await_hold("held until a group ends");
    world.crash_broker();
    world.await_hold("held until a group ends");
    world.touch("b");
    let pushed = world.pushed_up_to("then release");
    assert_eq!(pushed.matches("[thatch wake_").count(), 1, "{pushed}");
    assert!(pushed.contains("note: a") && pushed.contains("note: b"));
    world.end_of(&a, 0);
}

#[test]
fn cancelling_it_pushes_what_it_held() {
    let world = routed();
    let [a, b] = ["a", "b"].map(|name| world.create(&["file", name]));
    let group = world.create(&["all", &a, &b]);
    world.touch("a");
    world.await_hold("held until a group ends");
    world.run(&["watch", "cancel", &group]).success();
    world.pushed_up_to("file_exists");
    assert_eq!(world.state_of(&b), "active");
}

#[test]
fn until_outlasts_a_crash_and_leaves_nothing_unread() {
    let world = unpolled();
    let [a, b] = ["a", "b"].map(|name| world.create(&["file", name]));
    world.touch("a");
    world.await_status("pending", 1);
    let late = format!("after 0s waiting for file: {:?} (not there yet)\n", world.path("b"));
    world.run(&["until", "all", &a, &b, "--timeout", "0"]).code(124).stderr(contains(late));
    world.await_status("pending", 1);

    let until = world.spawn(&["until", "all", &a, &b]);
    world.await_status("waiters", 1);
    world.crash_broker();
    world.touch("b");
    until.finish().success();
    world.await_status("pending", 0);
}

#[test]
fn a_dormant_member_ends_the_wait_and_not_the_group() {
    let world = unpolled();
    let member = world.watch_file("a");
    let group = world.create(&["all", &member]);
    world.reboot();
    world.run(&["watch", "wait", &group]).code(5).stdout(contains("dormant"));
    world.run(&["until", "all", &group]).code(5).stderr(contains("session resume"));
    world.touch("a");
    world.run(&["session", "resume"]).success();
    world.end_of(&group, 0);
}

#[test]
fn what_it_cannot_wait_for_is_refused_with_the_cause() {
    let world = unpolled();
    let theirs = world.create(&["file", "a", "--session", "other"]);
    let standing = world.create(&["file", "a", "--match", "x", "--every"]);
    for (members, code, cause) in [
        (vec![], 2, "<TARGET>"),
        (vec!["watch_unknown1"], 3, "has no watch watch_unknown1"),
        (vec!["a.log"], 2, "is not a port"),
        (vec![&theirs], 3, "session default has no watch"),
        (vec![&standing], 2, "can never succeed"),
    ] {
        for command in [&["watch", "create", "all"][..], &["until", "all"]] {
            let refusal = world.run(&[command, &members].concat()).code(code).err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
