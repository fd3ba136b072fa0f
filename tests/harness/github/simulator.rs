//! Runs `tests/github/simulator`, whose README lists the steps.

use std::path::PathBuf;
use std::process::Command;

use reqwest::blocking::Client;
use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Background, checkout, eventually_some, server};

pub struct Simulator {
    pub url: String,
    _process: Background,
    home: TempDir,
}

/// One token's separate GitHub.
pub struct Account {
    pub url: String,
    pub token: String,
    client: Client,
}

impl Simulator {
    pub fn start() -> Self {
        let named =
            |name| std::env::var_os(name).expect("run this with scripts/live or scripts/bench");
        let home = tempfile::tempdir_in("/tmp").unwrap();
        let mut node = Command::new(named("THATCH_TEST_NODE"));
        node.env_clear().env("THATCH_TEST_MODULES", named("THATCH_TEST_MODULES"));
        node.arg(checkout().join("tests/github/simulator/sim.mjs"));
        let process = Background::start(node.arg("--unix").arg(home.path().join("socket")));
        let url = eventually_some("the simulator listens", || {
            process.out_so_far().strip_suffix('\n').map(str::to_owned)
        });
        Self { url, _process: process, home }
    }

    /// For gh, which cannot be given a plain http address.
    #[allow(dead_code, reason = "only the benchmark runs gh")]
    pub fn socket(&self) -> PathBuf {
        self.home.path().join("socket")
    }

    pub fn account(&self, token: &str) -> Account {
        let client = server::client();
        Account { url: self.url.clone(), token: token.to_owned(), client }
    }
}

impl Account {
    /// Applies steps at one stroke, and returns the ids of what each made.
    pub fn play(&self, steps: Value) -> Value {
        let request = self.client.post(format!("{}/_sim/do", self.url)).json(&steps);
        let made: Value = request.bearer_auth(&self.token).send().unwrap().json().unwrap();
        assert!(made.is_array(), "{}", made["message"]);
        made
    }

    /// Fails if any request so far was not valid on GitHub.
    pub fn log(&self) -> Value {
        let request = self.client.get(format!("{}/_sim/log", self.url));
        let log: Value = request.bearer_auth(&self.token).send().unwrap().json().unwrap();
        assert_eq!(log["errors"], serde_json::json!([]));
        log
    }

    pub fn requests(&self) -> Vec<Value> {
        serde_json::from_value(self.log()["requests"].take()).unwrap()
    }
}
