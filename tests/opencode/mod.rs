//! Delegation. Every scenario runs against the fake, and under `scripts/live` against the real
//! service too.

use crate::harness::opencode::{Kind, OpenCode};
use crate::harness::{Printed, World};

/// Declares each function as a test of the fake and, in `live`, of the real service.
macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {
        mod fake {
            $(#[test] fn $name() { crate::opencode::play(crate::opencode::Kind::Fake, super::$name) })*
        }
        mod live {
            $(
                #[test]
                #[ignore = "needs the real OpenCode: run scripts/live"]
                fn $name() { crate::opencode::play(crate::opencode::Kind::Real, super::$name) }
            )*
        }
    };
}

mod asks;
mod faults;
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
