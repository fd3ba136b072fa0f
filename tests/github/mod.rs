//! The `pr`, `branch` and `ci` sources. `sources` and `access` run on a small fake. The rest need
//! the simulator, and run under `scripts/live`, as does `verdicts.rs`, which is a program of its own.

use serde_json::{Value, json};

use crate::harness::github::{Account, Simulator};
use crate::harness::{Printed, World};

/// Declares each function as a test on the simulator.
macro_rules! live {
    ($($name:ident),* $(,)?) => {
        mod live {
            $(
                #[test]
                #[ignore = "needs the GitHub simulator: run scripts/live"]
                fn $name() { crate::github::play(super::$name) }
            )*
        }
    };
}

mod access;
mod arrivals;
mod branches;
mod goals;
mod pulls;
mod quiet;
mod quota;
mod sources;
mod targets;
mod wake_ups;

/// Every scenario starts with `acme/app` and its pull request 1, whose head is the commit `A`.
fn play(scenario: fn(&mut World, &Account)) {
    let simulator = Simulator::start();
    let github = simulator.account("secret-token");
    github.play(json!([{"do": "repo"}, {"do": "pr", "commit": "A"}]));
    let mut world = World::new()
        .on_github(&github.url, &github.token)
        .with("GH_REPO", "acme/app")
        .with("THATCH_WATCH_POLL_SECONDS", "0.1");
    scenario(&mut world, &github);
    github.log();
}

/// The commit `A`.
const HEAD: &str = "6dcd4ce23d88e2ee9568ba546c007c63d9131c1b";

/// Collects the watch's next events, and checks each one's type and summary. One too many shows up
/// here or in the next call.
#[track_caller]
fn expect(world: &World, id: &str, expected: &[&str]) -> Vec<Value> {
    let mut events = Vec::new();
    while events.len() < expected.len() {
        let wake_up = world.run(&["watch", "wait", id, "--json"]).json();
        events.extend(wake_up["events"].as_array().unwrap().iter().cloned());
    }
    let line = |event: &Value| {
        let summary = event["summary"].as_str().unwrap();
        format!("{}: {}", event["type"].as_str().unwrap(), summary.split_once(": ").unwrap().1)
    };
    assert_eq!(events.iter().map(line).collect::<Vec<_>>(), expected);
    events
}

/// Waits until the watch has seen how things stand now.
#[track_caller]
fn await_status(world: &World, id: &str, part: &str) {
    crate::harness::eventually(part, || {
        world.json(&["watch", "show", id])["status"].as_str().unwrap().contains(part)
    });
}
