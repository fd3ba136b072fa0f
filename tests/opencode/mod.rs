//! Delegation. Every scenario runs against the fake, and under `scripts/live` against the real
//! service too.

use serde_json::{Value, json};

use crate::harness::opencode::{Kind, OpenCode};
use crate::harness::{Printed, World};

/// Declares each function as a test of the real service.
macro_rules! live_scenarios {
    ($($name:ident),* $(,)?) => {
        mod live {
            $(
                #[test]
                #[ignore = "needs the real OpenCode: run scripts/live"]
                fn $name() { crate::opencode::play(crate::opencode::Kind::Real, super::$name) }
            )*
        }
    };
}

/// Declares each function as a test of the fake, and of the real service.
macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {
        mod fake {
            $(#[test] fn $name() { crate::opencode::play(crate::opencode::Kind::Fake, super::$name) })*
        }
        live_scenarios!($($name),*);
    };
}

mod asks;
mod changes;
mod control;
mod discard;
mod fanout;
mod faults;
mod follow;
mod housekeeping;
mod members;
mod panes;
mod pick;
mod quirks;
mod rewind;
mod runs;
mod service;

/// Long enough that only the event stream can end a wait within a test's patience.
const NO_BACKSTOP: &str = "600000";

fn play(kind: Kind, scenario: fn(&mut World, &OpenCode)) {
    let mut world = World::new().with("OC_BACKSTOP_MS", NO_BACKSTOP);
    let opencode = OpenCode::start(kind, &world);
    scenario(&mut world, &opencode);
}

/// Opens a thread with this brief, and returns its id.
fn open(world: &World, brief: &str) -> String {
    world.run(&["oc", "open", brief]).success().line()
}

const ASK_FOR_SHELL: &str = r#"[{"action": "shell", "resource": "*", "effect": "ask"}]"#;
const USE_SHELL: &str = "@tool shell {\"command\": \"echo hi\"}\n@say after";
const WRITE: &str = "@tool write {\"path\": \"new.txt\", \"content\": \"made\"}\n@say wrote";

/// A thread that another client of the service makes in the project.
fn their_thread(world: &World, opencode: &OpenCode, mut fields: Value) -> String {
    (fields["title"], fields["location"]) = (json!("theirs"), json!({"directory": world.path("")}));
    opencode.post("session", fields)["id"].as_str().unwrap().to_owned()
}

/// Collects the thread's report, which must be the only one that the session is owed.
#[track_caller]
fn only_report(world: &World, thread: &str, exit: i32) -> Value {
    let report = world.run(&["oc", "wait", thread, "--json"]).code(exit).json();
    let listing = world.json(&["watch", "list"]);
    assert_eq!((&listing["watches"], &listing["pending"]), (&json!([]), &json!(0)));
    report
}
