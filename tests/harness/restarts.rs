//! What can befall a world's broker: a crash, a reboot and an upgrade.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use regex::bytes::Regex;
use rustix::process::Signal;
use rustix::shm;

use super::{World, eventually, eventually_some, is_alive, signal};

impl World {
    /// The process that last took the broker's lock. Unlike `broker status`, it runs no thatch.
    pub fn lock_holder(&self) -> Option<u32> {
        let signature = fs::read(self.state().join("broker.lock")).ok()?;
        let signature: serde_json::Value = serde_json::from_slice(&signature).ok()?;
        signature["process"]["id"].as_u64().map(|pid| pid as u32)
    }

    /// `kill -9`. Returns once the standby has started another, with no help from any command.
    pub fn crash_broker(&self) {
        let pid = self.kill_9();
        eventually("another broker runs", || self.lock_holder().is_some_and(|next| next != pid));
    }

    /// `kill -9` with no standby, so that the next command has to start a broker.
    pub fn kill_broker(&self) {
        fs::remove_file(self.state().join("standby.lock")).unwrap();
        let pid = self.kill_9();
        let lock = fs::File::open(self.state().join("broker.lock")).unwrap();
        let is_free = || lock.try_lock_shared().is_ok() || self.lock_holder() != Some(pid);
        eventually("the standby has let go", is_free);
    }

    /// No broker runs afterwards, and the key is gone.
    pub fn reboot(&self) {
        self.kill_broker();
        assert!(self.has_key(), "there was no key to lose");
        self.remove_key();
    }

    /// To this many bytes, which stands in for a full disk.
    #[cfg(target_os = "linux")]
    pub fn limit_brokers_files(&self, current: Option<u64>) {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let broker = Pid::from_raw(self.broker_pid().unwrap() as i32);
        prlimit(broker, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    }

    pub fn has_key(&self) -> bool {
        let exists =
            |name: &String| shm::open(name, shm::OFlags::RDONLY, shm::Mode::empty()).is_ok();
        self.key_names().iter().any(exists)
    }

    pub fn remove_key(&self) {
        self.key_names().iter().for_each(|name| _ = shm::unlink(name));
    }

    /// Those that its journals give. They are searched as bytes, so that a damaged one will do.
    pub fn key_names(&self) -> BTreeSet<String> {
        let name = Regex::new("/thatch-[0-9a-f]{16}").unwrap();
        let files = fs::read_dir(self.state()).into_iter().flatten().flatten();
        let journals =
            files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b"journal"));
        let bytes: Vec<_> =
            journals.flat_map(|it| fs::read(it.path()).unwrap_or_default()).collect();
        name.find_iter(&bytes)
            .map(|found| String::from_utf8_lossy(found.as_bytes()).into())
            .collect()
    }

    /// A copy of the thatch on `PATH` that says it was built a second later.
    pub fn later_build(&self) -> PathBuf {
        let installed = self.bin().join("thatch").read_link().unwrap();
        let name = installed.file_name().unwrap().to_str().unwrap();
        let built = name.strip_prefix("built-").unwrap_or(env!("THATCH_BUILT"));
        let later = (built.parse::<u64>().unwrap() + 1000).to_string();
        let program = fs::read(&installed).unwrap();
        let program = Regex::new(built).unwrap().replace_all(&program, later.as_bytes());
        let (draft, path) = (self.home().join("draft"), self.home().join(format!("built-{later}")));
        fs::write(&draft, program).unwrap();
        if cfg!(target_os = "macos") {
            // It would be killed for no longer matching its signature.
            let mut sign = assert_cmd::Command::new("codesign");
            sign.args(["--force", "--sign", "-"]).arg(&draft).assert().success();
        }
        // By a child, for the reason that [`Self::script`] gives.
        assert_cmd::Command::new("install").args([&draft, &path]).assert().success();
        path
    }

    /// Installs a later build on `PATH`, and runs one command of it.
    pub fn upgrade(&self) {
        let (old, link) = (self.broker_pid(), self.bin().join("thatch"));
        std::os::unix::fs::symlink(self.later_build(), link.with_extension("new")).unwrap();
        fs::rename(link.with_extension("new"), link).unwrap();
        self.shell("thatch session list").success().stderr("");
        assert_ne!(self.broker_pid(), old);
    }

    fn kill_9(&self) -> u32 {
        let pid = eventually_some("a broker is running", || self.broker_pid());
        signal(pid, Signal::KILL);
        eventually("the broker is dead", || !is_alive(pid));
        pid
    }
}
