//! The real broker under crashes, faults and bad input. `docs/promises.md` is the map.

mod faults;
mod journal;
mod limits;
mod secrets;
mod soak;

use std::os::unix::process::CommandExt;

use crate::harness::{Background, NOBODY, World, eventually, install_for_anyone};

impl World {
    /// A broker in the foreground, after `setup` has run in its shell.
    fn broker_after(&self, setup: &str) -> Background {
        let script = format!("{setup}; exec thatch broker");
        let broker = Background::start(self.command("bash").args(["-c", &script]));
        eventually("the broker is running", || self.broker_pid().is_some());
        broker
    }

    /// Root can write to anything, so it gives the world away and runs as another user.
    fn unprivileged(&self, args: &[&str]) -> assert_cmd::assert::Assert {
        let mut command = self.command(self.shared_copy());
        if rustix::process::geteuid().is_root() {
            let owner = format!("{NOBODY}:{NOBODY}");
            assert_cmd::Command::new("chown")
                .args(["-Rh", &owner])
                .arg(self.home())
                .assert()
                .success();
            command.uid(NOBODY).gid(NOBODY);
        }
        assert_cmd::Command::from_std(command).args(args).assert()
    }

    /// Of the binary, where any user can run it.
    fn shared_copy(&self) -> std::path::PathBuf {
        let copy = self.home().with_file_name("shared").join("thatch");
        if !copy.exists() {
            install_for_anyone(&[&self.bin().join("thatch")], copy.parent().unwrap());
        }
        copy
    }
}
