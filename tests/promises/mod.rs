//! The real broker under crashes, faults and bad input. `docs/promises.md` is the map.

mod faults;
mod journal;
mod limits;
mod secrets;
mod soak;

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::harness::{Background, World, eventually};

const NOBODY: u32 = 65_534;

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
            assert!(
                Command::new("chown")
                    .args(["-Rh", &owner])
                    .arg(self.home())
                    .status()
                    .unwrap()
                    .success()
            );
            command.uid(NOBODY).gid(NOBODY);
        }
        assert_cmd::Command::from_std(command).args(args).assert()
    }

    /// Of the binary, where any user can run it.
    fn shared_copy(&self) -> std::path::PathBuf {
        use std::os::unix::fs::PermissionsExt;
        let copy = self.bin().join("shared");
        if !copy.exists() {
            assert!(
                Command::new("cp")
                    .arg(self.bin().join("thatch"))
                    .arg(&copy)
                    .status()
                    .unwrap()
                    .success()
            );
            fs::set_permissions(self.home().join(".."), fs::Permissions::from_mode(0o755)).unwrap();
        }
        copy
    }
}
