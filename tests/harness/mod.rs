//! What every end-to-end test, and the benchmark, is built from.

pub mod agents;
pub mod github;
mod model;
pub mod opencode;
mod process;
mod restarts;
pub mod server;
mod socket;
mod terminal;
mod world;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use assert_cmd::assert::Assert;
use predicates::Predicate;
use regex::Regex;
use serde_json::Value;

pub use self::process::{
    Background, NOBODY, heed_interrupts, install_for_anyone, is_alive, parent_of, signal,
};
pub use self::socket::Socket;
pub use self::terminal::Terminal;
pub use self::world::{World, binary, files_below};

/// Far longer than anything should take. It only keeps a broken test from hanging.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Waits until `probe` has a value.
#[track_caller]
pub fn eventually_some<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    eventually_some(what, || holds().then_some(()));
}

pub fn matches(pattern: &str) -> impl Predicate<str> + use<> {
    let regex = Regex::new(pattern).unwrap();
    predicates::function::function(move |text: &str| regex.is_match(text))
}

/// What a finished command printed.
pub trait Printed {
    fn out(&self) -> String;
    fn err(&self) -> String;

    /// Stdout without its final newline.
    fn line(&self) -> String {
        self.out().trim_end().to_owned()
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out())
            .unwrap_or_else(|_| panic!("not one value: {}", self.out()))
    }

    fn json_lines(&self) -> Vec<Value> {
        self.out().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Printed for Assert {
    fn out(&self) -> String {
        String::from_utf8(self.get_output().stdout.clone()).unwrap()
    }

    fn err(&self) -> String {
        String::from_utf8(self.get_output().stderr.clone()).unwrap()
    }
}
