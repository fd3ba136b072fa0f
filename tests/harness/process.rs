//! Processes that a test started, directly or through its broker.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use assert_cmd::assert::Assert;
use rustix::process::{Pid, Signal, getsid, kill_process, test_kill_process};

use super::eventually_some;

pub const NOBODY: u32 = 65_534;

/// Copies programs into a new `bin`, since the checkout may be where only root can enter.
pub fn install_for_anyone(programs: &[&Path], bin: &Path) {
    let install = || assert_cmd::Command::new("install");
    install().arg("-dm755").args([bin.parent().unwrap(), bin]).assert().success();
    install().args(programs).arg(bin).assert().success();
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// A zombie is not alive. Some containers never reap orphans.
pub fn is_alive(pid: u32) -> bool {
    if cfg!(target_os = "macos") {
        // There, a zombie takes signals but has no session.
        return getsid(Pid::from_raw(pid as i32)).is_ok();
    }
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    test_kill_process(Pid::from_raw(pid as i32).unwrap()).is_ok() && !stat.contains(") Z ")
}

pub fn parent_of(pid: u32) -> u32 {
    let ps = Command::new("ps").args(["-o", "ppid=", "-p", &pid.to_string()]).output().unwrap();
    String::from_utf8_lossy(&ps.stdout).trim().parse().unwrap()
}

/// A command that runs beside the test, and is killed if the test ends first.
pub struct Background {
    child: Child,
    stdout: tempfile::NamedTempFile,
    stderr: tempfile::NamedTempFile,
}

impl Background {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        command
            .stdin(Stdio::null())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn out_so_far(&self) -> String {
        String::from_utf8_lossy(&contents(self.stdout.as_file())).into_owned()
    }

    pub fn finish(mut self) -> Assert {
        let status = eventually_some("the command exits", || self.child.try_wait().unwrap());
        let (stdout, stderr) = (contents(self.stdout.as_file()), contents(self.stderr.as_file()));
        Assert::new(Output { status, stdout, stderr })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn contents(mut file: &File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    bytes
}

/// For the commands that this process starts. A shell has its background jobs ignore Ctrl-C.
pub fn heed_interrupts() {
    use nix::sys::signal::{SIGINT, SigHandler, signal};
    #[expect(unsafe_code, reason = "setting what a signal does has no safe form")]
    // SAFETY: the default action runs no code of ours.
    unsafe { signal(SIGINT, SigHandler::SigDfl) }.unwrap();
}
