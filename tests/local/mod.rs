//! The sources on this machine. Those that the kernel announces are polled only once a day here,
//! so that no poll can stand in for it.

mod command;
mod file;
mod http;
mod job;
mod job_output;
mod port;
mod process;

use serde_json::Value;

use crate::harness::{Printed, World};

fn unpolled() -> World {
    World::new().with("THATCH_WATCH_POLL_SECONDS", "1d")
}

impl World {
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
