//! A throw-away home and project, and commands that see nothing else.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::Assert;
use serde_json::Value;
use tempfile::TempDir;

use super::{Background, PATIENCE, Printed, Socket, eventually, eventually_some};

/// The one that Cargo built for these tests, unless another is named.
pub fn binary() -> OsString {
    std::env::var_os("THATCH_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_thatch").into())
}

pub struct World {
    root: PathBuf,
    env: BTreeMap<String, OsString>,
    _directory: TempDir,
}

impl World {
    /// Polls are quick here, so that a test spends no time between them.
    pub fn new() -> Self {
        Self::with_defaults().with("THATCH_WATCH_POLL_SECONDS", "0.02")
    }

    pub fn with_defaults() -> Self {
        let directory = tempfile::Builder::new().prefix("thatch").tempdir_in("/tmp").unwrap();
        let root = directory.path().canonicalize().unwrap();
        for dir in ["home", "project", "bin", "tools"] {
            fs::create_dir(root.join(dir)).unwrap();
        }
        std::os::unix::fs::symlink(binary(), root.join("bin/thatch")).unwrap();
        // Only these, so that no OpenCode of the developer's can be found and started.
        for tool in [
            "bash", "sh", "cat", "false", "true", "test", "sleep", "head", "yes", "ls", "git",
            "touch", "mkfifo", "tee",
        ] {
            let mut places = ["/usr/bin", "/bin"].into_iter().map(|dir| Path::new(dir).join(tool));
            if let Some(found) = places.find(|place| place.exists()) {
                std::os::unix::fs::symlink(found, root.join("tools").join(tool)).unwrap();
            }
        }
        let path = format!("{0}/bin:{0}/tools", root.display());
        let home = root.join("home");
        fs::write(home.join(".gitconfig"), "[user]\nname = n\nemail = e").unwrap();
        Self { root, env: BTreeMap::new(), _directory: directory }
            .with("HOME", home)
            .with("PATH", path)
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.set(name, value);
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }

    /// A path in the project, which is where commands run.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join("project").join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn state(&self) -> PathBuf {
        let named = self.env.get("THATCH_HOME").map(PathBuf::from);
        named.unwrap_or_else(|| self.home().join(".local/state/thatch"))
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path("").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn touch(&self, name: &str) {
        self.write(name, "");
    }

    /// Written by a child. A descriptor of ours, open for writing while another test forks,
    /// would make running the script fail as "text file busy".
    pub fn script(&self, path: impl AsRef<Path>, body: &str) {
        let path = self.path("").join(path);
        let mut write = self.command("bash");
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(&path).arg(body);
        assert!(write.status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The process id that a command writes to `name`, once it has.
    pub fn pid_in(&self, name: &str) -> u32 {
        eventually_some("a pid is written", || self.pid_so_far_in(name))
    }

    pub fn pid_so_far_in(&self, name: &str) -> Option<u32> {
        fs::read_to_string(self.path(name)).ok()?.trim().parse().ok()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.path(""));
        command
    }

    pub fn thatch(&self, args: &[&str]) -> assert_cmd::Command {
        let mut command = assert_cmd::Command::from_std(self.command(binary()));
        command.args(args).timeout(PATIENCE);
        command
    }

    pub fn run(&self, args: &[&str]) -> Assert {
        self.thatch(args).assert()
    }

    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[&["--json"], args].concat()).success().json()
    }

    pub fn spawn(&self, args: &[&str]) -> Background {
        Background::start(self.command(binary()).args(args))
    }

    pub fn shell(&self, script: &str) -> Assert {
        let mut command = assert_cmd::Command::from_std(self.command("bash"));
        command.args(["-c", script]).timeout(PATIENCE).assert()
    }

    /// A process to watch, which ends when this is dropped.
    pub fn sleeper(&self) -> Background {
        Background::start(self.command("sleep").arg("600"))
    }

    /// Creates a watch, and returns its id.
    #[track_caller]
    pub fn create(&self, args: &[&str]) -> String {
        self.run(&[&["watch", "create"], args].concat()).success().line()
    }

    /// The same, of a command.
    pub fn watch(&self, args: &[&str]) -> String {
        self.create(&[&["command"], args].concat())
    }

    /// A watch that fires when `name` exists.
    pub fn watch_file(&self, name: &str) -> String {
        self.watch(&["--", "test", "-f", name])
    }

    pub fn state_of(&self, id: &str) -> String {
        let listing = self.json(&["watch", "list", "--all"]);
        let watch = listing["watches"].as_array().unwrap().iter().find(|watch| watch["id"] == id);
        watch.map_or("gone", |watch| watch["state"].as_str().unwrap()).to_owned()
    }

    /// Waits until a figure of `broker status`, such as `waiters`, has this value.
    #[track_caller]
    pub fn await_status(&self, figure: &str, value: u64) {
        eventually(&format!("{figure} is {value}"), || {
            self.json(&["broker", "status"])[figure] == value
        });
    }

    /// Waits until `watch list` gives such a reason for an event that is held.
    #[track_caller]
    pub fn await_hold(&self, reason: &str) {
        eventually(reason, || self.run(&["watch", "list", "--all"]).out().contains(reason));
    }

    pub fn broker_pid(&self) -> Option<u32> {
        self.json(&["broker", "status"])["pid"].as_u64().map(|pid| pid as u32)
    }

    pub fn socket(&self) -> Socket {
        self.run(&["broker", "start"]).success();
        Socket::new(UnixStream::connect(self.state().join("broker.sock")).unwrap())
    }

    /// Every byte of every file in the state directory, but for the output of jobs.
    pub fn stored(&self) -> String {
        let is_output = |file: &PathBuf| {
            file.parent().unwrap().ends_with("jobs") && file.extension().unwrap() == "log"
        };
        let files = files_below(&self.state()).into_iter().filter(|file| !is_output(file));
        let bytes: Vec<_> = files.flat_map(|file| fs::read(file).unwrap_or_default()).collect();
        assert!(!bytes.is_empty());
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

pub fn files_below(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let listing = self.thatch(&["watch", "list", "--all"]).current_dir("/").output();
            listing.iter().for_each(|it| eprintln!("{}", String::from_utf8_lossy(&it.stdout)));
        }
        // A broker that this misses still leaves, when its directory goes.
        let _ = self.thatch(&["broker", "stop"]).current_dir("/").output();
        self.remove_key();
    }
}
