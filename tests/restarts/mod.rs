//! Crashes, stops, upgrades and reboots, and brokers that do not see what their callers do.

mod crash;
#[cfg(target_os = "linux")]
mod elsewhere;
mod reboot;
mod upgrade;

use std::fs;

use crate::harness::{Printed, World, eventually_some};

impl World {
    /// Has each wake-up of the session appended to `told`, by a route that needs a variable.
    fn route_to_log(&self) {
        self.shell("umask 027; LOG=told thatch session route command -- 'tee -a $LOG'").success();
    }

    /// What the route has written, once that holds `text`.
    #[track_caller]
    fn await_told(&self, text: &str) -> String {
        eventually_some(&format!("{text} is pushed"), || {
            let told = fs::read_to_string(self.path("told")).ok()?;
            told.split_once(text)?.1.contains("[thatch wake_").then_some(told)
        })
    }

    /// A watch that succeeds once the file `prod` exists, if it is looked at in its own environment.
    fn watch_prod(&self) -> String {
        self.touch("staging");
        let create = self.shell("TARGET=prod thatch watch create command -- 'test -e $TARGET'");
        create.success().line()
    }
}
