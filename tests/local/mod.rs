//! The sources on this machine. Those that the kernel announces are polled only once a day here,
//! so that no poll can stand in for it.

mod all;
mod command;
mod every;
mod file;
mod http;
mod job;
mod job_output;
mod lines;
mod new_lines;
mod port;
mod process;
mod stack;
mod targets;
mod time;
mod wait_on;

use serde_json::Value;

use crate::harness::{Printed, World, eventually};

fn unpolled() -> World {
    World::new().with("THATCH_WATCH_POLL_SECONDS", "1d")
}

/// A world whose session has a route that appends each wake-up to a file.
fn routed() -> World {
    let world = unpolled().with("THATCH_SESSION", "host").with("OC_DEBOUNCE_MS", "0");
    world.run(&["session", "route", "command", "--", "cat >>pushed"]).success();
    world
}

impl World {
    /// All that was pushed to a [`routed`] session, once that includes `text` and nothing is unread.
    #[track_caller]
    fn pushed_up_to(&self, text: &str) -> String {
        let pushed = || std::fs::read_to_string(self.path("pushed")).unwrap_or_default();
        eventually(text, || pushed().contains(text));
        self.await_status("pending", 0);
        pushed()
    }

    /// The event that ends the watch, whose waiter must exit with `code`.
    #[track_caller]
    fn end_of(&self, id: &str, code: i32) -> Value {
        self.run(&["watch", "wait", "--json", id]).code(code).json()["events"][0].take()
    }

    /// Whether the condition holds at this moment.
    fn holds(&self, source: &[&str]) -> bool {
        let until = self.run(&[&["until", "--timeout", "0"], source].concat());
        until.code(predicates::iter::in_iter([0, 124])).get_output().status.success()
    }
}
