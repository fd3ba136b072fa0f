//! What a closed conversation leaves behind, and taking it over with `session adopt`.

use insta::assert_snapshot;
use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Background, Printed, World, eventually};

/// Runs thatch as the Pi conversation `id` would.
fn as_pi(world: &World, id: &str, arguments: &str) -> assert_cmd::assert::Assert {
    world.shell(&format!("PI_SESSION_ID={id} thatch {arguments}"))
}

/// Opens the conversation `id`, as its extension does. Dropping the relay closes it.
fn open(world: &World, id: &str) -> Background {
    let session = format!("--session=pi:{id}");
    let relay = world.spawn(&["session", "relay", &session]);
    eventually("the relay waits", || {
        !world.json(&["session", "show", &session])["route"].is_null()
    });
    relay
}

/// Returns all that the call printed, with its watch ids and paths made the same each time.
fn printed(world: &World, id: &str, arguments: &str) -> String {
    let text = as_pi(world, id, &format!("{arguments} 2>&1")).out();
    let project = world.path("").components().as_path().display().to_string();
    let ids = regex::Regex::new(r"watch_\w+").unwrap();
    ids.replace_all(&text, "watch_ID").replace(&project, "/project")
}

#[test]
fn a_new_conversation_is_told_only_of_what_a_closed_one_has_left() {
    let world = World::new();
    let (old, _new) = (open(&world, "old"), open(&world, "new"));
    as_pi(&world, "old", "watch create file ready --note 'then deploy'").success();
    as_pi(&world, "new", "watch list").success().stderr(contains("adopt").not());
    drop(old);
    eventually("it is closed", || printed(&world, "new", "watch list").contains("adopt"));

    let calls = ["watch list", "session list", "session adopt ol", "session adopt pi:old"];
    assert_snapshot!(calls.map(|call| printed(&world, "new", call)).join("--\n"), @r#"
    warning: A closed conversation left behind 1 watch: file ready. Nobody is woken until it is resumed, or this one takes over with: thatch session adopt pi:old
    No watches in this conversation. --all lists those of others.
    --
    SESSION  ACTIVE  DORMANT  UNREAD  WOKEN BY       DIRECTORY
    pi:new   0       0        0       its extension  /project
    pi:old   1       0        0                      /project
    --
    watch_ID  file: "/project/ready"  note: then deploy
    Adopted 1 watch and 0 unread events from pi:old.
    You will be woken in a new turn, by thatch's extension. End your turn; do not poll.
    --
    Adopted 0 watches and 0 unread events from pi:old.
    "#);
    as_pi(&world, "new", "watch list").success().stderr("");
}

#[test]
fn only_the_first_call_of_a_conversation_in_that_project_brings_the_notice() {
    let world = World::new();
    let old = open(&world, "old");
    as_pi(&world, "old", "watch create file ready").success();
    drop(old);
    eventually("it is closed", || printed(&world, "other", "watch list").contains("adopt"));

    as_pi(&world, "new", "inbox").success().stderr(contains("thatch session adopt"));
    as_pi(&world, "new", "inbox").success().stderr(contains("adopt").not());
    world.shell("cd ~; PI_SESSION_ID=far thatch watch list").stderr(contains("adopt").not());
}

#[test]
fn watches_jobs_and_events_move_and_stay_moved_after_a_crash() {
    let world = World::new().with("THATCH_SESSION", "old");
    let ended = world.watch(&["--ok-if-met", "--", "true"]);
    let job = world.create(&["job", "--", "until test -e go; do sleep 0.02; done; exit 7"]);
    let waiter = world.spawn(&["watch", "wait", &job]);
    world.await_status("waiters", 1);

    let adopted = world.json(&["session", "adopt", "old", "--session", "new"]);
    assert_eq!((&adopted["watches"][0]["id"], &adopted["pending"]), (&job[..].into(), &1.into()));
    waiter.finish().code(3).stderr(contains(format!("session new has adopted {job}")));
    world.kill_broker();
    world.touch("go");
    world.run(&["watch", "wait", &job, "--session", "new"]).code(1).stdout(contains("exited 7"));
    world.run(&["watch", "wait", &ended, "--session", "new"]).success();
    world.run(&["session", "list"]).success().stdout("");
}

#[test]
fn what_cannot_be_adopted_is_refused_with_the_cause() {
    let world = World::new();
    for session in ["pi:abc", "pi:abd", "pi:me"] {
        world.create(&["file", "ready", "--session", session]);
    }
    let typed = ["nobody", "pi:me", "m", "ab", "@until.watch_1", "''"];
    let refusals = typed.map(|it| printed(&world, "me", &format!("session adopt {it}")));
    assert_snapshot!(refusals.join(""), @r#"
    error: there is no session "nobody"
    hint: thatch session list shows them
    error: session pi:me cannot adopt itself
    hint: thatch session list shows the others
    error: session pi:me cannot adopt itself
    hint: thatch session list shows the others
    error: ab begins 2 sessions
    hint: type more of it, to tell apart pi:abc, pi:abd
    error: session @until.watch_ID belongs to one command
    hint: its watch ends with that command
    error: invalid value '' for '<SESSION>': "" is not a session name: one line of at most 200 bytes
    hint: thatch session adopt --help shows what it takes
    "#);
}

#[test]
fn an_agent_is_not_promised_the_wake_up_of_another() {
    let world = World::new();
    let _other = open(&world, "other");
    as_pi(&world, "me", "watch create file ready --session pi:other").success().stderr(
        contains("you cannot be woken: session pi:other is another agent's")
            .and(contains("You will be woken").not()),
    );
}
