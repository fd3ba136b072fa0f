//! The peer for local work: a daemon that, like the broker, saves what it is told.

use std::fs::{self, DirEntry};
use std::os::unix::fs::FileTypeExt;
use std::process::Command;

use crate::harness::{Background, World};
use crate::timing::{run, tool};

pub struct Pueue<'a> {
    world: &'a World,
    pub daemon: Background,
}

fn command(world: &World, program: &str) -> Command {
    let mut command = world.command(tool("PUEUE").join(program));
    command.env("XDG_RUNTIME_DIR", world.home());
    command
}

impl<'a> Pueue<'a> {
    /// Returns once `pueue status` has worked.
    pub fn start(world: &'a World) -> Self {
        let daemon = Background::start(&mut command(world, "pueued"));
        let is_socket = |file: DirEntry| file.file_type().unwrap().is_socket();
        let is_listening = || fs::read_dir(world.home()).unwrap().flatten().any(is_socket);
        let deadline = std::time::Instant::now() + crate::harness::PATIENCE;
        // Not `eventually`, whose pauses would count against pueue.
        while !(is_listening()
            && command(world, "pueue").arg("status").output().unwrap().status.success())
        {
            assert!(std::time::Instant::now() < deadline, "pueued did not start");
            std::thread::yield_now();
        }
        Self { world, daemon }
    }

    pub fn command(&self) -> Command {
        command(self.world, "pueue")
    }

    pub fn run(&self, args: &[&str]) -> (f64, String) {
        run(self.command().args(args))
    }

    /// A task that is stored and not run.
    pub fn add(&self, condition: &[&str]) -> (f64, String) {
        self.run(&[&["add", "--stashed", "--print-task-id", "--"], condition].concat())
    }

    pub fn stop(self) {
        self.run(&["shutdown"]);
        self.daemon.finish();
    }
}
